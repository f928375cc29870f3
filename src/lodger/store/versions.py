"""Earlier versions of a conversation: what a retry or an edit has replaced, and still keeps."""

import msgspec
from msgspec import structs
from sqlalchemy import func, select, update

from lodger.core.record import TurnRecord
from lodger.core.text import to_json
from lodger.store.conversations import Conversations
from lodger.store.database import Database
from lodger.store.tables import messages, records


class Versions:
    def __init__(self, db: Database, conversations: Conversations) -> None:
        self._db, self._conversations = db, conversations

    def ended_since(self, session_id: str, turn_id: int) -> list[TurnRecord]:
        """The last record of this turn and of each later one, oldest first."""
        found = self._records_since(session_id, turn_id).values()
        return [record for record in found if record.status != "checkpoint_reached"]

    def last_turn(self, session_id: str) -> int | None:
        query = select(func.max(records.c.turn_id)).where(records.c.session_id == session_id)
        return self._db.rows(query)[0][0] or None

    def replace(self, session_id: str, turn_id: int, by: int) -> None:
        """Mark this turn and all later ones, and take their messages out of the model's sight."""
        with self._db.transaction():
            for key, record in self._records_since(session_id, turn_id).items():
                if record.replaced_by is None:
                    body = to_json(structs.replace(record, replaced_by=by))
                    self._db.run(update(records).where(records.c.id == key).values(body=body))
            self._hide_messages(session_id, turn_id)

    def _hide_messages(self, session_id: str, turn_id: int) -> None:
        """Below position 0 they are still found and exported, in their order."""
        position, here = messages.c.position, messages.c.session_id == session_id
        theirs = select(func.min(position)).where(
            here, position >= 0, messages.c.turn_id >= turn_id
        )
        if (start := self._db.rows(theirs)[0][0]) is None:
            return
        lowest, last = self._db.rows(select(func.min(position), func.max(position)).where(here))[0]
        moved = position - (last + 1) + min(lowest, 0)
        self._db.run(update(messages).where(here, position >= start).values(position=moved))
        self._conversations.end_window_at(session_id, start)

    def _records_since(self, session_id: str, turn_id: int) -> dict[int, TurnRecord]:
        later = records.c.session_id == session_id, records.c.turn_id >= turn_id
        rows = self._db.rows(select(*records.c["id", "body"]).where(*later).order_by(records.c.id))
        return {row.id: msgspec.json.decode(row.body, type=TurnRecord) for row in rows}
