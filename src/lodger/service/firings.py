"""What becomes of a firing: the turn of its job, and the delivery of what comes of it."""

import secrets
from datetime import datetime

from msgspec import structs

from lodger.core.delivery import Delivery
from lodger.core.markdown import fenced
from lodger.core.messages import Part
from lodger.core.receipt import MARK, defused, without_receipt
from lodger.core.record import Status, TurnRecord, headline
from lodger.core.turn import BRIEFING, Submission, Turn, TurnOptions
from lodger.schedules.destinations import is_for_page
from lodger.schedules.planner import Planner
from lodger.schedules.recurrence import in_words
from lodger.schedules.retiring import is_retired
from lodger.service.inbox import Filing
from lodger.service.job_work import WorkReport, work_of, work_of_status
from lodger.service.quiet_watches import QuietWatches, says_nothing
from lodger.service.service import Service
from lodger.store.inbox import InboxKind
from lodger.store.schedules import Firing, FiringOutcome, Schedule, Work

RESULT_CHARS = 300
WITHDRAWN = "It was removed or changed. Any request for approval that it had open is withdrawn."
_IN_TITLE: dict[Work | None, str] = {
    "step_failed": " (a step failed)",
    "denied": " (a step was not allowed)",
    "expired": " (its approval expired)",
    "failed": " failed",
    "stopped": " was stopped",
    "withdrawn": " was stopped",
}
INBOX_KINDS: dict[str, InboxKind] = {"reminder": "reminder", "watch": "alert", "hook": "alert"}


class FiringDesk:
    """Each method is part of its caller's transaction."""

    def __init__(self, planner: Planner, service: Service) -> None:
        self._planner, self._service = planner, service
        self._store, self._zone = planner.store, planner.settings.zone
        self.quiet_watches = QuietWatches(self._store)

    def remind(self, firing: Firing) -> Firing:
        from lodger.schedules.wording import reminder_text

        text = defused(reminder_text(firing.task))
        self._deliver(firing, f"Reminder{self._lateness(firing)}: {text}")
        return self.close(firing, "delivered", text)

    def start_job(self, schedule: Schedule, firing: Firing, news: str = "") -> Firing:
        """`news` is what a watch saw or a webhook got."""
        authority, session_id = schedule.authority, f"job-{schedule.id}-{secrets.token_hex(4)}"
        is_briefing = schedule.kind == "briefing"
        options = TurnOptions(
            approvals=authority.approvals,
            tools=tuple({*authority.tools, BRIEFING}) if is_briefing else authority.tools,
            rules=tuple(rule for rule in self._store.rules.pairs() if rule in authority.rules),
            background=True,
            firing=firing.id,
            briefing=is_briefing,
            room=authority.room,
        )
        parts = (Part(news, "stranger"), Part(schedule.task, "owner", True)) if news else ()
        text = f"{news}\n\n{schedule.task}".lstrip()
        route = self._chat(firing)
        self._store.conversations.ensure(session_id, headline(schedule.task, 60), "job", route)
        turn = self._service.submit(
            Submission(session_id, text, route, options=options, parts=parts)
        )
        self._store.conversations.change(session_id, tainted=authority.tainted)
        # Left to whichever process runs turns: a chat in a terminal sees only to its own.
        self._store.turns.change(turn.id, owner=None)
        started = structs.replace(
            firing, task=schedule.task, job_session_id=session_id, turn_id=turn.id
        )
        return self._store.firings.save(started)

    def finish(self, turn: Turn, record: TurnRecord) -> None:
        """Deliver a job's result."""
        firing = self._store.firings.find(turn.options.firing or 0)
        if firing is None or firing.outcome != "running":
            return
        tainted = self._store.conversations.get(turn.session_id).tainted
        work, problem = self._work_of(firing, record)
        firing = structs.replace(firing, untrusted=tainted, work=work, problem=problem)
        news = next((p.text for p in turn.submission.parts if p.author == "stranger"), "")
        if work == "withdrawn":
            _, mark, receipt = record.response.partition(MARK)
            self.report(firing, problem + mark + receipt, record.status, record.files, news)
        elif firing.kind in ("watch", "hook") and says_nothing(record):
            self.close(firing, "quiet")
            self.quiet_watches.note(turn.session_id)
        elif firing.kind == "briefing" and record.status == "ok":
            late = self._lateness(firing).strip(" ()")
            self._deliver(firing, record.response + (f"\n\nSent {late}." if late else ""))
            self.close(firing, "delivered", record.response)
        elif news or not self._repeats_failure(firing, record):
            self.report(firing, record.response, record.status, record.files, news)
        else:
            self.close(firing, "failed", without_receipt(record.response))

    def report(
        self,
        firing: Firing,
        text: str,
        status: Status,
        files: tuple[str, ...] = (),
        news: str = "",
    ) -> Firing:
        """The news goes along as code saw it, so it arrives whatever the model made of it."""
        if firing.work is None:
            firing = structs.replace(firing, work=work_of_status(status).work)
        ending = _IN_TITLE.get(firing.work, "") + self._lateness(firing)
        title = defused(f"{firing.label}{ending}: {headline(firing.task)}")
        words, mark, receipt = text.partition(MARK)
        quoted = fenced(defused(news)) if news else ""
        whole = "\n\n".join(filter(None, [title, words.rstrip(), quoted, mark + receipt]))
        self._deliver(firing, whole, status, files)
        return self.close(firing, "delivered" if status == "ok" else "failed", words)

    def close(self, firing: Firing, outcome: FiringOutcome, result: str = "") -> Firing:
        now, result = self._planner.iso(self._store.clock()), headline(result, RESULT_CHARS)
        work = firing.work or ("failed" if outcome == "failed" else "ok")
        closed = structs.replace(firing, outcome=outcome, work=work, result=result, finished=now)
        return self._store.firings.save(closed)

    def _work_of(self, firing: Firing, record: TurnRecord) -> WorkReport:
        store = self._store
        if record.status == "aborted" and is_retired(store, firing):
            return WorkReport("withdrawn", WITHDRAWN)
        sides = store.turns.of_side_tasks(record.session_id, "")
        work, problem = work_of(record, [r for t in sides if (r := store.records.final(t.id))])
        return WorkReport(work, defused(self._planner.redact(problem)))

    def _repeats_failure(self, firing: Firing, record: TurnRecord) -> bool:
        if firing.kind != "watch" or record.status == "ok":
            return False
        result = headline(without_receipt(record.response), RESULT_CHARS)
        before = self._store.firings.newest(firing.schedule_id, 2)[1:]
        return any((each.outcome, each.result) == ("failed", result) for each in before)

    def _deliver(
        self, firing: Firing, text: str, status: Status = "ok", files: tuple[str, ...] = ()
    ) -> None:
        chat, trusted = self._chat(firing), not firing.untrusted
        files_of = (firing.turn_id or 0) if files else 0
        filing = Filing(
            INBOX_KINDS.get(firing.kind, "result"),
            failed=firing.work in ("step_failed", "denied", "expired"),
            push=is_for_page(firing.to, firing.route),
        )
        record = self._service.notify(
            firing.session_id, chat, text, status, files, trusted, files_of, filing
        )
        for route in self._planner.destinations.routes(firing.to, firing.route):
            if route != chat:
                self._service.outbox.post(
                    route, Delivery(firing.session_id, record.response, files, files_of=files_of)
                )

    def _chat(self, firing: Firing) -> str:
        """The first chat that it reaches, from which its conversations can be opened and undone."""
        destinations = self._planner.destinations
        routes = destinations.routes(firing.to, firing.route)
        return next((route for route in routes if route not in destinations.addresses), "")

    def _lateness(self, firing: Firing) -> str:
        due = in_words(datetime.fromisoformat(firing.due).timestamp(), self._zone)
        return f" (late, due {due})" if firing.late else ""
