import io
import subprocess
import sys
import threading
import wave

import pytest

from lodger import voice
from lodger.core.errors import LodgerError, TooLargeError, UsageError
from tests.voice.speech import CODECS, recording, use_speech_models


@pytest.fixture
def settings(home):
    use_speech_models(home)
    return home.settings


def silence(seconds, rate=8000):
    output = io.BytesIO()
    with wave.open(output, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(bytes(2 * int(rate * seconds)))
    return output.getvalue()


def test_the_command_prints_what_was_said(home, settings):
    path = home.workspace / "note.WEBM"
    path.write_bytes(recording("Please remind me to call the doctor tomorrow morning.", "webm"))
    done = home.run("transcribe", str(path))
    assert (done.returncode, done.stderr) == (0, "")
    assert "tomorrow morning" in done.stdout.lower()


@pytest.mark.parametrize("container", CODECS)
def test_every_container_decodes_to_the_same_sound(settings, container):
    from lodger.voice.audio import decode

    expected, found = (decode(recording("one two three", kind)) for kind in ("wav", container))
    assert len(found) == pytest.approx(len(expected), rel=0.1)
    assert 0.5 < found.std() / expected.std() < 2


def test_whisper_understands_piper_and_neither_stays_in_this_process(settings):
    words = "Good morning. The library is open today, and the weather outside is very nice."
    heard = voice.transcribe(settings, voice.speak(settings, words)).lower()
    # Piper adds noise of its own each time, and the smallest Whisper mishears a word or two.
    known = ("morning", "library", "open", "today", "weather", "outside", "nice")
    assert sum(word in heard for word in known) >= 4, heard
    assert not {"faster_whisper", "ctranslate2", "onnxruntime"} & set(sys.modules)


def test_silence_gives_no_invented_words(settings):
    with pytest.raises(UsageError, match="no speech"):
        voice.transcribe(settings, silence(2))


def test_what_is_not_sound_is_refused_and_a_playlist_opens_no_file(home, settings):
    (home.path / "private.wav").write_bytes(recording("a private note"))
    for data in (b"", b"just some text", b"ffconcat version 1.0\nfile private.wav\n"):
        with pytest.raises(UsageError, match="not a recording"):
            voice.transcribe(settings, data)


def test_a_recording_just_past_a_limit_is_refused(settings):
    with pytest.raises(TooLargeError, match="over 10 minutes"):
        voice.transcribe(settings, silence(voice.MAX_AUDIO_SECONDS + 1))
    with pytest.raises(TooLargeError, match="over 25 MiB"):
        voice.transcribe(settings, bytes(voice.MAX_AUDIO_BYTES + 1))


def test_a_wrong_model_or_voice_names_its_setting(home, settings):
    home.set(whisper_model="enormous", piper_voice="nobody")
    with pytest.raises(UsageError, match="LODGER_WHISPER_MODEL"):
        voice.transcribe(home.settings, silence(1))
    with pytest.raises(UsageError, match="LODGER_PIPER_VOICE"):
        voice.speak(home.settings, "hello")


def test_a_job_can_be_cancelled(settings):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(LodgerError, match="did not finish"):
        voice.transcribe(settings, recording("hello there"), cancel)


def test_a_missing_extra_names_its_install_command(home):
    without = "import sys; sys.modules['faster_whisper'] = None; import lodger.__main__"
    command = [sys.executable, "-c", without, "transcribe", "-"]
    done = subprocess.run(command, env=home.env, input="x", capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install '.[voice]'" in done.stderr


def test_a_missing_file_is_one_line(home):
    done = home.run("transcribe", "nowhere.ogg")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
