"""The workspace's files that a message speaks of, by their exact name or without it."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from lodger.config import Settings
from lodger.core.messages import Message
from lodger.core.turn import Turn

MOST_NAMED = 4
_SEARCHED = 1000  # entries, nearest first
_STRANGERS_NAMES = frozenset({"uploads"})
_PLAIN_NAME = re.compile(r"[\w-]{3,60}(\.\w{1,6})?")
_POINTED_AT = (
    r"\b(?:my|the|our|in|inside|under|list|open|read) {0}\b(?![./]\w)"
    r"|\b{0} (?:file|folder|directory)"
)
_FILE_NAME = re.compile(r"([\w./-]{1,200}\.[A-Za-z][A-Za-z0-9]{0,5})(?![A-Za-z0-9])")
_ENDING = re.compile(r"\w\.[A-Za-z]")


def named_files(workspace: Path, text: str) -> tuple[str, ...]:
    """Those that exist. A script without spaces runs its words into the name."""
    said, found = text[:600], []
    for word in _FILE_NAME.findall(said)[:MOST_NAMED] if _ENDING.search(said) else ():
        starts = (at for at in range(len(word)) if not at or word[at - 1] >= "\u0e00")
        paths = (Path(os.path.normpath(workspace / word[at:])) for at in starts)
        inside = (path for path in paths if path.is_relative_to(workspace))
        found += [str(path.relative_to(workspace)) for path in inside if os.path.isfile(path)][:1]
    return tuple(found)


class WorkspaceNote:
    """With it, "what's on my shopping list?" finds shopping.txt."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._workspace = settings, settings.workspace

    async def __call__(self, turn: Turn, history: Sequence[Message]) -> str:
        said = turn.submission.text[:600].lower()
        named = [
            path
            for path, name in islice(self._entries(), _SEARCHED)
            if (words := re.sub(r"[-_]", " ", name.partition(".")[0].lower())) in said
            if re.search(_POINTED_AT.format(re.escape(words)), said)
        ]
        return f"(In the workspace: {', '.join(named[:MOST_NAMED])})" if named else ""

    def _entries(self) -> Iterator[tuple[str, str]]:
        folders, shared = [""], str(self._settings.shared)
        for folder in folders:
            try:
                with os.scandir(self._workspace / folder) as scan:
                    entries = sorted(islice(scan, _SEARCHED), key=lambda entry: entry.name)
            except OSError:
                continue
            for entry in entries:
                if _PLAIN_NAME.fullmatch(entry.name) and entry.name not in _STRANGERS_NAMES:
                    is_folder = entry.is_dir(follow_symlinks=False) or (
                        not folder and entry.is_symlink() and os.path.realpath(entry) == shared
                    )
                    path = f"{folder}{entry.name}{'/' if is_folder else ''}"
                    if is_folder and folder.count("/") < 2:
                        folders.append(path)
                    yield path, entry.name
