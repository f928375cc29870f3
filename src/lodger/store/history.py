"""For undo: each recent turn that changed something, with the facts and schedules it changed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import msgspec
from msgspec import Struct, structs
from sqlalchemy import bindparam, delete, insert, select, update

from lodger.core.ports import Clock
from lodger.core.text import to_json
from lodger.core.turn import Turn
from lodger.store.database import Database
from lodger.store.facts import Fact
from lodger.store.prepared import Prepared
from lodger.store.schedules import Schedule, Schedules
from lodger.store.tables import history, schedules

MOST_TURNS = 1000

_NEWEST = select(history.c.body).order_by(history.c.changed.desc(), history.c.turn_id.desc())
_FIND = Prepared(select(history.c.body).where(history.c.turn_id == bindparam("turn")))
_TOLD = Prepared(
    select(history.c.told)
    .where(history.c.session_id == bindparam("session"), history.c.told.is_not(None))
    .order_by(history.c.turn_id)
)
# The call that is running in this task. Emptied when it ends, for a task that lives on.
_recording: ContextVar[list[tuple["ChangeHistory", Turn, str]] | None] = ContextVar(
    "recording", default=None
)


class FactEdit(Struct, frozen=True, tag="fact"):
    call: str
    id: int
    old: Fact | None
    new: Fact | None

    @property
    def name(self) -> str:
        return next(fact.text for fact in (self.old, self.new) if fact)


class ScheduleEdit(Struct, frozen=True, tag="schedule"):
    call: str
    id: int
    old: Schedule | None
    new: Schedule | None

    @property
    def name(self) -> str:
        return next(schedule.task for schedule in (self.old, self.new) if schedule)


RowEdit = FactEdit | ScheduleEdit
E = TypeVar("E", bound=RowEdit)


class HistoryEntry(Struct, omit_defaults=True):
    """Stored as JSON, so a new field needs a default."""

    turn_id: int
    session_id: str
    changed: float
    rows: list[RowEdit] = []
    has_files: bool = False  # their edits are in the home's undo folder
    beyond: list[tuple[str, str]] = []  # what no undo reaches: a phrase with a {}, and a name
    undone: float | None = None
    asked: str = ""  # a digest of the question that waits for the owner's answer
    told: str | None = None  # what the model is to know
    replies: dict[str, str] = {}  # by idempotency key


class ChangeHistory:
    def __init__(self, db: Database, clock: Clock, days: float) -> None:
        self._db, self._clock, self._lifetime = db, clock, days * 86400

    def find(self, turn_id: int) -> HistoryEntry | None:
        row = self._db.first(_FIND, {"turn": turn_id})
        return msgspec.json.decode(row.body, type=HistoryEntry) if row else None

    def newest(self, session_id: str | None = None) -> list[HistoryEntry]:
        query = _NEWEST.where(history.c.changed >= self._clock() - self._lifetime)
        if session_id is not None:
            query = query.where(history.c.session_id == session_id)
        return [msgspec.json.decode(row.body, type=HistoryEntry) for row in self._db.rows(query)]

    def told(self, session_id: str) -> list[str]:
        return [row.told for row in self._db.rows(_TOLD, {"session": session_id})]

    @contextmanager
    def changing(self, turn: Turn, at: float | None = None) -> Iterator[HistoryEntry]:
        """The turn's entry, to add to."""
        with self._db.transaction():
            self._db.lock(f"history {turn.id}")
            entry = self.find(turn.id) or self._add(turn)
            entry.changed = at or self._clock()
            yield entry
            self.save(entry)

    def save(self, entry: HistoryEntry) -> None:
        columns = {"changed": entry.changed, "told": entry.told, "body": to_json(entry)}
        self._db.run(update(history).where(history.c.turn_id == entry.turn_id).values(columns))

    @contextmanager
    def recording(self, turn: Turn, call: str) -> Iterator[None]:
        """Each change that this task makes to facts or schedules is noted, in its transaction."""
        token = _recording.set(running := [(self, turn, call)])
        try:
            yield
        finally:
            running.clear()
            _recording.reset(token)

    def recorded(self) -> list[tuple[Turn, str]]:
        """A call that writes to someone else's store is no part of their history."""
        return [(turn, call) for its, turn, call in _recording.get() or () if its is self]

    def note_fact(self, fact_id: int, old: Fact | None, new: Fact | None) -> None:
        for turn, call in self.recorded():
            with self.changing(turn) as entry:
                entry.rows.append(FactEdit(call, fact_id, old, new))

    def note_schedule(self, schedule_id: int, old: Schedule | None, new: Schedule | None) -> None:
        for turn, call in self.recorded():
            with self.changing(turn) as entry:
                entry.rows.append(ScheduleEdit(call, schedule_id, old, new))

    def _add(self, turn: Turn) -> HistoryEntry:
        now = self._clock()
        kept = select(history.c.turn_id).order_by(history.c.changed.desc()).limit(MOST_TURNS - 1)
        is_old = (history.c.changed < now - self._lifetime) | history.c.turn_id.not_in(kept)
        self._db.run(delete(history).where(is_old))
        row = {"turn_id": turn.id, "session_id": turn.session_id, "changed": now, "body": ""}
        self._db.run(insert(history).values(row))
        return HistoryEntry(turn.id, turn.session_id, now)


class RecordedSchedules(Schedules):
    def __init__(self, db: Database, history: ChangeHistory) -> None:
        super().__init__(db)
        self._history = history

    def add(self, schedule: Schedule) -> Schedule:
        added = super().add(schedule)
        self._history.note_schedule(added.id, None, added)
        return added

    def save(self, schedule: Schedule) -> Schedule:
        if self._history.recorded():
            self._history.note_schedule(schedule.id, self.get(schedule.id), schedule)
        return super().save(schedule)

    def remove(self, schedule_id: int) -> None:
        if self._history.recorded():
            self._history.note_schedule(schedule_id, self.get(schedule_id), None)
        super().remove(schedule_id)

    def put_back(self, schedule: Schedule) -> None:
        """Under its old number."""
        self._db.insert_new(schedules, {"id": schedule.id, "body": ""})
        self.save(schedule)


def net_rows(edits: Iterable[E]) -> list[E]:
    """One edit for each fact or schedule, from its first state to its last, if those differ."""
    by_row: dict[tuple[type, int], E] = {}
    for edit in edits:
        first = by_row.get((type(edit), edit.id), edit)
        by_row[type(edit), edit.id] = structs.replace(edit, old=first.old)
    return [edit for edit in by_row.values() if edit.old != edit.new]
