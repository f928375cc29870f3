"""Settles which event a move or a cancellation means. It never guesses among several."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from lodger.core.errors import ToolError
from lodger.core.text import one_line
from lodger.schedules.placing import TimeSpan, at, readings, window
from lodger.schedules.stretch import Stretch, read_stretch
from lodger.store.terms import fold
from lodger.tools.calendar.calendars import Calendars, FoundEntry
from lodger.tools.calendar.document import CalendarError
from lodger.tools.calendar.looking import YEAR, event_lines, midnight
from lodger.tools.calendar.matching import by_series, named, resembling, tells

MOST_OFFERED = 8
NO_PART = "I can change one day of a series, or all of it, but no other part."
_WHOLE = re.compile(r"(?:the )?(?:(?:all|whole|entire|every|series|of|them|one|occurrences?) ?)+")
_NEXT = re.compile(r"(?:the )?next(?: one| time)?")


@dataclass(frozen=True)
class Wanted:
    words: str
    said: Stretch | None = None
    whole: bool = False  # the whole series
    is_next: bool = False

    @staticmethod
    def of(words: str, when: str, now: datetime) -> "Wanted":
        when, words = when.strip().lower()[:300], one_line(words)
        if _WHOLE.fullmatch(when) or _NEXT.fullmatch(when) or not when:
            if not words:
                raise ToolError("Which event? Give words of its title, or its day and time.")
            return Wanted(words, None, bool(_WHOLE.fullmatch(when)), bool(_NEXT.fullmatch(when)))
        said = read_stretch(when, now, looking=True)
        if said.repeat and (said.days or said.until or said.count):
            raise ToolError(NO_PART)
        return Wanted(words, said, whole=bool(said.repeat))


async def pick(calendars: Calendars, wanted: Wanted, now: datetime) -> FoundEntry:
    said, span = wanted.said, TimeSpan(now, midnight(now) + YEAR)
    if said and (said.days or said.part) and not said.repeat:
        span = window(replace(said, clock=None, end_clock=None, length=None), now)
    elif not (wanted.is_next or wanted.whole):
        span = replace(span, start=midnight(now))
    reading = await calendars.read(span.start, min(span.end, span.start + YEAR))
    timely = [each for each in reading.found if not said or _is_at(each, said)]
    found = named(wanted.words, timely) or ([] if tells(wanted.words) or not said else timely)
    if not found:
        alike = resembling(wanted.words, reading.found) or (reading.found if said else [])
        lines = ["Nothing changed: I found no such event.", *_offered(alike, now)]
        untrusted = bool(alike) or any(problem.untrusted for problem in reading.problems)
        raise CalendarError("\n".join([*lines, *map(str, reading.problems)]), untrusted)
    return _only(found, wanted, now)


def _only(found: list[FoundEntry], wanted: Wanted, now: datetime) -> FoundEntry:
    # The same event may stand in a calendar and in a subscription to it.
    writable = {each.entry for each in found if each.shelf.writer}
    found = [each for each in found if each.shelf.writer or each.entry not in writable]
    if wanted.said and wanted.said.clock:  # or "Call" could never be told from "Call Jo"
        found = [each for each in found if fold(each.entry.title) == fold(wanted.words)] or found
    groups = by_series(found)
    if wanted.is_next:
        found = [each for each in found if each.entry.start == found[0].entry.start]
    elif wanted.whole and len(groups) == 1:
        regular = [each for each in found if not each.occurrence.is_override] or found
        # "Every Tuesday" is not all of a series that also meets on Thursdays.
        days = wanted.said.repeat.weekdays if wanted.said and wanted.said.repeat else []
        if days and any(each.entry.start.weekday() not in days for each in regular):
            raise ToolError(NO_PART)
        return regular[0]
    if len({(each.entry, each.shelf.key) for each in found}) == 1:  # twins can't be told apart
        return found[0]
    question = "Which one? Give its day and time."
    if len(groups) == 1:
        question = "It repeats. Which day: the next one, another, or all?"
    lines = event_lines(found[:3], None, now) if len(groups) == 1 else _offered(found, now)
    raise CalendarError("\n".join([f"Nothing changed. {question}", *lines]), untrusted=True)


def _is_at(found: FoundEntry, said: Stretch) -> bool:
    start = found.entry.start.astimezone(said.zone)
    return not said.clock or start in (at(start.date(), o, said) for o in readings(said.clock))


def _offered(found: Sequence[FoundEntry], now: datetime) -> list[str]:
    return event_lines([group[0] for group in by_series(found)][:MOST_OFFERED], None, now)
