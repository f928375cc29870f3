"""What is on, and what is free. Both are whole answers, so that a model need only pass them on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from lodger.core.errors import ToolError
from lodger.core.text import one_line
from lodger.core.tools import HARMLESS, Action, ToolOutput
from lodger.schedules.placing import TimeSpan, at, days_of, hours_of, window
from lodger.schedules.stretch import Stretch, read_stretch
from lodger.schedules.when import DAY, HOUR
from lodger.tools.calendar.calendars import CalendarContents, Calendars, FoundEntry, overlaps
from lodger.tools.calendar.entries import (
    CalendarEntry,
    dated_line,
    dated_time,
    day_words,
    entry_line,
)
from lodger.tools.calendar.matching import by_series, named, resembling, tells

YEAR, WEEK = DAY * 366, DAY * 7
MOST_LINES = 40
MOST_OF_A_SERIES = 3  # when it is sought by name
MOST_FREE_DAYS = 31
WAKING = HOUR * 8, HOUR * 22
SHORTEST_GAP = timedelta(minutes=15)
OPEN_ENDED = ("", "all", "any", "anytime", "next", "upcoming", "soon")


@dataclass(frozen=True)
class CalendarLookup:
    calendars: Calendars
    now: datetime

    def agenda(self, when: str, words: str) -> Action:
        if when.strip().lower() in OPEN_ENDED:
            span = TimeSpan(self.now, midnight(self.now) + (YEAR if tells(words) else WEEK))
            return Action("Read the calendar", HARMLESS, lambda: self._coming(span, words))
        span = self._window(_stretch_of(when, self.now))
        return Action("Read the calendar", HARMLESS, lambda: self._agenda(span, words))

    def free(self, when: str) -> Action:
        is_open = when.strip().lower() in OPEN_ENDED
        said = _stretch_of("next 6 days" if is_open else when, self.now)
        if said.length and not (said.days or said.clock or said.part):
            said.days = self.now.date(), self.now.date() + WEEK - DAY
        first, last = days_of(said, self.now)
        if (last - first).days >= MOST_FREE_DAYS:
            raise ToolError(f"Ask for the free time of {MOST_FREE_DAYS} days at most.")
        if not (spans := list(self._free_spans(said))):
            raise ToolError("That time is over, or at night. Give a time that is still to come.")
        least = min(SHORTEST_GAP, *(span.end - span.start for span in spans))
        if said.length and (said.end_clock or not said.clock):
            least = said.length
        return Action("Find free time", HARMLESS, lambda: self._free(spans, least))

    def _window(self, said: Stretch) -> TimeSpan:
        span = window(said, self.now)
        if span.end - span.start > YEAR + WEEK:
            raise ToolError("Ask for a year at most.")
        zone = self.now.tzinfo
        return replace(span, start=span.start.astimezone(zone), end=span.end.astimezone(zone))

    async def _agenda(self, span: TimeSpan, words: str) -> ToolOutput:
        reading = await self.calendars.read(span.start, span.end)
        found, heading = reading.found, self._span_words(span)
        day = span.start.date() if span.end <= midnight(span.start) + DAY else None
        if not found:
            return _output(reading, [f"{heading}: {_nothing(reading)}."])
        if tells(words) and not (found := named(words, found)):
            heading += f' has nothing called "{one_line(words)}". It has'
        lines = event_lines(found or reading.found, day, self.now)
        return _output(reading, [f"{heading}:", *lines], quotes=True)

    async def _coming(self, span: TimeSpan, words: str) -> ToolOutput:
        if not tells(words):
            return await self._agenda(span, "")
        reading, title = await self.calendars.read(span.start, span.end), one_line(words)
        lacking = f'I found nothing called "{title}" in the calendar for the coming year.'
        if found := named(words, reading.found):
            heading = "In the calendar:"
        elif found := resembling(words, reading.found):
            heading = f"{lacking} These are alike:"
        else:
            past = await self.calendars.read(span.start - YEAR, span.start)
            found, heading = named(words, past.found)[-MOST_OF_A_SERIES:], f"{lacking} Earlier:"
        if not found:
            return _output(reading, [lacking])
        shown = {id(each) for group in by_series(found) for each in group[:MOST_OF_A_SERIES]}
        lines = event_lines([each for each in found if id(each) in shown], None, self.now)
        if len(found) > len(shown):
            lines.append("- It goes on repeating.")
        if len(by_series(found)) == 1 and found[0].entry.notes:
            lines.append(f"- Notes: {found[0].entry.notes}")
        return _output(reading, [heading, *lines], quotes=True)

    def _free_spans(self, said: Stretch) -> Iterator[TimeSpan]:
        """One for each day."""
        first, last = days_of(said, self.now)
        is_long = said.is_unbroken and last > first
        opens, closes = (None if is_long else hours_of(said, self.now)) or WAKING
        if said.part or (said.clock and not opens):
            opens = max(opens, WAKING[0]) if closes > WAKING[0] else opens
        whole = window(said, self.now)
        for day in (first + DAY * ahead for ahead in range((last - first).days + 1)):
            start = max(
                at(day, opens, said), whole.start, self.now.replace(second=0, microsecond=0)
            )
            if start < (end := min(at(day, closes, said), whole.end)):
                yield TimeSpan(start.astimezone(self.now.tzinfo), end.astimezone(self.now.tzinfo))

    async def _free(self, spans: Sequence[TimeSpan], least: timedelta) -> ToolOutput:
        reading = await self.calendars.read(spans[0].start, spans[-1].end)
        entries, lines = list(dict.fromkeys(each.entry for each in reading.found)), []
        if any(shelf.items or not shelf.failure for shelf in reading.shelves):
            lines = [self._free_line(span, entries, least) for span in spans]
        if lines[1:]:
            lines = ["Free time:", *(f"- {line}" for line in lines)]
        return _output(reading, lines)

    def _free_line(self, span: TimeSpan, entries: Sequence[CalendarEntry], least: timedelta) -> str:
        within = [entry for entry in entries if overlaps(entry, span.start, span.end)]
        gaps = [gap for gap in _gaps(span, within) if gap.end - gap.start >= least]
        words = ", ".join(f"{gap.start:%H:%M}–{gap.end:%H:%M}" for gap in gaps)
        lack = (
            f"no gap of {least // timedelta(minutes=1)} minutes" if _gaps(span, within) else "busy"
        )
        state = f"free {words}" if gaps else f"{lack} from {span.start:%H:%M} to {span.end:%H:%M}"
        if any(entry.all_day and not entry.declined for entry in within):
            state += " (there is an all-day event)"
        return f"{day_words(span.start.date(), self.now.date())}: {state}."

    def _span_words(self, span: TimeSpan) -> str:
        today, first, last = self.now.date(), span.start.date(), (span.end - DAY).date()
        if span.end.time() == time() and (span.all_day or last > first):
            return " to ".join(day_words(day, today) for day in dict.fromkeys((first, last)))
        return dated_time(CalendarEntry("", span.start, span.end, False), self.now)


def _stretch_of(when: str, now: datetime) -> Stretch:
    said = read_stretch(when, now, looking=True)
    if said.repeat:
        raise ToolError("Give a day, or a run of days such as 'next week'.")
    hours = hours_of(said, now)
    if said.clock and hours and not (hours[0] or said.end_clock or said.length):
        said.clock = None  # a model's way of writing a day: 2027-01-15T00:00
    return said


def midnight(moment: datetime) -> datetime:
    return datetime.combine(moment, time(), moment.tzinfo)


def event_lines(found: Sequence[FoundEntry], day: date | None, now: datetime) -> list[str]:
    entries = list(dict.fromkeys(each.entry for each in found))
    lines = [f"- {entry_line(e, day) if day else dated_line(e, now)}" for e in entries[:MOST_LINES]]
    if rest := entries[MOST_LINES:]:
        lines.append(f"- And {len(rest)} more, from {day_words(rest[0].start.date())} on.")
    return lines


def _gaps(span: TimeSpan, entries: Sequence[CalendarEntry]) -> list[TimeSpan]:
    gaps, start = [], span.start
    for entry in (each for each in entries if each.busy and each.end > each.start):
        gaps.append(TimeSpan(start, entry.start))
        start = max(start, entry.end)
    return [gap for gap in (*gaps, TimeSpan(start, span.end)) if gap.start < gap.end]


def _nothing(reading: CalendarContents) -> str:
    return "nothing in what I could read" if reading.problems else "nothing in the calendar"


def _output(reading: CalendarContents, lines: list[str], quotes: bool = False) -> ToolOutput:
    problems = [str(problem) for problem in reading.problems]
    untrusted = quotes or any(problem.untrusted for problem in reading.problems)
    if all(shelf.failure and not shelf.items for shelf in reading.shelves):
        return ToolOutput("\n".join(problems), failed=True, untrusted=untrusted)
    if problems:
        lines = [*lines, "", "This may be incomplete.", *problems]
    return ToolOutput("\n".join(lines), untrusted=untrusted)
