"""Finds where a message speaks of a time."""

import re
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from zoneinfo import ZoneInfo

from lodger.core.errors import UsageError
from lodger.schedules.phrase import UnclearTimeError, normalise
from lodger.schedules.shorthand import has_bare_clock
from lodger.schedules.when import parse_when
from lodger.store.terms import fold

LONGEST_READ = 500  # characters of a message that is searched for its time
_LONGEST_PHRASE = 12  # words
_OPENS = re.compile(
    r"(in|at|on|every|each|tomorrow|today|tonight|this|next|daily|hourly|weekly|monthly|nightly"
    r"|weekdays|weekends|(mon|tues|wednes|thurs|fri|satur|sun)days?|noon|midnight|\d.*"
    r"|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\W*",
    re.IGNORECASE,
)
_LOOSE_END = re.compile(
    r"(at|on|the|of|in|and|this|about|around|by|for|from|to|an?)\W*", re.IGNORECASE
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_IN_TWO_DAYS = "in 2 day"  # as dateparser's tables have it
_UNLISTED = ("dopodomani", "pasado mañana", "depois de amanhã", "övermorgon", "pojutrze")
_TOMORROW = re.compile(r"\btomorrow\b", re.IGNORECASE)
_SHORTEST_WEEKDAY = 5  # bytes; an abbreviation is some other language's ordinary word


@dataclass(frozen=True)
class Mention:
    words: str
    start: int  # among the words of the text
    end: int


def mentions(text: str, now: float, zone: ZoneInfo) -> list[Mention]:
    """The longest runs of English words that name a time, even an impossible or a past one."""
    words, found, start = text.split() if len(text) <= LONGEST_READ else [], [], 0
    while start < len(words):
        last = min(start + _LONGEST_PHRASE, len(words)) if _OPENS.fullmatch(words[start]) else start
        for end in range(last, start, -1):
            phrase = " ".join(words[start:end]).rstrip(",.;:!?")
            if _is_whole(phrase, words[end:]) and _is_time(phrase, now, zone):
                found.append(Mention(phrase, start, end))
                start = end - 1
                break
        start += 1
    return found


def names_a_day(text: str) -> bool:
    """Whether it may say "today", "the day after tomorrow" or a weekday, in any language."""
    return _holds(text, "0 day ago", _IN_TWO_DAYS, *_WEEKDAYS) or "tonight" in text.lower()


def with_right_day(translated: str, original: str) -> str:
    """Many languages have one word for the day after tomorrow. Small models make it "tomorrow"."""
    if "after" in translated.lower() or not _TOMORROW.search(translated):
        return translated
    is_later = not _TOMORROW.search(original) and _holds(original, _IN_TWO_DAYS)
    return _TOMORROW.sub("the day after tomorrow", translated) if is_later else translated


def _holds(text: str, *meanings: str) -> bool:
    return _names_for(meanings).search(fold(text).replace("’", "'")) is not None


@cache
def _names_for(meanings: tuple[str, ...]) -> re.Pattern[str]:
    from dateparser.data import language_order

    names = set(_UNLISTED) if _IN_TWO_DAYS in meanings else set()
    for language in language_order:
        words = import_module(f"dateparser.data.date_translation_data.{language}").info
        for meaning in meanings:
            names.update(words.get("relative-type", {}).get(meaning, ()))
            weekdays = words.get(meaning, ())
            names.update(name for name in weekdays if len(fold(name).encode()) >= _SHORTEST_WEEKDAY)
    return re.compile(rf"(?<![a-zа-я])({'|'.join(re.escape(fold(n)) for n in names)})(?![a-zа-я])")


def _is_whole(phrase: str, following: list[str]) -> bool:
    """Not "in 5" of "check in 5 bags", nor "1200 tomorrow" of "pay 1200 tomorrow"."""
    if _LOOSE_END.fullmatch(phrase.rpartition(" ")[2]) or has_bare_clock(phrase):
        return False
    is_bare_delay = re.fullmatch(r"in \d+", normalise(phrase))
    return not (is_bare_delay and following) or following[0].lower() in ("to", "that", "about")


def _is_time(words: str, now: float, zone: ZoneInfo) -> bool:
    try:
        parse_when(words, now, zone)
    except UsageError as error:
        return not isinstance(error, UnclearTimeError)
    return True
