"""Schedules and their firings. Both are stored as JSON, so a new field needs a default."""

from typing import Any, Literal

import msgspec
from msgspec import Struct, structs
from sqlalchemy import Row, bindparam, delete, func, insert, select, update

from lodger.core.errors import NotFoundError
from lodger.core.record import headline
from lodger.core.text import to_json
from lodger.store.database import Database
from lodger.store.prepared import Prepared
from lodger.store.tables import (
    LARGEST_ID,
    RUNNING,
    firings,
    hook_calls,
    hooks,
    schedules,
    sightings,
)

FIRINGS_KEPT = 200  # for each schedule

ScheduleKind = Literal["reminder", "job", "watch", "briefing"]
AnyKind = Literal[
    ScheduleKind, "hook"
]  # a webhook falls due when it is called, and never by the clock
FiringOutcome = Literal[
    "running", "delivered", "quiet", "failed"
]  # of the reply, whatever its steps did
Work = Literal["ok", "step_failed", "denied", "expired", "failed", "stopped", "withdrawn"]

_DUE = select(schedules.c.id).where(schedules.c.due <= bindparam("now")).order_by(schedules.c.due)
_NEWEST = select(firings.c.id, firings.c.body).order_by(firings.c.id.desc())
_RUNNING = select(firings.c.id, firings.c.body).where(RUNNING)
_TOLD = Prepared(
    _NEWEST.where(firings.c.session_id == bindparam("session"), firings.c.finished).limit(3)
)


class Timing(Struct, frozen=True, omit_defaults=True):
    """Fires at `first`, and then by `seconds` or `crons` if it has either."""

    first: float
    seconds: int = 0
    crons: tuple[str, ...] = ()
    every_days: int = 1  # of the days, or weeks, that the crons give, counted from `first`
    every_weeks: int = 1
    until: float | None = None
    zone: str = ""  # empty for the owner's

    @property
    def repeats(self) -> bool:
        return bool(self.seconds or self.crons)


class ScheduleOrigin(Struct, frozen=True, omit_defaults=True):
    """Where results go."""

    session_id: str
    route: str = ""
    to: tuple[str, ...] = ()  # the places chosen instead of the usual ones


class Authority(Struct, frozen=True, omit_defaults=True):
    """What a job may do: that of whoever wrote its task, at the time."""

    tools: tuple[str, ...] = ()
    rules: tuple[tuple[str, str], ...] = ()
    approvals: Literal["ask", "grant", "deny"] = "deny"
    tainted: bool = False
    room: bool = False  # made in a group room, where nothing private may be used

    def for_strangers(self) -> "Authority":
        """For a task that meets a stranger's text, which must never find a blanket yes."""
        approvals = "ask" if self.approvals == "grant" else self.approvals
        return structs.replace(self, approvals=approvals, tainted=True)


class WatchSource(Struct, frozen=True):
    """What code looks at for a watch."""

    kind: Literal["web", "file", "command", "mail"]
    target: str  # an address, an absolute path, a command, or words to search for

    def __str__(self) -> str:
        """As `lodger watch add` takes it."""
        prefix = {"command": "exec:", "mail": "mail:" if self.target else "mail"}
        return prefix.get(self.kind, "") + self.target


class Schedule(Struct, frozen=True):
    id: int
    task: str
    kind: AnyKind
    when: str  # the owner's words
    timing: Timing
    origin: ScheduleOrigin
    authority: Authority
    state: Literal["active", "paused", "done"] = "active"
    due: float | None = None
    timed: float = 0  # what the clock said when it got its timing
    source: WatchSource | None = None  # without one, a watch's model looks for itself


class Firing(Struct, frozen=True, rename="camel"):
    """Its JSON names are public."""

    id: int
    schedule_id: int
    task: str
    kind: AnyKind
    due: str
    late: bool
    session_id: str
    route: str
    outcome: FiringOutcome = "running"
    result: str = ""  # how the delivered text begins
    finished: str | None = None
    untrusted: bool = False  # the result comes from a tainted conversation
    job_session_id: str | None = None
    turn_id: int | None = None
    name: str = ""  # how a delivery names a webhook, or a watch with a source
    to: tuple[str, ...] = ()
    work: Work | None = None  # how it went; None while it runs, or if an older release ran it
    problem: str = ""  # what went wrong, in lodger's words
    retired: bool = False  # its schedule was removed, or got another task, while it ran

    @property
    def label(self) -> str:
        return self.name or f"Job {self.schedule_id}"

    @property
    def title(self) -> str:
        return f"{self.label}: {headline(self.task)}"

    @property
    def ending(self) -> str:
        """For a line of history: the outcome, with the work if that alone would mislead."""
        if self.work in (None, "ok", self.outcome):
            return self.outcome
        work = str(self.work).replace("_", " ").replace("expired", "approval expired")
        return work if self.outcome == "failed" else f"{work}, {self.outcome}"

    @property
    def awaits_look(self) -> bool:
        return self.outcome == "running" and self.turn_id is None


class Schedules:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, schedule: Schedule) -> Schedule:
        added = insert(schedules).values(_columns(schedule)).returning(schedules.c.id)
        return structs.replace(schedule, id=self._db.rows(added)[0].id)

    def get(self, schedule_id: int) -> Schedule:
        """Inside a transaction, no other process can change it until the end."""
        this = select(schedules).where(schedules.c.id == schedule_id).with_for_update()
        if 0 < schedule_id <= LARGEST_ID and (row := self._db.first(this)):
            return _schedule(row)
        raise NotFoundError(f"There is no schedule {schedule_id}. List them to see their numbers.")

    def peek(self, schedule_id: int) -> Schedule | None:
        """Takes no lock, so it is safe for one who holds a firing's."""
        row = self._db.first(select(schedules).where(schedules.c.id == schedule_id))
        return _schedule(row) if row else None

    def all(self, include_done: bool = False) -> list[Schedule]:
        query = select(schedules).order_by(schedules.c.id)
        rows = self._db.rows(query if include_done else query.where(~schedules.c.done))
        return [_schedule(row) for row in rows]

    def due(self, now: float) -> list[int]:
        return [row.id for row in self._db.rows(_DUE, {"now": now})]

    def save(self, schedule: Schedule) -> Schedule:
        this = update(schedules).where(schedules.c.id == schedule.id)
        self._db.run(this.values(_columns(schedule)))
        return schedule

    def remove(self, schedule_id: int) -> None:
        """With its history. A job that is running is still delivered."""
        self._db.run(delete(schedules).where(schedules.c.id == schedule_id))
        own = firings.c.schedule_id == schedule_id
        self._db.run(delete(firings).where(own, firings.c.finished))
        for table in (sightings, hooks, hook_calls):
            self._db.run(delete(table).where(table.c.schedule_id == schedule_id))


class Firings:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, firing: Firing, due: float) -> Firing:
        own = firings.c.schedule_id == firing.schedule_id
        latest = self._db.rows(select(func.max(firings.c.due)).where(own))[0][0]
        row = {
            "schedule_id": firing.schedule_id,
            # The key is unique, and a run by hand may fall on the very instant of another.
            "due": due if latest is None else max(due, latest + 0.001),
            "session_id": firing.session_id,
            "finished": False,
            "body": to_json(firing),
        }
        added = self._db.rows(insert(firings).values(row).returning(firings.c.id))[0].id
        kept = select(firings.c.id).where(own).order_by(firings.c.id.desc()).limit(FIRINGS_KEPT)
        self._db.run(delete(firings).where(own, firings.c.id.not_in(kept)))
        return structs.replace(firing, id=added)

    def save(self, firing: Firing) -> Firing:
        this = update(firings).where(firings.c.id == firing.id)
        told = "" if firing.outcome == "quiet" else firing.session_id
        is_over = firing.outcome != "running"
        self._db.run(this.values(body=to_json(firing), finished=is_over, session_id=told))
        return firing

    def find(self, firing_id: int) -> Firing | None:
        row = self._db.first(_NEWEST.where(firings.c.id == firing_id).with_for_update())
        return _firing(row) if row else None

    def running(self, schedule_id: int | None = None) -> list[Firing]:
        own = () if schedule_id is None else (firings.c.schedule_id == schedule_id,)
        return [_firing(row) for row in self._db.rows(_RUNNING.where(*own))]

    def newest(self, schedule_id: int | None, limit: int) -> list[Firing]:
        own = () if schedule_id is None else (firings.c.schedule_id == schedule_id,)
        return [_firing(row) for row in self._db.rows(_NEWEST.where(*own).limit(limit))]

    def lately_in(self, session_id: str) -> list[Firing]:
        """The last few that ended for a conversation, oldest first."""
        return [_firing(row) for row in reversed(self._db.rows(_TOLD, {"session": session_id}))]


def _columns(schedule: Schedule) -> dict[str, object]:
    due = schedule.due if schedule.state == "active" else None
    return {"body": to_json(schedule), "due": due, "done": schedule.state == "done"}


def _schedule(row: Row[Any]) -> Schedule:
    return structs.replace(msgspec.json.decode(row.body, type=Schedule), id=row.id)


def _firing(row: Row[Any]) -> Firing:
    return structs.replace(msgspec.json.decode(row.body, type=Firing), id=row.id)
