"""Completes a new time for a schedule from its old one, so that "make it 5" keeps the day."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from lodger.core.errors import UsageError
from lodger.schedules.phrase import ClockTime, normalise, read_phrase
from lodger.schedules.shorthand import spelt_out
from lodger.schedules.zones import without_zone

_BARE_CLOCK = re.compile(r"\d\d?")
_CLOCK_WORDS = re.compile(
    r"\bat \d\d?(?:[:.]\d\d)? ?(?:[ap]m)?\b|\b\d\d?(?:[:.]\d\d ?(?:[ap]m)?| ?[ap]m)\b"
    r"|\b(?:in the|at) (?:morning|afternoon|evening|night)\b"
)


def moved_time(words: str, old_words: str, due: datetime, repeats: bool) -> str:
    """`words` as they are, unless they name only a time of day or only a day.

    `due` is in the owner's zone. A zone that the old words named stays, unless these name one.
    """
    assert isinstance(due.tzinfo, ZoneInfo)
    text, zone = without_zone(words.lower(), due.timestamp(), due.tzinfo)
    old_text, old_zone = without_zone(old_words.lower(), due.timestamp(), due.tzinfo)
    zone = old_zone if text == words.lower() else zone
    whole = _completed(
        spelt_out(text), old_text, due.astimezone(ZoneInfo(zone)) if zone else due, repeats
    )
    return f"{whole} {zone}".strip() if whole else words


def _completed(text: str, old_words: str, due: datetime, repeats: bool) -> str | None:
    try:
        new = read_phrase(f"at {text}" if _BARE_CLOCK.fullmatch(text) else text)
    except UsageError:
        return None
    is_by_the_hour = new.past_hour or new.every.keys() & {"minute", "hour"}
    if new.delay or new.day_parts or new.clocks[1:] or is_by_the_hour:
        return None
    clock = _nearest(new.clocks[0], due) if new.clocks else f"{due:%H:%M}"
    if new.names_a_day or new.repeats:
        days = _CLOCK_WORDS.sub("", text)
    elif repeats:
        days = re.sub(r"every (morning|afternoon|evening|night)", "every day", spelt_out(old_words))
        days = _CLOCK_WORDS.sub("", days)
    else:
        days = f"{due:%Y-%m-%d}"
    whole = f"{days.strip()} at {clock}"
    try:
        is_clear = len(read_phrase(normalise(whole)).clocks) == 1
    except UsageError:
        is_clear = False
    return _with_half(whole) if is_clear else None


def _nearest(clock: ClockTime, due: datetime) -> str:
    """An hour with neither am nor pm is the one closer to the old time."""
    hours = {"24": [clock.hour], "am": [clock.hour % 12], "pm": [clock.hour % 12 + 12]}
    choices = hours.get(clock.half, [clock.hour % 12, clock.hour % 12 + 12])
    minutes = 60 * min(choices, key=lambda hour: abs(hour - due.hour)) + clock.minute + clock.shift
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def _with_half(words: str) -> str:
    """ "10:30" alone could be read as the evening."""
    return f"{words}am" if words[-5:-3] in ("10", "11") else words
