"""Finds lodger's own files that lie outside its home, so that they can be closed too."""

import os
from pathlib import Path
from urllib.parse import unquote

from lodger.config import Settings

_OPEN_IN_HOME = ("skills", "workspace")
_SQLITE = "sqlite:///"


def closed_paths(settings: Settings) -> tuple[Path, ...]:
    """What the home's symlinks lead to, as with a dotfiles folder, and a SQLite file elsewhere."""
    with os.scandir(settings.home) as entries:
        found = [e.path for e in entries if e.is_symlink() and e.name not in _OPEN_IN_HOME]
    if settings.database_url.startswith(_SQLITE):
        name = unquote(settings.database_url.removeprefix(_SQLITE).partition("?")[0])
        database = os.path.realpath(os.path.expanduser(name))
        found += [database + suffix for suffix in ("", "-wal", "-shm", "-journal")]
    resolved = (Path(os.path.realpath(path)) for path in found)
    return tuple(path for path in resolved if not settings.workspace.is_relative_to(path))
