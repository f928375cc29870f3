"""Files that leave nothing behind if the process is killed while it writes them."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DRAFTS = ".lodger-*.part"


@contextmanager
def whole_or_absent(path: Path) -> Iterator[BinaryIO]:
    """An empty private file, which becomes `path` once it is written and on the disk.

    On Linux it has no name until then. Elsewhere the next draft in the folder clears it away.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _clear_abandoned(path.parent)
    draft = path.with_name(DRAFTS.replace("*", secrets.token_hex(6)))
    try:
        with open(_unnamed(path.parent) or _named(draft), "wb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if not draft.exists():
                # With a `src_dir_fd`, which the absolute path ignores, Python follows the link.
                os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _unnamed(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):  # not every file system has them
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    return None


def _named(path: Path) -> int:
    return os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)


def _clear_abandoned(folder: Path) -> None:
    for draft in folder.glob(DRAFTS):
        with suppress(OSError):
            handle = os.open(draft, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                draft.unlink()
            finally:
                os.close(handle)
