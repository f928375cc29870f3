"""Finds the time zone that a time phrase names."""

import re
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from lodger.core.errors import UsageError

_MOST_WORDS = 4
# People write "EST" all year and mean New York's clock, so each stands for a place. Those that
# are also English words, such as WEST and EAT, are left out.
_SHORT_NAMES = {
    "UTC": "utc gmt zulu",
    "America/New_York": "est edt et eastern",
    "America/Chicago": "cst cdt ct central",
    "America/Denver": "mst mdt mt mountain",
    "America/Los_Angeles": "pst pdt pt pacific",
    "America/Anchorage": "akst akdt",
    "America/Halifax": "adt atlantic",
    "America/St_Johns": "nst ndt",
    "America/Sao_Paulo": "brt",
    "Pacific/Honolulu": "hst",
    "Pacific/Auckland": "nzst nzdt nzt",
    "Europe/London": "bst",
    "Europe/Berlin": "cet cest",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk",
    "Africa/Johannesburg": "sast",
    "Asia/Karachi": "pkt",
    "Asia/Jakarta": "wib",
    "Asia/Singapore": "sgt",
    "Asia/Hong_Kong": "hkt",
    "Asia/Manila": "pht",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
    "Australia/Perth": "awst",
    "Australia/Adelaide": "acst acdt",
    "Australia/Sydney": "aest aedt aet",
}
_ABBREVIATIONS = {name: zone for zone, names in _SHORT_NAMES.items() for name in names.split()}
_AMBIGUOUS = {"ist": "'India time', 'Dublin time' or 'Israel time'", "ast": "'Halifax time'"}
_PLACES = {
    "uk": "Europe/London",
    "india": "Asia/Kolkata",
    "china": "Asia/Shanghai",
    "beijing": "Asia/Shanghai",
    "korea": "Asia/Seoul",
    "california": "America/Los_Angeles",
    "central european": "Europe/Berlin",
    "eastern european": "Europe/Athens",
}
# A schedule stores a zone by its name, and Etc/GMT has whole hours only. These never shift.
_ODD_OFFSETS = {
    "-9:30": "Pacific/Marquesas",
    "+3:30": "Asia/Tehran",
    "+4:30": "Asia/Kabul",
    "+5:30": "Asia/Kolkata",
    "+5:45": "Asia/Kathmandu",
    "+6:30": "Asia/Yangon",
    "+8:45": "Australia/Eucla",
    "+9:30": "Australia/Darwin",
}
_OFFSET = re.compile(r"(?:utc|gmt) ?([+-]) ?(\d\d?)(?::?(\d\d))?")
_TIME = re.compile(r"(?: standard| daylight| summer)? time$")


def without_zone(text: str, now: float, own: ZoneInfo) -> tuple[str, str]:
    """The lower-case text less its zone, and that zone's key: empty for none, or the owner's."""
    words = text.split()
    for start in range(len(words)):
        for end in range(min(start + _MOST_WORDS, len(words)), start, -1):
            name = " ".join(words[start:end]).strip("(),.").replace("_", " ")
            if key := _zone_named(name, now, own):
                before = words[: start - (words[start - 1 : start] == ["in"])]
                return " ".join(before + words[end:]), "" if key == own.key else key
    return text, ""


def _zone_named(name: str, now: float, own: ZoneInfo) -> str | None:
    bare = _TIME.sub("", name)
    if name in ("local time", "my time") or bare in _own_abbreviations(own, int(now // 86_400)):
        return own.key
    if bare in _AMBIGUOUS:
        raise UsageError(
            f"{bare.upper()} is the name of several time zones. Name the place, as in "
            f"{_AMBIGUOUS[bare]}."
        )
    if offset := _OFFSET.fullmatch(bare):
        return _at_offset(offset[1], int(offset[2]), int(offset[3] or 0))
    if bare in _ABBREVIATIONS:
        return _ABBREVIATIONS[bare]
    # A city needs the word "time": in "lunch at 1 in Paris" it is only where lunch is.
    is_spelt_out = bare != name or re.match(r"[a-z]{2,}/[a-z]", name)
    return _places().get(bare) if is_spelt_out else None


def _at_offset(sign: str, hours: int, minutes: int) -> str:
    if not minutes and hours <= (14 if sign == "+" else 12):
        return f"Etc/GMT{'-' if sign == '+' else '+'}{hours}" if hours else "UTC"  # its sign flips
    if key := _ODD_OFFSETS.get(f"{sign}{hours}:{minutes}"):
        return key
    raise UsageError(
        f"No time zone stays at UTC{sign}{hours}:{minutes:02}. Name the place, as in 'Sydney time'."
    )


def _own_abbreviations(zone: ZoneInfo, day: int) -> set[str]:
    """Of both seasons: in Shanghai, CST is not Chicago's. But GMT never means summer time."""
    moments = (datetime.fromtimestamp((day + ahead) * 86_400, zone) for ahead in (0, 122, 244))
    return {name for m in moments if (name := f"{m:%Z}".lower()).isalpha()} - {"gmt", "utc"}


@cache
def _places() -> dict[str, str]:
    keys = sorted(key for key in available_timezones() if key[0].isupper() and key != "Factory")
    cities = {key.rpartition("/")[2]: key for key in reversed(keys) if not key.startswith("Etc/")}
    spelt = cities | {key: key for key in keys}
    return {name.lower().replace("_", " "): key for name, key in spelt.items()} | _PLACES
