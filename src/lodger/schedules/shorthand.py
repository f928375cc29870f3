"""Spells out what only a schedule's time leaves short: "1600", "in 5", "on the hour".

A calendar reads the same digits as years and lengths, so `phrase.normalise` leaves them alone.
"""

import re

from lodger.schedules.phrase import MONTHS, UNIT, normalise

_DIGITS = re.compile(
    r"(?<![\w:./+*-])(?P<hour>[01]?\d|2[0-3])(?P<minute>[0-5]\d)"
    r"(?:(?<=\d{4}) ?(?:h|hrs?|hours)\b(?!'? (?:from now|later|time|ago)))?"  # "1600 hours"
    rf"(?=$| ?[ap]m\b| (?!{UNIT}(?! after)))"
)
_BEFORE_AMOUNT = re.compile(r"\b(?:in|every|for|after|within|next) $")
_BEFORE_YEAR = re.compile(rf"\b(?:{'|'.join(MONTHS)})[a-z]* (?:(?:the )?\d\d?(?:st|nd|rd|th)? )?$")
_PAST = r"(?:at )?(?:a )?(half|quarter|[0-5]?\d)(?: min(?:ute)?s?)? (past|after|to|before)"
_ENDS = r"(?=$| (?:and|at|every|on|from|between|until|starting)\b)"
_REWRITES = (
    (r"^(in|after) (\d{1,3})$", r"in \2 minutes"),
    (r"^(in|every) (\d\d?) ?(?:h|hrs?|hours?) ?([0-5]\d)$", r"\1 \2 hours \3 minutes"),
    (r"(?<!in )(?<!every )\b([01]\d|2[0-3])h([0-5]\d)\b(?! ?m\b| ?min)", r"\1:\2"),
    (r"\bevery (?:full|whole) hour\b", "every hour on the hour"),
    (r"\b(top|start|beginning|bottom) of every hour\b", r"\1 of the hour every hour"),
    (r"\b(?:(?:top|start|beginning) of|on) the (?:full )?hour\b", "xx:00"),
    (r"\bbottom of the hour\b", "xx:30"),
    # `normalise` has made minutes of "the half hour" and "the quarter hour".
    (r"(?:\bon the|(?<=xx:00 )and(?: the)?) (15|30) minutes\b", r"xx:\1"),
    (r"(?:(?<![\w:]):|\b(?:at|on) minute )([0-5]\d)\b", r"xx:\1"),
    (r"\b(?:at|on) minute (\d)\b", r"xx:0\1"),
)


def spelt_out(words: str) -> str:
    """Normalised. A minute of every hour comes out as `xx:15`."""
    text = normalise(re.sub(r"(?i)\b(at \d{3,4}) ?(?:h|hrs?|hours)\b", r"\1", words))
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    text = re.sub(rf"\b{_PAST} (?:the hour\b|(?=every hour\b))", _minute_of_hour, text)
    if re.search(r"\bevery (?:\d+ )?hour", text):
        text = re.sub(rf"(?<!from )(?<!:)\b{_PAST}{_ENDS}", _minute_of_hour, text)
    return " ".join(_DIGITS.sub(_clock, text).split())


def has_bare_clock(words: str) -> bool:
    """Among other words, digits such as 1200 are more often an amount than a time."""
    text = re.sub(r"\d+ ?[ap]m\b", "", normalise(words))
    return any(_clock(found) != found[0] for found in _DIGITS.finditer(text))


def _clock(found: re.Match[str]) -> str:
    before = found.string[: found.start()]
    is_year = found["hour"] in ("19", "20") and _BEFORE_YEAR.search(before)
    if is_year or _BEFORE_AMOUNT.search(before):
        return found[0]
    return f"{found['hour']}:{found['minute']}"


def _minute_of_hour(found: re.Match[str]) -> str:
    minutes = {"half": 30, "quarter": 15}.get(found[1]) or int(found[1])
    return f"xx:{minutes if found[2] in ('past', 'after') else -minutes % 60:02} "
