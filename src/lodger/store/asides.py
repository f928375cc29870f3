"""What a conversation shows but its model never reads, kept so that search finds it.

An aside is a row of `messages` below position 0, where no transcript reaches. So it shares their
index, their order in time and their deletion.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select

from lodger.core.record import TurnRecord
from lodger.core.text import storable
from lodger.store.database import Database
from lodger.store.prepared import Prepared
from lodger.store.tables import conversations, messages
from lodger.store.terms import stored_terms

_ADD = Prepared(insert(messages))
_OWN = messages.c.session_id == bindparam("session")
_LOWEST = select(func.min(messages.c.position)).where(_OWN, messages.c.position < 0)
_LAST_TURN = Prepared(
    select(messages.c.turn_id)
    .where(_OWN, messages.c.position >= 0)
    .order_by(messages.c.position.desc())
    .limit(1)
)
_HOLD = (
    select(conversations.c.kind)
    .where(conversations.c.id == bindparam("session"))
    .with_for_update(key_share=True)
)


def note_record(db: Database, record: TurnRecord) -> None:
    """Keeps a notice, or the message of a turn that left nothing in the transcript."""
    if record.turn_id:
        last = db.first(_LAST_TURN, {"session": record.session_id})
        if last and last.turn_id == (record.answered_with or record.turn_id):
            return
    if row := aside_of(record):
        _add(db, row)


def note_title(db: Database, session_id: str, title: str, now: float) -> None:
    old = delete(messages).where(_OWN, messages.c.position < 0, messages.c.role == "title")
    with db.transaction():
        db.rows(_HOLD, {"session": session_id})
        db.run(old, {"session": session_id})
        _add(db, _row(session_id, "title", title, now, 0))


def aside_of(record: TurnRecord) -> dict[str, Any] | None:
    """Its row, less the position."""
    role, said = ("user", record.user_input) if record.turn_id else ("notice", record.response)
    if not said:
        return None
    created = datetime.fromisoformat(record.ts).timestamp()
    return _row(record.session_id, role, said, created, record.turn_id)


def _add(db: Database, row: dict[str, Any]) -> None:
    key = {"session": row["session_id"]}
    with db.transaction():
        [(kind,)] = db.rows(_HOLD, key)  # or two writers could take the same position
        if kind != "edits":  # no page shows that one
            db.add(_ADD, row | {"position": (db.rows(_LOWEST, key)[0][0] or 0) - 1})


def _row(session_id: str, role: str, said: str, created: float, turn_id: int) -> dict[str, Any]:
    place = {"session_id": session_id, "turn_id": turn_id, "created": created}
    terms = " ".join(stored_terms(said := storable(said)))
    return place | {"role": role, "text": said, "body": "{}", "terms": terms}
