"""The log of turn records, and the archive of model requests behind them."""

import zlib
from collections.abc import Iterator

import msgspec
from sqlalchemy import bindparam, delete, insert, select

from lodger.core.record import TurnRecord
from lodger.core.secrets import Redactor
from lodger.core.step import StepLog
from lodger.core.text import to_json
from lodger.store.asides import note_record
from lodger.store.database import Database
from lodger.store.prepared import Prepared
from lodger.store.tables import archive, records
from lodger.store.usage import count_usage

PAGE = 500
PRUNE_EVERY = 20

_ADD = Prepared(insert(records))
_ARCHIVE = Prepared(insert(archive))
_OF_TURN = Prepared(
    select(records.c.body).where(records.c.turn_id == bindparam("turn")).order_by(records.c.id)
)
_decode = msgspec.json.Decoder(TurnRecord).decode


class Records:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, record: TurnRecord) -> None:
        row = {"session_id": record.session_id, "turn_id": record.turn_id, "body": to_json(record)}
        self._db.add(_ADD, row)
        count_usage(self._db, record)
        note_record(self._db, record)

    def final(self, turn_id: int) -> TurnRecord | None:
        """The record that ended a turn."""
        found = (_decode(row.body) for row in self._db.rows(_OF_TURN, {"turn": turn_id}))
        return next((record for record in found if record.status != "checkpoint_reached"), None)

    def last(self, count: int, session_id: str | None = None) -> list[TurnRecord]:
        """Oldest first."""
        query = select(records.c.body).order_by(records.c.id.desc()).limit(count)
        if session_id is not None:
            query = query.where(records.c.session_id == session_id)
        return [_decode(row.body) for row in reversed(self._db.rows(query))]

    def each(self, session_id: str | None = None) -> Iterator[TurnRecord]:
        """Oldest first, a page in memory at a time."""
        query = select(records.c.id, records.c.body).order_by(records.c.id).limit(PAGE)
        if session_id is not None:
            query = query.where(records.c.session_id == session_id)
        after = 0
        while rows := self._db.rows(query.where(records.c.id > after)):
            yield from (_decode(row.body) for row in rows)
            after = rows[-1].id


class Archive:
    """The newest `keep` steps, compressed and without secrets."""

    def __init__(self, db: Database, keep: int, redact: Redactor) -> None:
        self._db, self._keep, self._redact = db, keep, redact

    def add(self, session_id: str, turn_id: int, step: StepLog) -> None:
        if not self._keep:
            return
        body = zlib.compress(self._redact(to_json(step)).encode(), 1)
        row = {"session_id": session_id, "turn_id": turn_id, "body": body}
        key = self._db.add(_ARCHIVE, row)
        if key % min(PRUNE_EVERY, self._keep) == 0:
            self._db.run(delete(archive).where(archive.c.id <= key - self._keep))

    def steps(self, turn_id: int) -> list[StepLog]:
        query = select(archive.c.body).where(archive.c.turn_id == turn_id).order_by(archive.c.id)
        bodies = (zlib.decompress(row.body) for row in self._db.rows(query))
        return [msgspec.json.decode(body, type=StepLog) for body in bodies]
