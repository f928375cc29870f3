"""Edits as the changes that a record lists. Pure."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from lodger.core.changes import Change, ChangeAction
from lodger.core.text import storable
from lodger.store.history import FactEdit, RowEdit
from lodger.undo.nodes import Node, PathEdit, folders_above, has_no_copy, is_folder, same_content

MOST_LISTED = 40
LONGEST_NAME = 300
_LOSSES_FIRST = ("deleted", "replaced", "moved", "changed", "created")

Remark = tuple[str, str]  # lodger's words with a {}, and the name that goes there
KeepsContent = Callable[[Node, Node], bool]


def file_changes(edits: Sequence[PathEdit], keeps_content: KeepsContent) -> list[Change]:
    """A folder is listed only if nothing in it is."""
    above = {folder for edit in edits for folder in folders_above(edit.path)}
    edits = [e for e in edits if e.path not in above or _holds_data(e.old) or _holds_data(e.new)]
    gone = {e.old.identity: e for e in edits if e.old and not e.new}
    sources = {
        edit.path: source.path
        for edit in edits
        if edit.new and not edit.old and (source := gone.pop(edit.new.identity, None))
        if same_content(source.old, edit.new)
    }
    present = {edit.new.identity for edit in edits if edit.new}
    moved, changes = set(sources.values()), []
    for edit in edits:
        node = edit.old or edit.new
        if edit.path in sources:
            old, new = shown(sources[edit.path], node), shown(edit.path, node)
            changes.append(Change("file", "moved", old, new))
        elif edit.path not in moved:
            action = _action(edit, keeps_content)
            lost = bool(edit.old and has_no_copy(edit.old) and edit.old.identity not in present)
            changes.append(Change("file", action, shown(edit.path, node), lost=lost))
    return changes


def row_changes(edits: Iterable[RowEdit]) -> list[Change]:
    changes = []
    for edit in edits:
        action: ChangeAction = "deleted" if not edit.new else "changed" if edit.old else "created"
        if isinstance(edit, FactEdit):
            action = "replaced" if action == "changed" else action
            changes.append(Change("fact", action, _cut(edit.name)))
        else:
            changes.append(Change("schedule", action, _cut(edit.name)))
    return changes


def bounded(changes: Sequence[Change], most: int = MOST_LISTED) -> tuple[Change, ...]:
    if len(changes) <= most:
        return tuple(changes)
    ranked = sorted(
        changes, key=lambda c: (c.kind == "file", not c.lost, _LOSSES_FIRST.index(c.action))
    )
    rest = Counter((change.kind, change.action) for change in ranked[most:])
    return (*ranked[:most], *(Change(*what, "", count=count) for what, count in rest.items()))


def shown(path: str, node: Node | None = None) -> str:
    return _cut(storable(path)) + ("/" if is_folder(node) else "")


def _action(edit: PathEdit, keeps_content: KeepsContent) -> ChangeAction:
    old, new = edit.old, edit.new
    if not (old and new):
        return "deleted" if old else "created"
    both_files = old.is_file and new.is_file
    is_kept = same_content(old, new) or (both_files and (not old.size or keeps_content(old, new)))
    return "changed" if is_kept else "replaced"


def _holds_data(node: Node | None) -> bool:
    return node is not None and not is_folder(node)


def _cut(name: str) -> str:
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}"
