"""The child process: `worker JOB MODEL FOLDER` reads standard input and writes standard output."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lodger.core.errors import LodgerError, UsageError
from lodger.voice import EXIT_CODES, audio, models

NO_SPEECH = "There is no speech in that recording. Record it again, closer to the microphone."


def transcribe(data: bytes, model: str, folder: Path) -> bytes:
    samples = audio.decode(data)
    with _one_at_a_time(folder):
        from faster_whisper import WhisperModel

        path = models.whisper(model, folder)
        whisper = WhisperModel(str(path), device="cpu", compute_type="int8")
        # Without the filter and with a memory of its own words, Whisper invents text for silence.
        segments, _ = whisper.transcribe(samples, vad_filter=True, condition_on_previous_text=False)
        text = " ".join("".join(segment.text for segment in segments).split())
    if not text:
        raise UsageError(NO_SPEECH)
    return text.encode()


def speak(data: bytes, voice: str, folder: Path) -> bytes:
    with _one_at_a_time(folder):
        from piper import PiperVoice

        chunks = list(PiperVoice.load(models.piper(voice, folder)).synthesize(data.decode()))
    if not chunks:
        raise UsageError("The reply has no words to speak.")
    pcm = b"".join(chunk.audio_int16_bytes for chunk in chunks)
    return audio.encode_opus(pcm, chunks[0].sample_rate)


@contextmanager
def _one_at_a_time(folder: Path) -> Iterator[None]:
    """A small box has memory for one speech model, and a download needs one writer."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "job.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def main(job: str, model: str, folder: str) -> int:
    result = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not become part of the result
    try:
        work = transcribe if job == "transcribe" else speak
        with result:
            result.write(work(sys.stdin.buffer.read(), model, Path(folder)))
    except LodgerError as error:
        print(f"\n{error}", file=sys.stderr)
        return EXIT_CODES[type(error)]
    except OSError as error:
        fix = "Free some space, or set XDG_CACHE_HOME to a folder that you can write."
        print(f"\nCan't use {folder}: {error.strerror}. {fix}", file=sys.stderr)
        return EXIT_CODES[LodgerError]
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
