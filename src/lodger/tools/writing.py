"""`write_file` and `edit_file`. A write into the skills folder is how the agent makes a skill."""

import asyncio
import difflib
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from lodger.core.errors import ToolError
from lodger.core.text import SAMPLE_BYTES, decode_text, storable
from lodger.core.tools import Action, Effect, Tool, ToolContext, ToolOutput
from lodger.safe_files import open_regular, write_atomically
from lodger.skills.skill import SKILL_FILE, SkillError, parse_skill
from lodger.tools.paths import Paths, size_in_words
from lodger.tools.text_files import LINE_END, TextFormat, sniff
from lodger.tools.typed import TypedTool

LARGEST_EDITED = 10 * 2**20
_PREVIEW = 600  # characters that an approval shows; a skill is shown whole


class WriteArgs(Struct):
    path: str
    content: str


class EditArgs(Struct):
    path: str
    old: str
    new: str


class Writing:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._skills = paths.home / "skills"
        self._lock = threading.Lock()  # two conversations may edit one file
        self.write_file: Tool = TypedTool(
            "write_file",
            "Create or overwrite a file.",
            WriteArgs,
            self._prepare_write,
            {
                "save 'call the plumber' to chores.txt": {
                    "path": "chores.txt",
                    "content": "call the plumber\n",
                },
                "make a file trip/packing.md that lists boots and a torch": {
                    "path": "trip/packing.md",
                    "content": "- boots\n- torch\n",
                },
            },
        )
        self.edit_file: Tool = TypedTool(
            "edit_file",
            "Replace old text with new in a file. Empty old appends.",
            EditArgs,
            self._prepare_edit,
            {
                "in invite.txt change Friday to Sunday": {
                    "path": "invite.txt",
                    "old": "Friday",
                    "new": "Sunday",
                },
                "add lentils to the end of pantry.txt": {
                    "path": "pantry.txt",
                    "old": "",
                    "new": "lentils",
                },
            },
        )

    def _prepare_write(self, args: WriteArgs, context: ToolContext) -> Action:
        if not args.path.strip() or args.path.rstrip().endswith("/"):
            raise ToolError("The path must end with the name of a file.")
        path = self._paths.resolve(args.path, context)
        content = _encodable(args.content)
        self._check_skill(path, content)
        return self._action("write", path, content, lambda: self._write(path, content))

    def _prepare_edit(self, args: EditArgs, context: ToolContext) -> Action:
        path = self._paths.resolve_existing(args.path, context)
        old, new = _encodable(args.old), _encodable(args.new)
        if old == new:
            raise ToolError("old and new are the same, so nothing would change.")
        change = "\n".join(
            f"{sign} {line}"
            for sign, text in (("-", old), ("+", new))
            for line in text.splitlines()
        )
        return self._action("edit", path, change, lambda: self._edit(path, old, new))

    def _action(self, verb: str, path: Path, shown: str, work: Callable[[], str]) -> Action:
        def explained() -> ToolOutput:
            with self._lock, self._paths.explained(verb, path):
                return ToolOutput(work())

        effect = Effect("write", str(path))
        if self._skills in path.parents:
            effect = Effect("skill", path.relative_to(self._skills).parts[0])
        elif len(shown) > _PREVIEW:
            shown = f"{shown[:_PREVIEW]}\n[and {len(shown) - _PREVIEW} more characters]"
        return Action(f"{verb} {path}\n{shown}", (effect,), lambda: asyncio.to_thread(explained))

    def _write(self, path: Path, content: str) -> str:
        form, existed = TextFormat(), False
        with suppress(FileNotFoundError), open_regular(path) as file:
            form, existed = sniff(file.read(SAMPLE_BYTES)) or form, True
        content = form.with_line_ends(content)
        try:
            data = form.encode(content)
        except UnicodeEncodeError:
            data = content.encode()  # none of the old text is left to clash with UTF-8
        write_atomically(path, data)
        return f"{'Overwrote' if existed else 'Created'} {self._paths.show(path)}."

    def _edit(self, path: Path, old: str, new: str) -> str:
        name = self._paths.show(path)
        with open_regular(path) as file:
            data = file.read(LARGEST_EDITED + 1)
        if len(data) > LARGEST_EDITED:
            limit = size_in_words(LARGEST_EDITED)
            raise ToolError(f"{name} is over {limit}, too large to edit. Use a shell command.")
        form = sniff(data)
        if form is None:
            raise ToolError(f"{name} is a binary file, so it can't be edited.")
        try:
            text = form.decode(data)
            quote = not self._paths.is_untrusted(path)  # an error carries no taint
            text = _replace(text, old, new, form, quote) if old else _append(text, new, form)
            data = form.encode(text)
        except UnicodeError:
            raise ToolError(
                f"{name} is saved as {form.codec}, which can't hold this text. "
                "Use plainer characters, or write the whole file again."
            ) from None
        self._check_skill(path, decode_text(data))
        write_atomically(path, data)
        return f"Edited {name}." if old else f"Added the text to the end of {name}."

    def _check_skill(self, path: Path, text: str) -> None:
        if path.parent == self._skills:
            raise ToolError(f"A skill needs its own folder: {self._skills}/NAME/{SKILL_FILE}.")
        if path.parent.parent == self._skills and path.name.lower() == SKILL_FILE.lower():
            try:
                parse_skill(text, path.parent)
            except SkillError as error:
                raise ToolError(f"The skill was not saved. {error}") from None


def _encodable(text: str) -> str:
    return "\0".join(map(storable, text.split("\0")))


def _append(text: str, new: str, form: TextFormat) -> str:
    """As a line of its own."""
    gap = form.newline if text and not text.endswith(("\n", "\r")) else ""
    if gap:
        new = new.removeprefix("\n")
    return text + gap + form.with_line_ends(new if new.endswith("\n") else new + "\n")


def _replace(text: str, old: str, new: str, form: TextFormat, quote: bool) -> str:
    # `read_file` shows every line end as \n, so any line end matches any other.
    pattern = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)".join(map(re.escape, LINE_END.split(old)))
    matches = list(islice(re.finditer(pattern, text), 2))
    if len(matches) > 1:
        raise ToolError("The old text occurs more than once. Include more of the text around it.")
    if not matches:
        near = _nearest_line(text, old) if quote else ""
        fix = f"The nearest line is: {near}" if near else "Read the file and copy the text exactly."
        raise ToolError(f"The old text is not in the file. {fix}")
    return text[: matches[0].start()] + form.with_line_ends(new) + text[matches[0].end() :]


def _nearest_line(text: str, old: str) -> str:
    wanted = old.strip().partition("\n")[0][:200].casefold()
    lines = {line[:200].casefold(): line[:200] for line in text.splitlines()[:5000]}
    holding = [line for line in lines if wanted in line]
    near = holding or difflib.get_close_matches(wanted, lines, n=1)
    return storable(lines[near[0]]) if near else ""
