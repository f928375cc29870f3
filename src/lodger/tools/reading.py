"""`read_file`, `list_dir` and `send_file`."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TextIO

from msgspec import Struct

from lodger.core.errors import ToolError
from lodger.core.text import SAMPLE_BYTES
from lodger.core.tools import HARMLESS, Action, Effect, Tool, ToolContext, ToolOutput
from lodger.core.turn import Turn
from lodger.safe_files import open_regular
from lodger.skills.library import SkillLibrary
from lodger.store.sent_files import LARGEST_SENT
from lodger.tools.document_formats import LONGEST_TEXT
from lodger.tools.document_kinds import document_kind, is_from_strangers
from lodger.tools.documents import document_text
from lodger.tools.listing import listing
from lodger.tools.paths import Paths, size_in_words
from lodger.tools.text_files import as_text, read_end, read_page, sniff
from lodger.tools.threads import in_background
from lodger.tools.typed import TypedTool

MORE = "For more, read it again with offset"
_FOOTER_ROOM = 100
_SOURCE = "view-source:"  # as in a browser; an argument would cost tokens in every prompt
_WIDEST_CHARACTER = 8  # bytes: CR LF in UTF-32

KeepCopy = Callable[[Turn, Path, BinaryIO], None]  # of a file as it is sent


class ReadArgs(Struct):
    path: str
    offset: int = 1


class PathArgs(Struct):
    path: str


class ListArgs(Struct):
    path: str = "."


class FileReader:
    def __init__(self, paths: Paths, skills: SkillLibrary, keep_copy: KeepCopy | None) -> None:
        self._paths = paths
        self._skills = skills
        self._keep_copy = keep_copy
        self.read_file: Tool = TypedTool(
            "read_file",
            "Any format. offset: line, -N from end",
            ReadArgs,
            self._prepare_read,
        )
        self.list_dir: Tool = TypedTool("list_dir", "List a folder", ListArgs, self._prepare_list)
        self.send_file: Tool = TypedTool("send_file", "Attach a file", PathArgs, self._prepare_send)

    def _prepare_read(self, args: ReadArgs, context: ToolContext) -> Action:
        if abs(args.offset) >= 2**31:
            raise ToolError("offset is a line number, counted from 1. Leave it out to start there.")
        given = args.path.strip()
        path = self._paths.resolve_existing(given.removeprefix(_SOURCE), context)
        offset, source = args.offset or 1, given.startswith(_SOURCE)
        if context.careful and not os.path.lexists(path):  # a name without its folder
            same = [name for name in self._paths.near_misses(path, 1) if name.endswith(path.name)]
            path = self._paths.resolve(same[0], context) if len(same) == 1 else path
        return self._action("read", path, lambda: self._read(path, offset, context.room, source))

    def _prepare_list(self, args: ListArgs, context: ToolContext) -> Action:
        path, pattern = self._paths.resolve_existing(args.path, context), "*"
        if "*" in path.name and not os.path.lexists(path):
            path, pattern = path.parent, path.name
        return self._action("list", path, lambda: self._list(path, pattern))

    def _prepare_send(self, args: PathArgs, context: ToolContext) -> Action:
        path = self._paths.resolve_existing(args.path, context)
        return self._action("send", path, lambda: self._send(path, context.turn))

    def _action(self, verb: str, path: Path, work: Callable[[], ToolOutput]) -> Action:
        def explained() -> ToolOutput:
            with self._paths.explained(verb, path):
                return work()

        # The policy knows the home's own skills; bundled and linked ones lie elsewhere.
        free = not path.is_relative_to(self._paths.home) and self._skills.holds(path)
        effects = HARMLESS if free else (Effect("read", str(path)),)
        untrusted = verb != "send" and (self._paths.is_untrusted(path) or is_from_strangers(path))
        wider = None if free else self._paths.grantable(path)
        return Action(f"{verb} {path}", effects, lambda: in_background(explained), untrusted, wider)

    def _read(self, path: Path, offset: int, room: int, source: bool) -> ToolOutput:
        name = self._paths.show(path)
        if path.is_dir():
            entries = self._list(path, "*").text
            return ToolOutput(f"{name} is a folder.\n{entries}")
        with open_regular(path) as file:
            head = file.read(SAMPLE_BYTES)
            size = size_in_words(os.fstat(file.fileno()).st_size)
            kind = None if source else document_kind(path, head)
            note = f"[For the HTML, read {_SOURCE}{name}]\n" if kind == "html" else ""
            room = max(1, room - _FOOTER_ROOM - len(note))
            text: TextIO
            if kind:
                most = LONGEST_TEXT + 1 if offset < 0 else room + 1
                text = io.StringIO(document_text(file, kind, name, most, offset - 1))
            elif form := sniff(head):
                # More than can be shown, so the line that the seek cuts never appears.
                text = as_text(file, form, (room + 9) * _WIDEST_CHARACTER if offset < 0 else None)
            else:
                return ToolOutput(f"{name} is a binary file of {size}, so it has no text to show.")
            with text:
                page = _page(text, offset, room, name, size)
        return ToolOutput(note + page)

    def _list(self, path: Path, pattern: str) -> ToolOutput:
        name = self._paths.show(path)
        if path.is_file():
            size = size_in_words(path.stat().st_size)
            return ToolOutput(f"{name} is a file of {size}. Use the read_file tool to read it.")
        own = ".results" if path == self._paths.workspace else None
        return ToolOutput(listing(path, pattern, own))

    def _send(self, path: Path, turn: Turn) -> ToolOutput:
        name = self._paths.show(path)
        with open_regular(path) as file:
            if os.fstat(file.fileno()).st_size > LARGEST_SENT:
                limit = LARGEST_SENT // 10**6
                raise ToolError(f"{name} is too large to send. The limit is {limit} MB.")
            if self._keep_copy:
                self._keep_copy(turn, path, file)
        return ToolOutput(f"{name} is attached to your reply.", files=(str(path),))


def _page(text: TextIO, offset: int, room: int, name: str, size: str) -> str:
    if offset < 0:
        page, is_whole = read_end(text, -offset, room)
        if not is_whole:
            page = f"[The last {-offset} lines are too long. This is their end.]\n{page}"
    else:
        page, following = read_page(text, offset, room)
        if following:
            page += f"\n[The file is {size}. {MORE} {following}.]"
        elif not page and offset > 1:
            raise ToolError(f"{name} ends before line {offset}. Leave offset out to read it all.")
    if page.strip():
        return page
    return f"{name} is empty." if offset == 1 or not page else f"Those lines of {name} are blank."
