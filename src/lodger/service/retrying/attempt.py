"""A turn that is to be answered again, with all that came after it."""

from msgspec import structs

from lodger.core.errors import ConflictError
from lodger.core.markdown import code
from lodger.core.turn import Submission, Turn, TurnOptions
from lodger.service.retrying.deeds import beyond_undo, changes_in_place, remark_on
from lodger.service.retrying.message import joined, options_for
from lodger.service.service import Service
from lodger.service.undoing import carry_out
from lodger.undo.outcome import Quoter, UndoOutcome
from lodger.undo.undo import UndoRequest

BUSY = "A message in this conversation is still being answered. Wait for it, or /stop it."


class EarlierAttempt:
    def __init__(self, service: Service, turn_id: int) -> None:
        """A message that joined a running turn stands for that turn."""
        self._service, self._store = service, service.store
        record = self._replaceable(turn_id) and self._store.records.final(turn_id)
        self.turn = self._replaceable((record and record.answered_with) or turn_id)
        self._first = self.turn.submission.replaces or self.turn.id
        self._ended = self._store.versions.ended_since(self.turn.session_id, self._first)
        self._current = [r for r in self._ended if r.replaced_by is None]
        guests = [r.turn_id for r in self._current if r.answered_with == self.turn.id]
        turns = [self.turn, *filter(None, map(self._store.turns.find, guests))]
        self.sent = {turn.id: turn.submission for turn in turns}  # an edit changes one of them
        self.later = len(self._current) - len(turns)

    def changes(self, quote: Quoter) -> list[str]:
        """Those that `take_back` would undo."""
        return changes_in_place(self._store.history, self._current, quote)

    def lasting(self, quote: Quoter) -> list[str]:
        """What stands whether or not the changes are taken back."""
        history, kept = self._store.history, [r for r in self._ended if r.replaced_by]
        return [*beyond_undo(history, self._ended, quote), *changes_in_place(history, kept, quote)]

    async def take_back(self) -> list[UndoOutcome]:
        """Newest first, up to the first turn that can't be taken back."""
        outcomes = []
        for record in reversed(self._current):
            entry = self._store.history.find(record.turn_id)
            if entry is None or entry.undone is not None:
                continue
            request = UndoRequest(record.session_id, turn_id=record.turn_id)
            if outcome := await carry_out(self._service, request):
                outcomes.append(outcome)
                if outcome.state != "done":
                    break
        return outcomes

    def resend(
        self, route: str, options: TurnOptions, key: str | None, undos: list[UndoOutcome]
    ) -> Turn:
        """The new turn is stored in the same transaction that sets the old ones aside."""
        store, session_id = self._store, self.turn.session_id
        missed = [text.format(code(name)) for undo in undos for text, name in undo.remarks]
        standing = dict.fromkeys([*self.lasting(code), *missed, *self.changes(code)])
        submission: Submission = structs.replace(
            joined(list(self.sent.values())),
            route=route,
            options=options_for(self.sent[self.turn.id].options, options),
            replaces=self._first,
            remark=remark_on(list(standing)),
        )
        with store.transaction():
            if key and store.turns.find_by_key(key):
                return self._service.submit(submission, key)
            store.db.lock(f"session {session_id}")
            self._replaceable(self.turn.id)
            if store.versions.ended_since(session_id, self._first) != self._ended:
                raise ConflictError("The conversation has just gone on. Look, and try again.")
            turn = self._service.submit(submission, key)
            store.versions.replace(session_id, self.turn.id, by=turn.id)
            self._forget_undos()
        return turn

    def _replaceable(self, turn_id: int) -> Turn:
        turn, record = self._store.turns.get(turn_id), self._store.records.final(turn_id)
        if turn.options.subagent:
            raise ConflictError("That is a side task. Retry the message that started it.")
        if record is None or self._store.turns.unfinished(turn.session_id):
            raise ConflictError(BUSY)
        if record.replaced_by:
            raise ConflictError(
                "That message has been retried or edited since. "
                f"Use its newer version, turn {record.replaced_by}."
            )
        return turn

    def _forget_undos(self) -> None:
        """The model no longer sees these turns, so word of their undoing would only puzzle it."""
        for record in self._current:
            if (entry := self._store.history.find(record.turn_id)) and entry.told:
                self._store.history.save(structs.replace(entry, told=None))
