"""Accepted turns, from acceptance until they are done."""

from contextlib import AbstractContextManager
from itertools import takewhile

import msgspec
from msgspec import Struct
from sqlalchemy import bindparam, insert, or_, select, update

from lodger.core.errors import NotFoundError
from lodger.core.journal import TurnState
from lodger.core.ports import Clock
from lodger.core.text import storable, to_json
from lodger.core.turn import Submission, Turn
from lodger.store.database import AnyRow, Database
from lodger.store.faults import TakenOverError
from lodger.store.prepared import Prepared
from lodger.store.tables import UNFINISHED, conversations, turns

_TURN = (turns.c.id, turns.c.submission, turns.c.accepted)
_THIS = turns.c.id == bindparam("turn")
_UPDATE = update(turns).where(_THIS)
_OF_SESSION = (
    select(*_TURN)
    .where(UNFINISHED, turns.c.session_id == bindparam("session"))
    .order_by(turns.c.id)
)
_NOT_JOINED = _OF_SESSION.where(turns.c.joined_to.is_(None))
_UNCLAIMED = or_(turns.c.owner.is_(None), turns.c.owner == bindparam("previous"))

_ADD = Prepared(insert(turns))
_CHANGE = Prepared(_UPDATE)
_CLAIM = Prepared(_UPDATE.where(_UNCLAIMED))
_FIND = Prepared(select(*_TURN).where(_THIS))
_BY_KEY = Prepared(select(*_TURN).where(turns.c.idempotency_key == bindparam("key")))
_STATUS = Prepared(select(*turns.c["owner", "state", "stopped", "done", "joined_to"]).where(_THIS))
_OPEN = Prepared(_OF_SESSION)
_UNJOINED = Prepared(_NOT_JOINED.add_columns(turns.c.stopped))
_NEXT = Prepared(_NOT_JOINED.limit(1))
_JOINED = Prepared(_OF_SESSION.where(turns.c.joined_to == bindparam("turn")))
_BUSY = Prepared(select(turns.c.id, turns.c.session_id).where(UNFINISHED))
_STOPPED = Prepared(select(turns.c.id).where(UNFINISHED, turns.c.stopped))
_OWNER = select(turns.c.owner).where(_THIS).with_for_update()


class TurnStatus(Struct, frozen=True):
    owner: str | None  # the process that runs it
    state: TurnState | None
    stopped: bool
    done: bool
    joined_to: int | None


class Turns:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def add(self, submission: Submission, key: str | None = None, done: bool = False) -> Turn:
        now = self._clock()
        row = {"session_id": submission.session_id, "submission": to_json(submission)}
        flags: dict[str, object] = {"accepted": now, "stopped": False, "done": done}
        flags["idempotency_key"] = key and storable(key)
        self._db.lock(f"session {submission.session_id}")  # ids then grow in the order of commits
        return Turn(self._db.add(_ADD, row | flags), submission, now)

    def get(self, turn_id: int) -> Turn:
        if turn := self.find(turn_id):
            return turn
        raise NotFoundError(f"There is no turn {turn_id}.")

    def find(self, turn_id: int) -> Turn | None:
        row = self._db.first(_FIND, {"turn": turn_id})
        return _turn(row) if row else None

    def find_by_key(self, key: str) -> Turn | None:
        """Inside a transaction, no other can add this key until it ends."""
        self._db.lock(f"key {storable(key)}")
        row = self._db.first(_BY_KEY, {"key": storable(key)})
        return _turn(row) if row else None

    def status(self, turn_id: int) -> TurnStatus | None:
        """None if its conversation was deleted."""
        row = self._db.first(_STATUS, {"turn": turn_id})
        if row is None:
            return None
        state = msgspec.json.decode(row.state, type=TurnState) if row.state else None
        return TurnStatus(row.owner, state, row.stopped, row.done, row.joined_to)

    def unfinished(self, session_id: str) -> list[Turn]:
        return [_turn(row) for row in self._db.rows(_OPEN, {"session": session_id})]

    def next_in(self, session_id: str) -> Turn | None:
        row = self._db.first(_NEXT, {"session": session_id})
        return _turn(row) if row else None

    def waiting_behind(self, turn: Turn) -> list[Turn]:
        """Up to the first that was stopped, which must not be answered after all."""
        rows = self._db.rows(_UNJOINED, {"session": turn.session_id})
        behind = (row for row in rows if row.id > turn.id)
        return [_turn(row) for row in takewhile(lambda row: not row.stopped, behind)]

    def joined_to(self, turn: Turn) -> list[Turn]:
        rows = self._db.rows(_JOINED, {"session": turn.session_id, "turn": turn.id})
        return [_turn(row) for row in rows]

    def of_side_tasks(self, parent_session: str, prefix: str) -> list[Turn]:
        """Oldest first."""
        own = (conversations.c.parent == parent_session, turns.c.session_id.startswith(prefix))
        query = select(*_TURN).join(conversations).where(*own)
        return [_turn(row) for row in self._db.rows(query.order_by(turns.c.id))]

    def busy_sessions(self) -> list[str]:
        """The longest waiting first, so that a server that keeps dying starves none."""
        return list(dict.fromkeys(row.session_id for row in sorted(self._db.rows(_BUSY))))

    def claim(self, turn_id: int, owner: str, previous: str | None = None) -> bool:
        """True for the one process that takes the turn over from `previous`."""
        params = {"turn": turn_id, "owner": owner, "previous": previous}
        return self._db.change(_CLAIM, params) == 1

    def owned(self, turn_id: int, owner: str) -> AbstractContextManager[None]:
        """Within this, a transaction fails unless the turn is still `owner`'s."""

        def check() -> None:
            row = self._db.first(_OWNER, {"turn": turn_id})
            if row is None or row.owner != owner:
                raise TakenOverError(f"Turn {turn_id} was deleted, or another process runs it now.")

        return self._db.on_condition(check)

    def change(self, turn_id: int, **columns: object) -> None:
        self._db.change(_CHANGE, {"turn": turn_id, **columns})

    def stopped(self) -> set[int]:
        """Unfinished turns that the user has asked to stop."""
        return {row.id for row in self._db.rows(_STOPPED)}


def _turn(row: AnyRow) -> Turn:
    return Turn(row.id, msgspec.json.decode(row.submission, type=Submission), row.accepted)
