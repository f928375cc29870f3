"""The conversations that jobs ran in."""

from msgspec import structs
from sqlalchemy import select, update

from lodger.core.record import TurnRecord
from lodger.core.text import to_json
from lodger.store.database import Database
from lodger.store.tables import conversations, records, turns


class JobConversations:
    def __init__(self, db: Database) -> None:
        self._db = db

    def ids(self) -> list[str]:
        query = select(conversations.c.id).where(conversations.c.kind == "job")
        return [row.id for row in self._db.rows(query)]

    def only_turn(self, session_id: str) -> int | None:
        """None if it still runs, or if somebody has written in the conversation since."""
        self._db.lock(f"session {session_id}")
        own = select(turns.c.id, turns.c.done).where(turns.c.session_id == session_id)
        rows = self._db.rows(own.limit(2))
        return rows[0].id if len(rows) == 1 and rows[0].done else None

    def move(self, record: TurnRecord, session_id: str) -> None:
        """A turn's one record keeps its place in the log, under another conversation."""
        moved = to_json(structs.replace(record, session_id=session_id))
        this = update(records).where(records.c.turn_id == record.turn_id)
        self._db.run(this.values(session_id=session_id, body=moved))
