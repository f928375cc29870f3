"""A backup is a .tar.gz: a snapshot of the database, the home's files and the workspace.

Each member's are under `people/ID/`, laid out as in their home.
"""

import logging
import os
import shutil
import stat
import tarfile
import tempfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.store import members, schema
from lodger.store.database import Database
from lodger.store.drafts import DRAFTS, whole_or_absent
from lodger.store.members import DATABASE, PEOPLE, SHARED
from lodger.store.snapshot import taken_snapshot

HOME, WORKSPACE = "home", "workspace"
# What the owner made. The rest of a home is locks, logs, caches and earlier backups.
HOME_ENTRIES = ("config.toml", ".env", "identity.md", "mcp.json", "chat-history", "skills", "tools")
UNREADABLE = (tarfile.TarError, EOFError, zlib.error)
SPOOL_BYTES = 2**22

log = logging.getLogger("lodger")


def write_backup(settings: Settings, db: Database, path: Path, workspace: bool = True) -> None:
    path = path.resolve()
    _check_replaceable(path)
    with (
        whole_or_absent(path) as draft,
        tarfile.open(fileobj=draft, mode="w:gz", compresslevel=3) as archive,
    ):
        _add_store(archive, db, DATABASE, path.parent)
        for person in members.with_stores(settings.home, db):
            with closing(members.database_of(person, settings.home, db)) as theirs:
                if schema.stored_version(theirs):
                    _add_store(archive, theirs, f"{PEOPLE}/{person}/{DATABASE}", path.parent)
        roots = _roots(settings, workspace)
        # A workspace may hold any of these.
        left_out = {settings.home, path, *database_files(db)}
        for name, root in roots.items():
            for found in _walk(root, left_out):
                _add(archive, found, str(name / found.relative_to(root)), path.parent)


def database_files(db: Database) -> list[Path]:
    suffixes = ("", "-wal", "-shm", "-journal")
    return [Path(f"{db.path.resolve()}{suffix}") for suffix in suffixes] if db.path else []


def _roots(settings: Settings, workspace: bool) -> dict[str, Path]:
    """By their names in the archive."""
    home = settings.home
    roots = {f"{HOME}/{name}": (home / name).resolve() for name in HOME_ENTRIES}
    entries = (*HOME_ENTRIES, WORKSPACE) if workspace else HOME_ENTRIES
    others = [f"{PEOPLE}/{each}/{name}" for each in members.with_folders(home) for name in entries]
    if workspace:
        roots[WORKSPACE] = settings.workspace
        others.append(f"{PEOPLE}/{SHARED}")
    return roots | {name: (home / name).resolve() for name in others}


def _add_store(archive: tarfile.TarFile, db: Database, name: str, scratch: Path) -> None:
    with taken_snapshot(db, scratch) as snapshot:
        archive.addfile(archive.gettarinfo(arcname=name, fileobj=snapshot), snapshot)


def _check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file, such as {path / 'lodger.tar.gz'}.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _is_backup(path))):
        raise UsageError(f"{path} exists and is not a lodger backup. Choose another name.")


def _is_backup(path: Path) -> bool:
    try:
        with tarfile.open(path, "r:gz") as archive:
            first = archive.next()
            return first is not None and first.name == DATABASE
    except (*UNREADABLE, OSError):
        return False


def _walk(root: Path, left_out: Collection[Path]) -> Iterator[Path]:
    """Parents first. Links are not followed."""
    waiting = [root]
    while waiting:
        path = waiting.pop()
        if path in left_out or path.name == "__pycache__" or path.match(DRAFTS):
            continue
        yield path
        try:
            if path.is_dir() and not path.is_symlink():
                waiting += sorted(path.iterdir(), reverse=True)
        except OSError as error:
            _report(path, error)


def _add(archive: tarfile.TarFile, path: Path, name: str, scratch: Path) -> None:
    """Sockets, pipes and devices are left out."""
    member, source = tarfile.TarInfo(name), None
    try:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            member.type, member.linkname = tarfile.SYMTYPE, os.readlink(path)
        elif stat.S_ISDIR(status.st_mode):
            member.type = tarfile.DIRTYPE
        elif stat.S_ISREG(status.st_mode):
            source = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        else:
            return
    except OSError as error:
        _report(path, error)
        return
    member.mode, member.mtime = status.st_mode & 0o777, int(status.st_mtime)
    # Copied first, since tar needs the size beforehand and a turn may be writing the file.
    with tempfile.SpooledTemporaryFile(SPOOL_BYTES, dir=str(scratch)) as copy:
        if source is not None:
            with open(source, "rb") as file:
                shutil.copyfileobj(file, copy)
        member.size = copy.tell()
        copy.seek(0)
        archive.addfile(member, copy)


def _report(path: Path, error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        log.warning("%s is not in the backup: %s.", path, error.strerror)
