"""Finds a path in the workspace without leaving it, and lists a folder a page at a time."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from lodger.config import Settings
from lodger.core.errors import NotFoundError, UsageError
from lodger.core.ports import Clock
from lodger.core.record import headline, timestamp
from lodger.core.text import storable
from lodger.safe_files import TEMPORARY_NAME, scan_folder
from lodger.tools.shared_folder import make_link
from lodger.undo.tracker import Tracker


class WorkspacePlace(NamedTuple):
    name: str  # within the workspace, with links resolved
    real: Path


class FolderEntry(Struct):
    """`other` can't be opened: a link that leads out, a pipe, or a name that is not valid text."""

    name: str
    kind: Literal["folder", "file", "other"]
    size: int = 0
    modified: str = ""


class FolderPage(Struct):
    entries: list[FolderEntry]
    total: int


class WorkspaceBrowser:
    """It reaches what undo tracks: the workspace and the shared folder, less lodger's own files."""

    def __init__(self, settings: Settings, clock: Clock) -> None:
        make_link(settings)
        self.tracker = Tracker(settings, clock)

    def place(self, path: str) -> WorkspacePlace:
        if not (path.startswith("/") or ".." in path.split("/")):
            real = os.path.realpath(self.tracker.workspace / path)
            if name := self.tracker.within(real):
                return WorkspacePlace(name, Path(real))
        raise NotFoundError(f"{headline(path)} is outside the workspace, or is lodger's own.")

    def list(self, path: str, containing: str, offset: int, limit: int) -> FolderPage:
        """Folders first. Only the page's entries are looked at one by one."""
        folder, wanted = self.place(path), containing.casefold()
        hidden = self.tracker.left_out_of(folder.name)
        with explained("list", path), scan_folder(folder.real) as entries:
            found = sorted(
                (not self._is_folder(folder, entry), folded, entry.name)
                for entry in entries
                if wanted in (folded := entry.name.casefold())
                and not (folded in hidden or TEMPORARY_NAME.fullmatch(entry.name))
            )
        page = [self._entry(folder, name) for *_, name in found[offset : offset + limit]]
        return FolderPage(page, len(found))

    def _is_folder(self, folder: WorkspacePlace, entry: os.DirEntry[str]) -> bool:
        if entry.is_symlink():
            return self._entry(folder, entry.name).kind == "folder"
        return entry.is_dir()

    def _entry(self, folder: WorkspacePlace, name: str) -> FolderEntry:
        with suppress(OSError, NotFoundError, ValueError, OverflowError):  # or an absurd date
            info = self.place(f"{folder.name}/{name}").real.lstat()
            if storable(name) == name and stat.S_ISDIR(info.st_mode):
                return FolderEntry(name, "folder", 0, timestamp(info.st_mtime))
            if storable(name) == name and stat.S_ISREG(info.st_mode):
                return FolderEntry(name, "file", info.st_size, timestamp(info.st_mtime))
        return FolderEntry(storable(name), "other")


@contextmanager
def explained(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFoundError(f"There is no {headline(path)} in the workspace.") from None
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise UsageError(f"Can't {verb} {headline(path) or 'the workspace'}: {cause}.") from None
