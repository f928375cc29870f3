"""Brings the many ways of writing a stretch of time down to one."""

import re
from datetime import date, datetime

from lodger.schedules.days import WEEKDAY
from lodger.schedules.phrase import MONTHS, normalise

_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::[\d.]+)?)(?![\d:]| ?[ap]m)(z|[+-]\d\d:?\d\d)?"
)
UNITS = r"(?:m|mins?|minutes?|h|hrs?|hours?|days?|weeks?|months?|years?)"
CLOCK = r"(?:\d\d?(?:[:.]\d\d)?(?: ?(?:[ap]m|o'?clock))?|midnight)"


def respelt(text: str, now: datetime) -> str:
    """With dates in words, and "to" for every way of saying it."""
    text = re.sub(r"(?<=[\dz])(?:/|\.\.|--)(?=\d{4}-)", " to ", text)
    text = _ISO.sub(lambda found: _in_own_zone(found, now), text)
    text = re.sub(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", _date_in_words, text)
    text = re.sub(r"\bat (five|ten|twenty) to\b", r"at \1 minutes to", text)
    text = re.sub(r"\bweekly on\b|\bevery week on\b", "every", text)
    text = re.sub(r"\b(?:right )?now\b(?<!from now)", f"today at {now:%I:%M%p}".lower(), text)
    text = normalise(re.sub(rf"(?<=day) this week\b|\bthis week(?= (?:on )?{WEEKDAY})", "", text))
    text = re.sub(r"\b(?:the )?rest of (?:the day|today)\b", "today", text)
    text = re.sub(rf"\bafter ({CLOCK})(?![\w:]| {UNITS}\b)", r"\1 to midnight", text)
    text = re.sub(rf"\bbefore ({CLOCK})(?![\w:])", r"00:00 to \1", text)
    text = re.sub(r"\bbetween (.+?) and ", r"\1 to ", text)
    text = re.sub(r"(\d) ?([ap])(?=-| to )", r"\1\2m", text)
    text = re.sub(r" ?[-–—] ?| (?:till?|through|thru) (?=\d\d?(?::|[ap]m| [ap]m|$))", " to ", text)
    return " ".join(re.sub(r"\b(?:till?|through|thru)\b", "until", text).split())


def _in_own_zone(found: re.Match[str], now: datetime) -> str:
    # In "2027-01-15 14:00-16:00", the last part is an end and no offset.
    is_end = found[0][10] == " " and len(found[2]) == 5 and (found[3] or "").startswith("-")
    moment = datetime.fromisoformat(
        f"{found[1]}T{found[2]}{'' if is_end else (found[3] or '').upper()}"
    )
    moment = moment.astimezone(now.tzinfo) if moment.tzinfo else moment
    return f"{moment.date()} at {moment:%I:%M}{'am' if moment.hour < 12 else 'pm'}" + (
        found[3] if is_end else ""
    )


def _date_in_words(found: re.Match[str]) -> str:
    day = date(*map(int, found.groups()))
    return f"{day.day}th {MONTHS[day.month - 1]} {day.year}"
