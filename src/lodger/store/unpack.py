"""Unpacks a backup into a scratch folder, whole and checked, before anything is replaced."""

import gzip
import os
import shutil
import tarfile
from pathlib import Path, PurePosixPath

from lodger.core.errors import UsageError
from lodger.store.backup import HOME, HOME_ENTRIES, UNREADABLE, WORKSPACE
from lodger.store.members import DATABASE, PEOPLE, SHARED, is_person_id

SQLITE_MAGIC = b"SQLite format 3\0"


def unpack(path: Path, folder: Path) -> None:
    """`path` may also be a bare database, such as the one saved before a migration."""
    if not path.is_file():
        raise UsageError(f"There is no file {path}. Name one that `lodger backup` wrote.")
    with path.open("rb") as file:
        is_database = file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
    if is_database:
        shutil.copyfile(path, folder / DATABASE)
        if (log := Path(f"{path}-wal")).is_file():  # it holds the newest rows
            shutil.copyfile(log, folder / f"{DATABASE}-wal")
        return
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                _extract(archive, member, folder)
            while stream.read(2**16):  # the checksum comes last
                pass
    except (*UNREADABLE, gzip.BadGzipFile, FileExistsError, NotADirectoryError) as error:
        raise unusable(path, str(error)) from None
    if not (folder / DATABASE).exists():
        raise unusable(path, "it holds no database")


def unusable(path: Path, why: str) -> UsageError:
    return UsageError(
        f"{path} is damaged, or is not a lodger backup ({why}). Nothing was changed. "
        "Try another backup."
    )


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    parts = PurePosixPath(member.name).parts
    target = folder.joinpath(*parts)
    through_link = os.path.realpath(target.parent) != str(target.parent)
    if not _is_expected(parts, member) or ".." in parts or through_link:
        raise tarfile.TarError(f"it holds {member.name!r}")
    target.parent.mkdir(parents=True, exist_ok=True)
    if member.issym():
        target.symlink_to(member.linkname)
    elif member.isdir():
        target.mkdir(member.mode & 0o777 | 0o700)
    else:
        with archive.extractfile(member) as source, target.open("xb") as file:  # type: ignore[union-attr]
            shutil.copyfileobj(source, file)
        target.chmod(member.mode & 0o777)
        os.utime(target, (member.mtime, member.mtime))


def _is_expected(parts: tuple[str, ...], member: tarfile.TarInfo) -> bool:
    if parts[:2] == (PEOPLE, SHARED):
        return _is_expected((WORKSPACE, *parts[2:]), member)
    if parts[:1] == (PEOPLE,):
        if len(parts) < 3 or not is_person_id(parts[1]):
            return False
        theirs = parts[2:]
        return _is_expected(
            theirs if theirs[0] in (DATABASE, WORKSPACE) else (HOME, *theirs), member
        )
    if parts == (DATABASE,):
        return member.isreg()
    if parts in ((HOME,), (WORKSPACE,)):
        return member.isdir()
    inside = parts[:1] == (WORKSPACE,) or (parts[:1] == (HOME,) and parts[1] in HOME_ENTRIES)
    may_be_link = parts[:1] == (WORKSPACE,) or len(parts) > 2
    return inside and (member.isreg() or member.isdir() or (member.issym() and may_be_link))
