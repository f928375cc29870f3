"""Tries every calendar, for `setup` and `doctor`."""

from datetime import UTC, datetime, timedelta

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.tools.calendar.calendars import Calendars


async def check_calendars(settings: Settings) -> str:
    """One line on what was found. A broken event fails no calendar, and is only mentioned."""
    if not settings.calendars:
        raise UsageError("No calendar is set. Run: lodger setup calendar")
    now = datetime.now(UTC)
    reading = await Calendars(settings).read(now, now + timedelta(days=1))
    shelves, target = reading.shelves, reading.target
    failures = [shelf.failure for shelf in shelves if shelf.failure]
    if fatal := [s.failure for s in shelves if s.failure and not (s.is_new and s is target)]:
        raise UsageError(" ".join(map(str, fatal)))
    names = ", ".join(shelf.name + " (no events yet)" * shelf.is_new for shelf in shelves)
    line = f"{names}; {f'new events go to {target.name}' if target else 'read-only'}"
    notes = [str(problem) for problem in reading.problems if problem not in failures]
    return " ".join([f"{line}.", *notes]) if notes else line
