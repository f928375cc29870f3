"""Calendars that are one iCalendar text: a local file, or a subscribed address."""

import fcntl
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.text import one_line
from lodger.safe_files import open_regular, write_atomically
from lodger.tools.calendar.document import MOST_BYTES, CalendarDocument, CalendarError, Events
from lodger.tools.calendar.shelves import CHANGED, Item, Shelf
from lodger.tools.threads import in_background
from lodger.tools.web.addresses import WebError
from lodger.tools.web.fetch import own_fetcher, parse_url

TOO_LARGE = f"is over {MOST_BYTES // 10**6} MB. Move its old events to another calendar."
FOR_CALDAV = "For a CalDAV server, put your user in the address, as in https://USER@HOST/."


@dataclass(frozen=True)
class IcsFile:
    path: Path

    async def shelf(self) -> Shelf:
        return await in_background(self._shelf)

    async def add(self, new: Events, zones: Sequence[str]) -> None:
        await in_background(lambda: self._write((), new, zones))

    async def replace(self, item: Item, old: Events, new: Events, zones: Sequence[str]) -> None:
        await in_background(lambda: self._write(old, new, zones))

    def _shelf(self) -> Shelf:
        path = Path(os.path.realpath(self.path))
        data = self._read(path)
        if data is None or not data.strip():  # a wrong path or a failed export is no empty day
            state = "does not exist" if data is None else "is empty"
            missing = CalendarError(f"{self.path} {state}. Check the file, or add an event.")
            return Shelf(self.path.name, str(path), self, failure=missing, is_new=True)
        if not (document := CalendarDocument(data)).is_calendar:
            raise CalendarError(f"{self.path} is no calendar. Export one as iCalendar (.ics).")
        writer = self if os.access(path, os.W_OK) else None
        return _shelf_of(document, self.path.name, str(path), writer)

    def _read(self, path: Path) -> bytes | None:
        try:
            with open_regular(path) as file:
                data = file.read(MOST_BYTES + 1)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and path.parent.is_dir():
                return None
            raise CalendarError(f"Can't read {self.path}: {_cause(error)}.") from None
        if len(data) > MOST_BYTES:
            raise CalendarError(f"{self.path} {TOO_LARGE}")
        return data

    def _write(self, old: Events, new: Events, zones: Sequence[str]) -> None:
        """Into the file as it is now, so that changes to its other events are kept."""
        path = Path(os.path.realpath(self.path))
        try:
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)  # against lodger's other turns
                before = self._read(path)
                after = CalendarDocument(before or b"").replaced(old, new, zones)
                if after is None or self._read(path) != before:
                    raise CalendarError(CHANGED)
                write_atomically(path, after)
            finally:
                os.close(folder)
        except OSError as error:
            raise CalendarError(f"Can't write {self.path}: {_cause(error)}.") from None


async def subscribed(address: str, settings: Settings) -> Shelf:
    """Only its host is ever named, since the rest of such an address is often a secret."""
    parts = urlsplit(address)
    if parts.username is not None:
        raise CalendarError(
            f"The .ics address at {parts.hostname} holds a user name. Leave that out, "
            "or end the address with / if it is a CalDAV calendar."
        )
    try:
        url = parse_url(re.sub("(?i)^webcal", "https", address))
        page = await own_fetcher(settings, url).download(url, most=MOST_BYTES)
    except (WebError, UsageError) as error:
        hint = f" {FOR_CALDAV}" if " 401" in str(error) else ""
        raise CalendarError(f"{error}{hint}", getattr(error, "untrusted", False)) from None
    if page.cut:
        raise CalendarError(f"The calendar at {parts.hostname} {TOO_LARGE}")
    document = await in_background(lambda: CalendarDocument(page.body))
    if not (document.is_calendar and page.body.strip()):
        raise CalendarError(f"{parts.hostname} sent no calendar. Check the address. {FOR_CALDAV}")
    return _shelf_of(document, str(parts.hostname), address, None)


def _shelf_of(document: CalendarDocument, label: str, key: str, writer: IcsFile | None) -> Shelf:
    name = one_line(document.name, 60)
    # Google names a calendar after its owner's address.
    shelf = Shelf(name or label, key, writer, [Item(document)], frozenset({name.lower()}))
    if document.is_cut:
        shelf.failure = CalendarError(f"{label} is cut short or damaged, so events may be missing.")
    return shelf


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
