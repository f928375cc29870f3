"""Adds, moves and cancels. A move or a cancellation looks first, and asks about the real event."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from msgspec import structs

from lodger.core.errors import ToolError
from lodger.core.ports import Clock
from lodger.core.text import one_line, storable
from lodger.core.tools import LOOK_FIRST, Action, Effect, ToolOutput
from lodger.schedules.placing import TimeSpan, moved_span, new_span
from lodger.schedules.stretch import read_stretch, squared
from lodger.tools.calendar.calendars import Calendars, FoundEntry
from lodger.tools.calendar.document import CalendarError
from lodger.tools.calendar.entries import CalendarEntry, dated_line, dated_time
from lodger.tools.calendar.jobs import Add, EventEdit, ask
from lodger.tools.calendar.picking import Wanted, pick

LONGEST_TITLE, LONGEST_NOTES = 150, 2000


@dataclass(frozen=True)
class Changing:
    calendars: Calendars
    now: datetime
    clock: Clock

    def add(self, title: str, when: str, place: str, notes: str, said: str) -> Action:
        if not one_line(title):
            raise ToolError("What is the event called? Give it a title.")
        if max(len(title), len(place)) > LONGEST_TITLE or len(notes) > LONGEST_NOTES:
            raise ToolError(f"Keep the title and the place within {LONGEST_TITLE} characters.")
        now = self.now
        span = new_span(squared(when, said, now) if said else read_stretch(when, now), now)
        entry = self._placed(
            CalendarEntry(one_line(title), *_ends(span), location=one_line(place)), span
        )
        notes = "\n".join(one_line(line, LONGEST_NOTES) for line in storable(notes).splitlines())
        line = dated_line(entry, self.now) + (f", {span.repeats}" if span.rule else "")
        summary = f"Add to the calendar: {line}" + (f"\nNotes: {notes}" if notes else "")
        return _action(summary, (Effect("event"),), lambda: self._add(entry, span, notes, line))

    def cancel(self, title: str, when: str) -> Action:
        wanted = Wanted.of(title, when, self.now)
        summary = f"Find the event to cancel: {one_line(f'{title} {when}')}"
        return _action(summary, LOOK_FIRST, lambda: self._propose(wanted, ""))

    def move(self, title: str, when: str, to: str, other: str, in_doubt: bool) -> Action:
        """`in_doubt`: the owner may not have said `when`, so the title alone will do."""
        when, to = (when, to) if to.strip() else ("", when)
        if other or not to.strip():
            raise ToolError("A move changes only an event's time. Give the new time in 'to'.")
        wanted = Wanted.of(title, when, self.now)
        summary = f"Find the event to move: {one_line(f'{title} {when}')}"

        async def propose() -> ToolOutput:
            if in_doubt and wanted.said:
                with suppress(CalendarError):
                    return await self._propose(wanted, to)
                return await self._propose(Wanted(wanted.words), to)
            return await self._propose(wanted, to)

        return _action(summary, LOOK_FIRST, propose)

    async def _add(self, entry: CalendarEntry, span: TimeSpan, notes: str, line: str) -> ToolOutput:
        reading = await self.calendars.read(entry.start, entry.end + timedelta(seconds=1))
        if not (target := reading.target):
            raise ToolError(
                "The calendars are read-only. To add events, put a CalDAV calendar or an .ics "
                "file in LODGER_CALENDAR_URL."
            )
        if target.failure and not target.is_new:
            raise target.failure
        assert target.writer
        # After a crash or a lost reply, nobody knows whether the first try went through.
        own = (each.entry for each in reading.found if each.shelf is target)
        if any(_is_twin(each, entry) and each.repeats >= bool(span.rule) for each in own):
            twin = dated_line(structs.replace(entry, location=""), self.now)
            return ToolOutput(f"Already in the calendar, so not added again: {twin}.")
        zone = getattr(span.start.tzinfo, "key", "") or "local"
        job = Add(entry.title, entry.location, notes, *_iso(span), zone, span.rule, self.clock())
        answer = await ask(job)
        await target.writer.add(answer.events, answer.zones)
        return ToolOutput(f"Added to the calendar: {line}.{_clash(entry, reading.found)}")

    async def _propose(self, wanted: Wanted, to: str) -> ToolOutput:
        found = await pick(self.calendars, wanted, self.now)
        old, writer = found.entry, found.shelf.writer
        if writer is None:
            message = f"{found.shelf.name} is read-only. Change {old.title} where it comes from."
            raise CalendarError(message, untrusted=True)
        job = EventEdit(found.part, found.occurrence.id, wanted.whole, self.clock())
        deed = dated_line(old, self.now)
        if to:
            span = moved_span(to, TimeSpan(*_ends(old)), self.now, wanted.whole and old.repeats)
            new = self._placed(old, span)
            if new == old:
                raise ToolError("It is at that time already. Give another.")
            job.start, job.end = _iso(TimeSpan(*_ends(new)))
            deed += f" to {dated_time(new, self.now)}"
        if old.repeats:
            deed += ", and its whole series" if wanted.whole else ", only that once"
        answer = await ask(job)

        async def change() -> ToolOutput:
            await writer.replace(found.item, found.part.series[0], answer.events, answer.zones)
            return ToolOutput(f"{'Moved' if to else 'Cancelled'} {deed}.", untrusted=True)

        guests = " It has guests, whom the server may notify." * bool(found.occurrence.guests)
        summary = f"{'Move' if to else 'Cancel'} {deed}, in {found.shelf.name}.{guests}"
        return ToolOutput("", follow_up=_action(summary, (Effect("event_change"),), change))

    def _placed(self, entry: CalendarEntry, span: TimeSpan) -> CalendarEntry:
        start, end = (each.astimezone(self.now.tzinfo) for each in (span.start, span.end))
        return structs.replace(entry, start=start, end=end, all_day=span.all_day)


def _action(
    summary: str, effects: tuple[Effect, ...], run: Callable[[], Awaitable[ToolOutput]]
) -> Action:
    async def guarded() -> ToolOutput:
        try:
            return await run()
        except CalendarError as error:
            return ToolOutput(str(error), failed=True, untrusted=error.untrusted)

    return Action(summary, effects, guarded)


def _ends(timed: TimeSpan | CalendarEntry) -> tuple[datetime, datetime, bool]:
    return timed.start, timed.end, timed.all_day


def _iso(span: TimeSpan) -> tuple[str, str]:
    if span.all_day:
        return span.start.date().isoformat(), span.end.date().isoformat()
    return span.start.isoformat(timespec="seconds"), span.end.isoformat(timespec="seconds")


def _is_twin(one: CalendarEntry, other: CalendarEntry) -> bool:
    return one.title.casefold() == other.title.casefold() and _ends(one) == _ends(other)


def _clash(entry: CalendarEntry, found: Sequence[FoundEntry]) -> str:
    """Without the other's title, which may be a stranger's words."""
    others = (each.entry for each in found if each.entry.busy and not each.entry.all_day)
    is_taken = not entry.all_day and any(each.start < entry.end for each in others)
    return " It overlaps another event." * is_taken
