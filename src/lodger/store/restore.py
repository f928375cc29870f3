"""Brings a backup into this home and its database. What it replaces is backed up first."""

import errno
import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import select

from lodger.config import Settings, load_settings
from lodger.config_edit import save_setting, save_variable
from lodger.core.errors import ConflictError, StorageError, UsageError
from lodger.store import schema
from lodger.store.backup import DATABASE, HOME, WORKSPACE, database_files, write_backup
from lodger.store.database import Database
from lodger.store.drafts import whole_or_absent
from lodger.store.faults import DamagedError
from lodger.store.half_restored import noted
from lodger.store.snapshot import check_whole, load_snapshot, open_file
from lodger.store.tables import conversations, facts, rules, schedules
from lodger.store.unpack import unpack, unusable


@contextmanager
def opened_backup(settings: Settings, path: Path) -> Iterator[Path]:
    """A scratch folder with the backup's files, and its database in today's format."""
    with _scratch(settings.home) as folder:
        unpack(path, folder)
        with closing(open_file(folder / DATABASE)) as snapshot:
            try:
                check_whole(snapshot)
                if not schema.stored_version(snapshot):
                    raise unusable(path, "its database is not lodger's")
                schema.prepare(snapshot, backups=folder)
            except DamagedError:
                raise unusable(path, "its database is damaged") from None
            except StorageError as error:
                raise StorageError(str(error).replace(str(snapshot), f"in {path}")) from None
        yield folder


class Restoration:
    def __init__(self, settings: Settings, db: Database, folder: Path) -> None:
        self._settings, self._db, self._folder = settings, db, folder
        self._backups = settings.home / "backups"
        self._roots = {folder / WORKSPACE: settings.workspace}
        for entry in (folder / HOME).glob("*"):
            self._roots[entry] = (settings.home / entry.name).resolve()  # dotfiles stay linked
        self.kept: list[Path] = []  # where the replaced data went
        try:
            self._is_damaged, self._has_rows = False, self._holds_rows()
        except DamagedError:
            if db.path is None:
                raise
            self._is_damaged, self._has_rows = True, False

    @property
    def replaces_data(self) -> bool:
        return self._has_rows or any(_clashes(*pair) for pair in self._roots.items())

    def carry_out(self, backup: Path) -> None:
        self._keep_locations()
        before = None if self._is_damaged else self._save_what_is_here()
        with noted(self._settings.home, backup, before):
            if self._is_damaged:
                self._set_database_aside()
                self._save_what_is_here()
            with closing(open_file(self._folder / DATABASE)) as snapshot:
                load_snapshot(snapshot, self._db)
            # .env first: from then on it alone says where the database is.
            for source in sorted(self._roots, key=lambda path: path.name != ".env"):
                if os.path.lexists(source):
                    _merge(source, self._roots[source])

    def _save_what_is_here(self) -> Path | None:
        schema.prepare(self._db, self._backups)
        if not self.replaces_data:
            return None
        workspace = _clashes(self._folder / WORKSPACE, self._settings.workspace)
        self.kept.append(self._unused_name("before-restore", ".tar.gz"))
        write_backup(self._settings, self._db, self.kept[-1], workspace)
        return self.kept[-1]

    def _holds_rows(self) -> bool:
        version = schema.stored_version(self._db)
        if version and self._db.is_sqlite:
            check_whole(self._db)
        tables = (conversations, facts, rules, schedules) if version else ()
        return any(self._db.first(select(table.c.id).limit(1)) for table in tables)

    def _set_database_aside(self) -> None:
        self._db.close()
        self.kept.append(self._unused_name("damaged", ""))
        self.kept[-1].mkdir(mode=0o700, parents=True)
        for file in filter(Path.exists, database_files(self._db)):
            shutil.move(file, self.kept[-1])

    def _keep_locations(self) -> None:
        """The restored settings must name this database and workspace, not the backup's."""
        home, staged = self._settings.home, self._folder / HOME
        names = [name for name in ("config.toml", ".env") if (staged / name).exists()]
        if not names:
            return
        here = load_settings({"LODGER_HOME": str(home)})  # what the files alone say
        own_workspace = None if here.workspace == home / WORKSPACE else str(here.workspace)
        for name in {"config.toml", ".env"} - set(names):
            if (home / name).exists():  # `save_setting` must see both files
                shutil.copy(home / name, staged)
        try:
            save_setting(staged, "database_url", None)
            save_variable(staged, "LODGER_DATABASE_URL", here.database_url or None)
            save_setting(staged, "workspace", own_workspace)
            if "LODGER_WORKSPACE" in here.env:  # or it would be nowhere between the two files
                save_setting(staged, "workspace", None)
                save_variable(staged, "LODGER_WORKSPACE", own_workspace)
        except UsageError as error:
            raise UsageError(f"The backup's settings can't be used. {error}") from None
        for name in ("config.toml", ".env"):
            self._roots[staged / name] = (home / name).resolve()

    def _unused_name(self, stem: str, suffix: str) -> Path:
        while (path := self._backups / f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}{suffix}").exists():
            time.sleep(0.2)
        return path


@contextmanager
def _scratch(home: Path) -> Iterator[Path]:
    """One restore at a time, which clears away what a killed one left."""
    (home / "run").mkdir(exist_ok=True)
    with (home / "run" / "restore.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(f"Another restore into {home} is running. Wait for it.") from None
        folder = home / ".restoring"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _clashes(source: Path, target: Path) -> bool:
    if _is_folder(source) and _is_folder(target):
        return any(_clashes(entry, target / entry.name) for entry in source.iterdir())
    return os.path.lexists(source) and os.path.lexists(target)


def _merge(source: Path, target: Path) -> None:
    """Files that the backup lacks stay. A link in the way is replaced, never followed."""
    if _is_folder(source) and _is_folder(target):
        for entry in list(source.iterdir()):
            _merge(entry, target / entry.name)
        return
    if _is_folder(target):
        shutil.rmtree(target)
    elif _is_folder(source):
        target.unlink(missing_ok=True)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copy_across(source, target)


def _copy_across(source: Path, target: Path) -> None:
    """To another file system. A file is still never missing or cut short."""
    if source.is_symlink() or source.is_dir():
        target.unlink(missing_ok=True)
        shutil.move(source, target)
        return
    with source.open("rb") as content, whole_or_absent(target) as draft:
        shutil.copyfileobj(content, draft)
    shutil.copystat(source, target)
