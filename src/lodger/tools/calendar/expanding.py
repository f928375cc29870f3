"""Has the library expand each series, within a budget. It runs in the worker."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from lodger.tools.calendar.document import CalendarError, CalendarPart, Events
from lodger.tools.calendar.jobs import Expand, Fault, JobResult, Occurrence

SERIES_SECONDS, ALL_SECONDS = 1.0, 20.0  # of CPU time
HURRIED_SECONDS, PATIENCE = 0.1, 3  # for a series, once that many have used up theirs
MOST_A_DAY = 24  # occurrences of one series
MOST_OCCURRENCES = 20_000
LONGEST_TEXT, MOST_GUESTS = 400, 200
TOO_OFTEN = "repeats too often to be worked out"
_TIMING = {"DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID"}


class TooCostly(BaseException):
    """No `Exception`, or the library would catch it and go on."""


@contextmanager
def bounded(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TooCostly

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def expand(job: Expand) -> JobResult:
    answer, overruns = JobResult(), 0
    start, end = datetime.fromisoformat(job.start), datetime.fromisoformat(job.end)
    zones = None
    for at, part in enumerate(job.parts):
        if part.zones != zones:
            learn_zones(zones := part.zones)
        for number, events in enumerate(part.series):
            faults: list[str] = []
            try:
                if time.process_time() > ALL_SECONDS or len(answer.occurrences) > MOST_OCCURRENCES:
                    raise CalendarError("was not read, since there is too much for so many days")
                with bounded(SERIES_SECONDS if overruns < PATIENCE else HURRIED_SECONDS):
                    calendar = parsed(part, events)
                    found = _occurrences(calendar, start, end)
                    answer.occurrences += [_plain(each, calendar, at, number) for each in found]
                if found and any(map(_has_unknown_zone, calendar.subcomponents)):
                    faults.append("is in an unknown time zone, so its time may be wrong")
                elif has_broken_line(calendar) and (found or is_series(calendar)):
                    faults.append("has a line that can't be read, so it may be wrong")
            except (TooCostly, MemoryError):
                overruns += 1
                faults.append("takes too long to work out")
            except CalendarError as error:
                faults.append(str(error))
            except Exception:  # a broken event fails in many ways
                faults.append("is broken, and was left out")
            answer.faults += [Fault(at, number, reason) for reason in faults]
    return answer


def learn_zones(zones: list[str]) -> None:
    """Forgets the earlier ones: two invitations may mean different zones by one name."""
    icalendar.timezone.tzp.use("zoneinfo")
    for zone in zones:
        if time.process_time() < ALL_SECONDS:
            with suppress(Exception, TooCostly), bounded(SERIES_SECONDS):
                icalendar.Timezone.from_ical(zone)


def parsed(part: CalendarPart, events: Events) -> Any:
    calendar = icalendar.Calendar()
    for text in events:
        event = icalendar.Event.from_ical(text.encode())
        if "DTSTART" not in event or _TIMING & {name for name, _ in event.errors}:
            raise ValueError("its time is unreadable")
        calendar.add_component(event)
    if zone := default_zone(part):
        calendar.add("X-WR-TIMEZONE", zone.key)
    return calendar


def default_zone(part: CalendarPart) -> ZoneInfo | None:
    """That of its floating times, if the calendar names one."""
    with suppress(ValueError, OSError):
        zone = icalendar.timezone.tzp.timezone(part.zone) if part.zone else None
        return zone if isinstance(zone, ZoneInfo) else None
    return None


def listed(value: Any) -> list[Any]:
    """A property may stand once, several times or not at all."""
    return value if isinstance(value, list) else [] if value is None else [value]


def has_broken_line(calendar: Any) -> bool:
    return any(name is None for event in calendar.subcomponents for name, _ in event.errors)


def is_series(calendar: Any) -> bool:
    events = calendar.subcomponents
    return any("RRULE" in event or "RDATE" in event for event in events) or (
        sum("RECURRENCE-ID" in event for event in events) > 1
    )


def _occurrences(calendar: Any, start: datetime, end: datetime) -> list[Any]:
    for rule in (rule for event in calendar.subcomponents for rule in listed(event.get("RRULE"))):
        if {"SECONDLY", "MINUTELY"} & set(rule.get("FREQ", ())) and not rule.get("COUNT"):
            raise CalendarError(TOO_OFTEN)
    found = recurring_ical_events.of(calendar).between(start, end)
    if len(found) > MOST_A_DAY * ((end - start).days + 1):
        raise CalendarError(TOO_OFTEN)
    return [each for each in found if _text(each, "STATUS").upper() != "CANCELLED"]


def _plain(event: Any, calendar: Any, part: int, series: int) -> Occurrence:
    guests, own_id = listed(event.get("ATTENDEE")), event["RECURRENCE-ID"].dt
    ids = (own_id, own_id.replace(tzinfo=None) if isinstance(own_id, datetime) else None)
    overrides = (each.get("RECURRENCE-ID") for each in calendar.subcomponents)
    return Occurrence(
        part,
        series,
        own_id.isoformat(),
        *(_text(event, "SUMMARY"), _text(event, "LOCATION"), _text(event, "DESCRIPTION")),
        start=event["DTSTART"].dt.isoformat(),
        end=event["DTEND"].dt.isoformat(),
        busy=_text(event, "TRANSP").upper() != "TRANSPARENT",
        repeats=is_series(calendar),
        is_override=any(each is not None and each.dt in ids for each in overrides),
        guests=len(guests),
        declined_by=[
            str(guest).lower().removeprefix("mailto:")[:100]
            for guest in guests[:MOST_GUESTS]
            if str(guest.params.get("PARTSTAT")).upper() == "DECLINED"
        ],
    )


def _text(event: Any, name: str) -> str:
    return str(next(iter(listed(event.get(name))), ""))[:LONGEST_TEXT]


def _has_unknown_zone(event: Any) -> bool:
    start = event["DTSTART"]
    return "TZID" in start.params and isinstance(start.dt, datetime) and not start.dt.tzinfo
