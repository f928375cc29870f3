"""One SQLite file that holds the copies of files, and each turn's edits, within its bounds."""

import errno
import fcntl
import hashlib
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from lodger.config import Settings
from lodger.store.history import MOST_TURNS
from lodger.undo.nodes import Node, PathEdit

FOLDER = "undo"
CHUNK = 2**20
DISK_RESERVE = 256 * 2**20  # or a twentieth of a small disk
_FILE = "copies.db"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE copies (digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
-- The workspace as it was last seen. A stamp of 0 means: look again.
CREATE TABLE entries (path BLOB PRIMARY KEY, folder BLOB, stamp INT, node BLOB, digest BLOB,
    copied INT) WITHOUT ROWID;
CREATE INDEX entries_by_folder ON entries (folder, stamp);
CREATE INDEX entries_by_digest ON entries (digest, copied);
CREATE TABLE listings (folder BLOB PRIMARY KEY, stamp INT) WITHOUT ROWID;
CREATE TABLE turns (turn TEXT PRIMARY KEY, changed REAL, interrupted INT DEFAULT 0);
CREATE TABLE edits (turn TEXT, call TEXT, path BLOB, body BLOB, old BLOB, new BLOB);
CREATE INDEX edits_by_turn ON edits (turn);
CREATE INDEX edits_by_old ON edits (old);
CREATE INDEX edits_by_new ON edits (new);
PRAGMA user_version = 1;
COMMIT;
"""
_DROP_IF_UNUSED = """DELETE FROM copies WHERE digest = ?1
    AND NOT EXISTS (SELECT 1 FROM entries WHERE digest = ?1)
    AND NOT EXISTS (SELECT 1 FROM edits WHERE old = ?1)
    AND NOT EXISTS (SELECT 1 FROM edits WHERE new = ?1)"""
_decode_edit = msgspec.msgpack.Decoder(tuple[Node | None, Node | None, str]).decode


class Vault:
    def __init__(self, db: sqlite3.Connection, settings: Settings, now: float) -> None:
        self.db, self._home = db, settings.home
        self.budget = settings.undo_mib * 2**20
        self.in_use: set[str] = set()  # turns that must not be dropped to make room
        self._oldest = now - settings.undo_days * 86400
        self._loose: set[bytes | None] = set()

    def keep(self, file: BinaryIO, size: int) -> bytes:
        """Copy a file, and return its digest. That is empty if there is no room."""
        digest = hashlib.sha256()
        while chunk := file.read(min(CHUNK, size - file.tell())):
            digest.update(chunk)
        key = digest.digest()
        if not self.db.execute("SELECT 1 FROM copies WHERE digest = ?", (key,)).fetchone():
            if not self._make_room(size):
                return b""
            disk = shutil.disk_usage(self._home)
            if disk.free - size < min(DISK_RESERVE, disk.total / 20):
                raise OSError(errno.ENOSPC, "the disk is nearly full")
            row = self.db.execute("INSERT INTO copies VALUES (?, zeroblob(?))", (key, size))
            file.seek(0)
            with self.db.blobopen("copies", "data", row.lastrowid or 0) as blob:
                while chunk := file.read(min(CHUNK, size - file.tell())):
                    blob.write(chunk)
        return key

    def read(self, digest: bytes | None) -> Iterator[bytes]:
        row = self.db.execute("SELECT rowid FROM copies WHERE digest = ?", (digest,)).fetchone()
        seen = hashlib.sha256()
        if row:
            with self.db.blobopen("copies", "data", row[0], readonly=True) as blob:
                while chunk := blob.read(CHUNK):
                    seen.update(chunk)
                    yield chunk
        if seen.digest() != digest:
            raise OSError(0, "its copy is damaged")

    def release(self, *digests: bytes | None) -> None:
        """At the next commit these copies go, unless something still needs them."""
        self._loose.update(digests)

    def discard(self, digest: bytes | None) -> None:
        """Now, if nothing needs it. A released copy may be about to join an edit."""
        if digest not in self._loose:
            self.db.execute(_DROP_IF_UNUSED, (digest,))

    def turns(self) -> dict[str, float]:
        """When each last changed a file, oldest first."""
        return dict(self.db.execute("SELECT turn, changed FROM turns ORDER BY changed, rowid"))

    def edits(self, turn: str, call: str = "") -> list[PathEdit]:
        """In the order they were made. A call's include those of its subagent."""
        query = "SELECT path, body FROM edits WHERE turn = ?1 AND substr(call, 1, length(?2)) = ?2"
        rows = self.db.execute(f"{query} ORDER BY rowid", (turn, call))
        return [PathEdit(os.fsdecode(path), *_decode_edit(body)) for path, body in rows]

    def add(self, turn: str, call: str, edits: Iterable[PathEdit], at: float) -> None:
        self.db.execute(
            "INSERT INTO turns (turn, changed) VALUES (?1, ?2)"
            " ON CONFLICT (turn) DO UPDATE SET changed = ?2",
            (turn, at),
        )
        self._insert(turn, call, edits)

    def rewrite(self, turn: str, edits: Iterable[PathEdit]) -> None:
        self.release(*self._delete_edits(turn))
        self._insert(turn, "", edits)

    def is_interrupted(self, turn: str) -> bool:
        query = "SELECT 1 FROM turns WHERE turn = ? AND interrupted"
        return self.db.execute(query, (turn,)).fetchone() is not None

    def set_interrupted(self, turn: str, interrupted: bool) -> None:
        self.db.execute("UPDATE turns SET interrupted = ? WHERE turn = ?", (interrupted, turn))

    def drop(self, turn: str) -> None:
        self.db.execute("DELETE FROM turns WHERE turn = ?", (turn,))
        for digest in self._delete_edits(turn):
            self.discard(digest)

    def drop_old(self) -> None:
        for age, (turn, changed) in enumerate(reversed(self.turns().items())):
            if changed < self._oldest or age >= MOST_TURNS:
                self.drop(turn)

    def commit(self) -> None:
        if self._loose:
            self.db.executemany(_DROP_IF_UNUSED, [(digest,) for digest in self._loose])
            self._loose.clear()
        self.db.commit()

    def _insert(self, turn: str, call: str, edits: Iterable[PathEdit]) -> None:
        for edit in edits:
            body = msgspec.msgpack.encode((edit.old, edit.new, edit.doubt))
            digests = (node and node.digest for node in (edit.old, edit.new))
            row = (turn, call, os.fsencode(edit.path), body, *digests)
            self.db.execute("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?)", row)

    def _delete_edits(self, turn: str) -> set[bytes | None]:
        rows = self.db.execute("SELECT old, new FROM edits WHERE turn = ?", (turn,)).fetchall()
        self.db.execute("DELETE FROM edits WHERE turn = ?", (turn,))
        return {digest for row in rows for digest in row}

    def _make_room(self, size: int) -> bool:
        while self._used() + size > self.budget:
            oldest = next((turn for turn in self.turns() if turn not in self.in_use), None)
            if oldest is None:
                return False
            self.drop(oldest)
        return True

    def _used(self) -> int:
        names = ("page_count", "freelist_count", "page_size")
        pages, free, size = (self.db.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
        return int((pages - free) * size)


@contextmanager
def opened(settings: Settings, now: float) -> Iterator[Vault]:
    """One thread of one process at a time. What is not committed is forgotten."""
    folder = settings.home / FOLDER
    folder.mkdir(mode=0o700, exist_ok=True)
    with open(folder / "lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            with closing(_connect(folder / _FILE)) as db:
                yield Vault(db, settings, now)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) in _DAMAGED:  # so the next use starts afresh
                for file in folder.glob(f"{_FILE}*"):
                    file.unlink()
            raise OSError(0, f"{folder / _FILE}: {error}") from error


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path)
    try:
        db.execute("PRAGMA secure_delete = ON")
        if not db.execute("PRAGMA user_version").fetchone()[0]:
            db.executescript(_SCHEMA)
    except sqlite3.Error:
        db.close()
        raise
    return db
