"""`move_file` and `delete_file`. Both act on a link itself, never on what it leads to."""

import asyncio
import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from lodger.core.errors import ToolError
from lodger.core.folders import is_within
from lodger.core.tools import Action, Effect, Tool, ToolContext, ToolOutput
from lodger.safe_files import copy_entry, move_entry, remove_entry, scan_folder
from lodger.tools.paths import UNTRUSTED_FOLDERS, Paths
from lodger.tools.typed import TypedTool

MOST_FILES = 50  # an approval lists every one
_MOST_NAMED = 10  # in a receipt
_WILDCARD = re.compile(r"[*?\[]")


class MoveArgs(Struct):
    path: str
    to: str
    copy: bool = False


class DeleteArgs(Struct):
    path: str


class Moving:
    def __init__(self, paths: Paths, closed: Sequence[Path]) -> None:
        self._paths = paths
        self._closed = (paths.home, *closed)
        self.move_file: Tool = TypedTool(
            "move_file", "Move or rename", MoveArgs, self._prepare_move
        )
        self.delete_file: Tool = TypedTool(
            "delete_file", "Delete", DeleteArgs, self._prepare_delete
        )

    def _prepare_delete(self, args: DeleteArgs, context: ToolContext) -> Action:
        paths = self._matches(self._entry(args.path, context), "delete")
        for path in paths:
            if self._in_plain_view(path) and _is_folder(path) and not self._is_empty(path):
                name = self._paths.show(path)
                raise ToolError(f"The folder {name} is not empty. Delete {name}/* first.")
        effects = [*self._writes(paths), *(Effect("destroy", str(path)) for path in paths)]
        summary = "\n".join(f"delete {_one_line(path)}" for path in paths)

        def work() -> ToolOutput:
            return self._each("delete", paths, remove_entry, lambda names: f"Deleted {names}.")

        return Action(summary, tuple(effects), lambda: asyncio.to_thread(work))

    def _prepare_move(self, args: MoveArgs, context: ToolContext) -> Action:
        verb, done = ("copy", "Copied") if args.copy else ("move", "Moved")
        entry = self._entry(args.path, context)
        sources = self._matches(entry, verb)
        target, is_into = self._destination(args, entry, sources, context)
        moves = {source: target / source.name if is_into else target for source in sources}
        for source, to in moves.items():
            self._check_reach(to)
            is_given = self._paths.is_shared(to) and not self._paths.is_shared(source)
            if is_given and (os.path.islink(source) or os.path.isdir(source)):
                # A link there would lead someone else's agent to a file of that person's own.
                raise ToolError("Only files can go into the shared folder, not links or folders.")
            self._check_move(source, to, args.copy)
        effects = [Effect("read", str(source)) for source in sources]
        effects += self._writes([*moves.values(), *([] if args.copy else sources)])
        if context.careful and not args.copy:
            effects += [Effect("destroy", str(source)) for source in sources]
        summary = "\n".join(f"{verb} {_one_line(a)} to {_one_line(b)}" for a, b in moves.items())
        place = self._paths.show(target) + ("/" if is_into else "")
        place = "the workspace" if target == self._paths.workspace else place

        def transfer(source: Path) -> None:
            (copy_entry if args.copy else move_entry)(source, moves[source])

        def work() -> ToolOutput:
            return self._each(verb, sources, transfer, lambda names: f"{done} {names} to {place}.")

        return Action(summary, tuple(effects), lambda: asyncio.to_thread(work))

    def _entry(self, text: str, context: ToolContext) -> Path:
        """Like `Paths.resolve`, but a link in the last component stays a link."""
        text = text.strip()
        if not text:
            raise ToolError("A path is empty. Give the name of a file.")
        resolved = self._paths.resolve(text, context)
        if text.startswith("file://"):
            text = unquote(text.removeprefix("file://"))
        folder, slash, name = text.rstrip("/").rpartition("/")
        if name in ("", ".", "..") or (not slash and name in ("~", "$LODGER_HOME")):
            return resolved
        entry = self._paths.resolve(folder + slash, context) / name
        return resolved if (link := self._paths.link) and resolved == link.folder else entry

    def _matches(self, entry: Path, verb: str) -> list[Path]:
        """A name that exists is never read as a pattern."""
        if self._paths.workspace.is_relative_to(entry):
            raise ToolError(f"Can't {verb} the whole workspace. Name a file in it.")
        if self._paths.is_shared(entry) and not self._paths.is_shared(entry.parent):
            raise ToolError(f"Can't {verb} the whole shared folder. Name a file in it.")
        self._check_reach(entry)
        with self._paths.explained(verb, entry):
            if os.path.lexists(entry):
                return [entry]
            if not _WILDCARD.search(entry.name):
                os.lstat(entry)  # for the cause
            with scan_folder(entry.parent) as entries:
                names = (e.name for e in entries if _fits(e, entry.name))
                found = sorted(islice(names, MOST_FILES + 1))
        pattern = self._paths.show(entry)
        if not found:
            raise ToolError(f"No file matches {pattern}. list_dir shows what is there.")
        if len(found) > MOST_FILES:
            raise ToolError(f"Over {MOST_FILES} files match {pattern}. Use a narrower pattern.")
        return [entry.parent / name for name in found]

    def _destination(
        self, args: MoveArgs, entry: Path, sources: list[Path], context: ToolContext
    ) -> tuple[Path, bool]:
        """The place, and whether it is a folder to put the sources in."""
        named, resolved = self._entry(args.to, context), self._paths.resolve(args.to, context)
        if os.path.isdir(resolved):
            return resolved, True
        if "*" in named.name:
            raise ToolError("to can't be a pattern. Give one new name, or a folder that ends in /.")
        if args.to.rstrip().endswith("/"):
            renames_a_folder = args.path.rstrip().endswith("/") and _is_folder(entry)
            return named, not renames_a_folder
        if sources != [entry] and not named.suffix:
            return named, True
        if len(sources) > 1:
            raise ToolError("Several files match, so to must be a folder. End it with /.")
        return named, False

    def _check_reach(self, path: Path) -> None:
        if not self._paths.may_move(path):
            raise ToolError("Files can be moved or deleted only in the workspace and in shared.")

    def _check_move(self, source: Path, to: Path, copy: bool) -> None:
        """Spares the owner a question about a move that would fail."""
        if not (self._in_plain_view(source) and self._in_plain_view(to)):
            return
        name = self._paths.show(source)
        if to == source:
            raise ToolError(f"{name} is there already. Give another name or folder as to.")
        if os.path.lexists(to):
            taken = self._paths.show(to)
            raise ToolError(f"{taken} already exists. Choose another name, or delete it first.")
        if source in to.parents:
            raise ToolError(f"{name} can't go inside itself. Give another folder as to.")
        if copy and _is_folder(source):
            raise ToolError(f"{name} is a folder. To copy its files, give {name}/* as path.")

    def _in_plain_view(self, path: Path) -> bool:
        """May be described in an error, which comes before the verdict and carries no taint."""
        workspace = self._paths.workspace
        closed = (place for place in self._closed if place not in workspace.parents)
        is_open = path.is_relative_to(workspace) and not any(map(path.is_relative_to, closed))
        return is_open and not self._paths.is_untrusted(path)

    def _is_empty(self, folder: Path) -> bool:
        with self._paths.explained("delete", folder), scan_folder(folder) as entries:
            return next(entries, None) is None

    def _writes(self, paths: Sequence[Path]) -> list[Effect]:
        """A folder takes along what it holds, so the policy must see any closed path in it."""
        held = [place for place in self._closed for path in paths if _holds(path, place)]
        return [Effect("write", str(path)) for path in (*paths, *held)]

    def _each(
        self,
        verb: str,
        paths: list[Path],
        deed: Callable[[Path], None],
        receipt: Callable[[str], str],
    ) -> ToolOutput:
        """Stops at the first failure, and still reports what was done before it."""
        strangers = [self._paths.workspace / name for name in UNTRUSTED_FOLDERS]
        untrusted = any(
            self._paths.is_untrusted(path) or any(_holds(path, place) for place in strangers)
            for path in paths
        )
        for count, path in enumerate(paths):
            try:
                with self._paths.explained(verb, path):
                    deed(path)
            except ToolError as error:
                before = f"{receipt(self._names(paths[:count]))} " if count else ""
                return ToolOutput(f"{before}{error}", failed=True, untrusted=untrusted)
        return ToolOutput(receipt(self._names(paths)), untrusted=untrusted)

    def _names(self, paths: Iterable[Path]) -> str:
        names = [_one_line(self._paths.show(path)) for path in paths]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
        *first, last = names
        return f"{', '.join(first)} and {last}" if first else last


def _fits(entry: os.DirEntry[str], pattern: str) -> bool:
    """As in a shell, a hidden file needs a pattern with a dot. Folders never match."""
    if entry.is_dir(follow_symlinks=False):
        return False
    is_visible = pattern.startswith(".") or not entry.name.startswith(".")
    return is_visible and fnmatch.fnmatchcase(entry.name, pattern)


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _holds(folder: Path, path: Path) -> bool:
    return is_within(path.parent, folder)


def _one_line(path: Path | str) -> str:
    return str(path).replace("\n", "\\n")
