"""Runs one stored turn with the agent, and stops it when the owner says so."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import structs

from lodger.agent.loop import Run
from lodger.agent.setup import Agent, Consent, ConsentRequest, Host
from lodger.core.errors import StorageError
from lodger.core.events import Calling, Done, Emit, Event, Progress, Started, TurnEvent, Waiting
from lodger.core.ports import Bus
from lodger.core.record import Status, TurnRecord, headline, timestamp
from lodger.core.tools import ToolOutput
from lodger.core.turn import Turn
from lodger.service.approvals import ApprovalDesk
from lodger.service.background import log, surviving
from lodger.service.journal import OnFinish, SetAsideJournal, StoredJournal
from lodger.service.outbox import Outbox
from lodger.service.probation import GUILTY, SUSPECT, Probation, TurnTally
from lodger.service.side_tasks import side_turn
from lodger.store.approvals import RulePairs
from lodger.store.faults import DiskFullError
from lodger.store.store import Store
from lodger.store.turns import TurnStatus
from lodger.store.waiting import is_cancelling

STOP_POLL_SECONDS = 0.2
NOT_BEGUN = "Stopped before it began."
BUG = "lodger hit an internal error ({error}). The work done so far is saved."
SET_ASIDE = (
    f"I have set this message aside: lodger crashed or froze {GUILTY} times in a row while working "
    "on it. It won't be tried again, and anything that it had done stays done. The conversation "
    "goes on without it. The server's log may show the cause."
)


@dataclass
class Runner:
    store: Store
    agent: Agent
    bus: Bus
    outbox: Outbox
    approvals: ApprovalDesk
    on_finish: list[OnFinish] = field(default_factory=list)  # called inside the last transaction
    _running: dict[int, asyncio.Task[object]] = field(default_factory=dict)
    _probation: Probation = field(default_factory=Probation)
    _watcher: asyncio.Task[None] | None = None

    async def run(self, turn: Turn) -> None:
        """Cancelling this leaves the turn to be resumed; only `interrupt` ends it."""
        status = self.store.turns.status(turn.id)
        if status is None or status.done or status.joined_to:
            return
        case = TurnTally(self.store, turn.id)
        try:
            await self._take_up(turn, status, case)
        except asyncio.CancelledError:
            case.adjourn()
            raise
        except StorageError as error:
            self._publish(turn, Progress(str(error)))
            if isinstance(error, DiskFullError):
                with suppress(OSError):
                    self._disk_full_mark(turn).touch()
            raise
        finally:
            case.over.set()
            if is_cancelling():  # it may have come while a write waited, and gone unheard
                raise asyncio.CancelledError

    def is_busy(self) -> bool:
        return bool(self._running)

    def interrupt(self, turn_id: int) -> None:
        task = self._running.get(turn_id)
        if task and not task.cancelling():
            task.cancel()

    async def _take_up(self, turn: Turn, status: TurnStatus, case: TurnTally) -> None:
        def emit(event: Event) -> None:
            self._publish(turn, event)
            case.observe(event)

        deaths, stopped, state = case.tally.deaths, status.stopped, status.state
        if deaths >= GUILTY:
            log.error("Turn %s of %r keeps killing lodger: set aside.", turn.id, turn.session_id)
        elif deaths >= SUSPECT and not stopped:
            stopped = not await self._unless_stopped(turn, self._probation.admit(case))
        if deaths >= GUILTY or (deaths >= SUSPECT and stopped):
            case.note(if_it_dies=deaths + 1)  # even ending it may be fatal
        if state and self._disk_full_mark(turn).exists():
            self._disk_full_mark(turn).unlink()
            if "disk_full" not in state.recoveries:
                state.recoveries.append("disk_full")

        conversation = self.store.conversations.get(turn.session_id)
        hooks = [*self.on_finish, self._announce, lambda *_: case.dismiss()]
        kind = SetAsideJournal if deaths >= GUILTY else StoredJournal
        journal = kind(self.store, self.outbox, turn, conversation, state, emit, hooks)
        journal.takes_guests = not deaths  # they would share its fate
        if stopped and state is None:
            record = structs.replace(self._bare_record(turn, "aborted", NOT_BEGUN), not_run=True)
            return journal.withdraw(record) if deaths else journal.pass_over(record)
        if deaths > GUILTY:  # even to read its steps is fatal
            return journal.withdraw(self._bare_record(turn, "intervention_required", SET_ASIDE))
        host = self._host(turn, emit, case)
        run = Run(self.agent, turn, journal, host, conversation.model)
        emit(Started(turn.submission.text))
        try:
            if deaths == GUILTY:
                run.abort("intervention_required", SET_ASIDE)
            elif stopped or not await self._unless_stopped(turn, run.execute()):
                run.abort()
        except StorageError:
            raise
        except Exception as error:
            log.exception("Turn %s failed", turn.id)
            run.abort("model_error", BUG.format(error=headline(repr(error), 200)))

    async def _unless_stopped(self, turn: Turn, work: Coroutine[Any, Any, object]) -> bool:
        """False if the owner stopped it."""
        task = self._running[turn.id] = asyncio.create_task(work)
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch_for_stops())
        try:
            await task
        except asyncio.CancelledError:
            if is_cancelling():
                raise
            return False
        finally:
            del self._running[turn.id]
        return True

    async def _watch_for_stops(self) -> None:
        """A stop may come from another process."""
        while self._running:
            await asyncio.sleep(STOP_POLL_SECONDS)
            with surviving("Looking for stopped turns"):
                for turn_id in self.store.turns.stopped() if self._running else ():
                    self.interrupt(turn_id)

    def _publish(self, turn: Turn, event: Event) -> None:
        self.bus.publish(TurnEvent(turn.session_id, turn.id, event))

    def _announce(self, turn: Turn, record: TurnRecord) -> None:
        self.store.db.after_commit(lambda: self._publish(turn, Done(record)))

    def _bare_record(self, turn: Turn, status: Status, text: str) -> TurnRecord:
        now, asked = timestamp(self.store.clock()), turn.submission.text
        return TurnRecord(
            now, turn.session_id, status, "", 0, asked, text, headline(text), turn_id=turn.id
        )

    def _disk_full_mark(self, turn: Turn) -> Path:
        """An empty file, for which even a full disk has room."""
        return self.agent.settings.home / "run" / f"disk-full-{turn.id}"

    def _host(self, turn: Turn, emit: Emit, case: TurnTally) -> Host:
        async def ask(question: ConsentRequest) -> Consent:
            return await self.approvals.ask(turn, question, emit)

        def rules() -> RulePairs:
            return self.approvals.rules_for(turn)

        async def delegate(task: str, tainted: bool, owner_text: str) -> ToolOutput:
            def relay(event: Event) -> None:
                if isinstance(event, Calling):
                    emit(Progress(f"Side task: {event.call.name}"))
                elif isinstance(event, Waiting):
                    emit(event)
                case.observe(event)

            # Its questions and rules are the parent's, so it can never do more than the parent.
            return await self._subagent(
                turn, task, tainted, Host(relay, ask, rules, None, owner_text)
            )

        return Host(emit, ask, rules, delegate)

    async def _subagent(self, parent: Turn, task: str, tainted: bool, host: Host) -> ToolOutput:
        store, turn = self.store, side_turn(self.store, parent, task, tainted)
        record = store.records.final(turn.id)
        if record is None:
            status, side = store.turns.status(turn.id), store.conversations.get(turn.session_id)
            state = status.state if status else None
            journal = StoredJournal(store, self.outbox, turn, side, state, host.emit)
            model = store.conversations.get(parent.session_id).model
            record = await Run(self.agent, turn, journal, host, model).execute()
        if record.files:
            store.sent_files.pass_on(turn.id, parent.session_id, parent.id)
        return ToolOutput(
            record.response,
            failed=record.status != "ok",
            untrusted=store.conversations.get(turn.session_id).tainted,
            files=record.files,
            # The owner must hear of an unknown outcome, whatever the parent chooses to say.
            relayed=any(call.status == "unknown" for call in record.tool_calls),
        )
