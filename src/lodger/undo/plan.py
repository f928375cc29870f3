"""Compares a turn's edits with the workspace as it is now."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lodger.tools.paths import size_in_words
from lodger.undo.listing import Remark, shown
from lodger.undo.nodes import Node, PathEdit, has_no_copy, is_folder, same, same_content

CHANGED_LATER = "was changed after that turn"
DELETED_LATER = "was deleted after that turn"
MADE_LATER = "was made after that turn"


@dataclass
class UndoPlan:
    """Each edit leads from what a path holds now to what it is to hold."""

    edits: list[PathEdit] = field(default_factory=list)  # one with a doubt needs the owner's word
    sources: dict[str, str] = field(default_factory=dict)  # where a file with no copy is now
    remarks: list[Remark] = field(default_factory=list)  # on what can't be put back

    def leave_out(self, paths: set[str]) -> None:
        """With the other half of a move, or the only copy of a file would be removed."""
        while tied := [move for move in self.sources.items() if not paths.isdisjoint(move)]:
            for target, source in tied:
                paths = paths | {target, source}
                del self.sources[target]
        self.edits = [edit for edit in self.edits if edit.path not in paths]


def plan_for(
    wanted: Sequence[PathEdit],
    now_at: Callable[[str], Node | None],
    now_in: Callable[[str], list[str]],
    interrupted: bool,
    cautious: bool,
) -> UndoPlan:
    """With `cautious`, a new file that has no copy stays: its original may be gone for good."""
    plan, listed = UndoPlan(), {edit.path for edit in wanted}
    due = [
        PathEdit(edit.path, now, edit.new, _doubt(edit, now, interrupted))
        for edit in wanted
        if not same(now := now_at(edit.path), edit.new)
    ]
    leaving = {e.old.identity: e.path for e in due if e.old and e.old.is_file}
    lost = set()
    for edit in due:
        if edit.new and has_no_copy(edit.new) and not same_content(edit.old, edit.new):
            if source := leaving.pop(edit.new.identity, None):
                plan.sources[edit.path] = source
            else:
                lost.add(edit.path)
                plan.remarks.append((_no_copy(edit.new), shown(edit.path)))
        elif edit.new and edit.new.unread:
            plan.remarks.append(("{}: some of its files could not be read", shown(edit.path)))
    moving, cautious = set(plan.sources.values()), cautious or bool(plan.remarks)
    for edit in due:
        if edit.path in lost:
            continue
        if cautious and has_no_copy(edit.old) and not edit.new and edit.path not in moving:
            plan.remarks.append(("{}: it has no copy, so it was not removed", shown(edit.path)))
            continue
        plan.edits.append(edit)
        if is_folder(edit.old) and edit.new and not is_folder(edit.new):
            in_the_way = (path for path in now_in(edit.path) if path not in listed)
            plan.edits += [PathEdit(path, now_at(path), None, MADE_LATER) for path in in_the_way]
    return plan


def _doubt(edit: PathEdit, now: Node | None, interrupted: bool) -> str:
    if is_folder(now) and is_folder(edit.old) and not is_folder(edit.new):
        return ""  # it goes only once it is empty
    if same(now, edit.old):
        return "" if now is None and is_folder(edit.new) else edit.doubt
    if interrupted and (now is None or (is_folder(now) and is_folder(edit.new))):
        return ""  # as an undo leaves it half-way
    return DELETED_LATER if now is None else CHANGED_LATER if edit.old else MADE_LATER


def _no_copy(node: Node) -> str:
    return f"{{}} ({size_in_words(node.size)}): no copy was kept (too large, no room or unreadable)"
