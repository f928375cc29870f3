"""Locks on files. A process that dies gives its own up, so a held one proves a live holder."""

import fcntl
from pathlib import Path
from typing import IO


def try_lock(file: IO[str] | int) -> bool:
    """Takes it for this open file alone, unless that would mean waiting."""
    return _takes(file, fcntl.LOCK_EX)


def is_held(file: IO[str] | int) -> bool:
    """If nobody holds it, `try_lock` fails for others until this file is closed."""
    return not _takes(file, fcntl.LOCK_SH)


def is_locked(path: Path) -> bool:
    try:
        with path.open() as file:
            return is_held(file)
    except FileNotFoundError:
        return False


def _takes(file: IO[str] | int, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
