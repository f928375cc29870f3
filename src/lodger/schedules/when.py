"""Works out a schedule's timing from the owner's words, or refuses them with the reason."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from msgspec import structs

from lodger.core.errors import TooLargeError, UsageError
from lodger.schedules.intervals import NEEDS_CRON, clock_fields, fits_clock
from lodger.schedules.phrase import (
    DAY_PARTS,
    SECONDS,
    ClockTime,
    Phrase,
    UnclearTimeError,
    read_phrase,
)
from lodger.schedules.recurrence import in_words, next_firing
from lodger.schedules.shorthand import spelt_out
from lodger.schedules.zones import without_zone
from lodger.store.schedules import Timing

MAX_WHEN_CHARS = 200
SHORTEST_INTERVAL = 60
MOST_YEARS_AHEAD = 50
USUAL_TIME = timedelta(hours=9)  # for a day named without a time
DAY, HALF_DAY = timedelta(days=1), timedelta(hours=12)
HOUR, TICK = timedelta(hours=1), timedelta(seconds=1)

_CRON = re.compile(r"(?:cron:? *)?([\d*][\d*,/-]*(?: +[\d*][\d*,/-]*)(?: +[\w*,/#?-]+){1,5})")
_CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_ISO = re.compile(r"(?:(?:at|on) )?(\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.]*) ?(z|[+-][\d:]+)?")
_START = re.compile(r"(.+) (?:starting|beginning)(?: from)? (.+)")
_LIMIT = re.compile(r"(.*every.*|.*days.*) (?:until|till|for(?: the next)?(?= \d)) (.+)")


def parse_when(words: str, now: float, zone: ZoneInfo) -> Timing:
    if len(words) > MAX_WHEN_CHARS:
        raise TooLargeError(f"The time is over {MAX_WHEN_CHARS} characters. Use a few words.")
    text, named = without_zone(" ".join(words.lower().split()).strip("'\"`"), now, zone)
    try:
        timing = _timing(text, datetime.fromtimestamp(now, ZoneInfo(named) if named else zone))
    except CronSimError as error:
        raise UsageError(f"{words!r} is not a valid schedule: {str(error).lower()}.") from None
    except (OverflowError, ValueError) as error:
        raise UsageError(f"{words!r} is not a valid date: {error}.") from None
    if timing.first <= now:
        raise UsageError(
            f"{in_words(timing.first, zone)} is in the past: it is now {in_words(now, zone)}. "
            "Give a time that is still to come."
        )
    if timing.first > now + MOST_YEARS_AHEAD * 366 * SECONDS["day"]:
        raise UsageError(f"That is over {MOST_YEARS_AHEAD} years away. Give a nearer time.")
    if timing.until and timing.until < timing.first:
        raise UsageError("It would end before its first run. Give a later end.")
    return structs.replace(timing, zone=named)


def _timing(text: str, now: datetime) -> Timing:
    cron = _CRON.fullmatch(_CRON_NAMES.get(text, text))
    if cron and ("*" in cron[1] or not re.search("[a-z]", "".join(cron[1].split()[:3]))):
        if len(cron[1].split()) != 5:
            raise UsageError("A cron expression has five fields: minute hour day month weekday.")
        return _from_crons((cron[1].replace("?", "*"),), now)
    if iso := _ISO.fullmatch(text):
        moment = datetime.fromisoformat((iso[1] + (iso[2] or "")).upper())
        return Timing(moment.replace(tzinfo=moment.tzinfo or now.tzinfo).timestamp())
    text = spelt_out(text)
    if limited := _LIMIT.fullmatch(text):
        timing = _timing(limited[1], now)
        begins = datetime.fromtimestamp(timing.first, now.tzinfo) - TICK
        end = read_phrase(limited[2])
        return structs.replace(timing, until=_end(end, begins if end.delay else now))
    if started := _START.fullmatch(text):
        return _starting(read_phrase(started[1]), read_phrase(started[2]), now)
    phrase = read_phrase(text)
    if phrase.past_hour and not phrase.every and (phrase.repeats or phrase.is_span):
        phrase.every, phrase.repeats = {"hour": 1}, True
    return _recurring(phrase, now) if phrase.repeats else Timing(_single(phrase, now))


def _starting(phrase: Phrase, start: Phrase, now: datetime) -> Timing:
    if not phrase.repeats or start.repeats:
        raise UnclearTimeError("The time is unclear: only a repeating one has a start.")
    if start == Phrase(days_ahead=0):
        return _recurring(phrase, now)
    first = _single(start, now)
    phrase.clocks = phrase.clocks or ([] if _is_interval(phrase) else start.clocks)
    midnight = datetime.combine(datetime.fromtimestamp(first, now.tzinfo), time(), now.tzinfo)
    begins = (
        datetime.fromtimestamp(first, now.tzinfo) if phrase.past_hour and start.clocks else midnight
    )
    timing = _recurring(phrase, max(now, begins - TICK))
    return (
        structs.replace(timing, first=first) if timing.seconds and not phrase.past_hour else timing
    )


def _is_interval(phrase: Phrase) -> bool:
    return bool({"second", "minute", "hour"} & set(phrase.every))


def _end(phrase: Phrase, now: datetime) -> float:
    if not (phrase.clocks or phrase.day_parts or phrase.delay):
        phrase.clocks = [ClockTime(23, 59, 59, "24")]
    return _single(phrase, now)


def _single(phrase: Phrase, now: datetime) -> float:
    if phrase.clocks[1:] or phrase.day_parts[1:] or phrase.days[1:] or phrase.weekdays[1:]:
        raise UsageError("That names several times. Say 'every ...', or add each by itself.")
    if phrase.past_hour:
        if phrase != Phrase(past_hour=phrase.past_hour[:1]):
            raise UnclearTimeError("The time is unclear: which hour?")
        return _next_past_hour(phrase, now)
    if phrase.nth_weekday:
        return _recurring(phrase, now).first
    if phrase.delay:
        return _after_delay(phrase, now)
    if phrase.next_week and not phrase.weekdays:
        raise UnclearTimeError("The time is unclear: which day next week?")
    today, (usual,) = now.date(), _times_of_day(phrase)
    if phrase.days_ahead == 0 and not (phrase.clocks or phrase.day_parts):
        raise UnclearTimeError("The time is unclear: when today?")
    moments = [
        _at(day, offset, now)
        for day in possible_days(phrase, today)
        for offset in _readings(phrase, usual, day == today)
    ]
    return next((moment for moment in moments if moment > now.timestamp()), moments[-1])


def _readings(phrase: Phrase, usual: timedelta, is_today: bool) -> list[timedelta]:
    """What a time may mean, the likeliest first. "At 9", said at noon, is tonight."""
    if not phrase.clocks:
        last_call = timedelta(hours=2)  # "tonight", said at half past nine
        return [usual, usual + last_call] if phrase.day_parts and is_today else [usual]
    open_hour = phrase.clocks[0].bare and not phrase.clocks[0].half and not phrase.day_parts
    return [usual, usual + HALF_DAY] if open_hour and is_today and usual < HALF_DAY else [usual]


def possible_days(phrase: Phrase, today: date) -> list[date]:
    if phrase.days_ahead is not None:
        days = [today + DAY * phrase.days_ahead]
    elif phrase.days:
        days = _dates(phrase, today)
    elif phrase.weekdays and phrase.next_week:
        days = [today + DAY * (7 - today.weekday() + phrase.weekdays[0])]
    elif phrase.weekdays:
        first = today + DAY * ((phrase.weekdays[0] - today.weekday()) % 7)
        days = [first + DAY * 7] if phrase.next and first == today else [first, first + DAY * 7]
    else:
        days = [today, today + DAY]
    if phrase.days_ahead is not None and phrase.days and days[0] not in _dates(phrase, today):
        raise UsageError("The time is unclear: it names two different days.")
    if phrase.weekdays and days[0].weekday() != phrase.weekdays[0]:
        raise UsageError(f"{days[0]:%d %B %Y} is a {days[0]:%A}. Which day is meant?")
    return days


def _dates(phrase: Phrase, today: date) -> list[date]:
    """The coming dates that fit; or the one that was spelt out, even if it has passed."""
    day = phrase.days[0]
    if phrase.year and phrase.month:
        return [date(phrase.year, phrase.month, day)]
    found = []
    for ahead in range(12 * 8):  # as far as the next 29 February
        year, month = divmod(today.year * 12 + today.month - 1 + ahead, 12)
        length = calendar.monthrange(year, month + 1)[1]
        if phrase.month in (None, month + 1) and day <= length:
            found.append(date(year, month + 1, length if day < 0 else day))
    if not found:
        raise ValueError("the month has no such day")
    return [each for each in found if each >= today][:2]


def _after_delay(phrase: Phrase, now: datetime) -> float:
    """Hours are elapsed time; days and longer keep the time on the wall."""
    delay = phrase.delay
    months = delay.get("month", 0) + 12 * delay.get("year", 0)
    days, rest = divmod(_seconds(delay), SECONDS["day"])
    if not {"day", "week"} & set(delay):
        days, rest = 0, _seconds(delay)
    timed = bool(phrase.clocks or phrase.day_parts)
    if phrase.names_a_day or phrase.next_week or months % 1 or (timed and rest):
        raise UnclearTimeError("The time is unclear: give either a delay or a date.")
    if not (days or months):
        return now.timestamp() + rest
    year, month = divmod(now.year * 12 + now.month - 1 + int(months), 12)
    day = date(year, month + 1, min(now.day, calendar.monthrange(year, month + 1)[1]))
    offset = _times_of_day(phrase)[0] if timed else _since_midnight(now)
    return _at(day + DAY * days, offset, now) + rest


def _recurring(phrase: Phrase, now: datetime) -> Timing:
    every = phrase.every
    if any(count <= 0 for count in every.values()):
        raise UsageError("It can't repeat every 0. Give an interval of a minute or more.")
    if phrase.delay or phrase.next_week or phrase.year or phrase.days_ahead is not None:
        raise UnclearTimeError("The time is unclear: it both repeats and names a single time.")
    if _is_interval(phrase):
        return _interval(phrase, now)
    if phrase.is_span or phrase.past_hour or ("day" in every and phrase.days):
        raise UnclearTimeError("The time is unclear: when exactly, on which days?")
    if len(every) > 1 or any(count % 1 for count in every.values()):
        raise UnclearTimeError("The time is unclear: repeat by whole days, weeks or months.")
    if not (every or phrase.names_a_day or phrase.clocks or phrase.day_parts):
        raise UnclearTimeError("The time is unclear: every what?")
    unit, count = next(iter(every.items()), ("day", 1))
    if unit in ("day", "week") and count > 366:
        raise UsageError("That interval is too long. Repeat by months or years instead.")
    days = _cron_days(phrase, unit, int(count), (now + TICK).date())
    clocks = (divmod(offset.seconds // 60, 60) for offset in _times_of_day(phrase))
    timing = _from_crons(tuple(f"{minute} {hour} {days}" for hour, minute in clocks), now)
    return structs.replace(
        timing,
        every_days=int(count) if unit == "day" else 1,
        every_weeks=int(count) if unit == "week" else 1,
    )


def _interval(phrase: Phrase, now: datetime) -> Timing:
    seconds = round(_seconds(phrase.every))
    if seconds < SHORTEST_INTERVAL:
        raise UsageError("That is too often. A schedule may repeat once a minute at most.")
    if not (phrase.names_a_day or phrase.clocks or phrase.day_parts or "month" in phrase.every):
        if not phrase.past_hour:
            return Timing(now.timestamp() + seconds, seconds=seconds)
        if not (phrase.past_hour[1:] or (fits_clock(seconds) and SECONDS["day"] % seconds == 0)):
            return Timing(_next_past_hour(phrase, now), seconds=seconds)  # as "every 5 hours"
    span = [offset / HOUR for offset in _times_of_day(phrase)] if phrase.is_span else [0, 24]
    plain_days = not (phrase.days or phrase.day_parts or "month" in phrase.every)
    plain_span = len(span) == 2 and span[0] < span[1] and not (span[0] % 1 or span[1] % 1)
    is_plain = fits_clock(seconds) and plain_days and plain_span
    if not is_plain or bool(phrase.clocks) != phrase.is_span:
        raise UsageError(NEEDS_CRON)
    days = _cron_days(phrase, "day", 1, now.date())
    fields = clock_fields(seconds, phrase.past_hour, int(span[0]), int(span[1]))
    return _from_crons(tuple(f"{clock} {days}" for clock in fields), now)


def _next_past_hour(phrase: Phrase, now: datetime) -> float:
    return _from_crons((f"{phrase.past_hour[0]} * * * *",), now).first


def _cron_days(phrase: Phrase, unit: str, count: int, start: date) -> str:
    """Cron's last three fields."""
    weekdays = phrase.weekdays or ([start.weekday()] if unit == "week" else [])
    if (phrase.days and weekdays) or (
        unit in ("month", "year") and weekdays and not phrase.nth_weekday
    ):
        raise UnclearTimeError("The time is unclear: say it as in 'the 1st Monday of every month'.")
    if (unit == "month" and 12 % count) or (unit == "year" and count > 1):
        raise UsageError("A schedule can repeat every 1, 2, 3, 4, 6 or 12 months, and no other.")
    days = phrase.days or ([start.day] if unit in ("month", "year") and not weekdays else [])
    months = str(phrase.month or (start.month if unit == "year" else "*"))
    if unit == "month" and count > 1:
        months = ",".join(str((start.month - 1 + step) % 12 + 1) for step in range(0, 12, count))
    if days == [31] and unit == "month":
        days = [-1]  # or it would skip the shorter months
    day_field = ",".join("L" if day < 0 else str(day) for day in days)
    weekday_field = ",".join(f"{(day + 1) % 7}{phrase.nth_weekday}" for day in weekdays)
    return f"{day_field or '*'} {months} {weekday_field or '*'}"


def _from_crons(crons: tuple[str, ...], after: datetime) -> Timing:
    for cron in crons:
        CronSim(cron, after)
    assert isinstance(after.tzinfo, ZoneInfo)
    first = next_firing(Timing(0, crons=crons), after.timestamp(), after.tzinfo)
    if first is None:
        raise UsageError("That schedule would never run. Check its day and month.")
    return Timing(first, crons=crons)


def _times_of_day(phrase: Phrase) -> list[timedelta]:
    if not phrase.clocks:
        return [timedelta(hours=DAY_PARTS[part]) for part in phrase.day_parts] or [USUAL_TIME]
    if len(phrase.day_parts) > 1:
        raise UnclearTimeError("The time is unclear: say am or pm for each time.")
    return [
        timedelta(
            hours=hour_of(clock, phrase), minutes=clock.minute + clock.shift, seconds=clock.second
        )
        for clock in phrase.clocks
    ]


def hour_of(clock: ClockTime, phrase: Phrase) -> int:
    """From 0 on; past 23 for the small hours of a night."""
    hour, part = clock.hour, "".join(phrase.day_parts)
    if clock.half == "24":
        return hour
    if part == "night" and clock.half != "pm" and hour % 12 < 5:
        return hour % 12 + 24
    if clock.half or part:
        return hour % 12 + (12 if (clock.half or part) not in ("am", "morning") else 0)
    # Nobody means the small hours by "at 3". "Every day at 2:30" is how crontabs talk, though.
    afternoon = hour <= 6 if clock.bare else hour <= 5 and not phrase.repeats
    return hour + 12 if afternoon else hour


def _seconds(amounts: dict[str, float]) -> float:
    return sum(count * SECONDS.get(unit, 0) for unit, count in amounts.items())


def _since_midnight(moment: datetime) -> timedelta:
    return timedelta(hours=moment.hour, minutes=moment.minute, seconds=moment.second)


def _at(day: date, offset: timedelta, now: datetime) -> float:
    return (datetime.combine(day, time(), now.tzinfo) + offset).timestamp()
