"""Fills in what a stretch of time leaves open: for a look, for a new event, or from an old one."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta

from lodger.core.errors import UsageError
from lodger.schedules.days import first_day
from lodger.schedules.phrase import DAY_PARTS, WEEKDAYS, ClockTime, Phrase, normalise
from lodger.schedules.stretch import Stretch, length_of, read_stretch
from lodger.schedules.when import DAY, HALF_DAY, HOUR, MOST_YEARS_AHEAD, hour_of

PART_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (17, 24)}
_SHIFT = re.compile(
    r"(?:by )?(\d{1,3}(?:\.\d)? ?(?:min|h|day|week)[a-z]*(?: \d\d? min[a-z]*)?)"
    r"(?: (later|earlier|sooner))?"
)
_NTH_WORDS = {
    "#1": "the 1st ",
    "#2": "the 2nd ",
    "#3": "the 3rd ",
    "#4": "the 4th ",
    "L": "the last ",
}
_FREQUENCIES = {"day": "DAILY", "week": "WEEKLY", "month": "MONTHLY", "year": "YEARLY"}


@dataclass(frozen=True)
class TimeSpan:
    start: datetime
    end: datetime
    all_day: bool = False
    rule: str = ""  # an iCalendar RRULE
    repeats: str = ""  # the same in words


def hours_of(said: Stretch, now: datetime) -> tuple[timedelta, timedelta] | None:
    """From midnight to its start and to its end, if it names a time or a part of the day."""
    if said.clock:
        start = _start(said, now)
        end = (
            _end(said, start)
            if said.end_clock
            else start + (HOUR if said.length is None else said.length)
        )
        return start, end
    if said.end_clock:
        return timedelta(), _offset(said.end_clock, said.part)
    return (HOUR * PART_HOURS[said.part][0], HOUR * PART_HOURS[said.part][1]) if said.part else None


def days_of(said: Stretch, now: datetime) -> tuple[date, date]:
    first, last = said.days or (now.date(), now.date())
    away = [abs(day - now.date()) for day in (first, last, said.until or last)]
    if max(away) + (said.length or DAY) > DAY * 366 * MOST_YEARS_AHEAD:
        raise UsageError(f"That is over {MOST_YEARS_AHEAD} years away. Give a nearer time.")
    if first == last and not said.clock and said.length and said.length >= DAY:
        last = first + said.length - DAY
    return first, last


def window(said: Stretch, now: datetime) -> TimeSpan:
    first, last = days_of(said, now)
    if not (hours := hours_of(said, now)):
        return TimeSpan(at(first, timedelta(), said), at(last, DAY, said), all_day=True)
    start, end = hours
    if said.end_clock and said.is_unbroken:
        end = _offset(said.end_clock, "")
    if at(last, end, said) < at(first, start, said):
        raise UsageError("That ends before it begins. Give a later end.")
    return TimeSpan(at(first, start, said), at(last, end, said))


def new_span(said: Stretch, now: datetime) -> TimeSpan:
    if not (said.days or said.clock or said.part or said.repeat):
        raise UsageError("When is it? Give a day, and a time unless it takes all day.")
    if said.is_period and said.days and (said.days[1] - said.days[0]).days > 1 and not said.all_day:
        raise UsageError("Which day is it? For all of those days, add 'all day'.")
    if said.part and not said.clock:
        said = replace(said, clock=ClockTime(DAY_PARTS[said.part], half="24"))
    if said.repeat:
        return _series(said, said.repeat, now)
    span = window(said, now)
    if not span.all_day and span.start < now and (said.is_weekday or not said.days):
        later = DAY * (7 if said.is_weekday else 1)
        span = TimeSpan(span.start + later, span.end + later)
    return _checked(span, now)


def moved_span(words: str, old: TimeSpan, now: datetime, whole: bool = False) -> TimeSpan:
    """A time keeps the day, a day keeps the time, and both keep the length.

    For a `whole` series a weekday is one in the same week, so that a week off stays off.
    """
    if (shift := _SHIFT.fullmatch(normalise(words))) and (shift[2] or shift[0].startswith("by")):
        by = length_of(shift[1]) * (1 if shift[2] in (None, "later") else -1)
        if old.all_day and by % DAY:
            raise UsageError("It takes all day. Give it a time, such as '3pm', or another day.")
        return TimeSpan(old.start + by, old.end + by, old.all_day)
    said = read_stretch(re.sub(r"(?i)^to |,? ?(?:at )?(?:the )?same time,?", " ", words), now)
    day = old.start.date()
    if repeat := said.repeat:
        if not whole or len(repeat.weekdays) != 1 or repeat.every or said.until or said.days:
            raise UsageError(
                "A move can't change how an event repeats. Cancel it, and add it anew."
            )
        said.days, said.is_weekday = (first := first_day(repeat, day), first), True
    first, last = days_of(replace(said, length=None), now) if said.days else (day, day)
    if said.is_period:
        fitting = (first + DAY * ahead for ahead in range((last - first).days + 1))
        alike = [each for each in fitting if each.weekday() == day.weekday()]
        if len(alike) != 1:
            raise UsageError("Which day should it move to?")
        first = last = alike[0]
    elif said.is_weekday and whole:
        first = last = day + DAY * (first.weekday() - day.weekday())
    elif said.is_weekday and first == now.date() != day:
        first = last = first + DAY * 7
    said = replace(said, days=(first, last))
    hour = timedelta(hours=old.start.hour, minutes=old.start.minute)
    if said.part and not said.clock:
        said.clock = ClockTime(DAY_PARTS[said.part], half="24")
    elif not (said.clock or said.all_day or old.all_day):
        said.clock = ClockTime(old.start.hour, old.start.minute, half="24")
    elif said.clock and not (said.part or said.end_clock or old.all_day):
        nearest = min(readings(said.clock), key=lambda each: abs(each - hour))
        said.clock = ClockTime(0, shift=int(nearest.total_seconds()) // 60, half="24")
    if said.length is None and old.all_day == (said.clock is None):
        said.length = old.end - old.start
    return _checked(window(said, now), now - DAY * 7 if whole else now)


def readings(clock: ClockTime) -> list[timedelta]:
    """An hour with neither am nor pm has two."""
    first = _offset(clock, "")
    return [first] if clock.half else [first % HALF_DAY, first % HALF_DAY + HALF_DAY]


def at(day: date, offset: timedelta, said: Stretch) -> datetime:
    return datetime.combine(day, time(), said.zone) + offset


def _offset(clock: ClockTime, part: str) -> timedelta:
    hour = hour_of(clock, Phrase(day_parts=[part] if part else []))
    return timedelta(hours=hour, minutes=clock.minute + clock.shift)


def _start(said: Stretch, now: datetime) -> timedelta:
    assert said.clock
    usual, ends = _offset(said.clock, said.part), said.end_clock
    if said.clock.half or said.part:
        return usual
    if ends and ends.half and days_of(said, now)[0] == days_of(said, now)[1]:  # "11 to 1pm"
        return min(readings(said.clock), key=lambda each: (_offset(ends, "") - each) % DAY or DAY)
    is_today = not (said.repeat or said.is_weekday) and days_of(said, now)[0] == now.date()
    has_passed = is_today and usual < HALF_DAY and at(now.date(), usual + HOUR, said) < now
    return usual + HALF_DAY if has_passed and said.clock.bare else usual


def _end(said: Stretch, start: timedelta) -> timedelta:
    assert said.end_clock
    ends = readings(said.end_clock)
    if not start:  # "before 5"
        ends = [_offset(said.end_clock, "")]
    return start + min((each - start) % DAY or DAY for each in ends)


def _series(said: Stretch, repeat: Phrase, now: datetime) -> TimeSpan:
    usual = (
        "week" if repeat.weekdays else "year" if repeat.month else "month" if repeat.days else "day"
    )
    (unit, count), *others = (repeat.every or {usual: 1}).items()
    if others or unit not in _FREQUENCIES or count % 1 or not 0 < count < 1000 or repeat.delay:
        raise UsageError("An event can repeat by whole days, weeks, months or years.")
    said = replace(said, days=(day := first_day(repeat, days_of(said, now)[0]), day))
    if not (span := window(said, now)).all_day and span.start < now:
        day = first_day(repeat, day + DAY)
        span = window(replace(said, days=(day, day)), now)
    nth = {"L": "-1"}.get(repeat.nth_weekday, repeat.nth_weekday[1:])
    if unit in ("month", "year") and repeat.weekdays and not nth:
        raise UsageError("The time is unclear: say it as in 'the 1st Monday of every month'.")
    if said.until and said.until < day:
        raise UsageError("It would end before it begins. Give a later end.")
    until = f"{said.until:%Y%m%d}" if said.until else ""
    if said.until and not span.all_day:
        until = (
            f"{(at(said.until, DAY, said) - timedelta(seconds=1)).astimezone(UTC):%Y%m%dT%H%M%SZ}"
        )
    parts = {
        "FREQ": _FREQUENCIES[unit],
        "INTERVAL": int(count) if count > 1 else "",
        "BYDAY": ",".join(nth + WEEKDAYS[each][:2].upper() for each in repeat.weekdays),
        "BYMONTH": repeat.month,
        "BYMONTHDAY": ",".join(map(str, repeat.days)),
        **({"COUNT": said.count} if said.count else {"UNTIL": until}),
    }
    rule = ";".join(f"{name}={value}" for name, value in parts.items() if value)
    return replace(_checked(span, now), rule=rule, repeats=_rule_words(said, repeat, unit, count))


def _rule_words(said: Stretch, repeat: Phrase, unit: str, count: float) -> str:
    words = f"every {count:g} {unit}s" if count > 1 else f"every {unit}"
    if repeat.weekdays:
        days = ", ".join(WEEKDAYS[each].title() for each in repeat.weekdays)
        words += f" on {_NTH_WORDS.get(repeat.nth_weekday, '')}{days}"
    if said.count:
        return f"{words}, {said.count} times"
    return f"{words} until {said.until.day} {said.until:%b %Y}" if said.until else words


def _checked(span: TimeSpan, now: datetime) -> TimeSpan:
    """A model that works a date out often has the wrong year."""
    if span.end <= now.replace(hour=0, minute=0, second=0, microsecond=0):
        raise UsageError(
            f"{span.start.day} {span.start:%b %Y} is in the past: it is now "
            f"{now:%a} {now.day} {now:%b %Y}. Give a time that is still to come."
        )
    return span
