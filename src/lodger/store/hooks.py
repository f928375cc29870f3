"""Webhooks' names and tokens, and the calls that came. A webhook's task is a schedule."""

from typing import NamedTuple

from sqlalchemy import delete, func, insert, select, update

from lodger.store.database import Database
from lodger.store.tables import hook_calls, hooks


class Hook(NamedTuple):
    name: str
    schedule_id: int
    digest: str


class Hooks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, hook: Hook) -> None:
        self._db.run(insert(hooks).values(hook._asdict()))

    def find(self, name: str) -> Hook | None:
        row = self._db.first(select(hooks).where(hooks.c.name == name))
        return Hook(*row) if row else None

    def all(self) -> list[Hook]:
        return [Hook(*row) for row in self._db.rows(select(hooks).order_by(hooks.c.name))]

    def add_call(self, schedule_id: int, key: str, text: str, now: float) -> None:
        row = {"schedule_id": schedule_id, "key": key, "text": text, "received": now}
        self._db.run(insert(hook_calls).values(row))

    def has_call(self, schedule_id: int, key: str) -> bool:
        same = (hook_calls.c.schedule_id == schedule_id, hook_calls.c.key == key)
        return self._db.first(select(hook_calls.c.id).where(*same)) is not None

    def latest_call(self, schedule_id: int) -> tuple[str, float]:
        """Its key, and when it came."""
        own = select(hook_calls.c.key, hook_calls.c.received).where(
            hook_calls.c.schedule_id == schedule_id
        )
        row = self._db.first(own.order_by(hook_calls.c.id.desc()).limit(1))
        return (row.key, row.received) if row else ("", 0)

    def waiting(self, schedule_id: int) -> tuple[int, float | None]:
        """How many calls no run has taken, and when the first of them came."""
        own = (hook_calls.c.schedule_id == schedule_id, hook_calls.c.text.is_not(None))
        row = self._db.rows(select(func.count(), func.min(hook_calls.c.received)).where(*own))[0]
        return row[0], row[1]

    def take_calls(self, schedule_id: int, forget_before: float) -> list[str]:
        """Oldest first. Their keys stay for a while."""
        own = hook_calls.c.schedule_id == schedule_id
        waiting = select(hook_calls.c.text).where(own, hook_calls.c.text.is_not(None))
        texts = [row.text for row in self._db.rows(waiting.order_by(hook_calls.c.id))]
        self._db.run(delete(hook_calls).where(own, hook_calls.c.received < forget_before))
        self._db.run(
            update(hook_calls).where(own, hook_calls.c.text.is_not(None)).values(text=None)
        )
        return texts
