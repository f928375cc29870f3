"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

CURRENCY = "$¢£¤¥\u20a0-\u20c0"
_WRITTEN = re.compile(
    rf"""(?P<open>\()?(?P<sign>[-+])?
    (?P<before>[A-Z]{{0,2}}[{CURRENCY}]|[A-Z]{{3}}(?=\ ))?\ ?(?P<inner>[-(])?
    (?P<digits>[.,]?\d(?:[\d.,'’\ ]{{0,40}}\d)?)(?P<exponent>[eE][-+]?\d\d?)?\ ?
    (?P<after>[%{CURRENCY}]|[^\W\d_]{{1,3}})?(?P<close>[-)])?""",
    re.VERBOSE,
)
_FULL_WIDTH = re.compile("[\uff01-\uff5e\uffe0-\uffe6]+")
_BY_MARK = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}})(?:[{mark}](\d+))?")
    for mark, gap in ((".", "[, '’]"), (",", "[. '’]"))
}


class Written(NamedTuple):
    readings: dict[str, Decimal]  # by decimal mark: 1,234 has two that differ
    unit: str


@lru_cache(maxsize=4096)
def written_number(cell: str) -> Written | None:
    plain = _FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), cell)
    parts = _WRITTEN.fullmatch(" ".join(plain.replace("−", "-").lstrip("'").split()))
    if not parts or (parts["close"] == ")") != ("(" in (parts["open"], parts["inner"])):
        return None
    sign = "-" if parts["sign"] == "-" or parts["inner"] or parts["close"] else ""
    readings = {}
    for mark, pattern in _BY_MARK.items():
        if digits := pattern.fullmatch(parts["digits"]):
            whole = re.sub(r"\D", "", digits[1])
            readings[mark] = Decimal(f"{sign}{whole}.{digits[2] or ''}{parts['exponent'] or ''}")
    return Written(readings, parts["before"] or parts["after"] or "") if readings else None


def decimal_marks(cells: list[str]) -> set[str]:
    """The marks that some cell can't be read without."""
    numbers = filter(None, map(written_number, set(cells)))
    return {mark for number in numbers if len(number.readings) == 1 for mark in number.readings}


def with_unit(value: Decimal, unit: str) -> str:
    digits = f"{abs(value):.0f}" if value == value.to_integral_value() else f"{abs(value):f}"
    sign = "-" if value < 0 else ""
    if unit.isalpha():
        return f"{sign}{digits} {unit}"
    return f"{sign}{digits}%" if unit == "%" else f"{sign}{unit}{digits}"
