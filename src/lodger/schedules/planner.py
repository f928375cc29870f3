"""Adds, changes and lists schedules. `service.scheduler` fires them."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec import structs

from lodger.config import Settings
from lodger.core.errors import ConflictError, TooLargeError, UsageError
from lodger.core.secrets import Redactor
from lodger.core.text import storable
from lodger.core.turn import TurnOptions
from lodger.schedules.destinations import Destinations
from lodger.schedules.editing import check_edit, edited_parts, reassigned, retimed
from lodger.schedules.listing import (
    EditedListing,
    Listing,
    WatchListing,
    confirming_lines,
    is_unchanged,
    time_in_words,
    unchanged_line,
)
from lodger.schedules.retiring import retire_task
from lodger.schedules.setback import coming_firing
from lodger.store.schedules import (
    Authority,
    Firing,
    Schedule,
    ScheduleKind,
    ScheduleOrigin,
    Timing,
    WatchSource,
)
from lodger.store.store import Store

MAX_TASK_CHARS = 4000
MAX_SCHEDULES = 1000
DUTY = "scheduler"
INBOX = ScheduleOrigin("reminders")  # for a schedule that no conversation made
NO_SERVER = "No server is running, so it will not run until you start one with `lodger start`."


class Planner:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        redact: Redactor,
        tool_names: Callable[[], Awaitable[Iterable[str]]],
        is_served: Callable[[], bool],
        destinations: Destinations,
    ) -> None:
        self.store, self.settings, self.is_served = store, settings, is_served
        self.redact, self._tool_names = redact, tool_names
        self.destinations = destinations

    def listed(self, include_done: bool = False) -> list[Listing]:
        """Webhooks have a list of their own."""
        found = self.store.schedules.all(include_done)
        return [self._listing(each) for each in found if each.kind != "hook"]

    def watches(self) -> list[WatchListing]:
        return [self.as_watch(each) for each in self.listed() if each.kind == "watch"]

    def as_watch(self, listing: Listing) -> WatchListing:
        failure = self.store.sightings.get(listing.id).failure
        return WatchListing(**structs.asdict(listing), failure=failure)

    def history(self, schedule_id: int | None = None, limit: int = 50) -> list[Firing]:
        """Newest first."""
        if schedule_id is not None:
            self.store.schedules.get(schedule_id)
        return self.store.firings.newest(schedule_id, limit)

    def timing(self, when: str, said: float | None = None) -> Timing:
        """`said` is when the owner spoke: "in two minutes" does not wait for a slow model."""
        from lodger.schedules.when import parse_when

        return parse_when(when, said or self.store.clock(), self.settings.zone)

    def repeating(self, when: str) -> str:
        """Such words as "5 minutes" and "day at 8" are read as if "every" stood before them."""
        if when.strip().isdecimal():
            raise UsageError(f"Give {when.strip()} a unit, as in '{when.strip()} minutes'.")
        spellings = [when.strip(), f"every {when.strip()}"]
        for words in spellings:
            with suppress(UsageError):
                if self.timing(words).repeats:
                    return words
        self.timing(spellings[not when.strip().lower().startswith("every")])  # says what is wrong
        raise UsageError(f"{when!r} does not repeat. Say how often, as in 'every hour'.")

    def authority(self, options: TurnOptions, tools: Iterable[str], tainted: bool) -> Authority:
        """All that a turn may do, but for making schedules, by which a job could multiply."""
        if self.settings.member and options.approvals == "grant":
            raise UsageError("Only the owner can grant approvals. Leave out --yes.")
        rules = self.store.rules.pairs() if options.rules is None else options.rules
        allowed = tuple(sorted(set(tools) - {"schedule"}))
        authority = Authority(allowed, rules, options.approvals, room=options.room)
        return authority.for_strangers() if tainted else authority

    async def owner_authority(self, options: TurnOptions | None = None) -> Authority:
        return self.authority(options or TurnOptions(), await self._tool_names(), tainted=False)

    async def add(
        self,
        when: str,
        task: str,
        kind: ScheduleKind | None = None,
        origin: ScheduleOrigin = INBOX,
        authority: Authority | None = None,
        said: float | None = None,
    ) -> Listing:
        """Without a `kind`, the task's wording decides."""
        from lodger.schedules.wording import kind_of

        kind = kind or kind_of(self.checked_task(task))
        if authority is None:
            authority = Authority() if kind == "reminder" else await self.owner_authority()
        return self.add_as(when, task, kind, origin, authority, said)

    def add_as(
        self,
        when: str,
        task: str,
        kind: ScheduleKind,
        origin: ScheduleOrigin,
        authority: Authority,
        said: float | None = None,
        source: WatchSource | None = None,
    ) -> Listing:
        """The same schedule is not added twice."""
        timing, task = self.timing(when, said), self.checked_task(task)
        new = Schedule(0, task, kind, when.strip(), timing, origin, authority, due=timing.first)
        new = structs.replace(new, source=source)
        with self.store.transaction():
            self.store.db.lock("schedules")
            existing = self.store.schedules.all()
            for other in existing:
                if structs.replace(other, id=0, when=new.when, timed=0) == new:
                    return self._listing(other)
            if len(existing) >= MAX_SCHEDULES:
                raise TooLargeError(f"There are {MAX_SCHEDULES:,} schedules. Remove some first.")
            new = structs.replace(new, timed=self.store.clock())
            return self._listing(self.store.schedules.add(new))

    async def change(
        self,
        schedule_id: int,
        when: str = "",
        task: str = "",
        kind: ScheduleKind | None = None,
        authority: Authority | None = None,
        said: float | None = None,
        to: Iterable[str] | None = None,
        regrant: bool = False,
    ) -> EditedListing:
        """`authority` comes with a new task or kind, and with `regrant` in any case."""
        if not (when or task or kind) and to is None:
            raise UsageError("Nothing to change. Give a new time, task, kind or destination.")
        if (task or kind) and authority is None:
            authority = await self.owner_authority()
        with self.store.transaction():
            old = new = self.store.schedules.get(schedule_id)
            check_edit(old, when, kind)
            if when:
                when = self.repeating(when) if old.source else when.strip()
                timing = self.timing(when, said)
                new = retimed(new, when, timing, self.store.clock(), self.settings.zone)
            if to is not None:
                origin = structs.replace(old.origin, to=self.destinations.chosen(to))
                new = structs.replace(new, origin=origin)
            task = self.checked_task(task) if task else old.task
            if authority and (regrant or (task, kind or old.kind) != (old.task, old.kind)):
                new = reassigned(new, task, kind, authority)
            if {"task", "kind", "permissions"} & set(edited_parts(old, new)):
                retire_task(self.store, schedule_id)
            return self._saved(old, new)

    def pause(self, schedule_id: int) -> EditedListing:
        with self.store.transaction():
            old = self._unfinished(schedule_id)
            return self._saved(old, structs.replace(old, state="paused"))

    def resume(self, schedule_id: int) -> EditedListing:
        """Repeats that fell in the pause are skipped; a single firing comes late."""
        with self.store.transaction():
            old = self._unfinished(schedule_id)
            if old.state == "paused" and old.timing.repeats:
                return self._saved(old, self.advanced(old))
            return self._saved(old, structs.replace(old, state="active"))

    def remove(self, schedule_id: int) -> Listing:
        with self.store.transaction():
            schedule = self.store.schedules.get(schedule_id)
            self.store.schedules.remove(schedule_id)
            retire_task(self.store, schedule_id)
        return self._listing(schedule)

    def describe(self, listing: Listing) -> str:
        return time_in_words(listing, self.settings.zone)

    def confirmation(self, listing: Listing) -> str:
        if is_unchanged(listing):
            return unchanged_line(listing, self.settings.zone)
        lines = confirming_lines(listing, self.settings.zone)
        return "\n".join(lines if self.is_served() else [*lines, NO_SERVER])

    def checked_task(self, task: str) -> str:
        if len(task) > MAX_TASK_CHARS:
            raise TooLargeError(
                f"The task is over {MAX_TASK_CHARS:,} characters. Put it in a file and name that."
            )
        if not task.strip():
            raise UsageError("The task is empty. Say what to remind of, or what to do.")
        return self.redact(storable(task)).strip()

    def advanced(self, schedule: Schedule) -> Schedule:
        if schedule.kind == "hook":
            return structs.replace(schedule, due=None)
        due = coming_firing(schedule, self.store.clock(), self.settings.zone)
        return structs.replace(schedule, due=due, state="done" if due is None else "active")

    def _unfinished(self, schedule_id: int) -> Schedule:
        schedule = self.store.schedules.get(schedule_id)
        if schedule.state == "done":
            raise ConflictError(f"Schedule {schedule_id} is over. Give it a new time instead.")
        return schedule

    def iso(self, moment: float, zone: str = "") -> str:
        local = datetime.fromtimestamp(moment, ZoneInfo(zone) if zone else self.settings.zone)
        return local.isoformat(timespec="seconds")

    def _saved(self, old: Schedule, new: Schedule) -> EditedListing:
        if new != old:
            self.store.schedules.save(new)
        return EditedListing(**structs.asdict(self._listing(new)), changed=edited_parts(old, new))

    def _listing(self, schedule: Schedule) -> Listing:
        due = schedule.due if schedule.state == "active" else None
        runs = () if schedule.kind == "reminder" else self.store.firings.newest(schedule.id, 2)
        last = next((run for run in runs if run.work and run.task == schedule.task), None)
        return Listing(
            id=schedule.id,
            task=schedule.task,
            kind=schedule.kind,
            when=schedule.when,
            repeats=schedule.timing.repeats,
            next=None if due is None else self.iso(due),
            state=schedule.state,
            session_id=schedule.origin.session_id,
            approvals=schedule.authority.approvals,
            tools=schedule.authority.tools,
            source=self.redact(str(schedule.source or "")),
            to=schedule.origin.to,
            zone=schedule.timing.zone or self.settings.zone.key,
            last_work=last.work if last else None,
            last_problem=last.problem if last else "",
        )
