"""Fires schedules when they are due.

A firing is stored in one transaction with its reminder or its job's turn, and a job's result in
the one that ends the turn. So whenever the process dies, nothing is lost and nothing doubles.
"""

import asyncio
import math
from contextlib import suppress

from msgspec import structs

from lodger.core.errors import ConflictError, NotFoundError
from lodger.schedules.planner import Planner
from lodger.schedules.setback import coming_firing, set_back
from lodger.service.background import surviving
from lodger.service.firings import FiringDesk
from lodger.service.hooks import LONGEST_WAIT, Webhooks, name_of
from lodger.service.watcher import Watcher
from lodger.store.schedules import Firing, Schedule

POLL_SECONDS = 1.0
BREATH_SECONDS = 0.02
LATE_AFTER_SECONDS = 60


class Scheduler:
    def __init__(
        self, planner: Planner, desk: FiringDesk, watcher: Watcher, hooks: Webhooks
    ) -> None:
        self._planner, self._desk, self.watcher, self._hooks = planner, desk, watcher, hooks
        self._store, self._zone = planner.store, planner.settings.zone
        self._up_since, self._last_look = 0.0, math.inf
        # One surface for the channels.
        self.finish, self.quiet_watches = desk.finish, desk.quiet_watches
        self.listed, self.history = planner.listed, planner.history
        self.add, self.change, self.remove = planner.add, planner.change, planner.remove
        self.pause, self.resume = planner.pause, planner.resume
        self.confirmation = planner.confirmation

    async def run(self) -> None:
        """Fire schedules until cancelled."""
        self._up_since, self._last_look = self._store.clock(), math.inf
        with surviving("Looking for old conversations of watches"):
            self.quiet_watches.review_all()
        try:
            while True:
                is_behind = False
                with surviving("Looking for due schedules"):
                    self.fire_due()
                    is_behind = self.quiet_watches.sweep()
                await asyncio.sleep(BREATH_SECONDS if is_behind else POLL_SECONDS)
        finally:
            await self.watcher.aclose()

    def fire_due(self) -> None:
        now = self._store.clock()
        if now < self._last_look:  # also at the start: it may have been set back meanwhile
            self._follow_clock_back(now)
        self._last_look = now
        self._see_to_running()
        for schedule_id in self._store.schedules.due(now):
            with surviving(f"Firing schedule {schedule_id}"), suppress(NotFoundError):
                firing = self._fire_if_due(schedule_id)
                if firing and firing.awaits_look:
                    self.watcher.begin(firing)

    def run_now(self, schedule_id: int) -> Firing:
        """An extra firing, which leaves the next one as it was."""
        with self._store.transaction():
            schedule = self._store.schedules.get(schedule_id)
            if self._store.firings.running(schedule_id):
                raise ConflictError(f"Job {schedule_id} is running already. Wait for its result.")
            return self._fire(schedule, self._store.clock(), late=False)

    def _follow_clock_back(self, now: float) -> None:
        self._up_since = min(self._up_since, now)
        for found in self._store.schedules.all(include_done=True):
            is_called = found.kind == "hook" and found.due is not None
            coming = now + LONGEST_WAIT if is_called else coming_firing(found, now, self._zone)
            if coming is None or (found.due and found.due <= coming):
                continue
            with suppress(NotFoundError), self._store.transaction():
                schedule = self._store.schedules.get(found.id)
                was_late = any(firing.late for firing in self._store.firings.newest(found.id, 1))
                moved = set_back(schedule, was_late, now, self._zone)
                self._store.schedules.save(structs.replace(moved, due=now) if is_called else moved)

    def _fire_if_due(self, schedule_id: int) -> Firing | None:
        with self._store.transaction():
            schedule, now = self._store.schedules.get(schedule_id), self._store.clock()
            if schedule.state != "active" or schedule.due is None or schedule.due > now:
                return None
            if self._store.firings.running(schedule_id):
                return None  # it stays due, and fires once when the run before it has ended
            late = schedule.due < max(self._up_since, now - LATE_AFTER_SECONDS)
            self._store.schedules.save(self._planner.advanced(schedule))
            return self._fire(schedule, schedule.due, late)

    def _fire(self, schedule: Schedule, due: float, late: bool) -> Firing:
        origin = schedule.origin
        firing = Firing(
            id=0,
            schedule_id=schedule.id,
            task=schedule.task,
            kind=schedule.kind,
            due=self._planner.iso(due),
            late=late and not schedule.source,  # a look sees the present, whenever it was due
            session_id=origin.session_id,
            route=origin.route,
            untrusted=schedule.authority.tainted,
            name=_name(schedule),
            to=origin.to,
        )
        firing = self._store.firings.add(firing, due)
        if schedule.kind == "reminder":
            return self._desk.remind(firing)
        if schedule.source:
            return firing
        if schedule.kind != "hook":
            return self._desk.start_job(schedule, firing)
        news = self._hooks.take_news(schedule)
        if not news:
            return self._desk.close(firing, "quiet")
        return self._desk.start_job(schedule, firing, news)

    def _see_to_running(self) -> None:
        """A job whose conversation was deleted would hold up its schedule for ever."""
        for firing in self._store.firings.running():
            if firing.awaits_look:
                self.watcher.begin(firing)
            elif self._store.turns.status(firing.turn_id or 0) is None:
                with self._store.transaction():
                    if self._store.firings.find(firing.id) == firing:
                        self._desk.report(firing, "Its conversation was deleted.", "aborted")


def _name(schedule: Schedule) -> str:
    if schedule.kind == "hook":
        return f"Webhook {name_of(schedule)}"
    return f"Watch {schedule.id}" if schedule.source else ""
