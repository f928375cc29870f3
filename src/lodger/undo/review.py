"""What one turn changed, line by line, and whether undo still reaches it. It blocks."""

import stat
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from lodger.config import Settings
from lodger.core.changes import Change
from lodger.core.errors import StorageError
from lodger.core.secrets import Redactor
from lodger.core.turn import Turn
from lodger.store.facts import Fact
from lodger.store.history import MOST_TURNS, RowEdit, net_rows
from lodger.store.schedules import Schedule
from lodger.store.store import Store
from lodger.tools.paths import size_in_words
from lodger.undo.diffs import Diff, file_diff, fit_to_show
from lodger.undo.listing import bounded, file_changes, row_changes, shown
from lodger.undo.nodes import Node, PathEdit, has_no_copy, is_folder, net, same_content
from lodger.undo.outcome import quoted
from lodger.undo.tracker import Tracker
from lodger.undo.vault import Vault, opened

LARGEST_COMPARED = 2**19
READ_AT_MOST = 2**22  # for one turn, since tools wait meanwhile
COPIES_GONE = "The copies of its files are gone. They made way for newer ones, or are not restored."
NO_COPY = "No copy was kept of what was there before."


class ChangeInDetail(Struct):
    """`lines` begin with `+`, `-` or a space, or with `@` and the number of the next line."""

    change: Change
    lines: list[str] = []
    note: str = ""


class TurnChanges(Struct):
    """`remarks` say what undo can't take back, or why it is `unavailable`."""

    state: Literal["applied", "undone", "unavailable"]
    changes: list[ChangeInDetail] = []
    remarks: list[str] = []


class ChangeReview:
    def __init__(self, store: Store, settings: Settings, redact: Redactor) -> None:
        self._store, self._settings, self._redact = store, settings, redact
        self._room = READ_AT_MOST

    def of(self, turn: Turn, with_lines: bool) -> TurnChanges:
        entry, days = self._store.history.find(turn.id), self._settings.undo_days
        if entry is None or entry.changed < self._store.clock() - days * 86400:
            kept = f"Changes are kept for {days:g} days, and for at most {MOST_TURNS:,} turns."
            return TurnChanges("unavailable", remarks=[kept])
        files = self._files(turn, with_lines) if entry.has_files else []
        changes = [*(files or ()), *self._rows(net_rows(entry.rows))]
        remarks = [COPIES_GONE] if files is None else []
        remarks += [f"Undo can't take back {text.format(quoted(n))}." for text, n in entry.beyond]
        if entry.undone is not None and (changes or files is not None):
            return TurnChanges("undone", changes, remarks)
        if not changes:
            return TurnChanges("unavailable", remarks=remarks or ["Its changes cancel out."])
        if all(each.change.lost for each in changes):
            return TurnChanges("unavailable", changes, [NO_COPY, *remarks])
        return TurnChanges("applied", changes, remarks)

    def _files(self, turn: Turn, with_lines: bool) -> list[ChangeInDetail] | None:
        """None if the copies are gone."""
        key = Tracker(self._settings, self._store.clock).key(turn)
        try:
            with opened(self._settings, self._store.clock()) as vault:
                if key not in vault.turns():
                    return None
                return list(self._in_detail(vault, net(vault.edits(key)), with_lines))
        except OSError as error:
            raise StorageError(f"Can't read the copies kept for undo: {error.strerror}.") from None

    def _in_detail(
        self, vault: Vault, edits: Sequence[PathEdit], with_lines: bool
    ) -> Iterator[ChangeInDetail]:
        by_name = {shown(edit.path, edit.old or edit.new): edit for edit in edits}
        for change in bounded(file_changes(edits, lambda *_: True)):
            edit = by_name.get(change.name) if with_lines and change.action != "moved" else None
            name, to = self._redact(change.name), self._redact(change.to)
            masked = Change("file", change.action, name, to, change.count, change.lost)
            yield ChangeInDetail(masked, *(self._diff(vault, edit) if edit else ([], "")))

    def _diff(self, vault: Vault, edit: PathEdit) -> Diff:
        nodes = [node for node in (edit.old, edit.new) if node and not is_folder(node)]
        if same_content(edit.old, edit.new):
            return [], "Only its permissions changed."
        if not nodes:
            return [], ""
        if not all(node.is_file for node in nodes):
            is_link = any(stat.S_ISLNK(node.mode) for node in nodes)
            return [], "A link." if is_link else "Not a text file."
        size = max(node.size for node in nodes)
        if size > LARGEST_COMPARED:
            return [], f"Too large to compare ({size_in_words(size)})."
        if any(map(has_no_copy, nodes)):
            return [], "There is no copy to compare."
        self._room -= sum(node.size for node in nodes)
        if self._room < 0:
            return [], "Too much has changed to show it all here."
        old, new = (_content(vault, node) for node in (edit.old, edit.new))
        return file_diff(edit.path, old, new, self._redact)

    def _rows(self, edits: Sequence[RowEdit]) -> Iterator[ChangeInDetail]:
        for edit, change in zip(edits, row_changes(edits), strict=True):
            sides = (("-", edit.old), ("+", edit.new))
            lines = [sign + self._masked(_in_words(row)) for sign, row in sides if row]
            masked = Change(change.kind, change.action, self._masked(change.name))
            yield ChangeInDetail(masked, lines)

    def _masked(self, text: str) -> str:
        return fit_to_show(self._redact(text))


def _content(vault: Vault, node: Node | None) -> bytes:
    return b"".join(vault.read(node.digest)) if node and node.digest else b""


def _in_words(row: Fact | Schedule) -> str:
    if isinstance(row, Fact):
        return row.text
    return f"{row.task} ({row.when}{', paused' if row.state == 'paused' else ''})"
