"""The index's SQLite file. It only mirrors other files, so any doubt rebuilds it."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from lodger.core.errors import ToolError
from lodger.file_locks import try_lock

T = TypeVar("T")

FILE_NAME = "file-index.db"
VERSION = 2  # raise it when the schema, the passages or their terms change
WAIT_SECONDS = 60

# Row numbers are never used twice, since processes keep vectors in memory by them.
_SCHEMA = f"""
BEGIN;
CREATE TABLE about (model TEXT, edition BLOB);
INSERT INTO about VALUES ('', randomblob(8));
CREATE TABLE files (path TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT, line INTEGER, text TEXT,
    untrusted INTEGER, modified REAL, embedded INTEGER DEFAULT 0
);
CREATE INDEX by_path ON passages (path);
CREATE INDEX from_strangers ON passages (id) WHERE untrusted;
CREATE INDEX waiting ON passages (modified DESC, id) WHERE NOT embedded;
CREATE VIRTUAL TABLE words USING fts5 (terms, tokenize = ascii);
CREATE TABLE vectors (id INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER UNIQUE, vector BLOB);
CREATE TRIGGER forget AFTER DELETE ON passages BEGIN
    DELETE FROM words WHERE rowid = old.id;
    DELETE FROM vectors WHERE passage = old.id;
END;
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Cache:
    def __init__(self, home: Path) -> None:
        self._file = home / FILE_NAME

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Runs `work` and commits, while no other thread or process has the file open."""
        try:
            with self._alone():
                try:
                    return self._attempt(work)
                except (sqlite3.DatabaseError, UnicodeDecodeError):
                    self._discard()
                    return self._attempt(work)
        except (OSError, sqlite3.DatabaseError) as error:
            raise ToolError(
                f"Can't keep the search index in {self._file} ({error}). "
                "Check that its folder is writable and that the disk has room."
            ) from None

    def _attempt(self, work: Callable[[sqlite3.Connection], T]) -> T:
        os.close(os.open(self._file, os.O_RDWR | os.O_CREAT, 0o600))
        with closing(sqlite3.connect(self._file)) as db, db:
            # No write-ahead log, where deleted text would stay. The journal covers a kill.
            db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = OFF")
            if not db.execute("PRAGMA page_count").fetchone()[0]:
                db.executescript(_SCHEMA)
            if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
                raise sqlite3.DatabaseError("it is of another version")
            return work(db)

    def _discard(self) -> None:
        for suffix in ("", "-journal"):
            Path(f"{self._file}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        lock = os.open(self._file.with_suffix(".lock"), os.O_RDWR | os.O_CREAT, 0o600)
        try:
            deadline = time.monotonic() + WAIT_SECONDS
            while not try_lock(lock):
                if time.monotonic() > deadline:
                    raise ToolError("The files are still being indexed. Try again in a minute.")
                time.sleep(0.01)
            yield
        finally:
            os.close(lock)
