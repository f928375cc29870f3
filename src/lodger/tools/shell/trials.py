"""Runs with the workspace read-only: which commands are worth one, and what one shows.

The mounts are what make such a run harmless. These patterns only keep its result truthful.
"""

import re
from pathlib import Path

from lodger.core.tools import ToolOutput
from lodger.core.words import plain_words
from lodger.tools.sandbox import SandboxView, beyond_programs
from lodger.tools.shell.programs import installed
from lodger.tools.shell.running import SILENT, STOPPED, Launch, in_shell

NARROW_NOTE = "[It saw no files but the workspace, granted folders and installed programs.]"
_WRITE_REFUSED = re.compile(r"read-only file system|readonly database", re.IGNORECASE)
_HIDES_ERRORS = re.compile(r"2>(?!&1)|&>|>\s*/dev/null\s+2>&1")
_DROPS_ERRORS = re.compile(r"[ \t]2> ?/dev/null(?=[\s;|&)]|$)")
_QUOTES = re.compile(r"""['"\\]|<<""")
_FOUND_NOTHING = "The command failed with exit code 1."  # as grep does


def hides_errors(command: str) -> bool:
    return _HIDES_ERRORS.search(command) is not None


def needs_to_write(command: str, output: ToolOutput) -> bool:
    """Whatever the exit code: in `rm a; echo done` only the message shows the failure."""
    return bool(_WRITE_REFUSED.search(output.text)) or (output.failed and hides_errors(command))


def harmless_launch(command: str, view: SandboxView, workspace: Path) -> Launch | None:
    """None if it could fail unheard, or names a place that would wrongly seem empty."""
    if not _QUOTES.search(command):
        command = _DROPS_ERRORS.sub("", command)
    view, words = view._replace(read_only=True), plain_words(command)
    if words[:1] == ("df",) and (df := installed("df", workspace)):
        return Launch([df, *words[1:]], view, vouched=True)  # it needs every disk, and reads none
    if hides_errors(command) or _names_hidden(command, [workspace, *view.readable]):
        return None
    return Launch(in_shell(command), view._replace(narrow=True), vouched=True)


def is_answer(output: ToolOutput) -> bool:
    """Silence is none: such a command was run for its effect. A failure may be the view's fault."""
    if output.failed:
        return output.text == _FOUND_NOTHING or STOPPED in output.text[-400:]
    return output.text != SILENT


def _names_hidden(command: str, visible: list[Path]) -> bool:
    for folder in visible:
        command = re.sub(rf"{re.escape(str(folder))}(?![\w.-])", ".", command)
    hidden = "|".join(re.escape(str(path)) for path in beyond_programs())
    return re.search(rf"(?<![\w./])(?:(?:{hidden})\b|/\*|\.\.(?![\w.]))", command) is not None
