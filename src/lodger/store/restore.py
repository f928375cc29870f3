"""Brings a backup into this home and its database. What it replaces is backed up first."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import select

from lodger.config import Settings, load_settings
from lodger.config_edit import save_setting, save_variable
from lodger.core.errors import ConflictError, StorageError, UsageError
from lodger.store import members, schema
from lodger.store.backup import HOME, HOME_ENTRIES, WORKSPACE, database_files, write_backup
from lodger.store.database import Database
from lodger.store.faults import DamagedError
from lodger.store.half_restored import noted
from lodger.store.members import DATABASE, PEOPLE, SHARED
from lodger.store.merging import clashes, merge
from lodger.store.snapshot import check_whole, load_snapshot, open_file
from lodger.store.tables import conversations, facts, rules, schedules, state
from lodger.store.unpack import unpack, unusable


@contextmanager
def opened_backup(settings: Settings, path: Path) -> Iterator[Path]:
    """A scratch folder with the backup's files, and its databases in today's format."""
    with _scratch(settings.home) as folder:
        unpack(path, folder)
        for file in _snapshots(folder).values():
            _bring_up_to_date(file, path)
        yield folder


def _snapshots(folder: Path) -> dict[str, Path]:
    """By person. The owner has no name."""
    people = members.with_store_files(folder)
    return {"": folder / DATABASE} | {name: folder / PEOPLE / name / DATABASE for name in people}


def _bring_up_to_date(file: Path, backup: Path) -> None:
    with closing(open_file(file)) as snapshot:
        try:
            check_whole(snapshot)
            if not schema.stored_version(snapshot):
                raise unusable(backup, "its database is not lodger's")
            schema.prepare(snapshot, backups=file.parent)
        except DamagedError:
            raise unusable(backup, "its database is damaged") from None
        except StorageError as error:
            raise StorageError(str(error).replace(str(snapshot), f"in {backup}")) from None


class Restoration:
    def __init__(self, settings: Settings, db: Database, folder: Path) -> None:
        self._settings, self._db, self._folder = settings, db, folder
        self._backups = settings.home / "backups"
        self._roots = {folder / WORKSPACE: settings.workspace}
        for entry in (folder / HOME).glob("*"):
            self._roots[entry] = (settings.home / entry.name).resolve()  # dotfiles stay linked
        people = members.with_folders(folder)
        theirs = [Path(person, name) for person in people for name in (*HOME_ENTRIES, WORKSPACE)]
        for path in (Path(SHARED), *theirs):
            self._roots[folder / PEOPLE / path] = (settings.home / PEOPLE / path).resolve()
        self.kept: list[Path] = []  # where the replaced data went
        self._has_rows, self._damaged = False, list[str]()
        for person in ("", *members.with_stores(settings.home, db)):
            try:
                with self._database(person) as each:
                    self._has_rows |= _holds_rows(each)
            except DamagedError:
                if db.path is None:
                    raise
                self._damaged.append(person)

    @property
    def replaces_data(self) -> bool:
        return self._has_rows or any(clashes(*pair) for pair in self._roots.items())

    def carry_out(self, backup: Path) -> None:
        self._keep_locations()
        home = self._settings.home
        before = None if self._damaged else self._save_what_is_here()
        with noted(home, backup, before):
            if self._damaged:
                self._set_damaged_aside()
                self._save_what_is_here()
            if (self._folder / PEOPLE).exists():
                for name in ("", *members.with_folders(self._folder)):
                    (home / PEOPLE / name).mkdir(mode=0o700, exist_ok=True)
            for person, file in _snapshots(self._folder).items():
                with closing(open_file(file)) as snapshot, self._database(person) as db:
                    if person:
                        schema.prepare(db, home / PEOPLE / person / "backups")
                    load_snapshot(snapshot, db)
            # .env first: from then on it alone says where the database is.
            for source in sorted(self._roots, key=lambda path: path.name != ".env"):
                if os.path.lexists(source):
                    merge(source, self._roots[source])

    def _database(self, person: str) -> AbstractContextManager[Database]:
        if not person:
            return nullcontext(self._db)
        return closing(members.database_of(person, self._settings.home, self._db))

    def _save_what_is_here(self) -> Path | None:
        schema.prepare(self._db, self._backups)
        if not self.replaces_data:
            return None
        workspace = any(
            clashes(*pair) for pair in self._roots.items() if pair[0].name in (WORKSPACE, SHARED)
        )
        self.kept.append(self._unused_name("before-restore", ".tar.gz"))
        write_backup(self._settings, self._db, self.kept[-1], workspace)
        return self.kept[-1]

    def _set_damaged_aside(self) -> None:
        self.kept.append(self._unused_name("damaged", ""))
        self.kept[-1].mkdir(mode=0o700, parents=True)
        for person in self._damaged:
            with self._database(person) as db:
                db.close()
                (self.kept[-1] / person).mkdir(exist_ok=True)
                for file in filter(Path.exists, database_files(db)):
                    shutil.move(file, self.kept[-1] / person)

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


def _holds_rows(db: Database) -> bool:
    version = schema.stored_version(db)
    if version and db.is_sqlite:
        check_whole(db)
    tables = (conversations, facts, rules, schedules) if version else ()
    has_people = version and db.first(select(state).where(state.c.key.startswith("person.")))
    return bool(has_people) or any(db.first(select(table.c.id).limit(1)) for table in tables)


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
