"""Slash commands that came with an idempotency key, and what they answered."""

import msgspec
from msgspec import Struct
from sqlalchemy import delete, select, update

from lodger.core.ports import Clock
from lodger.core.record import TurnRecord
from lodger.core.text import storable, to_json
from lodger.store.database import Database
from lodger.store.tables import commands

KEPT_SECONDS = 30 * 86400


class SentCommand(Struct, frozen=True):
    text: str
    answer: TurnRecord | None  # None while it runs, and if its process died


class SentCommands:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def begin(self, key: str, session_id: str, text: str) -> SentCommand | None:
        """Note a command before it acts. Returns the one that had this key already, if any."""
        now, key = self._clock(), storable(key)
        row = {"key": key, "session_id": session_id, "text": text, "received": now}
        with self._db.transaction():
            self._db.run(delete(commands).where(commands.c.received < now - KEPT_SECONDS))
            if self._db.insert_new(commands, row).rowcount:
                return None
            found = self._db.rows(select(commands).where(commands.c.key == key))[0]
        answer = msgspec.json.decode(found.answer, type=TurnRecord) if found.answer else None
        return SentCommand(found.text, answer)

    def finish(self, key: str, answer: TurnRecord) -> None:
        this = commands.c.key == storable(key)
        self._db.run(update(commands).where(this).values(answer=to_json(answer)))
