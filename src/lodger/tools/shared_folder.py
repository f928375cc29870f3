"""The household's one shared folder, which every workspace reaches through a link."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lodger.config import PEOPLE_FOLDER, SHARED_FOLDER, Settings
from lodger.core.tools import ToolContext
from lodger.store.terms import fold

LINK_NAMES = ("shared", "household")  # the second is for a workspace with a `shared` of its own
_LIST_MARKS = "\n -*#[].,:"
_WORD = re.compile(r"[\u0e00-\U0003ffff](?<=\w)|[^\W\u0e00-\U0003ffff]+")


class SharedLink(NamedTuple):
    name: str  # in the workspace
    folder: Path

    def plain(self, path: Path) -> str | None:
        """As a person writes it, if it is in the folder."""
        inside = path.is_relative_to(self.folder)
        return str(self.name / path.relative_to(self.folder)) if inside else None

    def holds(self, plain: str) -> bool:
        return plain.partition("/")[0] == self.name

    def is_named_in(self, command: str) -> bool:
        return re.search(rf"(?<![\w.-]){self.name}(?![\w.-])", command) is not None


def shared_link(settings: Settings) -> SharedLink | None:
    if folder := settings.shared:
        for name in LINK_NAMES:
            if os.path.realpath(settings.workspace / name) == str(folder):
                return SharedLink(name, folder)
    return None


def located(workspace: Path, link: SharedLink | None, plain: str) -> Path:
    """The real place of a path in the workspace, for code that follows no link."""
    if link and link.holds(plain):
        return link.folder / plain.partition("/")[2]
    return workspace / plain


def make_link(settings: Settings) -> None:
    """Never in place of anything but an older link of ours, as after a move of the home."""
    if (folder := settings.shared) is None or shared_link(settings):
        return
    for path in (settings.workspace / name for name in LINK_NAMES):
        with suppress(OSError):
            if os.readlink(path).endswith(f"/{PEOPLE_FOLDER}/{SHARED_FOLDER}"):
                path.unlink()
        with suppress(OSError):
            path.symlink_to(folder)
        if shared_link(settings):  # another process may have made it
            return


def is_dictated(context: ToolContext, added: str, removed: str = "") -> bool:
    """Whether the message that is being answered holds every word that a change adds.

    Then no other text can have chosen those words, and no file's text rides along. What the
    change removes must be one line, of which the message names some word.
    """
    submission = context.turn.submission
    if submission.options.subagent or not all(part.trusted for part in submission.parts):
        return False
    said, new, old = (set(_WORD.findall(fold(t))) for t in (submission.text, added, removed))
    is_named = not removed or ("\n" not in removed.strip() and bool(old & said))
    is_plain = set(re.sub(r"\w", "", added)) <= {*_LIST_MARKS, *submission.text}
    return is_named and is_plain and new <= said and len(added) <= len(submission.text + removed)
