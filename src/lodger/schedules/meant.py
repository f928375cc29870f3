"""Chooses between the model's time and the owner's own words.

Small models drop words and invent dates. But a message often holds a time that is not the
reminder's, and a model may know more than the message says. So the model's time stands unless code
understands the whole message, and the two can't be squared. Every list of words here errs towards
the model.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from zoneinfo import ZoneInfo

from lodger.core.errors import UsageError
from lodger.schedules.mentions import Mention, mentions, names_a_day, with_right_day
from lodger.schedules.phrase import Phrase, read_phrase
from lodger.schedules.recurrence import next_firing
from lodger.schedules.shorthand import spelt_out
from lodger.schedules.when import parse_when
from lodger.schedules.zones import without_zone
from lodger.store.schedules import Timing

ROUNDING_SECONDS = 90  # of a delay that the model gave as a time of day
DAWN = 5
_SHORT_UNITS = {"second", "minute", "hour"}
_ASKS = "me remind reminded reminder alarm timer wake ping nudge notify tell set please"
_AROUND = """a about add an be can clock could create d for get give have hey hi i like make my need
new of ok okay on put repeating thank thanks that the to up us want will would you"""
_ASKING = set(_ASKS.split())
_LINKS = {"for", "up", "call", "clock"}  # as in "a wake-up call for 6"
_FRAME = _ASKING | set(_AROUND.split())
# With one of these, the time that is named may not be the time that is meant.
_QUALIFIED = re.compile(
    r"\b(before\w*|after\w*(?<!noon)|early|earlier|late|later|prior|ahead|advance|eve|except|but"
    r"|not(?! to)|unless|again|twice|then|instead|or|between|until|from|(?<!s )time(?! to)|zone"
    r"|(min(ute)?|hour|day|night|week|month)s?|[ecmp][sd]?t|ces?t|bst|ist|jst|utc|gmt)\b",
    re.IGNORECASE,
)
_VAGUE = re.compile(r"(?i)weekend|lunch")
_TODAY = re.compile(r"(?i)\btoday\b")
_CLOCK = re.compile(
    r"\b(?:(?<=at )|(?<=and )|(?<=past )|(?<=to )|(?=\d\d?[:.]\d))"
    r"\d\d?(?:[:.]\d\d)?\b(?! past| to\b)"
)


def meant_time(
    offered: str, task: str, request: str, now: float, zone: ZoneInfo, guided: bool = False
) -> str:
    """A guided model only copies or translates a time; any other may have worked one out."""
    reader, offered = (
        _MessageTimes(now, zone),
        with_right_day(offered, request) if guided else offered,
    )
    if guided and not reader.timing(offered):
        offered = reader.bare(offered, request)
    given = reader.timing(offered)
    said = reader.said(request, task if given else "", task)
    if said is None:
        return offered or reader.only_time_in(task)
    if given is None:
        return said.words
    is_list = " and " in said.words  # the model may add each of its times by itself
    if given.zone or is_list or reader.allows(said.words, given):
        return offered
    whole = said.words if _is_part(offered, said.words) else reader.with_half(said.words, given)
    is_cut_short = _is_part(offered, whole) and bool(reader.phrase(said.words).clocks)
    return whole if guided or said.is_attached or is_cut_short else offered


@dataclass(frozen=True)
class _Said:
    words: str
    is_attached: bool  # "remind me at 5 to go", as against "remind me of the train at 5"


@dataclass(frozen=True)
class _MessageTimes:
    now: float
    zone: ZoneInfo

    def timing(self, words: str) -> Timing | None:
        try:
            return parse_when(words, self.now, self.zone)
        except UsageError:
            return None

    def phrase(self, words: str) -> Phrase:
        """Empty for what is no plain phrase, such as a cron expression or one with an end."""
        try:
            return read_phrase(spelt_out(without_zone(words.lower(), self.now, self.zone)[0]))
        except UsageError:
            return Phrase()

    def bare(self, offered: str, request: str) -> str:
        """A small model that translates a time adds words: the task, or "today" for a past hour."""
        words, found = offered.split(), mentions(offered, self.now, self.zone)
        if not found or _QUALIFIED.search(" ".join(_outside(words, found))):
            return offered
        if not _ends_there(words, found[-1]):  # "3pm in Tokyo"
            return offered
        bare = " ".join(mention.words for mention in found)
        if _TODAY.search(bare) and not self.timing(bare) and not names_a_day(request):
            bare = _TODAY.sub("", bare).strip()
        return bare if self.timing(bare) else offered

    def only_time_in(self, task: str) -> str:
        """For a model that gave no time, but copied it into the task."""
        said = self.said(task, "", task)
        return said.words if said else ""

    def said(self, request: str, about: str, task: str) -> _Said | None:
        """The request's time, if every other word only asks for a reminder or is the task.

        A time that stands in `about` is what the reminder is about, unless it is attached.
        """
        words, found = request.split(), mentions(request, self.now, self.zone)
        if len(found) > 1:
            about = task
        own = [each for each in found if not _is_part(each.words, about)]
        own = own or [each for each in found if len(found) == 1 and _is_attached(words, each)]
        rest = " ".join(_outside(words, found))
        if not own or _QUALIFIED.search(rest) or _terms(rest) - _FRAME - _terms(task):
            return None
        if any(_is_what_for(words, each) or self._is_no_zone(words, each, task) for each in own):
            return None
        joined = " ".join(each.words for each in own)
        # "Tomorrow, remind me at 9" is one time; "at 8pm, about the exam tomorrow" is two.
        if own[1:] and not (self.timing(joined) and self.phrase(own[-1].words).clocks):
            return None
        return _Said(joined, all(_is_attached(words, each) for each in own))

    def allows(self, said: str, given: Timing) -> bool:
        """Whether the owner's words can mean that. What they leave open is the model's to fill."""
        phrase, first = self.phrase(said), self._local(given.first)
        if phrase.repeats != given.repeats and (
            phrase.repeats or phrase.names_a_day or phrase.delay
        ):
            return False
        readings = list(filter(None, map(self.timing, _completions(said, phrase, first))))
        if phrase.delay.keys() & _SHORT_UNITS:
            return any(abs(each.first - given.first) < ROUNDING_SECONDS for each in readings)
        if phrase.every.keys() & _SHORT_UNITS:
            if phrase.past_hour:
                return given.seconds == 0 and first.minute in {
                    self._local(e.first).minute for e in readings
                }
            return any(given.seconds in (0, each.seconds) for each in readings)
        if phrase.repeats and (phrase.names_a_day or phrase.every in ({}, {"day": 1})):
            return any(self._firings(each) == self._firings(given) for each in readings)
        moments = [self._local(each.first) for each in readings]
        return bool(_VAGUE.search(said)) or any(
            moment.time() == first.time() and self._is_the_day(phrase, moment, first)
            for moment in moments
        )

    def _is_no_zone(self, words: list[str], mention: Mention, task: str) -> bool:
        """What reads as one may begin the task: "at 3 CT scan", "at 5 central station"."""
        try:
            rest, _ = without_zone(mention.words.lower(), self.now, self.zone)
        except UsageError:
            return False
        named = _terms(mention.words) - _terms(rest)
        is_in_task = named <= _terms(task) and not _is_part(mention.words, task)
        return bool(named) and (is_in_task or not _ends_there(words, mention))

    def _is_the_day(self, phrase: Phrase, read: datetime, given: datetime) -> bool:
        if not (phrase.names_a_day or phrase.delay):
            return True
        apart = (given.date() - read.date()).days
        if phrase.weekdays and not phrase.days:  # "Friday" may be next week's
            apart = (apart + 3) % 7 - 3
        # People count the small hours to either day.
        is_night = given.hour < DAWN or (self._local(self.now).hour < DAWN and phrase.days_ahead)
        return abs(apart) <= bool(is_night)

    def with_half(self, said: str, given: Timing) -> str:
        """ "Tomorrow at 6" keeps the model's "6am", and "tomorrow" its time of day."""
        phrase, first = self.phrase(said), self._local(given.first)
        completed = (words for words in _completions(said, phrase, first)[1:] if self.timing(words))
        return next((words for words in completed if self._is_at(words, first)), said)

    def _is_at(self, words: str, moment: datetime) -> bool:
        return self._local(parse_when(words, self.now, self.zone).first).time() == moment.time()

    def _firings(self, timing: Timing) -> list[float | None]:
        due: list[float | None] = [timing.first]
        while len(due) < 10 and due[-1]:
            due.append(next_firing(timing, due[-1], self.zone))
        return due

    def _local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone)


def _completions(said: str, phrase: Phrase, first: datetime) -> list[str]:
    """The words, and then the words with what they leave open: am or pm, or the time of day."""
    text = spelt_out(said)
    if not phrase.clocks:
        is_open = phrase != Phrase() and not (phrase.every | phrase.delay).keys() & _SHORT_UNITS
        clock = f"{first.hour % 12 or 12}:{first:%M}{'am' if first.hour < 12 else 'pm'}"
        is_in_part = all((part == "morning") == (first.hour < 12) for part in phrase.day_parts)
        return [said, *[f"{text} at {clock}"] * (is_open and is_in_part)]
    if phrase.day_parts or any(clock.half for clock in phrase.clocks) or phrase.clocks[2:]:
        return [said]
    halves = product(("am", "pm"), repeat=len(phrase.clocks))
    return [said, *(_with_halves(text, list(each)) for each in halves)]


def _with_halves(text: str, halves: list[str]) -> str:
    text = re.sub(r" o'?clock", "", re.sub(r"\b(?<!at )(\d\d? o'?clock)", r"at \1", text))
    return _CLOCK.sub(lambda clock: clock[0] + (halves.pop(0) if halves else ""), text)


def _is_attached(words: list[str], mention: Mention) -> bool:
    before = [w for w in _in_order(words[: mention.start]) if w not in _LINKS]
    after = _in_order(words[mention.end :])
    if not before:
        return not after or after[0] in _ASKING
    return set(before) <= _FRAME and before[-1] in _ASKING and _ends_there(words, mention)


def _is_what_for(words: list[str], mention: Mention) -> bool:
    """As in "book a table for Friday"."""
    before = _in_order(words[: mention.start])
    return before[-1:] in (["for"], ["about"], ["of"]) and not _is_attached(words, mention)


def _ends_there(words: list[str], mention: Mention) -> bool:
    return set(_in_order(words[mention.end :])[:1]) <= _FRAME


def _outside(words: list[str], found: list[Mention]) -> list[str]:
    return [w for at, w in enumerate(words) if not any(m.start <= at < m.end for m in found)]


def _in_order(words: list[str]) -> list[str]:
    return re.findall(r"\w+", " ".join(words).lower())


def _terms(text: str) -> set[str]:
    return set(_in_order([text]))


def _is_part(phrase: str, text: str) -> bool:
    wanted, given = (set(re.findall(r"\d+|[^\W\d]+", spelt_out(t))) for t in (phrase, text))
    return wanted - {"at", "on", "00"} <= given
