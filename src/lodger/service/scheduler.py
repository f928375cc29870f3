"""Fires schedules and delivers what comes of them.

A firing is stored in one transaction with its reminder or its job's turn, and a job's result in
the one that ends the turn. So whenever the process dies, nothing is lost and nothing doubles.
"""

import asyncio
import math
import secrets
from contextlib import suppress
from datetime import datetime

from msgspec import structs

from lodger.core.errors import ConflictError, NotFoundError
from lodger.core.receipt import defused, without_receipt
from lodger.core.record import Status, TurnRecord, headline
from lodger.core.turn import Submission, Turn, TurnOptions
from lodger.schedules.planner import Planner
from lodger.schedules.recurrence import in_words
from lodger.schedules.setback import coming_firing, set_back
from lodger.service.background import surviving
from lodger.service.quiet_watches import QuietWatches, says_nothing
from lodger.service.service import Service
from lodger.store.schedules import Firing, Outcome, Schedule

POLL_SECONDS = 1.0
BREATH_SECONDS = 0.02
LATE_AFTER_SECONDS = 60
RESULT_CHARS = 300


class Scheduler:
    def __init__(self, planner: Planner, service: Service, owner_route: str) -> None:
        self._planner, self._service, self._owner_route = planner, service, owner_route
        self._store, self._zone = planner.store, planner.settings.zone
        self._up_since, self._last_look = 0.0, math.inf
        self.quiet_watches = QuietWatches(self._store)
        # One surface for the channels.
        self.listed, self.history = planner.listed, planner.history
        self.add, self.change, self.remove = planner.add, planner.change, planner.remove
        self.pause, self.resume = planner.pause, planner.resume
        self.confirmation = planner.confirmation

    async def run(self) -> None:
        """Fire schedules until cancelled."""
        self._up_since, self._last_look = self._store.clock(), math.inf
        with surviving("Looking for old conversations of watches"):
            self.quiet_watches.review_all()
        while True:
            is_behind = False
            with surviving("Looking for due schedules"):
                self.fire_due()
                is_behind = self.quiet_watches.sweep()
            await asyncio.sleep(BREATH_SECONDS if is_behind else POLL_SECONDS)

    def fire_due(self) -> None:
        now = self._store.clock()
        if now < self._last_look:  # also at the start: it may have been set back meanwhile
            self._follow_clock_back(now)
        self._last_look = now
        self._close_lost_jobs()
        for schedule_id in self._store.schedules.due(now):
            with surviving(f"Firing schedule {schedule_id}"), suppress(NotFoundError):
                self._fire_if_due(schedule_id)

    def run_now(self, schedule_id: int) -> Firing:
        """An extra firing, which leaves the next one as it was."""
        with self._store.transaction():
            schedule = self._store.schedules.get(schedule_id)
            if self._store.firings.running(schedule_id):
                raise ConflictError(f"Job {schedule_id} is running already. Wait for its result.")
            return self._fire(schedule, self._store.clock(), late=False)

    def finish(self, turn: Turn, record: TurnRecord) -> None:
        """Deliver a job's result. Part of the transaction that ends its turn."""
        firing = self._store.firings.find(turn.options.firing or 0)
        if firing is None or firing.outcome != "running":
            return
        tainted = self._store.conversations.get(turn.session_id).tainted
        firing = structs.replace(firing, untrusted=tainted)
        if firing.kind == "watch" and says_nothing(record):
            self._close(firing, "quiet", "")
            self.quiet_watches.note(turn.session_id)
        else:
            self._report(firing, record.response, record.status, record.files)

    def _follow_clock_back(self, now: float) -> None:
        self._up_since = min(self._up_since, now)
        for found in self._store.schedules.all(include_done=True):
            coming = coming_firing(found, now, self._zone)
            if coming is None or (found.due and found.due <= coming):
                continue
            with suppress(NotFoundError), self._store.transaction():
                schedule = self._store.schedules.get(found.id)
                was_late = any(firing.late for firing in self._store.firings.newest(found.id, 1))
                self._store.schedules.save(set_back(schedule, was_late, now, self._zone))

    def _fire_if_due(self, schedule_id: int) -> None:
        with self._store.transaction():
            schedule, now = self._store.schedules.get(schedule_id), self._store.clock()
            if schedule.state != "active" or schedule.due is None or schedule.due > now:
                return
            if self._store.firings.running(schedule_id):
                return  # it stays due, and fires once when the run before it has ended
            late = schedule.due < max(self._up_since, now - LATE_AFTER_SECONDS)
            self._store.schedules.save(self._planner.advanced(schedule))
            self._fire(schedule, schedule.due, late)

    def _fire(self, schedule: Schedule, due: float, late: bool) -> Firing:
        origin = schedule.origin
        firing = Firing(
            id=0,
            schedule_id=schedule.id,
            task=schedule.task,
            kind=schedule.kind,
            due=self._planner.iso(due),
            late=late,
            session_id=origin.session_id,
            route=origin.route,
            untrusted=schedule.authority.tainted,
        )
        firing = self._store.firings.add(firing, due)
        if schedule.kind != "reminder":
            return self._start_job(schedule, firing)
        from lodger.schedules.wording import reminder_text

        text = defused(reminder_text(schedule.task))
        self._deliver(firing, f"Reminder{self._lateness(firing)}: {text}")
        return self._close(firing, "delivered", text)

    def _start_job(self, schedule: Schedule, firing: Firing) -> Firing:
        authority, session_id = schedule.authority, f"job-{schedule.id}-{secrets.token_hex(4)}"
        options = TurnOptions(
            approvals=authority.approvals,
            tools=authority.tools,
            rules=tuple(rule for rule in self._store.rules.pairs() if rule in authority.rules),
            background=True,
            firing=firing.id,
        )
        route = self._route(firing)  # for its approvals
        turn = self._service.submit(Submission(session_id, schedule.task, route, options=options))
        self._store.conversations.change(session_id, tainted=authority.tainted)
        # Left to whichever process runs turns: a chat in a terminal sees only to its own.
        self._store.turns.change(turn.id, owner=None)
        started = structs.replace(firing, job_session_id=session_id, turn_id=turn.id)
        return self._store.firings.save(started)

    def _close_lost_jobs(self) -> None:
        """A job whose conversation was deleted would hold up its schedule for ever."""
        for firing in self._store.firings.running():
            if self._store.turns.status(firing.turn_id or 0) is None:
                with self._store.transaction():
                    if self._store.firings.find(firing.id) == firing:
                        self._report(firing, "Its conversation was deleted.", "aborted")

    def _report(
        self, firing: Firing, text: str, status: Status, files: tuple[str, ...] = ()
    ) -> None:
        ending = {"ok": "", "aborted": " was stopped"}.get(status, " failed")
        title = f"Job {firing.schedule_id}{ending}{self._lateness(firing)}: {headline(firing.task)}"
        self._deliver(firing, f"{defused(title)}\n\n{text}", status, files)
        self._close(firing, "delivered" if status == "ok" else "failed", without_receipt(text))

    def _deliver(
        self, firing: Firing, text: str, status: Status = "ok", files: tuple[str, ...] = ()
    ) -> None:
        route, trusted = self._route(firing), not firing.untrusted
        self._service.notify(firing.session_id, route, text, status, files, trusted)

    def _route(self, firing: Firing) -> str:
        """A terminal or a browser tab may be long closed, so the owner's phone is told too."""
        return firing.route or self._owner_route

    def _close(self, firing: Firing, outcome: Outcome, result: str) -> Firing:
        now, result = self._planner.iso(self._store.clock()), headline(result, RESULT_CHARS)
        closed = structs.replace(firing, outcome=outcome, result=result, finished=now)
        return self._store.firings.save(closed)

    def _lateness(self, firing: Firing) -> str:
        due = in_words(datetime.fromisoformat(firing.due).timestamp(), self._zone)
        return f" (late, due {due})" if firing.late else ""
