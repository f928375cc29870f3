"""Conversations with their files, as a ZIP archive. Every function blocks."""

import io
import itertools
import re
import shutil
import time
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import BinaryIO

from lodger.config import Settings
from lodger.core.errors import NotFoundError, StorageError
from lodger.core.text import storable, to_json
from lodger.service.sent_copies import open_as_sent, open_as_today
from lodger.store.conversations import Conversation
from lodger.store.export import as_markdown, exported
from lodger.store.store import Store
from lodger.store.timeline import TimelineEntry, TimelineFile, photo_files


def write_zip(
    store: Store, settings: Settings, conversations: Iterable[Conversation], target: BinaryIO
) -> list[TimelineFile]:
    """A folder for each conversation. Returns their files, each with the version that it got."""
    folders: set[str] = set()
    files: list[TimelineFile] = []
    try:
        with zipfile.ZipFile(target, "w") as archive:
            for conversation in conversations:
                folder = _Folder(store, settings, archive, _unused(conversation.id, folders))
                files += folder.fill(conversation)
        target.flush()
    except OSError as error:
        raise StorageError(f"Can't write the export: {error.strerror}. Check the disk.") from None
    return files


class _Folder:
    def __init__(
        self, store: Store, settings: Settings, archive: zipfile.ZipFile, name: str
    ) -> None:
        self._store, self._settings, self._archive, self._name = store, settings, archive, name
        self._taken: set[str] = set()

    def fill(self, conversation: Conversation) -> list[TimelineFile]:
        whole = exported(self._store, conversation)
        for entry in whole.timeline:
            for file in entry.files:
                if file.path:
                    self._add_file(file)
            if entry.kind == "message" and any(not file.saved_as for file in entry.files):
                self._add_photos(entry)
        self._write("conversation.md", io.BytesIO(storable(as_markdown(whole)).encode()))
        self._write("conversation.json", io.BytesIO(to_json(whole).encode()))
        return [file for entry in whole.timeline for file in entry.files]

    def _add_file(self, file: TimelineFile) -> None:
        content, file.version = None, "gone"
        with suppress(NotFoundError):
            if content := open_as_sent(self._store, self._settings, file.turn_id, file.path):
                file.version = "as-sent"
        if content is None:
            with suppress(NotFoundError):
                content, file.version = open_as_today(self._settings, file.path), "today"
        if content:
            self._save(file, content)

    def _add_photos(self, entry: TimelineEntry) -> None:
        """A message holds its photos itself, so they outlast their files."""
        turn = self._store.turns.find(entry.turn_id)
        images = turn.submission.images if turn else ()
        photos = photo_files(entry.turn_id, images)
        for photo, image in zip(photos, images, strict=True):
            photo.version = "as-sent"
            self._save(photo, io.BytesIO(image.data))
        entry.files[:] = [*(file for file in entry.files if file.path), *photos]

    def _save(self, file: TimelineFile, content: BinaryIO) -> None:
        file.saved_as = f"files/{_unused(file.name, self._taken)}"
        self._write(file.saved_as, content)

    def _write(self, name: str, content: BinaryIO) -> None:
        member = zipfile.ZipInfo(f"{self._name}/{name}", time.localtime()[:6])
        member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o600 << 16
        with content, self._archive.open(member, "w", force_zip64=True) as target:
            shutil.copyfileobj(content, target)


def _unused(wanted: str, taken: set[str]) -> str:
    """A name that every system can unpack, also one that ignores letter case."""
    safe = PurePosixPath(re.sub(r"[^\w .-]+", "_", storable(wanted)).strip(" .") or "_")
    numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (f"{safe.stem[:60]}{number}{safe.suffix[:12]}" for number in numbers)
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name
