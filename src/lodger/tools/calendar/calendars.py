"""All of the owner's calendars, read as one."""

import asyncio
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from email.utils import parseaddr
from pathlib import Path
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo

from lodger.config import Settings
from lodger.core.text import one_line
from lodger.tools.calendar.caldav import server_shelves
from lodger.tools.calendar.dav import DavSite
from lodger.tools.calendar.document import CalendarError, CalendarPart, value_of
from lodger.tools.calendar.entries import CalendarEntry
from lodger.tools.calendar.ics import IcsFile, subscribed
from lodger.tools.calendar.jobs import Expand, Fault, Occurrence, ask, moment_of
from lodger.tools.calendar.shelves import Item, Shelf
from lodger.tools.threads import in_background

SLACK = timedelta(days=2)  # a floating or all-day event lies in no zone until it is read
MOST_FAULTS = 3  # named for one calendar

_Source = tuple[Shelf, Item, CalendarPart]


@dataclass(frozen=True)
class FoundEntry:
    """An entry, with what it takes to change it."""

    entry: CalendarEntry
    occurrence: Occurrence
    shelf: Shelf
    item: Item
    part: CalendarPart  # with only its own series


@dataclass
class CalendarContents:
    shelves: list[Shelf]
    found: list[FoundEntry] = field(default_factory=list)
    problems: list[CalendarError] = field(default_factory=list)
    target: Shelf | None = None  # where new events go; never the second, when the first is away


class Calendars:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    async def between(
        self, start: datetime, end: datetime
    ) -> tuple[list[CalendarEntry], list[str]]:
        """The entries in order, and a line for each calendar or event that failed."""
        reading = await self.read(start, end)
        entries = dict.fromkeys(each.entry for each in reading.found)
        return list(entries), [str(problem) for problem in reading.problems]

    async def read(self, start: datetime, end: datetime) -> CalendarContents:
        wide = start.astimezone(UTC) - SLACK, end.astimezone(UTC) + SLACK
        places = self._settings.calendars
        opened = await asyncio.gather(*(self._open(place, *wide) for place in places))
        reading = CalendarContents(list({s.key: s for shelves in opened for s in shelves}.values()))
        reading.problems = [shelf.failure for shelf in reading.shelves if shelf.failure]
        reading.target = next((s for s in reading.shelves if s.writer or s.is_away), None)
        sources = await in_background(lambda: _sources(reading.shelves, *wide))
        if not sources:
            return reading
        try:
            answer = await ask(Expand([part for *_, part in sources], *map(str, wide)))
        except CalendarError as error:
            reading.problems.append(error)
            return reading
        reading.problems += _problems(answer.faults, sources)
        zone, own = self._settings.zone, self._own_addresses()
        found = (_found(each, sources[each.part], zone, own) for each in answer.occurrences)
        reading.found = sorted(
            (each for each in found if overlaps(each.entry, start, end)),
            key=lambda each: (
                each.entry.start.timestamp(),
                not each.entry.all_day,
                each.entry.title,
            ),
        )
        return reading

    async def _open(self, place: str, start: datetime, end: datetime) -> list[Shelf]:
        try:
            if "://" not in place:
                return [await IcsFile(Path(place)).shelf()]
            if _is_subscription(place):
                return [await subscribed(place, self._settings)]
            return await server_shelves(
                DavSite(place, self._settings.calendar_password), start, end
            )
        except CalendarError as error:
            return [Shelf("", place, failure=error, is_away=not _is_subscription(place))]

    def _own_addresses(self) -> set[str]:
        user = unquote(urlsplit(self._settings.imap_url).username or "")
        return {user.lower(), parseaddr(self._settings.mail_from)[1].lower()}


def overlaps(entry: CalendarEntry, start: datetime, end: datetime) -> bool:
    begins, ends = entry.start.timestamp(), entry.end.timestamp()
    return begins < end.timestamp() and (ends > start.timestamp() or begins >= start.timestamp())


def _is_subscription(place: str) -> bool:
    if "://" not in place:
        return False
    parts = urlsplit(place)
    return parts.scheme == "webcal" or not parts.username or parts.path.lower().endswith(".ics")


def _sources(shelves: list[Shelf], start: datetime, end: datetime) -> list[_Source]:
    return [
        (shelf, item, part)
        for shelf in shelves
        for item in shelf.items
        for part in item.document.parts(start.date(), end.date())
    ]


def _found(each: Occurrence, source: _Source, zone: ZoneInfo, own: set[str]) -> FoundEntry:
    shelf, item, part = source
    declined = bool((own | shelf.addresses) & set(filter(None, each.declined_by)))
    start, all_day = _local(each.start, zone), "T" not in each.start
    entry = CalendarEntry(
        one_line(each.title) or "(no title)",
        start,
        # Some programs end a one-day event on the day that it begins.
        max(_local(each.end, zone), start + timedelta(days=all_day), key=datetime.timestamp),
        all_day,
        one_line(each.location, 100),
        one_line(each.notes, 300),
        busy=each.busy and not declined,
        declined=declined,
        repeats=each.repeats,
    )
    return FoundEntry(
        entry, each, shelf, item, CalendarPart(part.zone, part.zones, [part.series[each.series]])
    )


def _local(text: str, zone: ZoneInfo) -> datetime:
    moment = moment_of(text)
    if not 1 < moment.year < 9999:  # "for ever", which no zone can convert
        return datetime(min(max(moment.year, 2), 9998), 1, 1, tzinfo=zone)
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time(), zone)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _problems(faults: list[Fault], sources: list[_Source]) -> list[CalendarError]:
    by_calendar: dict[str, list[str]] = {}
    for fault in faults:
        shelf, _, part = sources[fault.part]
        title = one_line(value_of(part.series[fault.series][0], "SUMMARY"), 60)
        by_calendar.setdefault(shelf.name, []).append(f'"{title}" {fault.reason}')
    problems = []
    for name, lines in by_calendar.items():
        if len(lines) > MOST_FAULTS:
            lines[MOST_FAULTS:] = [f"{len(lines) - MOST_FAULTS} more can't be read"]
        problems.append(CalendarError(f"In {name}, {'; '.join(lines)}.", untrusted=True))
    return problems
