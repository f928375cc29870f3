"""A conversation as one turn sees it, with the changes that are not saved yet."""

from collections.abc import Iterator

from msgspec import structs

from lodger.core.journal import Changes, Journal, TurnState
from lodger.core.messages import AssistantMessage, Message, ToolCall, ToolResult, UserMessage
from lodger.core.record import TurnRecord
from lodger.core.step import StepLog
from lodger.core.turn import Turn


class Transcript:
    def __init__(self, journal: Journal) -> None:
        saved = journal.load()
        self._journal = journal
        self._offset, self._messages = saved.offset, saved.messages
        self._saved = self.end
        self._steps: list[StepLog] = []
        self._joined: list[int] = []
        self.window, self.tainted = saved.window, saved.tainted
        self.state = saved.state or TurnState(start=self.end, run_start=self.end)

    @property
    def end(self) -> int:
        return self._offset + len(self._messages)

    def since(self, position: int) -> list[Message]:
        return self._messages[position - self._offset :]

    @property
    def loaded(self) -> list[Message]:
        """All that no summary had replaced when the turn began."""
        return self._messages

    @property
    def this_turn(self) -> list[Message]:
        return self.since(self.state.start)

    def add(self, message: Message) -> None:
        if isinstance(message, AssistantMessage) and message.calls:
            message = self._with_unique_ids(message)
        self.tainted |= _taints(message)
        self._messages.append(message)

    def add_step(self, step: StepLog) -> None:
        self._steps.append(step)

    def join(self, turn: Turn) -> None:
        self._joined.append(turn.id)

    def waiting(self) -> list[Turn]:
        return self._journal.waiting()

    def save(self) -> None:
        self._journal.save(self._changes())
        self._mark_saved()

    def checkpoint(self, record: TurnRecord) -> None:
        self._journal.checkpoint(self._changes(), record)
        self._mark_saved()

    def finish(self, record: TurnRecord) -> None:
        self._journal.finish(self._changes(), record)
        self._mark_saved()

    def last_results(self) -> list[ToolResult]:
        """The results with which the turn ends so far."""
        results: list[ToolResult] = []
        for message in reversed(self.this_turn):
            if not isinstance(message, ToolResult):
                break
            results.insert(0, message)
        return results

    def open_calls(self) -> list[ToolCall]:
        """Calls that have no result yet. Results are always added in the order of the calls."""
        answered = len(self.last_results())
        asking = self.this_turn[-answered - 1 :][:1]
        if asking and isinstance(asking[0], AssistantMessage):
            return list(asking[0].calls[answered:])
        return []

    def outcomes(self, start: int | None = None) -> Iterator[tuple[ToolCall, ToolResult]]:
        """This turn's calls with their results, from a position on."""
        calls: dict[str, ToolCall] = {}
        for message in self.since(self.state.start if start is None else start):
            if isinstance(message, AssistantMessage):
                calls = {call.id: call for call in message.calls}
            elif isinstance(message, ToolResult):
                yield calls[message.call_id], message

    def owner_text(self) -> str:
        parts = (p for m in self._messages if isinstance(m, UserMessage) for p in m.authored)
        return "\n".join(part.text for part in parts if part.author == "owner")

    def _with_unique_ids(self, message: AssistantMessage) -> AssistantMessage:
        """Many servers number their calls afresh in each reply."""
        taken = {m.call_id for m in self._messages if isinstance(m, ToolResult)} | {""}
        calls = []
        for index, call in enumerate(message.calls):
            # Nine letters and digits is the one form that every server accepts.
            call_id = f"c{self.end:06}{index:02}" if call.id in taken else call.id
            taken.add(call_id)
            calls.append(structs.replace(call, id=call_id))
        return structs.replace(message, calls=tuple(calls))

    def _changes(self) -> Changes:
        new = self.since(self._saved)
        return Changes(
            self.state, self.window, self.tainted, self._saved, new, self._steps, self._joined
        )

    def _mark_saved(self) -> None:
        self._saved, self._steps, self._joined = self.end, [], []


def _taints(message: Message) -> bool:
    if isinstance(message, UserMessage):
        return bool(message.images) or not all(part.trusted for part in message.authored)
    return isinstance(message, ToolResult) and message.untrusted
