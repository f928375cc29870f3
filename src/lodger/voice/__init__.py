"""Speech to text and back, on this machine.

Each job runs in a child process, so its few hundred MiB are given back when it ends.
"""

import asyncio
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import TypeVar

from lodger.config import PREFIX, Settings, cache_folder
from lodger.core.errors import LodgerError, TooLargeError, UsageError, missing_extra
from lodger.core.record import headline
from lodger.core.secrets import is_secret
from lodger.core.text import storable

MAX_AUDIO_SECONDS = 600
MAX_AUDIO_BYTES = 25 * 2**20
MAX_SPOKEN_CHARS = 1500
JOB_SECONDS = 3600  # the first job downloads its model
# How the child process reports a failure that it has put into words.
EXIT_CODES: dict[type[LodgerError], int] = {TooLargeError: 13, UsageError: 12, LodgerError: 11}
NO_TELEMETRY = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}

T = TypeVar("T")
U = TypeVar("U")


def check_ready(seconds: float = 0) -> None:
    """Refuse a recording before any work is spent on it."""
    if not all(map(find_spec, ("faster_whisper", "safetensors"))):
        raise missing_extra("Transcribing speech", "voice")
    check_length(seconds)


def check_length(seconds: float) -> None:
    if seconds > MAX_AUDIO_SECONDS:
        raise TooLargeError(
            f"The recording is over {MAX_AUDIO_SECONDS // 60} minutes long. Send it in parts."
        )


def transcribe(settings: Settings, data: bytes, cancel: threading.Event | None = None) -> str:
    """The words in a recording of any common format. It blocks, and is never empty."""
    if len(data) > MAX_AUDIO_BYTES:
        raise TooLargeError(f"The recording is over {MAX_AUDIO_BYTES >> 20} MiB. Send it in parts.")
    check_ready()
    return _run("transcribe", settings.whisper_model, data, settings, cancel).decode()


def speak(settings: Settings, text: str, cancel: threading.Event | None = None) -> bytes:
    """The start of `text` as OGG/Opus, in the configured Piper voice."""
    if not all(map(find_spec, ("piper", "av"))):
        raise missing_extra("A spoken reply", "voice")
    if len(text) > MAX_SPOKEN_CHARS:
        text = text[:MAX_SPOKEN_CHARS]
        text = text[: text.rfind(". ", MAX_SPOKEN_CHARS // 2) + 1] or text
    return _run("speak", settings.piper_voice, storable(text).encode(), settings, cancel)


async def in_background(
    job: Callable[[Settings, T, threading.Event], U], settings: Settings, given: T
) -> U:
    """Await `transcribe` or `speak`. Cancelling ends the child process."""
    cancel = threading.Event()
    try:
        return await asyncio.to_thread(job, settings, given, cancel)
    finally:
        cancel.set()


def _run(
    job: str, model: str, data: bytes, settings: Settings, cancel: threading.Event | None
) -> bytes:
    folder = cache_folder(settings.env) / "voice"
    env = NO_TELEMETRY | {
        name: value
        for name, value in settings.env.items()
        if name == "HF_TOKEN" or not (is_secret(name) or name.startswith(PREFIX))
    }
    command = [
        sys.executable,
        "-P",
        "-m",
        "lodger.voice.worker",
        job,
        model,
        str(folder.absolute()),
    ]
    with tempfile.TemporaryFile() as given:
        given.write(data)
        given.seek(0)
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=given, stdout=pipe, stderr=pipe, env=env, cwd=settings.home
        ) as child:
            try:
                output, complaint = _wait(child, cancel or threading.Event())
            finally:
                child.kill()
    if child.returncode:
        raise _failure(child.returncode, complaint.decode(errors="replace"))
    return output


def _wait(child: "subprocess.Popen[bytes]", cancel: threading.Event) -> tuple[bytes, bytes]:
    deadline = time.monotonic() + JOB_SECONDS
    while not cancel.is_set() and time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=0.2)
    raise LodgerError("The speech model did not finish. Set LODGER_WHISPER_MODEL to a smaller one.")


def _failure(code: int, complaint: str) -> LodgerError:
    last_line = headline(complaint.strip().rpartition("\n")[2], 400)
    if kind := next((kind for kind, its in EXIT_CODES.items() if its == code), None):
        return kind(last_line)
    if code < 0:
        return LodgerError(
            "The speech model was killed, perhaps for lack of memory. Use a smaller one."
        )
    return LodgerError(f"The speech model failed ({last_line}). Reinstall the 'voice' extra.")
