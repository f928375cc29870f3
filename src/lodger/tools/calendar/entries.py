"""One occurrence of an event, and how it is put into words."""

from datetime import date, datetime, time, timedelta

from msgspec import Struct


class CalendarEntry(Struct, frozen=True):
    """Its times are in the owner's zone. Its text is on one line, and may be a stranger's."""

    title: str
    start: datetime
    end: datetime  # of an all-day event, the midnight after its last day
    all_day: bool
    location: str = ""
    notes: str = ""
    busy: bool = True
    declined: bool = False
    repeats: bool = False


def entry_line(entry: CalendarEntry, day: date | None = None) -> str:
    """With the date too, unless it is on `day`."""
    return _line(entry, _time_words(entry, day, day))


def dated_line(entry: CalendarEntry, now: datetime) -> str:
    """With the date, and with the year if that is another."""
    return _line(entry, dated_time(entry, now))


def dated_time(entry: CalendarEntry, now: datetime) -> str:
    return _time_words(entry, None, now.date())


def _line(entry: CalendarEntry, when: str) -> str:
    place = f" ({entry.location})" if entry.location else ""
    return f"{when}{':' * entry.all_day} {entry.title}{place}{' [declined]' * entry.declined}"


def _time_words(entry: CalendarEntry, day: date | None, today: date | None) -> str:
    start, end = entry.start, entry.end
    first = start.date()
    last = max(first, end.date() - timedelta(days=end.time() == time()))
    opening = "" if first == day else f"{day_words(first, today)} "
    if entry.all_day and last == first:
        return f"{opening}all day" if opening else "All day"
    if entry.all_day:
        return f"{day_words(first, today or last)} to {day_words(last, today)}"
    if last != first:
        return f"{opening}{start:%H:%M} to {day_words(end.date(), today)} {end:%H:%M}"
    is_instant = start.timestamp() == end.timestamp()
    return f"{opening}{start:%H:%M}" + ("" if is_instant else f"–{end:%H:%M}")


def day_words(day: date, today: date | None = None) -> str:
    year = "" if today and today.year == day.year else f" {day.year}"
    return f"{day:%a} {day.day} {day:%b}{year}"
