"""A running turn's storage, and all that must happen in the transaction that ends it."""

from collections.abc import Callable, Sequence

from msgspec import structs

from lodger.agent.transcript import Transcript
from lodger.core.delivery import Delivery
from lodger.core.events import Emit, Progress
from lodger.core.journal import Changes, Saved, TurnState
from lodger.core.messages import AssistantMessage, UserMessage
from lodger.core.record import TurnRecord, Usage
from lodger.core.text import to_json
from lodger.core.turn import Turn
from lodger.service.outbox import Outbox
from lodger.store.conversations import Conversation
from lodger.store.store import Store
from lodger.store.waiting import until_saved

CANCELLED = "(You cancelled that message before I began, so I will not act on it.)"

OnFinish = Callable[[Turn, TurnRecord], None]


class StoredJournal:
    def __init__(
        self,
        store: Store,
        outbox: Outbox,
        turn: Turn,
        conversation: Conversation,
        state: TurnState | None,
        emit: Emit,
        on_finish: Sequence[OnFinish] = (),
    ) -> None:
        self._store, self._outbox, self._turn, self._emit = store, outbox, turn, emit
        self._conversation, self._state, self._on_finish = conversation, state, on_finish
        self.takes_guests = True

    def load(self) -> Saved:
        window, state = self._conversation.window, self._state
        offset = min(window.first, state.start) if state else window.first
        messages = self._store.conversations.messages(self._turn.session_id, offset)
        return Saved(window, self._conversation.tainted, state, offset, messages)

    def save(self, changes: Changes) -> None:
        # Until a side effect begins, a step lost to a power cut can simply be taken again.
        self._commit(lambda: self._write_step(changes), durable=bool(changes.state.started))

    def waiting(self) -> list[Turn]:
        return self._store.turns.waiting_behind(self._turn) if self.takes_guests else []

    def checkpoint(self, changes: Changes, record: TurnRecord) -> None:
        self._commit(lambda: self._write_step(changes), lambda: self._store.records.add(record))

    def finish(self, changes: Changes, record: TurnRecord) -> None:
        self._commit(
            lambda: self._write(changes), lambda: self._close(record, bool(record.tool_calls))
        )

    def pass_over(self, record: TurnRecord) -> None:
        """End a turn that never began. Its message stays, so that a later one can refer to it."""
        transcript, submission = Transcript(self), self._turn.submission
        if submission.text.strip():
            transcript.add(UserMessage(submission.text, parts=submission.parts))
            transcript.add(AssistantMessage(CANCELLED))
        transcript.finish(record)

    def withdraw(self, record: TurnRecord) -> None:
        """End the turn with this record, and leave none of its messages in the conversation."""

        def cut() -> None:
            if self._state:
                self._store.conversations.cut(self._turn.session_id, self._state.start)

        self._commit(cut, lambda: self._close(record, self._state is not None))

    def _commit(self, *writes: Callable[[], None], durable: bool = True) -> None:
        def write_all() -> None:
            with self._store.transaction(durable):
                for write in writes:
                    write()

        until_saved(write_all, lambda fault: self._emit(Progress(fault)))

    def _close(self, record: TurnRecord, made_calls: bool) -> None:
        """End the turn, and those that it took in, with this reply."""
        store, submission = self._store, self._turn.submission
        ended = [(self._turn, record)]
        for guest in store.turns.joined_to(self._turn) if made_calls else ():
            shared = structs.replace(record, tool_calls=(), recoveries=(), usage=Usage(), files=())
            own = {"turn_id": guest.id, "user_input": guest.submission.text}
            ended.append((guest, structs.replace(shared, answered_with=self._turn.id, **own)))
        reply = Delivery(
            record.session_id,
            record.response,
            record.files,
            None,
            record.turn_id,
            submission.spoken,
        )
        if made_calls:
            store.approvals.close_all(self._turn.id)
        for turn, its_record in ended:
            store.turns.change(turn.id, done=True, state=None)
            store.records.add(its_record)
            for hook in self._on_finish:
                hook(turn, its_record)
        if self._turn.options.firing is None:  # the scheduler delivers a job's result
            for route in {turn.submission.route for turn, _ in ended}:
                self._outbox.post(route, reply)

    def _write_step(self, changes: Changes) -> None:
        self._write(changes)
        self._store.turns.change(self._turn.id, state=to_json(changes.state))

    def _write(self, changes: Changes) -> None:
        store, session_id = self._store, self._turn.session_id
        store.conversations.append(session_id, changes.position, changes.messages, self._turn.id)
        store.conversations.change(
            session_id, context=to_json(changes.window), tainted=changes.tainted
        )
        for step in changes.steps:
            store.archive.add(session_id, self._turn.id, step.without_images())
        for turn_id in changes.joined:
            store.turns.change(turn_id, joined_to=self._turn.id)


class SetAsideJournal(StoredJournal):
    """What broke this turn may be in its messages, and would then break the next one too."""

    def finish(self, changes: Changes, record: TurnRecord) -> None:
        self.withdraw(record)
