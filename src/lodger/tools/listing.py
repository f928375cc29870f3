"""A folder's entries, and the counts and comparisons that a small model gets wrong."""

import fnmatch
import os
import stat
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lodger.core.text import storable
from lodger.safe_files import scan_folder
from lodger.tools.paths import size_in_words

MOST_ENTRIES = 5000


@dataclass(frozen=True)
class _FolderItem:
    name: str
    is_folder: bool = False
    size: int | None = None  # only a regular file has one
    changed: int = 0

    def __str__(self) -> str:
        if self.size is None:
            return f"{self.name}/" if self.is_folder else self.name
        return f"{self.name} ({size_in_words(self.size)})"


def listing(folder: Path, pattern: str, hidden: str | None) -> str:
    with scan_folder(folder) as found:
        wanted = (
            entry
            for entry in found
            if entry.name != hidden and fnmatch.fnmatch(entry.name.lower(), pattern.lower())
        )
        entries = [_described(entry) for entry in islice(wanted, MOST_ENTRIES + 1)]
    if not entries:
        return "The folder is empty." if pattern == "*" else f"Nothing matches {pattern}."
    entries.sort(key=lambda entry: entry.name.casefold())
    cut = f"[Only {MOST_ENTRIES} entries are shown. There are more.]"
    last_line = cut if len(entries) > MOST_ENTRIES else _summary(entries)
    return "\n".join([*map(str, entries[:MOST_ENTRIES]), last_line])


def _described(entry: os.DirEntry[str]) -> _FolderItem:
    name = storable(entry.name).replace("\n", "\\n")
    try:
        # A link shows no size: it may lead to a file that the policy keeps closed.
        info = entry.stat(follow_symlinks=False)
        size = info.st_size if stat.S_ISREG(info.st_mode) else None
        return _FolderItem(name, entry.is_dir(), size, info.st_mtime_ns)
    except OSError:
        return _FolderItem(name)


def _summary(entries: list[_FolderItem]) -> str:
    folders = sum(entry.is_folder for entry in entries)
    counts = (("file", len(entries) - folders), ("folder", folders))
    counted = " and ".join(f"{n} {noun}{'s' if n > 1 else ''}" for noun, n in counts if n)
    files = [entry for entry in entries if entry.size is not None]
    if len(files) < 2:
        return f"{counted}."
    largest = max(files, key=lambda file: file.size or 0)
    newest = max(files, key=lambda file: file.changed)
    return f"{counted}. Largest: {largest}. Newest: {newest.name}."
