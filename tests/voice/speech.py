"""Synthesized speech, and a home that may use the real speech models."""

import io
import os
import subprocess

import platformdirs
import pytest

from tests.support import needs

CODECS = {"ogg": "libopus", "webm": "libopus", "mp3": "mp3", "mp4": "aac", "flac": "flac"}


def use_speech_models(home):
    """They are downloaded once, into the real cache folder."""
    if not os.environ.get("CI"):
        pytest.importorskip("av", reason="needs the 'voice' extra")
    home.env |= {name: value for name, value in os.environ.items() if name.startswith("HF_")}
    home.env["XDG_CACHE_HOME"] = str(platformdirs.user_cache_path())
    home.set(whisper_model="tiny", piper_voice="en_US-ljspeech-medium")


def recording(words, container="wav"):
    command = [needs("espeak-ng"), "-v", "en-us", "-s", "140", "--stdout", words]
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    if container == "wav":
        return wav
    import av

    output = io.BytesIO()
    with av.open(io.BytesIO(wav)) as source, av.open(output, "w", container) as target:
        stream = target.add_stream(CODECS[container], 48_000)
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    return output.getvalue()
