"""Cuts an iCalendar text into its series, and replaces one without touching the other bytes.

The library parses each series by itself, so that a broken one costs no other.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from msgspec import Struct

from lodger.core.errors import LodgerError
from lodger.core.text import decode_text, detect_encoding

MOST_BYTES, MOST_BLOCKS = 20_000_000, 100_000
EMPTY = b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//lodger//EN\r\nEND:VCALENDAR\r\n"

Events = tuple[str, ...]  # the unfolded text of an event, and of its overrides

_FOLD = re.compile(rb"(?<![\r\n])[\r\n]++[ \t]")
_MARK = re.compile(
    rb"(?im)^(?:\xef\xbb\xbf)*(BEGIN|END):(VCALENDAR|VEVENT|VTIMEZONE)[ \t\r\x1a]*+(?:\n|\Z)"
)
_DAY = re.compile(r"\d{8}(?!\d)")
_OPEN_ENDED = re.compile(r"(?im)^(?:RRULE|RDATE|DURATION|RECURRENCE-ID)")


class CalendarError(LodgerError):
    def __init__(self, message: str, untrusted: bool = False) -> None:
        super().__init__(message)
        self.untrusted = untrusted  # it quotes a calendar or a server


class CalendarPart(Struct):
    """One VCALENDAR. A file may hold several."""

    zone: str = ""  # X-WR-TIMEZONE
    zones: list[str] = []
    series: list[Events] = []


@dataclass
class _Series:
    events: list[str] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)
    sequence: str | None = None  # of the event that is no override


class CalendarDocument:
    def __init__(self, data: bytes) -> None:
        if b"\0" in data[:200]:  # UTF-16
            data = decode_text(data).encode()
        self._data = (
            (data if b"\n" in data else data.replace(b"\r", b"\n")) if data.strip() else EMPTY
        )
        # A fold may stand inside a character.
        self._encoding = "utf-8" if data.isascii() else _encoding_of(_FOLD.sub(b"", self._data))
        self.name = ""
        self.is_calendar = self.is_cut = False
        self._parts: list[tuple[CalendarPart, list[_Series]]] = []
        self._end = 0
        self._scan()

    def parts(self, first: date, last: date) -> list[CalendarPart]:
        """Less what plainly lies outside those days, since most of a calendar is its past."""
        days = f"{first:%Y%m%d}", f"{last:%Y%m%d}"
        return [
            CalendarPart(part.zone, part.zones, kept)
            for part, series in self._parts
            if (kept := [tuple(s.events) for s in series if _may_touch(s.events, *days)])
        ]

    def replaced(self, old: Events, new: Events, zones: Sequence[str]) -> bytes | None:
        """None if `old` is no longer there as it was. With no `old`, it adds."""
        if self.is_cut or not self.is_calendar:
            raise CalendarError("The calendar is damaged, so it was left alone. Repair it first.")
        part, spans = self._parts[-1][0], [(self._end, self._end)]
        if old:
            found = (
                (p, s.spans) for p, series in self._parts for s in series if tuple(s.events) == old
            )
            part, spans = next(found, (part, []))
        if not spans:
            return None
        known = {value_of(zone, "TZID") for zone in part.zones}
        added = self._encoded([*(z for z in zones if value_of(z, "TZID") not in known), *new])
        data = self._data
        for start, end in reversed(spans):
            data = data[:start] + (added if start == spans[0][0] else b"") + data[end:]
        return data

    @property
    def count(self) -> int:
        return sum(len(series) for _, series in self._parts)

    def _encoded(self, blocks: Sequence[str]) -> bytes:
        text = "".join(blocks)
        try:
            data = text.encode(self._encoding)
        except UnicodeError:
            raise CalendarError(
                "The calendar can't hold those letters. Save it as UTF-8."
            ) from None
        return data if b"\r\n" in self._data else data.replace(b"\r\n", b"\n")

    def _scan(self) -> None:
        by_uid: dict[str, _Series] = {}
        for number, (kind, start, end) in enumerate(self._blocks()):
            if number == MOST_BLOCKS:
                self.is_cut = True
                break
            text = self._text(start, end)
            if kind == b"VCALENDAR" or not self._parts:
                self._parts.append((CalendarPart(), []))
                by_uid = {}
            part, series = self._parts[-1]
            if kind == b"VCALENDAR":
                part.zone = value_of(text, "X-WR-TIMEZONE")
                self.name = self.name or value_of(text, "X-WR-CALNAME")
            elif kind == b"VTIMEZONE":
                part.zones.append(text)
            else:
                uid, is_override = value_of(text, "UID"), value_of(text, "RECURRENCE-ID")
                sequence = None if is_override else value_of(text, "SEQUENCE")
                own = by_uid.get(uid) if uid else None
                # Some feeds give every event the same UID.
                if own is None or (sequence is not None and sequence == own.sequence):
                    series.append(own := _Series())
                    by_uid[uid] = own
                own.sequence = own.sequence if is_override else sequence
                own.events.append(text)
                own.spans.append((start, end))

    def _blocks(self) -> Iterator[tuple[bytes, int, int]]:
        """Of a VCALENDAR, only the lines before its first event or zone."""
        opened: tuple[bytes, int] | None = None
        is_closed = False
        for mark in _MARK.finditer(self._data):
            begins, kind = mark[1].upper() == b"BEGIN", mark[2].upper()
            self.is_calendar = True
            if opened:
                yield *opened, mark.end() if not begins and kind == opened[0] else mark.start()
            elif not begins and kind == b"VEVENT":
                self.is_cut = True
            opened = (kind, mark.start()) if begins else None
            if is_closed := not begins and kind == b"VCALENDAR":
                self._end = mark.start()
        self.is_cut |= not (is_closed and self._parts)

    def _text(self, start: int, end: int) -> str:
        text = _FOLD.sub(b"", self._data[start:end]).decode(self._encoding, "replace")
        return (
            "\r\n".join(filter(None, (line.rstrip(" \t\r") for line in text.split("\n")))) + "\r\n"
        )


def value_of(text: str, name: str) -> str:
    """Roughly, as it is written: enough to sort events by, or to name one that can't be parsed."""
    found = re.search(rf'(?im)^{name}(?:;(?:[^:"\n]|"[^"\n]*+")*+)?:([^\r\n]*)', text)
    return found[1].strip() if found else ""


def _encoding_of(data: bytes) -> str:
    return detect_encoding(data) or "utf-8"


def _may_touch(events: Sequence[str], first: str, last: str) -> bool:
    if events[1:] or _OPEN_ENDED.search(events[0]):
        return True
    start = value_of(events[0], "DTSTART")
    days = [_DAY.match(value) for value in (start, value_of(events[0], "DTEND") or start)]
    read = sorted(day[0] for day in days if day)
    return len(read) < 2 or (read[0] <= last and read[1] >= first)
