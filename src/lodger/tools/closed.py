"""What stays closed: lodger's own files outside its home, and folders that no grant opens."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.folders import is_within
from lodger.core.grants import FOLDER, Rule
from lodger.core.text import storable

_OPEN_IN_HOME = ("skills", "workspace")
_SQLITE = "sqlite:///"
_KERNEL_FOLDERS = ("/proc", "/dev", "/sys")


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


def folder_rule(settings: Settings, text: str) -> Rule:
    """For a folder that the owner names."""
    text = os.path.expanduser(text) if storable(text) == text else ""
    if not os.path.isabs(text):
        raise UsageError("Give the folder's full path, such as /var/log or ~/Documents.")
    folder = Path(os.path.realpath(text))
    if problem := unfit_folder(settings, folder):
        raise UsageError(problem)
    return FOLDER, str(folder)


def unfit_folder(settings: Settings, folder: Path) -> str:
    """Why the folder can't be granted, if it can't."""
    if storable(str(folder)) != str(folder):
        return "That folder's name is not valid text. Rename it."
    if not os.path.isdir(folder):
        return f"{folder} is not a folder. Name one that exists."
    if os.path.realpath(folder) != str(folder):
        return f"{folder} is a link. Name the folder that it leads to."
    if folder == folder.parent or any(map(folder.is_relative_to, _KERNEL_FOLDERS)):
        return f"{folder} holds the machine's devices or processes. Name a folder of files."
    if folder.is_relative_to(settings.workspace):
        return f"{folder} is in the workspace, which needs no rule."
    if is_within(folder, settings.home, *closed_paths(settings)):
        return f"{folder} is lodger's own, and closed to tools. Keep the files in another folder."
    return ""


def open_folders(settings: Settings, granted: Iterable[Path]) -> list[Path]:
    """Those that could still be granted: one may have been swapped for a link since."""
    return [folder for folder in granted if not unfit_folder(settings, folder)]
