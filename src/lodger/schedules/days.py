"""Reads English words for a day or a run of days, past ones too."""

import calendar
import re
from datetime import date, timedelta

from lodger.core.errors import UsageError
from lodger.schedules.phrase import MONTHS, WEEKDAYS, Phrase, normalise
from lodger.schedules.when import DAY, possible_days

Days = tuple[date, date]  # the first and the last

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t?ember|t|ober)?"  # noqa: E501
WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
RECENT = timedelta(days=60)  # a date this long ago, with no year, is not next year's

_LEAD = r"(?:(?:in|for|over|during|at|on|all|later|the|(?:rest|remainder) of) )*"
_STEPS = {"last": -1, "past": -1, "previous": -1, "next": 1, "following": 1}
_WHICH = rf"(?:({'|'.join(_STEPS)}|this|current|coming|upcoming) )?"
_LENGTHS = {"day": 1, "week": 7, "month": 31, "year": 366}


def period(words: str, today: date) -> Days | None:
    """Such as "next week", "the weekend", "in March" or "the last 3 days". None for other words."""
    text = words.replace("this coming", "this")
    if found := re.fullmatch(rf"{_LEAD}{_WHICH}(week-?end|week|month|year)( after next)?", text):
        return _named(found[2], 2 if found[3] else _STEPS.get(found[1], 0), today, found[1])
    if found := re.fullmatch(rf"{_LEAD}{_WHICH}({MONTH})(?: (\d{{4}}))?", text):
        month = MONTHS.index(found[2][:3]) + 1
        ahead = (month - today.month) % 12 - 12 * (_STEPS.get(found[1]) == -1)
        return _month(date(int(found[3]), month, 1), 0) if found[3] else _month(today, ahead)
    text = normalise(re.sub(r"\b(?:few|several)\b", "4", text))
    counted = r"(?:(last|past|previous)|next|coming|upcoming) (\d{1,3}) (day|week|month|year)s?"
    if found := re.fullmatch(_LEAD + counted, text):
        length = DAY * (int(found[2]) * _LENGTHS[found[3]])
        return (today - length, today) if found[1] else (today, today + length)
    return None


def without_past_day(text: str, today: date) -> tuple[str, date | None]:
    """`text` is normalised. The reader of phrases refuses these, since no reminder can use them."""
    text = re.sub(r"\blast night\b", "yesterday night", text)
    if found := re.search(r"\b(day before )?yesterday\b", text):
        back = 2 if found[1] else 1
    elif found := re.search(r"\b(\d{1,3}) (day|week)s? ago\b", text):
        back = int(found[1]) * _LENGTHS[found[2]]
    elif found := re.search(rf"\b({WEEKDAY}) (?:of )?last week\b", text):
        back = today.weekday() + 7 - WEEKDAYS.index(found[1][:3])
    elif found := re.search(rf"\blast ({WEEKDAY})\b(?! (?:of|in))", text):
        back = (today.weekday() - WEEKDAYS.index(found[1][:3])) % 7 or 7
    else:
        return text, None
    return f"{text[: found.start()]} {text[found.end() :]}".strip(), today - DAY * back


def day_of(phrase: Phrase, today: date, looking: bool) -> date | None:
    """None if it names no day. One who is only `looking` may mean a date just gone."""
    if phrase.days[1:] or phrase.weekdays[1:]:
        raise UsageError("That names several days. Give one, or a run such as 'Monday to Friday'.")
    if phrase.delay:
        months = int(phrase.delay.get("month", 0) + 12 * phrase.delay.get("year", 0))
        first, last = _month(today, months)
        days = phrase.delay.get("day", 0) + 7 * phrase.delay.get("week", 0)
        return first.replace(day=min(today.day, last.day)) + DAY * int(days)
    if phrase.nth_weekday:
        return first_day(phrase, today)
    if phrase.next_week and not phrase.weekdays:
        raise UsageError("The time is unclear: which day next week?")
    if not phrase.names_a_day:
        return None
    if looking and phrase.month and not phrase.year and phrase.days_ahead is None:
        return possible_days(phrase, today - RECENT)[0]
    return possible_days(phrase, today)[0]


def first_day(phrase: Phrase, start: date) -> date:
    """The first from `start` on that fits a repeating phrase."""
    for day in (start + DAY * ahead for ahead in range(8 * 366)):
        left = calendar.monthrange(day.year, day.month)[1] - day.day
        nth = {"", f"#{(day.day + 6) // 7}", "L" if left < 7 else ""}
        if (
            day.weekday() in (phrase.weekdays or range(7))
            and phrase.nth_weekday in nth
            and phrase.month in (None, day.month)
            and (not phrase.days or {day.day, -1 - left} & set(phrase.days))
        ):
            return day
    raise UsageError("There is no such day. Check its day and month.")


def _named(unit: str, step: int, today: date, which: str | None) -> Days:
    monday = today - DAY * today.weekday() + DAY * 7 * step
    if which in ("coming", "upcoming", "past") and unit in _LENGTHS:
        return (
            (today - DAY * _LENGTHS[unit], today) if step else (today, today + DAY * _LENGTHS[unit])
        )
    if unit == "month":
        first, last = _month(today, step)
    elif unit == "year":
        first, last = date(today.year + step, 1, 1), date(today.year + step, 12, 31)
    else:
        first, last = monday + DAY * (0 if unit == "week" else 5), monday + DAY * 6
    return first if step else max(first, today), last


def _month(day: date, ahead: int) -> Days:
    year, month = divmod(day.year * 12 + day.month - 1 + ahead, 12)
    return date(year, month + 1, 1), date(year, month + 1, calendar.monthrange(year, month + 1)[1])
