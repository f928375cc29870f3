"""What a person has been told unasked, and whether they have read it."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, bindparam, delete, func, insert, or_, select, update

from lodger.core.ports import Clock
from lodger.core.text import storable
from lodger.store.database import Database
from lodger.store.prepared import Prepared
from lodger.store.tables import approvals, inbox

InboxKind = Literal["reminder", "result", "alert", "question", "reply"]
MOST_ITEMS = 500
LONGEST_TEXT = 4000  # the conversation has the whole

_IS_REPLY = inbox.c.kind == "reply"
_OF_TURN = Prepared(select(inbox.c.id).where(inbox.c.turn_id == bindparam("turn")))


class InboxItem(Struct, frozen=True):
    id: int
    session_id: str
    kind: InboxKind
    text: str
    failed: bool
    created: float
    unread: bool
    turn_id: int  # of a reply
    approval_id: str  # of a question


class InboxItems:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def add(
        self,
        session_id: str,
        kind: InboxKind,
        text: str,
        failed: bool = False,
        turn_id: int = 0,
        approval_id: str = "",
    ) -> int:
        """The new item's id."""
        shown = text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
        row = {"session_id": session_id, "kind": kind, "text": storable(shown), "failed": failed}
        about = {"turn_id": turn_id, "approval_id": approval_id}
        with self._db.transaction():
            self._make_room()
            added = self._db.run(
                insert(inbox), row | about | {"created": self._clock(), "unread": True}
            )
        return int((added.inserted_primary_key or [0])[0])

    def newest(self, limit: int = MOST_ITEMS, only_unread: bool = False) -> list[InboxItem]:
        query = select(inbox).where(self._is_current()).order_by(inbox.c.id.desc()).limit(limit)
        rows = self._db.rows(query.where(inbox.c.unread) if only_unread else query)
        return [InboxItem(**row._asdict()) for row in rows]

    def unread_tally(self) -> list[tuple[str, InboxKind, bool, int]]:
        """How many there are of each conversation, kind and outcome."""
        group = inbox.c["session_id", "kind", "failed"]
        query = select(*group, func.count()).where(inbox.c.unread, self._is_current())
        return [(a, b, c, d) for a, b, c, d in self._db.rows(query.group_by(*group))]

    def mark_read(
        self,
        ids: Collection[int] | None = None,
        session_id: str | None = None,
        kind: InboxKind | None = None,
        up_to: int | None = None,
    ) -> None:
        """Those that meet every condition given."""
        chosen: list[ColumnElement[bool]] = [inbox.c.unread]
        if ids is not None:
            chosen.append(inbox.c.id.in_(ids))
        if kind is not None:
            chosen.append(inbox.c.kind == kind)
        if up_to is not None:
            chosen.append(inbox.c.id <= up_to)
        with self._db.transaction():
            if session_id is not None:
                chosen.append(inbox.c.session_id == storable(session_id))
                # Otherwise every reply that was read as it came would pile up here.
                self._db.run(delete(inbox).where(*chosen, _IS_REPLY))
            self._db.run(update(inbox).where(*chosen).values(unread=False))

    def drop_reply(self, turn_id: int) -> None:
        if row := self._db.first(_OF_TURN, {"turn": turn_id}):
            self._db.run(delete(inbox).where(inbox.c.id == row.id))

    def _is_current(self) -> ColumnElement[bool]:
        """A question leaves once it is answered or has expired, whichever process saw to that."""
        waits = (approvals.c.state == "pending", approvals.c.expires > self._clock())
        waiting = select(approvals.c.id).where(approvals.c.id == inbox.c.approval_id, *waits)
        return or_(inbox.c.approval_id == "", waiting.exists())

    def _make_room(self) -> None:
        """What is settled goes first, then what was read, and of each the oldest."""
        excess = self._db.rows(select(func.count()).select_from(inbox))[0][0] + 1 - MOST_ITEMS
        if excess > 0:
            query = select(inbox.c.id).order_by(self._is_current(), inbox.c.unread, inbox.c.id)
            doomed = [row.id for row in self._db.rows(query.limit(excess))]
            self._db.run(delete(inbox).where(inbox.c.id.in_(doomed)))
