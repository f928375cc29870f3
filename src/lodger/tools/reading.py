"""`read_file`, `list_dir` and `send_file`."""

import fnmatch
import os
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from msgspec import Struct

from lodger.core.errors import ToolError
from lodger.core.text import SAMPLE_BYTES, storable
from lodger.core.tools import Action, Effect, Tool, ToolContext, ToolOutput
from lodger.safe_files import open_regular, scan_folder
from lodger.skills.library import SkillLibrary
from lodger.tools.paths import Paths, size_in_words
from lodger.tools.text_files import read_page, sniff
from lodger.tools.threads import in_background
from lodger.tools.typed import TypedTool

MOST_ENTRIES = 5000
LARGEST_SENT = 50_000_000  # the most that a Telegram bot may send
MORE = "For more, read it again with offset"
_FOOTER_ROOM = 100


class ReadArgs(Struct):
    path: str
    offset: int = 1


class PathArgs(Struct):
    path: str


class ListArgs(Struct):
    path: str = "."


class Reading:
    def __init__(self, paths: Paths, skills: SkillLibrary) -> None:
        self._paths = paths
        self._skills = skills
        self.read_file: Tool = TypedTool(
            "read_file",
            "Read a text file. offset is the first line.",
            ReadArgs,
            self._prepare_read,
            {
                "what does plan.txt say?": {"path": "plan.txt"},
                "look up the port number in app/settings.ini": {"path": "app/settings.ini"},
                "open guests.csv and tell me who is coming": {"path": "guests.csv"},
            },
        )
        self.list_dir: Tool = TypedTool(
            "list_dir",
            "List the files in a folder.",
            ListArgs,
            self._prepare_list,
            {
                "which files do I have?": {"path": "."},
                "show me what is in the photos folder": {"path": "photos"},
                "is there anything under backups/old?": {"path": "backups/old"},
            },
        )
        self.send_file: Tool = TypedTool(
            "send_file",
            "Send a file to the user as an attachment.",
            PathArgs,
            self._prepare_send,
            {
                "send me contract.pdf": {"path": "contract.pdf"},
                "I want to download charts/sales.png": {"path": "charts/sales.png"},
            },
        )

    def _prepare_read(self, args: ReadArgs, context: ToolContext) -> Action:
        if not 0 <= args.offset < 2**31:
            raise ToolError("offset is a line number, counted from 1. Leave it out to start there.")
        path = self._paths.resolve_existing(args.path, context)
        return self._action("read", path, lambda: self._read(path, args.offset, context.room))

    def _prepare_list(self, args: ListArgs, context: ToolContext) -> Action:
        path, pattern = self._paths.resolve_existing(args.path, context), "*"
        if "*" in path.name and not os.path.lexists(path):
            path, pattern = path.parent, path.name
        return self._action("list", path, lambda: self._list(path, pattern))

    def _prepare_send(self, args: PathArgs, context: ToolContext) -> Action:
        path = self._paths.resolve_existing(args.path, context)
        return self._action("send", path, lambda: self._send(path))

    def _action(self, verb: str, path: Path, work: Callable[[], ToolOutput]) -> Action:
        def explained() -> ToolOutput:
            with self._paths.explained(verb, path):
                return work()

        # The policy knows the home's own skills; bundled and linked ones lie elsewhere.
        free = not path.is_relative_to(self._paths.home) and self._skills.holds(path)
        effects = () if free else (Effect("read", str(path)),)
        return Action(f"{verb} {path}", effects, lambda: in_background(explained))

    def _read(self, path: Path, offset: int, room: int) -> ToolOutput:
        name, untrusted = self._paths.show(path), self._paths.is_untrusted(path)
        if path.is_dir():
            listing = self._list(path, "*")
            return ToolOutput(f"{name} is a folder.\n{listing.text}", untrusted=untrusted)
        with open_regular(path) as file:
            form = sniff(file.read(SAMPLE_BYTES))
            size = size_in_words(os.fstat(file.fileno()).st_size)
            if form is None:
                return ToolOutput(f"{name} is a binary file of {size}, so it has no text to show.")
            text, following = read_page(file, form, max(offset, 1), room - _FOOTER_ROOM)
        if following:
            text += f"\n[The file is {size}. {MORE} {following}.]"
        elif not text and offset > 1:
            raise ToolError(f"{name} ends before line {offset}. Leave offset out to read it all.")
        return ToolOutput(text if text.strip() else f"{name} is empty.", untrusted=untrusted)

    def _list(self, path: Path, pattern: str) -> ToolOutput:
        name = self._paths.show(path)
        if path.is_file():
            size = size_in_words(path.stat().st_size)
            return ToolOutput(f"{name} is a file of {size}. Use the read_file tool to read it.")
        own = ".results" if path == self._paths.workspace else None
        with scan_folder(path) as entries:
            wanted = (
                entry
                for entry in entries
                if entry.name != own and fnmatch.fnmatch(entry.name.lower(), pattern.lower())
            )
            lines = sorted(map(_entry_line, islice(wanted, MOST_ENTRIES + 1)), key=str.casefold)
        if len(lines) > MOST_ENTRIES:
            lines[MOST_ENTRIES:] = [f"[Only {MOST_ENTRIES} entries are shown. There are more.]"]
        nothing = "The folder is empty." if pattern == "*" else f"Nothing matches {pattern}."
        return ToolOutput("\n".join(lines) or nothing, untrusted=self._paths.is_untrusted(path))

    def _send(self, path: Path) -> ToolOutput:
        name = self._paths.show(path)
        with open_regular(path) as file:
            size = os.fstat(file.fileno()).st_size
        if size > LARGEST_SENT:
            limit = LARGEST_SENT // 10**6
            raise ToolError(f"{name} is too large to send. The limit is {limit} MB.")
        return ToolOutput(f"{name} is attached to your reply.", files=(str(path),))


def _entry_line(entry: os.DirEntry[str]) -> str:
    name = storable(entry.name).replace("\n", "\\n")
    try:
        return f"{name}/" if entry.is_dir() else name
    except OSError:
        return name
