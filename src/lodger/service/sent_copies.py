"""Keeps and opens the copies of sent files. Every function blocks."""

import logging
import os
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO

from lodger.config import Settings
from lodger.core.errors import NotFoundError, StorageError
from lodger.core.record import headline
from lodger.core.text import storable
from lodger.core.turn import Turn
from lodger.safe_files import open_regular
from lodger.store.sent_files import LARGEST_SENT
from lodger.store.store import Store

log = logging.getLogger("lodger")


def keep_uploads(store: Store, workspace: Path, turn: Turn) -> None:
    """Part of the transaction that accepts the turn."""
    for path in dict.fromkeys(turn.submission.uploads):
        try:
            with open_regular(workspace / path) as file:
                if os.fstat(file.fileno()).st_size <= LARGEST_SENT:
                    store.sent_files.keep(turn.session_id, turn.id, path, file)
        except OSError as error:
            log.info("No copy of %s was kept: %s.", path, error.strerror)


def keep_handed_over(store: Store, turn: Turn, path: Path, file: BinaryIO) -> None:
    """For a tool's thread. With a full disk the file is still sent, as it is by then."""
    with closing(store):
        try:
            store.sent_files.keep(turn.session_id, turn.id, str(path), file)
        except StorageError as error:
            log.warning("No copy of %s was kept. %s", path, error)


def open_as_sent(store: Store, settings: Settings, turn_id: int, path: str) -> BinaryIO | None:
    """None if no copy was ever made, as in earlier releases. Then only `open_as_today` is left."""
    if (copy := store.sent_files.find(turn_id, path)) is None:
        return None
    with ExitStack() as on_failure:
        try:
            file = on_failure.enter_context(tempfile.TemporaryFile(dir=settings.home))
            file.writelines(store.sent_files.chunks(copy))
            file.flush()
        except OSError as error:
            raise StorageError(
                f"Can't read the copy of {_name(path)}: {error.strerror}. Check the disk."
            ) from None
        if not copy.kept or file.tell() != copy.size:
            raise NotFoundError(
                f"The copy of {_name(path)} as it was sent is gone: it made way for newer ones. "
                "LODGER_SENT_MIB sets how much is kept."
            )
        file.seek(0)
        on_failure.pop_all()
        return file


def open_as_today(settings: Settings, path: str) -> BinaryIO:
    try:
        return open_regular(settings.workspace / path)
    except OSError as error:
        raise NotFoundError(f"Can't open {_name(path)}: {error.strerror}.") from None


def _name(path: str) -> str:
    return headline(storable(Path(path).name))
