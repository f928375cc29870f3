"""Takes a turn back, or does it again. Every method blocks, so it is for a thread.

Files go first and the turn is marked last, so after a crash the same undo is simply run again.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal

from msgspec import structs

from lodger.config import Settings
from lodger.core.errors import ConflictError, StorageError
from lodger.core.record import headline
from lodger.core.text import digest
from lodger.core.turn import Turn
from lodger.store.history import FactEdit, HistoryEntry, RowEdit, net_rows
from lodger.store.store import Store
from lodger.undo.listing import Remark, file_changes, row_changes, shown
from lodger.undo.nodes import PathEdit, net
from lodger.undo.outcome import UndoOutcome
from lodger.undo.plan import CHANGED_LATER, DELETED_LATER, UndoPlan, plan_for
from lodger.undo.restore import Restorer
from lodger.undo.rows import Rows, is_alike, reversed_row
from lodger.undo.survey import last_seen, last_seen_in
from lodger.undo.tracker import Tracker
from lodger.undo.vault import FOLDER, Vault

NO_COPIES = (
    "its changes to files: their copies are not in {}. They made way for newer ones, or are of "
    "another workspace or machine"
)

ConflictChoice = Literal["overwrite", "keep"]


@dataclass(frozen=True)
class UndoRequest:
    session_id: str | None = None  # None: the last turn of any conversation
    redo: bool = False
    answer: ConflictChoice | None = None  # about changes that are not the turn's
    in_advance: bool = False  # the answer holds though the owner has not seen the question
    # Called in the last transaction, so that a repeated message can't take back a second turn.
    on_done: Callable[[HistoryEntry, UndoOutcome], None] | None = None
    turn_id: int | None = None  # this turn or none


class Undo:
    def __init__(
        self, store: Store, settings: Settings, is_attended: Callable[[Turn], bool]
    ) -> None:
        self._store, self._settings, self._is_attended = store, settings, is_attended
        self._history, self._rows = store.history, Rows(store, settings.zone)
        self._tracker = Tracker(settings, store.clock)

    def run(self, request: UndoRequest) -> UndoOutcome | None:
        """None if there is no such turn."""
        if request.session_id is not None:
            self._require_idle(request.session_id)
        try:
            with self._tracker.settled() as vault:
                _reconcile(self._store, self._tracker, vault)
                for entry in self._candidates(request):
                    if outcome := self._attempt(vault, entry, request):
                        return outcome
        except OSError as error:
            raise StorageError(
                f"Can't use the copies kept for undo: {error.strerror}. "
                "Check the disk's free space, and try again."
            ) from None
        return None

    def _candidates(self, request: UndoRequest) -> list[HistoryEntry]:
        entries = self._history.newest(request.session_id)
        entries = [entry for entry in entries if request.turn_id in (None, entry.turn_id)]
        if not request.redo:
            return [entry for entry in entries if entry.undone is None]
        undone = (entry for entry in entries if entry.undone is not None)
        return sorted(undone, key=lambda entry: entry.undone or 0, reverse=True)

    def _attempt(
        self, vault: Vault, entry: HistoryEntry, request: UndoRequest
    ) -> UndoOutcome | None:
        """None if the turn's changes cancel out."""
        if (turn := self._store.turns.find(entry.turn_id)) is None:
            return None
        key = self._tracker.key(turn)
        files, rows = net(vault.edits(key)), net_rows(entry.rows)
        remarks = [] if request.redo else list(entry.beyond)
        if entry.has_files and key not in vault.turns():
            remarks.append((NO_COPIES, str(self._settings.home / FOLDER)))
        if not (files or rows or remarks):
            return None
        self._require_idle(turn.session_id)
        if not request.redo:
            files, rows = [e.reversed() for e in files], [reversed_row(e) for e in reversed(rows)]
        vault.in_use.add(key)
        self._tracker.look(vault, [edit.path for edit in files])
        now = partial(last_seen, vault), partial(last_seen_in, vault)
        plan = plan_for(files, *now, vault.is_interrupted(key), cautious=bool(entry.beyond))
        due, clashes = self._rows_due(rows)
        conflicts = [(f"{{}} {e.doubt}", shown(e.path, e.old)) for e in plan.edits if e.doubt]
        conflicts += clashes.values()
        said = headline(turn.submission.text, 60) or "(a file or a photo)"
        outcome = UndoOutcome("asking", request.redo, turn.session_id, said, (), conflicts, remarks)
        if not self._is_answered(entry, request, plan, list(clashes)):
            return outcome
        self._call_off(turn)
        if request.answer == "keep":
            due = [edit for edit in due if edit not in clashes]
        else:
            outcome.conflicts = ()
        self._restore_files(vault, key, files, plan, request, outcome)
        self._finish(entry, due, request, outcome)
        return outcome

    def _require_idle(self, session_id: str) -> None:
        if any(map(self._is_attended, self._store.turns.unfinished(session_id))):
            raise ConflictError(
                f"A turn is still running in the conversation {session_id}. "
                "Wait for it or /stop it there, then try again."
            )

    def _call_off(self, turn: Turn) -> None:
        """A turn whose process died must not go on from changes that are no longer there."""
        if (status := self._store.turns.status(turn.id)) and not status.done:
            self._store.turns.change(turn.id, stopped=True)

    def _rows_due(self, wanted: Sequence[RowEdit]) -> tuple[list[RowEdit], dict[RowEdit, Remark]]:
        due, clashes = [], {}
        for edit in wanted:
            now = self._rows.from_now(edit)
            if not is_alike(now.old, now.new):
                due.append(now)
                if not is_alike(now.old, edit.old):
                    kind = "fact" if isinstance(edit, FactEdit) else "schedule"
                    how = CHANGED_LATER if now.old else DELETED_LATER
                    clashes[now] = f"the {kind} {{}} {how}", headline(now.name)
        return due, clashes

    def _is_answered(
        self, entry: HistoryEntry, request: UndoRequest, plan: UndoPlan, clashes: list[RowEdit]
    ) -> bool:
        """An answer holds only for the very turn, and the very changes, that it was given for."""
        at_stake = [(e.path, e.old and e.old.identity) for e in plan.edits if e.doubt], clashes
        question = digest(ascii(at_stake))
        is_reply = request.answer is not None and not request.in_advance
        if is_reply and not entry.asked:
            raise ConflictError("Nothing was changed, since no question waits for that answer.")
        if not any(at_stake) or (request.answer and (not is_reply or entry.asked == question)):
            return True
        self._history.save(structs.replace(entry, asked=question))
        return False

    def _restore_files(
        self,
        vault: Vault,
        key: str,
        wanted: list[PathEdit],
        plan: UndoPlan,
        request: UndoRequest,
        outcome: UndoOutcome,
    ) -> None:
        # The record is rewritten first, so that an answer outlasts a crash, and so that the
        # opposite command brings back what this one overwrites.
        record = {edit.path: edit for edit in wanted}
        record |= {edit.path: structs.replace(edit, doubt="") for edit in plan.edits}
        if request.answer == "keep":
            kept = {edit.path for edit in plan.edits if edit.doubt}
            record = {path: edit for path, edit in record.items() if path not in kept}
            plan.leave_out(kept)
        vault.rewrite(key, (e if request.redo else e.reversed() for e in record.values()))
        vault.set_interrupted(key, True)
        vault.commit()
        restorer = Restorer(vault, self._tracker.workspace, plan, self._tracker.link)
        with self._tracker.unbooked(vault, [edit.path for edit in plan.edits]):
            restorer.run()
        left = {*restorer.failed, *restorer.not_empty}
        done = [edit for edit in plan.edits if edit.path not in left]
        outcome.changes = file_changes(done, lambda *_: True)
        outcome.remarks += plan.remarks
        outcome.remarks += [("{}: it holds other files now", shown(p)) for p in restorer.not_empty]
        outcome.remarks += [
            (f"{{}}: {why.lower()}", shown(p)) for p, why in restorer.failed.items()
        ]
        outcome.state = "failed" if restorer.failed and request.answer != "keep" else "done"
        vault.set_interrupted(key, outcome.state == "failed")

    def _finish(
        self, entry: HistoryEntry, due: list[RowEdit], request: UndoRequest, outcome: UndoOutcome
    ) -> None:
        now = self._store.clock()
        record = None if request.redo else self._store.records.final(entry.turn_id)
        sent = record.files if record else ()
        outcome.remarks += [("the sending of {}", shown(path.rpartition("/")[2])) for path in sent]
        with self._store.transaction():
            self._store.db.lock("facts")
            for edit in due:
                if not is_alike(self._rows.from_now(edit).old, edit.old):
                    raise ConflictError("A fact or a schedule has just been changed. Try again.")
                if self._rows.has_fired(edit, entry.changed):
                    outcome.remarks.append(("what the schedule {} has sent", headline(edit.name)))
                self._rows.apply(edit)
            outcome.changes = [*outcome.changes, *row_changes(due)]
            entry.rows = due if request.redo else [reversed_row(edit) for edit in reversed(due)]
            entry.asked = "how to go on" if outcome.state == "failed" else ""
            if outcome.state == "done":
                entry.undone = None if request.redo else now
            if outcome.changes:
                entry.told = outcome.for_model(
                    f"{datetime.fromtimestamp(now, self._settings.zone):%X}"
                )
            if request.on_done:
                request.on_done(entry, outcome)
            self._history.save(entry)


def drop_unneeded_copies(store: Store, settings: Settings) -> None:
    """Those of deleted conversations, and those past their age."""
    tracker = Tracker(settings, store.clock)
    if tracker.was_used:
        with suppress(OSError), tracker.settled() as vault:  # else the next undo does it
            _reconcile(store, tracker, vault)


def _reconcile(store: Store, tracker: Tracker, vault: Vault) -> None:
    for key, changed in vault.turns().items():
        turn = store.turns.find(int(key.split()[0]))
        if turn is None:
            vault.drop(key)
        elif key == tracker.key(turn):
            entry = store.history.find(turn.id)
            if not (entry and entry.has_files):  # a crash came before its entry was made
                with store.history.changing(turn, changed) as entry:
                    entry.has_files = True
    vault.commit()
