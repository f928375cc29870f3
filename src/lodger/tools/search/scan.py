"""Lists the files that may be searched, each with a stamp that changes when it does."""

import os
import re
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lodger.config import Settings
from lodger.safe_files import scan_folder
from lodger.tools.closed import closed_paths, open_folders
from lodger.tools.document_kinds import is_from_strangers
from lodger.tools.paths import Paths
from lodger.tools.shared_folder import SharedLink, located, shared_link

MOST_ENTRIES = 50_000  # files and folders, of the workspace and of each granted folder
_UNSHOWABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")  # no tool could be given such a name


class FoundFile(NamedTuple):
    stamp: int
    size: int
    modified: float
    changed: float  # unlike `modified`, no program can set this
    untrusted: bool


def scan(settings: Settings, granted: Iterable[Path] = ()) -> dict[str, FoundFile]:
    """By path within the workspace, shallowest first; then granted files, by absolute path."""
    link = shared_link(settings)
    found = _scan(settings, "")
    if link:
        found |= _scan(settings, f"{link.name}/", link)
    for folder in open_folders(settings, granted):
        found |= _scan(settings, f"{folder}/")
    return found


def _scan(settings: Settings, root: str, link: SharedLink | None = None) -> dict[str, FoundFile]:
    paths, own = Paths(settings), (settings.home, settings.workspace)
    closed = {str(path).casefold() for path in (*own, *closed_paths(settings))}
    found: dict[str, FoundFile] = {}
    folders, room = deque([root]), MOST_ENTRIES
    while folders and room:
        prefix = folders.popleft()
        folder = located(settings.workspace, link, prefix)
        shut = {Path(path).name for path in closed if Path(path).parent == _folded(folder)}
        from_strangers = paths.is_untrusted(folder)
        for name, info in _entries(folder, room):
            room -= 1
            if shut and name.casefold() in shut:
                continue
            if info is None:
                folders.append(f"{prefix}{name}/")
                continue
            untrusted = from_strangers or _is_foreign(name.rpartition(".")[2])
            stamp = hash((info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns, untrusted))
            found[prefix + name] = FoundFile(
                stamp, info.st_size, info.st_mtime, info.st_ctime, untrusted
            )
    return found


def _entries(folder: Path, most: int) -> list[tuple[str, os.stat_result | None]]:
    """Regular files with their status, and folders with None."""
    listed: list[tuple[str, os.stat_result | None]] = []
    try:
        with scan_folder(folder) as entries:
            for entry in islice(entries, most):
                name = entry.name
                if name[0] == "." or _UNSHOWABLE.search(name):
                    continue
                try:
                    if entry.is_file(follow_symlinks=False):
                        listed.append((name, entry.stat(follow_symlinks=False)))
                    elif entry.is_dir(follow_symlinks=False):
                        listed.append((name, None))
                except OSError:  # deleted meanwhile
                    continue
    except OSError:
        return listed
    return listed


@lru_cache(maxsize=256)
def _is_foreign(extension: str) -> bool:
    """Making a Path for each file would double the time of a scan."""
    return is_from_strangers(Path(f"any.{extension}"))


def _folded(path: Path) -> Path:
    return Path(str(path).casefold())
