"""Saves an edit. Each save is a turn of a conversation of its own, so undo treats it as any."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from msgspec import Struct, structs

from lodger.core.changes import Change
from lodger.core.errors import ConflictError, UsageError
from lodger.core.record import headline
from lodger.core.text import digest, printable
from lodger.core.turn import Submission, Turn
from lodger.safe_files import open_regular, write_atomically
from lodger.service.service import Service
from lodger.service.workspace.browsing import WorkspaceBrowser, WorkspacePlace, explained
from lodger.service.workspace.texts import LARGEST_EDITED, encode_like
from lodger.undo.listing import shown
from lodger.undo.steps import RecordedStep

EDITS = "files/edits"  # no conversation that a person names has a slash
SAVES_SEARCHED = 200

log = logging.getLogger("lodger")
_one_at_a_time = threading.Lock()


class TextEdit(Struct):
    """`version` is the one that was read. Without it, the file must not exist yet."""

    path: str
    text: str
    version: str | None = None
    encoding: str | None = None


class SavedText(Struct, rename="camel"):
    """`turnId` is for undo. It is 0 if the file already held this text."""

    version: str
    turn_id: int


class TextSaver:
    def __init__(self, service: Service, browser: WorkspaceBrowser) -> None:
        self._service, self._store, self._browser = service, service.store, browser

    def save(self, edit: TextEdit) -> SavedText:
        if edit.version is None:
            _check_new_name(edit.path)
        place = self._browser.place(edit.path)
        with _one_at_a_time, explained("save", edit.path):
            old = _content(place)
            data = encode_like(old or b"", edit.text, edit.encoding)
            if edit.version and data == old:  # also a save that is repeated after a lost answer
                return SavedText(digest(data), 0)
            _require_version(edit, place)
            with self._as_turn(place, is_new=old is None) as turn:
                write_atomically(place.real, data, partial(_require_version, edit, place))
        return SavedText(digest(data), turn.id)

    def last_save(self, place: WorkspacePlace) -> int:
        records, name = self._store.records.last(SAVES_SEARCHED, EDITS), shown(place.name)
        saves = (r.turn_id for r in reversed(records) if any(c.name == name for c in r.changes))
        return next(saves, 0)

    @contextmanager
    def _as_turn(self, place: WorkspacePlace, is_new: bool) -> Iterator[Turn]:
        store, name = self._store, self._service.agent.redact(shown(place.name))
        said = f"{'Create' if is_new else 'Edit'} {name}"
        with store.transaction():
            store.conversations.ensure(EDITS, "Edits on the web page", "edits")
            turn = store.turns.add(Submission(EDITS, said), done=True)
        record = self._service.own_record(EDITS, said, f"{name} was not saved.", "aborted")
        try:
            with self._recorded(turn, place):
                yield turn
            change = Change("file", "created" if is_new else "changed", name)
            record = self._service.own_record(EDITS, said, f"Saved {name}.")
            record = structs.replace(record, changes=(change,))
        finally:
            store.records.add(structs.replace(record, turn_id=turn.id))

    @contextmanager
    def _recorded(self, turn: Turn, place: WorkspacePlace) -> Iterator[None]:
        """A disk too full for a copy must not stop the save. Undo then says that it has none."""
        tracker, running = self._browser.tracker, None
        try:
            running = tracker.begin(RecordedStep(tracker.key(turn), "save/", [place.name]))
        except OSError as error:
            log.warning("No copy could be kept for undo: %s.", error.strerror)
        try:
            yield
        except Exception:
            if running:  # whatever changed meanwhile is someone else's work
                running.path.unlink(missing_ok=True)
                running.close()
            raise
        if running:
            with suppress(OSError):  # the next look at the workspace settles it
                tracker.end(running)
        with self._store.history.changing(turn) as entry:
            entry.has_files = True


def _check_new_name(path: str) -> None:
    if not path.rpartition("/")[2].strip(". ") or printable(path) != path or "\n" in path:
        raise UsageError("Give the file a name, such as notes.txt or plans/june.md.")


def _content(place: WorkspacePlace) -> bytes | None:
    with suppress(FileNotFoundError), open_regular(place.real) as file:
        return file.read(LARGEST_EDITED + 1)
    return None


def _require_version(edit: TextEdit, place: WorkspacePlace) -> None:
    now, name = _content(place), headline(edit.path)
    if (None if now is None else digest(now)) == edit.version:
        return
    if edit.version is None:
        raise ConflictError(f"{name} exists already. Choose another name.")
    what = "removed" if now is None else "changed"
    raise ConflictError(f"{name} was {what} since you opened it, so nothing was saved.")
