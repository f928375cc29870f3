"""Takes apart English words for a stretch of time, such as "Friday 2 to 4pm" or "3 to 5 March".

What the words leave open stays open here. `placing` fills it in.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from lodger.core.errors import UsageError
from lodger.schedules.days import MONTH, WEEKDAY, Days, day_of, period, without_past_day
from lodger.schedules.mentions import with_right_day
from lodger.schedules.phrase import (
    SECONDS,
    ClockTime,
    Phrase,
    UnclearTimeError,
    amounts,
    read_phrase,
)
from lodger.schedules.respelling import CLOCK, UNITS, respelt
from lodger.schedules.when import DAY, MAX_WHEN_CHARS
from lodger.schedules.zones import without_zone

HINT = "Give a time such as 'tomorrow', 'next week', '3 March' or 'Friday 2 to 4pm'."

_AMOUNT = rf"(?:\d+(?:\.\d+)? ?{UNITS}\b ?(?:and (?=\d))?)+"
_LENGTH = re.compile(rf"\b(?:for|lasting) (?:about |at least )?({_AMOUNT})")
_BARE_LENGTH = re.compile(rf"^(?!.*\b(?:in|after|every)\b).*?(?<![\d.])({_AMOUNT})(?:long)?$")
_CLOCKS = re.compile(rf"(?<![\w:./])(?:at )?({CLOCK}) ?\b(?:to|until) ({CLOCK})(?![\w:]|[./]\d)")
_REPEATS = re.compile(r"\bevery\b|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days\b|\bweekends\b")


@dataclass
class Stretch:
    zone: tzinfo
    days: Days | None = None
    is_period: bool = False  # "next week", as against "Monday to Sunday"
    is_weekday: bool = False  # "Friday", which may be today or a week on
    clock: ClockTime | None = None
    end_clock: ClockTime | None = None
    is_unbroken: bool = False  # "Friday 6pm to Sunday 2pm", as against those hours of each day
    part: str = ""  # of the day
    length: timedelta | None = None
    all_day: bool = False
    repeat: Phrase | None = None  # then `days` says when it starts
    until: date | None = None
    count: int = 0


def read_stretch(words: str, now: datetime, looking: bool = False) -> Stretch:
    """`now` is in the owner's zone."""
    if len(words) > MAX_WHEN_CHARS:
        raise UsageError(f"The time is over {MAX_WHEN_CHARS} characters. Use a few words.")
    assert isinstance(now.tzinfo, ZoneInfo)
    text = " ".join(words.lower().replace("_", " ").split()).strip("'\"`?.! ")
    text, named = without_zone(text, now.timestamp(), now.tzinfo)
    now = now.astimezone(ZoneInfo(named)) if named else now
    try:
        return _StretchReader(now, looking).read(text)
    except UnclearTimeError as error:
        raise UsageError(f"{str(error).partition(' Give a time such')[0]} {HINT}") from None
    except (OverflowError, ValueError) as error:
        raise UsageError(f"{words!r} is not a valid date: {error}.") from None


def squared(offered: str, own: str, now: datetime) -> Stretch:
    """A small model drops words as it copies a time. It may add only what the owner left open."""
    try:
        said = read_stretch(own, now)
    except UsageError:  # another language
        return read_stretch(with_right_day(offered, own), now)
    with suppress(UsageError):
        given = read_stretch(offered, now)
        if not said.clock or (given.clock and given.clock.hour % 12 == said.clock.hour % 12):
            is_open = not (said.all_day or (said.clock and (said.clock.half or said.part)))
            said.clock = given.clock if is_open else said.clock
        if not (said.days or said.repeat):
            said.days, said.is_weekday, said.repeat = given.days, given.is_weekday, given.repeat
        if not (said.end_clock or said.length):
            said.end_clock, said.length = given.end_clock, given.length
    return said


def length_of(text: str) -> timedelta:
    seconds = SECONDS | {"month": 30 * SECONDS["day"], "year": 365 * SECONDS["day"]}
    return timedelta(seconds=sum(n * seconds[unit] for unit, n in amounts(text).items()))


@dataclass
class _StretchReader:
    now: datetime
    looking: bool
    said: Stretch = field(init=False)

    def read(self, text: str) -> Stretch:
        assert self.now.tzinfo
        said = self.said = Stretch(self.now.tzinfo)
        text, whole = re.subn(r"\b(?:the )?(?:all|whole|full)[ -]day\b(?: long)?", " ", text)
        said.all_day, text = bool(whole), text.strip(" ,")
        if not text or self._is_period(text):
            return said
        text, is_week = re.subn(r"^(?:the )?week of ", "", text)
        text = respelt(self._without_period(text), self.now)
        days = said.days
        if _REPEATS.search(text) and not days:
            self._repeating(text)
        elif text := self._without_clocks(self._without_length(text)):
            self._single(text)
        if days and said.days != days:
            raise UnclearTimeError("The time is unclear: it names more than one.")
        if is_week and said.days:
            monday = said.days[0] - DAY * said.days[0].weekday()
            said.days, said.is_period = (monday, monday + DAY * 6), True
        return said

    def _without_period(self, text: str) -> str:
        """As in "next week in the morning", but not in "next week on Friday"."""
        for found in re.finditer(r",? (?=(?:for|in|at|from|after|before|between) )", text):
            if self._is_period(text[: found.start()]):
                return text[found.end() :]
        return text

    def _is_period(self, text: str) -> bool:
        self.said.days = period(text, self.now.date())
        self.said.is_period = self.said.days is not None
        return self.said.is_period

    def _without_length(self, text: str) -> str:
        if found := _LENGTH.search(text) or _BARE_LENGTH.search(text):
            self.said.length = length_of(found[1])
            start = found.start() if found.re is _LENGTH else found.start(1)
            return f"{text[:start]} {text[found.end() :]}".strip()
        return text

    def _without_clocks(self, text: str) -> str:
        """Takes the end out of "2 to 4pm", but not out of "3 to 5 March"."""
        for found in _CLOCKS.finditer(text):
            before, after = text[: found.start()], text[found.end() :]
            is_date = found[2].strip().isdigit() and re.match(
                rf" ?(?:of )?{MONTH}\b(?! \d\d?\b)", after
            )
            is_date = is_date or (
                found[1].strip().isdigit()
                and re.search(rf"(?<![\d] )(?<!\d\w\w )(?<!of )\b{MONTH} (?:the )?$", before)
                and not found[0].startswith("at ")
            )
            if not is_date:
                self.said.end_clock = read_phrase(f"at {found[2]}").clocks[0]
                before = re.sub(r"\bfrom $", "", before)
                return f"{before}at {found[1].strip()} {after.strip()}".strip()
        return text

    def _single(self, text: str) -> None:
        said, today = self.said, self.now.date()
        text = re.sub(r"\bfrom (?!now)", "", text)
        if self.looking:
            text = re.sub(r" (?:and|or) (?=[a-z])", " to ", text)
        opening, *rest = re.split(r"(?<!quarter)(?<!minutes)(?:^| )(?:to|until) ", text, maxsplit=1)
        closing = "".join(rest)
        if dated := re.fullmatch(
            rf"(?:the )?\d\d?(?:st|nd|rd|th)?( (?:of )?{MONTH}(?: \d{{4}})?)", closing
        ):
            opening += dated[1] * bool(re.fullmatch(r"(?:the )?\d\d?(?:st|nd|rd|th)?", opening))
        if closing.isdigit() and re.search(rf"{MONTH} \d\d?$", opening):
            closing += "th"
        if (year := re.search(r" \d{4}$", closing)) and re.search(rf"{MONTH}( \d\d?)?$", opening):
            opening += year[0] * (not re.search(r"\d{4}", opening))
        first, phrase = self._point(opening, today, self.looking)
        said.clock, said.part = _only_clock(phrase), "".join(phrase.day_parts[:1])
        said.is_weekday = bool(phrase.weekdays and not (phrase.days or closing))
        last = first
        if closing:
            is_relative = re.search(r"\b(?:today|tomorrow|next|in)\b", closing)
            last, phrase = self._point(closing, today if is_relative else first or today, False)
            if said.end_clock:  # "Monday to Wednesday, 9 to 5"
                said.clock = said.clock or _only_clock(phrase)
            else:
                said.end_clock = _only_clock(phrase)
                said.is_unbroken = bool(said.end_clock and last)
        if first or last:
            said.days = first or today, last or first or today
        if said.days and said.days[1] < said.days[0]:
            raise UsageError("That ends before it begins. Give a later end.")

    def _point(self, text: str, today: date, looking: bool) -> tuple[date | None, Phrase]:
        text, past = without_past_day(text, self.now.date())
        # With a year in it, a phrase's "at 3" would be read as a time in the night.
        year = re.search(r"(?<![./\d])(?:19|2\d)\d\d\b", text) if re.search(MONTH, text) else None
        text = text.replace(year[0], "", 1).strip() if year else text
        phrase = _phrase(text) if text.removeprefix("the").strip() else Phrase()
        phrase.year = int(year[0]) if year else phrase.year
        if phrase.repeats or phrase.day_parts[1:]:
            raise UnclearTimeError("The time is unclear: it names more than one.")
        if phrase.delay.keys() & {"second", "minute", "hour"}:
            then = self.now.timestamp() + sum(
                n * SECONDS.get(u, 0) for u, n in phrase.delay.items()
            )
            moment = datetime.fromtimestamp(then, self.now.tzinfo)
            return moment.date(), Phrase(clocks=[ClockTime(moment.hour, moment.minute, half="24")])
        return past or day_of(phrase, today, looking), phrase

    def _repeating(self, text: str) -> None:
        said, today = self.said, self.now.date()
        if found := re.search(r"\b(?:for )?(\d{1,4}) times\b", text):
            said.count, text = int(found[1]), text.replace(found[0], "")
        lengths = [length_of(each) for each in _LENGTH.findall(text)]
        said.length = next((each for each in lengths if each < DAY), None)
        text = self._without_clocks(" ".join(_LENGTH.sub(" ", text).split()))
        words, *limits = re.split(
            rf" (until|starting|beginning|from(?! {WEEKDAY} to))(?: from)? ", text
        )
        phrase = said.repeat = _phrase(words)
        if phrase.days_ahead is not None or phrase.next_week or phrase.year:
            once = replace(phrase, weekdays=phrase.weekdays[:1])
            said.days = (first := day_of(once, today, False) or today), first
        if phrase.month and phrase.every and "year" not in phrase.every:  # "3 March, weekly"
            said.days = (first := day_of(phrase, today, False) or today), first
            phrase.month, phrase.days = None, []
        for kind, limit in zip(limits[::2], limits[1::2], strict=True):
            days = period(limit.removeprefix("the ").removeprefix("end of "), today)
            day, more = (
                (days[kind == "until"], Phrase()) if days else self._point(limit, today, False)
            )
            phrase.clocks += more.clocks
            if kind == "until":
                said.until = day
            elif day:
                said.days = day, day
        if lasts := next((each for each in lengths if each >= DAY), None):
            said.until = (said.days[0] if said.days else today) + lasts - DAY
        said.clock, said.part = _only_clock(phrase), "".join(phrase.day_parts[:1])


def _phrase(text: str) -> Phrase:
    try:
        return read_phrase(text)
    except UnclearTimeError:
        if not text[:1].isdigit():
            raise
        return read_phrase(f"at {text}")


def _only_clock(phrase: Phrase) -> ClockTime | None:
    if phrase.clocks[1:]:
        raise UsageError("That names several times. Give one, or a start and an end.")
    return next(iter(phrase.clocks), None)
