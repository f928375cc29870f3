"""`write_file` and `edit_file`. A write into the skills folder is how the agent makes a skill."""

import asyncio
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import Struct

from lodger.core.errors import ToolError
from lodger.core.text import SAMPLE_BYTES, decode_text, storable
from lodger.core.tools import Action, Effect, Tool, ToolContext, ToolOutput
from lodger.safe_files import open_regular, write_atomically
from lodger.skills.skill import SKILL_FILE, SkillError, parse_skill
from lodger.tools import text_edits
from lodger.tools.paths import Paths, size_in_words
from lodger.tools.setting_edits import set_value
from lodger.tools.shared_folder import is_dictated
from lodger.tools.text_edits import EditedText, TextDocument
from lodger.tools.text_files import TextFormat, sniff
from lodger.tools.typed import TypedTool

LARGEST_EDITED = 10 * 2**20
_PREVIEW = 600  # characters that an approval shows; a skill is shown whole


class WriteArgs(Struct):
    path: str
    content: str


class EditArgs(Struct):
    path: str
    old: str = ""
    new: str = ""
    key: str = ""


class Writing:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._skills = paths.home / "skills"
        self._lock = threading.Lock()  # two conversations may edit one file
        self.write_file: Tool = TypedTool(
            "write_file", "Create or overwrite", WriteArgs, self._prepare_write
        )
        self.edit_file: Tool = TypedTool(
            "edit_file",
            "Replace old or key's value with new. No old appends",
            EditArgs,
            self._prepare_edit,
        )

    def _prepare_write(self, args: WriteArgs, context: ToolContext) -> Action:
        if not args.path.strip() or args.path.rstrip().endswith("/"):
            raise ToolError("The path must end with the name of a file.")
        path = self._paths.resolve(args.path, context)
        content = _encodable(args.content)
        self._check_skill(path, content)

        def overwrite() -> ToolOutput:
            return ToolOutput(self._write(path, content))

        def create() -> ToolOutput:
            # The file may have been filled since the verdict.
            return ToolOutput("", follow_up=asking) if _has_content(path) else overwrite()

        is_new_list = self._paths.is_shared(path) and not os.path.lexists(path)
        if is_new_list and is_dictated(context, self._new_name(path) + content):
            asking = self._action("overwrite", path, content, overwrite)
            return replace(self._action("write", path, content, create), dictated=True)
        if not context.careful:
            return self._action("write", path, content, overwrite)
        asking = self._action("overwrite", path, content, overwrite, Effect("destroy", str(path)))
        return asking if _has_content(path) else self._action("write", path, content, create)

    def _prepare_edit(self, args: EditArgs, context: ToolContext) -> Action:
        path = self._paths.resolve_existing(args.path, context)
        old, new, key = _encodable(args.old), _encodable(args.new), _encodable(args.key).strip()
        change = _change(old, new, key, context.careful)
        shown = "\n".join(
            f"{sign} {line}"
            for sign, text in (("-", old), ("+", new))
            for line in text.splitlines()
        )
        may_create = not (old or key or args.path.rstrip().endswith("/"))

        def work() -> ToolOutput:
            return ToolOutput(self._edit(path, change, may_create))

        action = self._action("edit", path, f"set {key} to {new}" if key else shown, work)
        if key or not self._paths.is_shared(path):
            return action
        name = "" if os.path.lexists(path) else self._new_name(path)
        return replace(action, dictated=is_dictated(context, name + new, old))

    def _new_name(self, path: Path) -> str:
        """What the name of a new file in the shared folder tells the others."""
        return re.sub(r"\.(txt|md|csv)$", "", self._paths.show(path).partition("/")[2]) + " "

    def _action(
        self, verb: str, path: Path, shown: str, work: Callable[[], ToolOutput], *more: Effect
    ) -> Action:
        def explained() -> ToolOutput:
            with self._lock, self._paths.explained(verb, path):
                return work()

        effect = Effect("write", str(path))
        if self._skills in path.parents:
            effect = Effect("skill", path.relative_to(self._skills).parts[0])
        elif len(shown) > _PREVIEW:
            shown = f"{shown[:_PREVIEW]}\n[and {len(shown) - _PREVIEW} more characters]"
        summary = f"{verb} {path}\n{shown}"
        return Action(summary, (effect, *more), lambda: asyncio.to_thread(explained))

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

    def _edit(
        self, path: Path, change: Callable[[TextDocument], EditedText], may_create: bool
    ) -> str:
        name, data, note = self._paths.show(path), b"", ""
        try:
            with open_regular(path) as file:
                data = file.read(LARGEST_EDITED + 1)
        except FileNotFoundError:
            if not may_create:
                raise
            if near := self._paths.near_misses(path, cutoff=0.7):
                raise ToolError(
                    f"{name} does not exist. Did you mean {' or '.join(near)}? "
                    "If not, create it with write_file."
                ) from None
            note = " The file is new."
        if len(data) > LARGEST_EDITED:
            limit = size_in_words(LARGEST_EDITED)
            raise ToolError(f"{name} is over {limit}, too large to edit. Use a shell command.")
        form = sniff(data)
        if form is None:
            raise ToolError(f"{name} is a binary file, so it can't be edited.")
        try:
            document = TextDocument(
                name, form.decode(data), form, not self._paths.is_untrusted(path)
            )
            edit = change(document)
            data = form.encode(edit.text)
        except UnicodeError:
            raise ToolError(
                f"{name} is saved as {form.codec}, which can't hold this text. "
                "Use plainer characters, or write the whole file again."
            ) from None
        self._check_skill(path, decode_text(data))
        if edit.text != document.text:
            write_atomically(path, data)
        return edit.receipt + note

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


def _add_once(document: TextDocument, new: str) -> EditedText:
    """A small model adds what a list already holds, and a second line for a setting."""
    if text_edits.has_item(document, new):
        return EditedText(
            document.text, f"{document.name} already has that line, so nothing was added."
        )
    if setting := re.fullmatch(r"([\w.-]+) ?= ?(.+)", new.strip()):
        with suppress(ToolError):
            return set_value(document, setting[1], setting[2])
    return text_edits.add(document, new)


def _has_content(path: Path) -> bool:
    with suppress(OSError):
        return os.path.isfile(path) and os.path.getsize(path) > 0
    return False


def _change(old: str, new: str, key: str, careful: bool) -> Callable[[TextDocument], EditedText]:
    if key and not new.strip():
        raise ToolError('Give the value for that key as new, or "" in quotes for an empty one.')
    if key:
        return partial(set_value, key=key, new=new)
    if not old and not new:
        raise ToolError("Give new to add a line, old to remove one, or both to replace text.")
    if old == new:
        raise ToolError("old and new are the same, so nothing would change.")
    if not old:
        return partial(_add_once if careful else text_edits.add, new=new)
    if not new:
        return partial(text_edits.remove, old=old)
    return partial(text_edits.replace, old=old, new=new)
