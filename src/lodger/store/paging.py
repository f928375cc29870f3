"""A stretch of a long conversation's records."""

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, func, select

from lodger.core.record import TurnRecord
from lodger.store.database import Database
from lodger.store.tables import records


class RecordStretch(Struct, frozen=True):
    records: list[TurnRecord]  # oldest first
    has_earlier: bool
    has_later: bool


def stretch_of(db: Database, session_id: str, limit: int, around: str = "") -> RecordStretch:
    """The last `limit`, or that many to each side of a turn's id or a notice's time."""
    here = records.c.session_id == session_id

    def read(newest_first: bool, *where: ColumnElement[bool]) -> list[TurnRecord]:
        order = records.c.id.desc() if newest_first else records.c.id
        rows = db.rows(select(records.c.body).where(here, *where).order_by(order).limit(limit + 1))
        return [msgspec.json.decode(row.body, type=TurnRecord) for row in rows]

    middle = around and db.rows(select(func.min(records.c.id)).where(here, _named(around)))[0][0]
    before = read(True, records.c.id < middle) if middle else read(True)
    after = read(False, records.c.id >= middle) if middle else []
    shown = [*reversed(before[:limit]), *after[:limit]]
    return RecordStretch(shown, len(before) > limit, len(after) > limit)


def _named(around: str) -> ColumnElement[bool]:
    if around.isascii() and around.isdigit() and len(around) < 18:
        return records.c.turn_id == int(around)
    is_then = records.c.body.startswith(f'{{"ts":"{around}"', autoescape=True)
    return is_then & (records.c.turn_id == 0)
