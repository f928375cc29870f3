"""Opens exactly the path that the policy judged.

Each path arrives with its symlinks resolved, so a symlink met now was put there since, and fails.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_STEP = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


@contextmanager
def open_folder(path: Path, create: bool = False) -> Iterator[int]:
    """A descriptor that serves as `dir_fd`."""
    folder = os.open(path.anchor, _STEP)
    try:
        for name in path.parts[1:]:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            _refuse_link(os.lstat(name, dir_fd=folder))
            parent, folder = folder, os.open(name, _STEP, dir_fd=folder)
            os.close(parent)
        yield folder
    finally:
        os.close(folder)


@contextmanager
def scan_folder(path: Path) -> Iterator[Iterator[os.DirEntry[str]]]:
    with open_folder(path) as folder:
        readable = os.open(".", os.O_RDONLY, dir_fd=folder)
    try:
        with os.scandir(readable) as entries:
            yield entries
    finally:
        os.close(readable)


def open_regular(path: Path) -> BinaryIO:
    """Never waits on a pipe or opens a device."""
    name = path.name or "."
    with open_folder(path.parent) as folder:
        _require_regular(os.lstat(name, dir_fd=folder))
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        _require_regular(os.fstat(descriptor))
    except OSError:
        os.close(descriptor)
        raise
    return os.fdopen(descriptor, "rb")


def write_atomically(path: Path, data: bytes) -> None:
    """The file is whole, old or new, whenever the process dies. It keeps its mode and owner."""
    temporary = f".{os.urandom(6).hex()}.tmp"
    with open_folder(path.parent, create=True) as folder:
        old = _replaceable(path.name or ".", folder)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        descriptor = os.open(temporary, flags, 0o600 if old else 0o666, dir_fd=folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                if old:
                    with suppress(PermissionError):
                        os.fchown(descriptor, old.st_uid, old.st_gid)
                    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
                os.fsync(descriptor)
            os.replace(temporary, path.name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary, dir_fd=folder)


def _replaceable(name: str, folder: int) -> os.stat_result | None:
    try:
        old = os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return None
    _require_regular(old)
    if not os.access(name, os.W_OK, dir_fd=folder):  # a rename would ignore the file's own mode
        raise OSError(errno.EACCES, "it is read-only")
    return old


def _refuse_link(info: os.stat_result) -> None:
    if stat.S_ISLNK(info.st_mode):
        raise OSError(errno.ELOOP, "it leads through a link that loops or has just changed")


def _require_regular(info: os.stat_result) -> None:
    _refuse_link(info)
    if stat.S_ISDIR(info.st_mode):
        raise OSError(errno.EISDIR, "it is a folder")
    if not stat.S_ISREG(info.st_mode):
        raise OSError(errno.EINVAL, "it is a pipe, a socket or a device, not a file")
