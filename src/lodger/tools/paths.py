"""Turns a path as a model writes it into the real one, and says what to try when it is wrong."""

import difflib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from lodger.config import Settings
from lodger.core.errors import ToolError
from lodger.core.folders import is_within
from lodger.core.grants import FOLDER, Rule
from lodger.core.text import storable
from lodger.core.tools import ToolContext
from lodger.skills.library import BUNDLED
from lodger.tools.closed import unfit_folder
from lodger.tools.shared_folder import SharedLink, shared_link

LONGEST_PATH = 4096
UNTRUSTED_FOLDERS = ("uploads", ".results/untrusted")
WEB_ADDRESS = re.compile(r"(https?://|www\.)\S+", re.IGNORECASE)
_SEARCHED = 2000  # names compared when looking for a near miss
_HOME_VARIABLE = "$LODGER_HOME/"  # lets a skill's text name the home wherever it is


class Paths:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.home = settings.home
        self.workspace = settings.workspace

    def resolve(self, text: str, context: ToolContext) -> Path:
        text = text.strip()
        if len(text) > LONGEST_PATH or storable(text) != text or "\n" in text:
            raise ToolError("That is not a path. Give the name of one file or folder.")
        if WEB_ADDRESS.match(text) and not os.path.lexists(self.workspace / text):
            raise not_a_file(context)
        if text.startswith("file://"):
            return self.resolve(unquote(text.removeprefix("file://")), context)
        if text.startswith(_HOME_VARIABLE):
            text = f"{self.home}/{text.removeprefix(_HOME_VARIABLE)}"
        path = Path(os.path.realpath(self.workspace / os.path.expanduser(text)))
        if self._is_anothers(path):  # at once, or an error could tell what is there
            raise ToolError("Refused: that is private to someone else in the household.")
        return path

    @property
    def link(self) -> SharedLink | None:
        return shared_link(self._settings)

    def is_shared(self, path: Path) -> bool:
        return (shared := self._settings.shared) is not None and path.is_relative_to(shared)

    def may_move(self, path: Path) -> bool:
        """A member could otherwise probe names by a pattern, or put a link among their skills."""
        is_own = path.is_relative_to(self.workspace) or self.is_shared(path)
        return is_own or self._settings.member is None

    def resolve_existing(self, text: str, context: ToolContext) -> Path:
        """Spares the owner a question about a made-up path, such as /path/to/notes.txt."""
        path, own = self.resolve(text, context), (self.workspace, self.home)
        outside = not (self.is_shared(path) or any(map(path.is_relative_to, own)))
        if outside and not os.path.lexists(path) and (near := self.near_misses(path, cutoff=1)):
            raise ToolError(f"{path} does not exist. Did you mean {' or '.join(near)}?")
        return path

    def grantable(self, path: Path) -> Rule | None:
        """The folder that a question about the path may offer. Never the owner's whole home."""
        folder = path if os.path.isdir(path) else path.parent
        own = Path(os.path.realpath(self._settings.env.get("HOME") or os.path.expanduser("~")))
        is_unfit = own.is_relative_to(folder) or unfit_folder(self._settings, folder)
        return None if is_unfit else (FOLDER, str(folder))

    def show(self, path: Path) -> str:
        if (link := self.link) and (plain := link.plain(path)):
            return storable(plain)
        inside = path.is_relative_to(self.workspace)
        return storable(str(path.relative_to(self.workspace) if inside else path))

    def is_untrusted(self, path: Path) -> bool:
        folders = (os.path.realpath(self.workspace / name) for name in UNTRUSTED_FOLDERS)
        return self.is_shared(path) or is_within(path, *folders)

    @contextmanager
    def explained(self, verb: str, path: Path) -> Iterator[None]:
        """Puts the system's errors in words for the model."""
        try:
            yield
        except FileNotFoundError:
            near = self.near_misses(path, cutoff=0.7)
            fix = f"Did you mean {' or '.join(near)}?" if near else "list_dir shows what is there."
            raise ToolError(f"{self.show(path)} does not exist. {fix}") from None
        except OSError as error:
            cause = (error.strerror or str(error)).lower()
            raise ToolError(f"Can't {verb} {self.show(path)}: {cause}.") from None

    def near_misses(self, wanted: Path, cutoff: float) -> list[str]:
        """Compares names without their extension, which would make every .txt look alike."""
        matcher = difflib.SequenceMatcher(b=wanted.stem.casefold()[:100])
        scores = {}
        for path in islice(self._workspace_entries(), _SEARCHED):
            matcher.set_seq1(path.stem.casefold())
            if path != wanted and matcher.quick_ratio() >= cutoff and matcher.ratio() >= cutoff:
                scores[self.show(path)] = (matcher.ratio(), path.suffix == wanted.suffix)
        best = max(scores.values(), default=None)
        return sorted(name for name, score in scores.items() if score == best)[:3]

    def _is_anothers(self, path: Path) -> bool:
        member, shared = self._settings.member, self._settings.shared
        if member:
            is_own = path.is_relative_to(self.home) or path.is_relative_to(BUNDLED)
            others = [self.home.parent, *member.private]
        else:
            is_own, others = False, [shared.parent] if shared else []
        return is_within(path, *others) and not (is_own or self.is_shared(path))

    def _workspace_entries(self) -> Iterator[Path]:
        """Nearest first; not hidden files, lodger's home, or names that strangers chose."""
        folders = [self.workspace]
        for folder in folders:
            try:
                with os.scandir(folder) as entries:
                    found = [e for e in islice(entries, _SEARCHED) if not e.name.startswith(".")]
            except OSError:
                continue
            for entry in found:
                path = Path(entry.path)
                yield path
                is_folder = entry.is_dir(follow_symlinks=False)
                if is_folder and path != self.home and not self.is_untrusted(path):
                    folders.append(path)


def not_a_file(context: ToolContext) -> ToolError:
    can_fetch = "web_fetch" in context.tool_names
    fix = "Use the web_fetch tool for it." if can_fetch else "No tool here can fetch it."
    return ToolError(f"That is a web address, not a file. {fix}")


def size_in_words(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB"):
        if size < 1024:
            return f"{size:.0f} {unit}"
        size /= 1024
    return f"{size:.1f} GiB"
