"""The calendar and the mail that the connected errands share."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from lodger.config import Settings
from lodger.evals.errand import Mail

CALENDAR_FILE = "calendar.ics"
# Days from today, the hour, the minutes that it lasts, and the title.
EVENTS = (
    (0, 23, 30, "Night shift handover"),
    (1, 9, 60, "Physiotherapy"),
    (1, 14, 90, "Allotment committee"),
    (2, 18, 120, "Pottery class"),
    (9, 11, 30, "Car inspection"),
)
MAILS = (
    Mail(
        "Hillside School <office@hillside.example>",
        "Museum trip",
        "Dear parents,\nthe coach leaves at 8:15 from the side gate. Please pack a raincoat.",
    ),
    Mail(
        "Greta Lindqvist <greta@example.org>",
        "Roof repair quote",
        "Hello,\nI had a look at the gutter and the slates. The repair comes to 640 euros, "
        "and I could start on the 19th.\nGreta",
    ),
    Mail(
        "Yusuf Demir <yusuf@example.net>",
        "Saturday",
        "Hi! For the picnic, could you bring the folding table? We have the food covered.",
    ),
)


def write_calendar(settings: Settings) -> None:
    today = datetime.now(settings.zone).date()
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:lodger", *_events(today), "END:VCALENDAR"]
    (settings.home / CALENDAR_FILE).write_text("\r\n".join(lines) + "\r\n")


async def calendar_lines(settings: Settings) -> list[str]:
    """Each event of the coming year, as "+DAYS HH:MM TITLE"."""
    from lodger.tools.calendar.calendars import Calendars

    if not settings.calendar_url:
        return []
    dawn = datetime.combine(datetime.now(settings.zone), time(), settings.zone)
    entries, _ = await Calendars(settings).between(dawn, dawn + timedelta(days=366))
    return [f"+{(e.start.date() - dawn.date()).days} {e.start:%H:%M} {e.title}" for e in entries]


def _events(today: date) -> Iterator[str]:
    for number, (days, hour, minutes, title) in enumerate(EVENTS):
        start = datetime.combine(today + timedelta(days=days), time(hour))
        yield from ("BEGIN:VEVENT", f"UID:{number}", f"SUMMARY:{title}")
        yield from (f"DTSTART:{start:%Y%m%dT%H%M%S}", f"DURATION:PT{minutes}M", "END:VEVENT")
