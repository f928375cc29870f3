"""Takes an English time phrase apart. Every word must be understood, or none is."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from lodger.core.errors import UsageError

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
DAY_PARTS = {"morning": 9, "afternoon": 15, "evening": 19, "night": 21}

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: n * 10 for n, word in enumerate(_TENS.split(), 2)
}
_NTH_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth \
thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
_ORDINALS = {word: n for n, word in enumerate(_NTH_WORDS.split(), 1)} | {"thirtieth": 30}
_FILLER = {"at", "on", "the", "of", "in", "and", "this", "coming", "around", "about", "by", "for"}
_FILLER |= {"sharp", "exactly", "o'clock", "oclock", "&", "/"}

UNIT = r"(s(?:ec(?:ond)?s?)?|mo(?:nth)?s?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?|y(?:(?:ea)?rs?)?)(?![a-z])"  # noqa: E501
_AMOUNT = rf"(\d{{1,7}}(?:\.\d+)?) ?{UNIT}"
_AMOUNTS = rf"{_AMOUNT}(?: ?(?:and )?{_AMOUNT})*"
_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_NTH = r"(\d{1,2})(?:st|nd|rd|th)?"
_NO_CLOCK = r"(?![:.]\d| ?[ap]m)"
_PART = "(morning|afternoon|evening|night)"
_REWRITES = (
    (r"\b([ap])\.m\b\.?", r"\1m"),
    (r"(?<=\d) ?([ap])$", r"\1m"),
    (r"[,;!?\"“”()]|\.(?!\d)", " "),
    (r"\s+", " "),
    (r"\b(?:tmrw?|tomm?orr?ow)\b", "tomorrow"),
    (r"\btonight\b", "today night"),
    (r"\beveryday\b", "every day"),
    (r"\beach\b|\bonce (?:an?|per|every)\b", "every"),
    (r"\bnightly\b", "every night"),
    (r"\bdaily\b", "every day"),
    (r"\b(?:annually|yearly)\b", "every year"),
    (r"\bquarterly\b", "every 3 months"),
    (r"\b(?:fortnightly|every fortnight)\b", "every 2 weeks"),
    (r"\ba fortnight\b", "2 weeks"),
    (r"\b(hour|week|month)ly\b", r"every \1"),
    (r"\b(?:work(?:ing)?|business|week) ?day", "weekday"),
    (r"\b(?:a )?half(?: an?)?[ -]hour\b", "30 minutes"),
    (r"\b(?:a )?quarter(?: of)?(?: an)? hour\b", "15 minutes"),
    (r"\ba couple(?: of)?\b", "2"),
    (rf"\ban? (?={UNIT})", "1 "),
    (r"\b(\d+) and a half\b", r"\1.5"),
    (r"\b(\d+) (hours?|days?|minutes?) and a half\b", r"\1.5 \2"),
    (r"\bevery other\b", "every 2"),
    (r"^\+ ?", "in "),
    (r"\blater (?=today|this)", ""),
    (r"\bfirst thing\b", "morning"),
    (r"\b(?:this|at the) weekend\b", "saturday"),
    (r"^(?=\d\d? (?:today|tomorrow)\b)", "at "),
    (r"\b(?:12(?::00)? )?(?:noon|midday|lunch ?time)\b", "12pm"),
    (r"\bfirst\b", "1st"),
    (rf"\bsecond (?={_DAY}\b|of\b)", "2nd "),
    (r"\bthird\b", "3rd"),
    (r"\bfourth\b", "4th"),
    (r"\bevery (?:second|2nd) (day|week|month|hour)\b(?! of)", r"every 2 \1"),
    (r"\bevery (\d+)(?:rd|th) (day|week|month|hour)\b(?! of)", r"every \1 \2"),
    (r"\bat (\d{1,2}) ?([0-5]\d)(?= ?[ap]m\b|\b)", r"at \1:\2"),
    (r"\bat (\d{1,2})h([0-5]\d)\b", r"at \1:\2"),
)


class UnclearTimeError(UsageError):
    """The words are no time at all, as opposed to an impossible or a past one."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"{reason} Give a time such as 'in 20 minutes', 'tomorrow at 9', "
            "'every weekday at 8am' or a cron expression."
        )


@dataclass(frozen=True)
class ClockTime:
    hour: int
    minute: int = 0
    second: int = 0
    half: str = ""  # "am" or "pm"; "24" where the hour needs neither
    bare: bool = False  # an hour alone, as in "at 5"
    shift: int = 0  # minutes, as in "quarter to"


@dataclass
class Phrase:
    delay: dict[str, float] = field(default_factory=dict)  # by unit
    every: dict[str, float] = field(default_factory=dict)
    repeats: bool = False
    weekdays: list[int] = field(default_factory=list)  # Monday is 0
    nth_weekday: str = ""  # cron's "#2" or "L"
    next: bool = False
    next_week: bool = False
    days_ahead: int | None = None
    year: int | None = None
    month: int | None = None
    days: list[int] = field(default_factory=list)  # of the month; -1 is the last
    clocks: list[ClockTime] = field(default_factory=list)
    day_parts: list[str] = field(default_factory=list)
    past_hour: list[int] = field(default_factory=list)  # minutes, as in "on the half hour"
    is_span: bool = False  # the two clocks are "from" and "to"

    @property
    def names_a_day(self) -> bool:
        return bool(self.weekdays or self.days or self.month) or self.days_ahead is not None


def normalise(words: str) -> str:
    text = words.lower().replace("’", "'").strip(" '`")
    tens, units = "|".join(_TENS.split()), "|".join(_SMALL.split()[1:10])
    text = re.sub(
        rf"\b({tens})[ -]({units})\b",
        lambda m: str(sum(map(_NUMBERS.__getitem__, m.groups()))),
        text,
    )
    text = re.sub(
        rf"\b(?:(twenty|thirty)[ -])?({'|'.join(_ORDINALS)})\b",
        _ordinal_in_digits,
        text,
    )
    text = re.sub(r"[a-z]+", lambda m: str(_NUMBERS.get(m[0], m[0])), text)
    for pattern, replacement in _compiled_rewrites():
        text = pattern.sub(replacement, text)
    return text.strip()


def _ordinal_in_digits(match: re.Match[str]) -> str:
    """Not "second" alone, nor "a thirty second timer", where it is a unit."""
    number = _NUMBERS.get(match[1], 0) + _ORDINALS[match[2]]
    return f"{number}th" if 4 < number < 32 else match[0]


def read_phrase(text: str) -> Phrase:
    """`text` is normalised."""
    if re.search(rf"\b{_DAY}s?\b.*\d.*\b{_DAY}s?\b.*\d", text):
        raise UsageError("That gives each day a time of its own. Add each by itself.")
    text, spans = re.subn(
        r"\b(?:from|between) (\d[\d:apm ]*) (?:to|and) (?=\d)", r"at \1 and ", text
    )
    phrase = Phrase(is_span=bool(spans))
    for pattern, reader in _compiled_readers():
        while match := pattern.search(text):
            reader(phrase, match)
            text = f"{text[: match.start()]}|{text[match.end() :]}"
    if unknown := [word for word in text.replace("|", " ").split() if word not in _FILLER]:
        raise UnclearTimeError(f"The time is unclear: I can't place {' '.join(unknown)[:60]!r}.")
    if phrase == Phrase():
        raise UnclearTimeError("No time was given.")
    return phrase


def amounts(text: str) -> dict[str, float]:
    found: dict[str, float] = {}
    for number, short in re.findall(_AMOUNT, text):
        names = ("month",) if short.startswith("mo") else (*SECONDS, "year")
        unit = next(name for name in names if name[0] == short[0])
        found[unit] = found.get(unit, 0) + float(number)
    return found


def _once(already: object) -> None:
    if already:
        raise UnclearTimeError("The time is unclear: it names more than one.")


def _past(phrase: Phrase, match: re.Match[str]) -> None:
    raise UsageError(f"{match[0]!r} is in the past. Give a time that is still to come.")


def _delay(phrase: Phrase, match: re.Match[str]) -> None:
    _once(phrase.delay)
    phrase.delay = amounts(match[0])


def _every(phrase: Phrase, match: re.Match[str]) -> None:
    _once(phrase.every)
    phrase.every = amounts(match[0]) or amounts("1" + match[0].removeprefix("every"))
    phrase.repeats = True


def _every_nth_week(phrase: Phrase, match: re.Match[str]) -> None:
    phrase.every, phrase.repeats = {"week": int(match[1])}, True


def _repeats(phrase: Phrase, match: re.Match[str]) -> None:
    phrase.repeats = True


def _date(phrase: Phrase, year: str | None, month: int, day: str) -> None:
    _once(phrase.month)
    phrase.year, phrase.month, phrase.days = int(year) if year else None, month, [int(day)]
    if not 1 <= month <= 12:
        raise UsageError(f"There is no month {month}. Write the date as in '3 April'.")


def _numeric_date(phrase: Phrase, match: re.Match[str]) -> None:
    first, second = int(match[1]), int(match[2])
    if first != second and max(first, second) <= 12:
        raise UsageError(f"{match[0]!r} is unclear: which is the month? Write it as in '3 April'.")
    _date(phrase, match[3], min(first, second), str(max(first, second)))


def _month_number(name: str) -> int:
    return MONTHS.index(name[:3]) + 1


def _weekday_range(phrase: Phrase, match: re.Match[str]) -> None:
    first, last = (WEEKDAYS.index(name[:3]) for name in match.groups())
    phrase.weekdays += [(first + step) % 7 for step in range((last - first) % 7 + 1)]
    phrase.repeats = True


def _weekday(phrase: Phrase, match: re.Match[str]) -> None:
    sets = {"weekday": [0, 1, 2, 3, 4], "weekend": [5, 6]}
    phrase.weekdays += sets.get(match[2]) or [WEEKDAYS.index(match[2][:3])]
    phrase.next |= bool(match[1])
    phrase.repeats |= bool(match[3])


def _nth_weekday(phrase: Phrase, match: re.Match[str]) -> None:
    phrase.nth_weekday = "L" if match[1] == "last" else f"#{match[1][0]}"
    phrase.weekdays.append(WEEKDAYS.index(match[2][:3]))
    phrase.repeats |= match[3] == "every"
    phrase.every = {"month": 1}


def _days_ahead(phrase: Phrase, match: re.Match[str]) -> None:
    _once(phrase.days_ahead is not None)
    phrase.days_ahead = {"today": 0, "tomorrow": 1}.get(match[0], 2)


def _day_part(phrase: Phrase, match: re.Match[str]) -> None:
    phrase.day_parts.append(match[2])
    phrase.repeats |= bool(match[3])
    if match[1] and not (phrase.names_a_day or phrase.repeats):
        phrase.days_ahead = 0


def _clock(phrase: Phrase, match: re.Match[str], shift: int = 0) -> None:
    digits, half = match["hour"], match["half"] or ""
    hour, minute, second = int(digits), int(match["minute"] or 0), int(match["second"] or 0)
    if hour > (12 if half == "am" else 23) or minute > 59 or second > 59:
        raise UsageError(f"{match[0].strip()!r} is not a time of day. Write it as in 9am or 21:30.")
    if hour > 12 or (not half and (digits.startswith("0") or phrase.year)):
        half = "24"
    phrase.clocks.append(ClockTime(hour, minute, second, half, not match["minute"], shift))


def _clock_in_words(phrase: Phrase, match: re.Match[str]) -> None:
    minutes = {"half": 30, "quarter": 15}.get(match[1]) or int(match[1])
    _clock(phrase, match, minutes if match[2] == "past" else -minutes)


def _midnight(phrase: Phrase, match: re.Match[str]) -> None:
    # The midnight of a named day is the one that ends it.
    phrase.clocks.append(ClockTime(0 if phrase.repeats else 24, half="24"))


_HOUR = r"(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d)(?::(?P<second>\d\d))?)? ?(?P<half>[ap]m)?"
_Reader = Callable[[Phrase, re.Match[str]], None]
# In order: each takes its words out of the text before the next looks.
_READERS: tuple[tuple[str, _Reader], ...] = (
    (r"xx:([0-5]\d)", lambda p, m: p.past_hour.append(int(m[1]))),  # see `shorthand`
    (rf"(1st|2nd|3rd|4th|last) ({_DAY}) (?:of|in) (the|every) month", _nth_weekday),
    (r"last day|end(?= of (?:the|every) month)", lambda p, m: p.days.append(-1)),
    (rf"yesterday|{_AMOUNTS} ago|last (?:night|week|month|year|{_DAY})", _past),
    (rf"every (?:{_AMOUNTS}|{UNIT})", _every),
    (rf"every (\d)(?= {_DAY})", _every_nth_week),
    (r"every", _repeats),
    (r"(?<=of the )month", lambda p, m: None),
    (r"(\d{4})[-/](\d\d?)[-/](\d\d?)", lambda p, m: _date(p, m[1], int(m[2]), m[3])),
    (r"(\d\d?)(?:/|\.(?=\d\d?\.\d{4}))(\d\d?)(?:[/.](\d{4}))?", _numeric_date),
    (
        rf"(?<![:.])(?<!at ){_NTH} (?:of )?{_MONTH}(?: (\d{{4}}))?",
        lambda p, m: _date(p, m[3], _month_number(m[2]), m[1]),
    ),
    (
        rf"{_MONTH} (?:the )?{_NTH}{_NO_CLOCK}(?: (\d{{4}}))?",
        lambda p, m: _date(p, m[3], _month_number(m[1]), m[2]),
    ),
    (r"(\d\d?)(?:st|nd|rd|th)(?: day)?", lambda p, m: p.days.append(int(m[1]))),
    (rf"(?:a )?(half|quarter|5|10|20|25)(?: minutes)? (past|to) {_HOUR}", _clock_in_words),
    (rf"(?:after |within )?{_AMOUNTS}(?:'? time| from now| later)?", _delay),
    (r"(?:day after|overmorrow)(?: tomorrow)?|tomorrow|today", _days_ahead),
    (rf"({_DAY})(?: ?[-–] ?| to | through | thru )({_DAY})", _weekday_range),
    (r"next week", lambda p, m: setattr(p, "next_week", True)),
    (rf"(next )?(weekday|weekend|{_DAY})(s)?", _weekday),
    (r"(?:12(?::00)? )?midnight", _midnight),
    (rf"(this )?{_PART}(s)?", _day_part),
    (rf"(?:(?<=at )|(?<=and )|(?<=\| )|(?=\d\d?(?:[:.]\d| ?[ap]m| o'?clock))){_HOUR}", _clock),
)


@cache
def _compiled_readers() -> list[tuple[re.Pattern[str], _Reader]]:
    return [(re.compile(rf"\b(?:{pattern})(?!\w)"), reader) for pattern, reader in _READERS]


@cache
def _compiled_rewrites() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in _REWRITES]
