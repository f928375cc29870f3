"""Copies of the files that a turn was sent or handed over, as they were at that moment.

They are rows, so they are in every backup, go with their conversation, reach every machine that
shares the database, and are closed to commands.
"""

from collections.abc import Iterator
from typing import BinaryIO

from msgspec import Struct
from sqlalchemy import bindparam, delete, insert, select, update

from lodger.core.text import storable
from lodger.store.database import Database
from lodger.store.prepared import Prepared
from lodger.store.tables import sent_chunks, sent_files

CHUNK_BYTES = 2**17  # a backup or a restore holds 200 rows in memory
LARGEST_SENT = 50_000_000  # the most that a Telegram bot may send

_ADD = Prepared(insert(sent_files))
_ADD_CHUNK = Prepared(insert(sent_chunks))
_NEXT_CHUNK = Prepared(
    select(sent_chunks.c.id, sent_chunks.c.data)
    .where(sent_chunks.c.file_id == bindparam("file"), sent_chunks.c.id > bindparam("after"))
    .order_by(sent_chunks.c.id)
    .limit(1)
)


class SentCopy(Struct, frozen=True):
    id: int
    size: int
    kept: bool  # false once it has made way for newer ones


class SentFiles:
    """A `path` is as the turn names it: absolute in a reply, within the workspace in a message."""

    def __init__(self, db: Database, mib: int) -> None:
        self._db, self._budget = db, mib * 2**20

    def keep(self, session_id: str, turn_id: int, path: str, file: BinaryIO) -> None:
        """In place of the turn's earlier copy of that path."""
        row = {"session_id": session_id, "turn_id": turn_id, "path": storable(path)}
        with self._db.transaction():
            self._db.lock("sent files")
            self._db.run(delete(sent_files).filter_by(**row))
            key, size = self._db.add(_ADD, row | {"size": 0, "kept": False}), 0
            while chunk := file.read(min(CHUNK_BYTES, LARGEST_SENT - size)):
                self._db.add(_ADD_CHUNK, {"file_id": key, "data": chunk})
                size += len(chunk)
            self._db.run(update(sent_files).filter_by(id=key).values(size=size, kept=True))
            self._drop_oldest()

    def pass_on(self, turn_id: int, session_id: str, to_turn: int) -> None:
        """A job's or a side task's files belong to the conversation in which they arrive."""
        theirs = update(sent_files).filter_by(turn_id=turn_id)
        self._db.run(theirs.values(session_id=session_id, turn_id=to_turn))

    def find(self, turn_id: int, path: str) -> SentCopy | None:
        query = select(*sent_files.c["id", "size", "kept"]).order_by(sent_files.c.id.desc())
        row = self._db.first(query.filter_by(turn_id=turn_id, path=storable(path)).limit(1))
        return SentCopy(*row) if row else None

    def chunks(self, copy: SentCopy) -> Iterator[bytes]:
        """They end early if the copy is dropped meanwhile."""
        after = 0
        while row := self._db.first(_NEXT_CHUNK, {"file": copy.id, "after": after}):
            after = row.id
            yield row.data

    def _drop_oldest(self) -> None:
        query = select(sent_files.c.id, sent_files.c.size).where(sent_files.c.kept)
        used = 0
        for key, size in self._db.rows(query.order_by(sent_files.c.id.desc())):
            if (used := used + size) > self._budget:
                self._db.run(delete(sent_chunks).where(sent_chunks.c.file_id <= key))
                older = update(sent_files).where(sent_files.c.id <= key, sent_files.c.kept)
                self._db.run(older.values(kept=False))
                return
