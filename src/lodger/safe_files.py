"""Opens exactly the path that the policy judged.

Each path arrives with its symlinks resolved, so a symlink met now was put there since, and fails.
"""

import errno
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

TEMPORARY_NAME = re.compile(r"\.[0-9a-f]{12}\.tmp")  # what `temporary_file` makes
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


def write_atomically(path: Path, data: bytes, check: Callable[[], None] | None = None) -> None:
    """The file is whole, old or new, whenever the process dies. It keeps its mode and owner.

    `check` may raise, at the last moment before the file is replaced.
    """
    with open_folder(path.parent, create=True) as folder:
        old = _replaceable(path.name or ".", folder)
        with temporary_file(folder, 0o600 if old else 0o666) as (temporary, file):
            file.write(data)
            file.flush()
            if old:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            os.fsync(file.fileno())
            if check:
                check()
            os.replace(temporary, path.name, src_dir_fd=folder, dst_dir_fd=folder)


def remove_entry(path: Path) -> None:
    """A file, a link or an empty folder."""
    with open_folder(path.parent) as folder:
        is_folder = stat.S_ISDIR(os.lstat(path.name, dir_fd=folder).st_mode)
        (os.rmdir if is_folder else os.unlink)(path.name, dir_fd=folder)


def move_entry(source: Path, target: Path) -> None:
    """A file, a link or a folder. Never replaces anything."""
    with open_folder(source.parent) as origin:
        info = os.lstat(source.name, dir_fd=origin)
        try:
            with open_folder(target.parent, create=True) as folder:
                _rename_to_free_name(source.name, origin, target.name, folder)
        except OSError as error:
            if error.errno != errno.EXDEV or stat.S_ISDIR(info.st_mode):
                raise
            copy_entry(source, target)
            os.unlink(source.name, dir_fd=origin)


def copy_entry(source: Path, target: Path) -> None:
    """A file with its permissions and times, or a link. Never replaces anything."""
    with open_folder(source.parent) as origin:
        info = os.lstat(source.name, dir_fd=origin)
        if stat.S_ISLNK(info.st_mode):
            with open_folder(target.parent, create=True) as folder:
                os.symlink(os.readlink(source.name, dir_fd=origin), target.name, dir_fd=folder)
            return
    with (
        open_regular(source) as original,
        open_folder(target.parent, create=True) as folder,
        temporary_file(folder, 0o600) as (temporary, file),
    ):
        shutil.copyfileobj(original, file)
        file.flush()
        os.fchmod(file.fileno(), info.st_mode & 0o777)
        os.utime(file.fileno(), ns=(info.st_atime_ns, info.st_mtime_ns))
        os.fsync(file.fileno())
        _rename_to_free_name(temporary, folder, target.name, folder)


@contextmanager
def temporary_file(folder: int, mode: int) -> Iterator[tuple[str, BinaryIO]]:
    name = f".{os.urandom(6).hex()}.tmp"
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield name, file
    finally:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=folder)


def _rename_to_free_name(name: str, origin: int, new_name: str, folder: int) -> None:
    """A hard link fails on a taken name, where a rename would replace it."""
    try:
        os.link(name, new_name, src_dir_fd=origin, dst_dir_fd=folder, follow_symlinks=False)
    except OSError:  # also for a folder, and on a file system with no hard links
        with suppress(FileNotFoundError):
            os.lstat(new_name, dir_fd=folder)
            raise OSError(errno.EEXIST, "the new name is taken, so choose another") from None
        os.rename(name, new_name, src_dir_fd=origin, dst_dir_fd=folder)
        return
    try:
        os.unlink(name, dir_fd=origin)
    except PermissionError:
        os.unlink(new_name, dir_fd=folder)
        raise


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
