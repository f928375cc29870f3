"""Runs one stored turn with the agent, and stops it when the owner says so."""

import asyncio
import secrets
from dataclasses import dataclass, field

from msgspec import structs

from lodger.agent.loop import Run
from lodger.agent.report import Ending
from lodger.agent.setup import Agent, Consent, Host, Question
from lodger.core.errors import StorageError
from lodger.core.events import Calling, Done, Emit, Event, Progress, Started, TurnEvent
from lodger.core.ports import Bus
from lodger.core.record import TurnRecord, headline
from lodger.core.tools import ToolOutput
from lodger.core.turn import Submission, Turn
from lodger.service.approvals import ApprovalDesk
from lodger.service.background import log, surviving
from lodger.service.journal import OnFinish, StoredJournal
from lodger.service.outbox import Outbox
from lodger.store.approvals import RulePairs
from lodger.store.store import Store

STOP_POLL_SECONDS = 0.2
BUG = "lodger hit an internal error ({error}). The work done so far is saved."


@dataclass
class Runner:
    store: Store
    agent: Agent
    bus: Bus
    outbox: Outbox
    approvals: ApprovalDesk
    on_finish: list[OnFinish] = field(default_factory=list)  # called inside the last transaction
    _running: dict[int, asyncio.Task[TurnRecord]] = field(default_factory=dict)
    _watcher: asyncio.Task[None] | None = None

    async def run(self, turn: Turn) -> None:
        """Cancelling this leaves the turn to be resumed; only `interrupt` ends it."""
        status = self.store.turns.status(turn.id)
        if status is None or status.done or status.joined_to:
            return

        def emit(event: Event) -> None:
            self.bus.publish(TurnEvent(turn.session_id, turn.id, event))

        conversation = self.store.conversations.get(turn.session_id)
        hooks = [*self.on_finish, self._announce]
        journal = StoredJournal(self.store, self.outbox, turn, conversation, status.state, hooks)
        run = Run(self.agent, turn, journal, self._host(turn, emit), conversation.model)
        if status.stopped and status.state is None:
            journal.close(run.record(Ending("aborted", "Stopped before it began.")))
            return
        emit(Started(turn.submission.text))
        try:
            if status.stopped:
                run.abort()
            else:
                await self._stoppable(turn, run)
        except StorageError as error:
            emit(Progress(str(error)))
            raise
        except Exception as error:
            log.exception("Turn %s failed", turn.id)
            run.abort("model_error", BUG.format(error=headline(repr(error), 200)))

    def is_busy(self) -> bool:
        return bool(self._running)

    def interrupt(self, turn_id: int) -> None:
        task = self._running.get(turn_id)
        if task and not task.cancelling():
            task.cancel()

    async def _stoppable(self, turn: Turn, run: Run) -> None:
        task = self._running[turn.id] = asyncio.create_task(run.execute())
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch_for_stops())
        try:
            await task
        except asyncio.CancelledError:
            this = asyncio.current_task()
            if this and this.cancelling():
                raise
            run.abort()
        finally:
            del self._running[turn.id]

    async def _watch_for_stops(self) -> None:
        """A stop may come from another process."""
        while self._running:
            await asyncio.sleep(STOP_POLL_SECONDS)
            with surviving("Looking for stopped turns"):
                for turn_id in self.store.turns.stopped() if self._running else ():
                    self.interrupt(turn_id)

    def _announce(self, turn: Turn, record: TurnRecord) -> None:
        event = TurnEvent(turn.session_id, turn.id, Done(record))
        self.store.db.after_commit(lambda: self.bus.publish(event))

    def _host(self, turn: Turn, emit: Emit) -> Host:
        async def ask(question: Question) -> Consent:
            return await self.approvals.ask(turn, question, emit)

        def rules() -> RulePairs:
            fixed = turn.options.rules
            return self.store.rules.pairs() if fixed is None else fixed

        async def delegate(task: str, tainted: bool, owner_text: str) -> ToolOutput:
            def relay(event: Event) -> None:
                if isinstance(event, Calling):
                    emit(Progress(f"Side task: {event.call.name}"))

            # Its questions and rules are the parent's, so it can never do more than the parent.
            return await self._subagent(
                turn, task, tainted, Host(relay, ask, rules, None, owner_text)
            )

        return Host(emit, ask, rules, delegate)

    async def _subagent(self, parent: Turn, task: str, tainted: bool, host: Host) -> ToolOutput:
        store, session_id = self.store, f"side-{parent.id}-{secrets.token_hex(3)}"
        options = structs.replace(parent.options, subagent=True, schema=None, firing=None)
        with store.transaction():
            model = store.conversations.get(parent.session_id).model
            store.conversations.ensure(
                session_id, headline(task, 60), "subagent", parent.session_id
            )
            store.conversations.change(session_id, tainted=tainted)
            # Stored as done, since no queue may pick it up: it lives and dies with its parent.
            turn = store.turns.add(Submission(session_id, task, options=options), done=True)
        journal = StoredJournal(store, self.outbox, turn, store.conversations.get(session_id), None)
        record = await Run(self.agent, turn, journal, host, model).execute()
        untrusted = store.conversations.get(session_id).tainted
        return ToolOutput(record.response, record.status != "ok", untrusted, files=record.files)
