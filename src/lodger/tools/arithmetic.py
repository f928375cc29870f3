"""Exact arithmetic, on expressions as people and small models write them."""

import ast
import decimal
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from lodger.core.errors import ToolError
from lodger.tools.tables.numbers import CURRENCY

LONGEST = 1000  # characters
MOST_DIGITS = 1000
PLACES = 10  # shown of a result that does not end
_EXACT_BITS = 20_000  # a longer power is rounded
_ROUNDED = decimal.Context(prec=60, Emax=MOST_DIGITS, Emin=-MOST_DIGITS)
_SIGNS = str.maketrans(
    {"×": "*", "·": "*", "⋅": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "²": "**2", "³": "**3"}
    | {"[": "(", "]": ")", "π": "pi"}
)
_NUMBER = re.compile(
    r"""(?P<english>[1-9]\d{0,2}(?:(?:,\d{2,3})*,\d{3}|(?:[ '’]\d{3})+)(?:\.\d+)?(?!\d|,\d))
    |(?P<continental>[1-9]\d{0,2}(?:[. ]\d{3})+,\d+|[1-9]\d{0,2}(?:\.\d{3}){2,})
    |(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3}(?!\d))?""",
    re.VERBOSE,
)
_REWRITES = (
    (r"(?<![a-z])x(?![a-z])", "*"),
    (r"%\s*of\b", "% *"),
    (r"%\s*off\b", "% @"),
    (r"(n\d+)\s*%(?!\s*[\w(])", r"percent(\1)"),
    (r"\bmod\b", "%"),
    (r"√\s*(n\d+)", r"sqrt(\1)"),
    (r"√", "sqrt"),
    (r"(n\d+|\))\s*\(", r"\1*("),
)


class _Percent(Fraction):
    """Added to a plain number, it is a share of that number."""


def calculation(expression: str) -> str:
    """Such as `15% of 80 = 12`."""
    shown = " ".join(expression.split()).strip("=?` ")
    if not 0 < len(shown) <= LONGEST:
        raise ToolError(f"Give an expression of up to {LONGEST} characters, such as 15% of 80.")
    if re.search(r"\b\d{4}-\d\d-\d\d\b", shown):
        raise ToolError("That holds a date, and only numbers can be calculated with.")
    try:
        value = _evaluate(shown)
        if abs(value) >= 10**MOST_DIGITS:
            raise OverflowError
    except ZeroDivisionError:
        raise ToolError(f"{shown} divides by zero, so it has no result.") from None
    except (OverflowError, decimal.Overflow):
        raise ToolError(f"{shown} is too large. The limit is {MOST_DIGITS} digits.") from None
    except decimal.InvalidOperation:
        raise ToolError(f"{shown} takes a root of a negative number, which has none.") from None
    text = _in_digits(value)
    return f"{shown} {'=' if Fraction(text) == value else '≈'} {text}"


def _evaluate(shown: str) -> Fraction:
    from simpleeval import InvalidExpression, SimpleEval  # type: ignore[import-untyped]

    source, names = _as_python(shown)
    try:
        tree = ast.parse(source.strip(), mode="eval").body
        if all(isinstance(node, _ALLOWED) for node in ast.walk(tree)):
            value = SimpleEval(_OPERATORS, _FUNCTIONS, names).eval(source, tree)
            if isinstance(value, Fraction):
                return value
    except (InvalidExpression, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        pass
    raise ToolError(
        f"Can't calculate {shown[:80]}. Use numbers with + - * / ^ %, sqrt, round, min, max "
        "or abs. To count or total a file, give its path."
    )


def _as_python(shown: str) -> tuple[str, dict[str, Fraction]]:
    """Each number becomes a name, so that none passes through a float."""
    names = {"pi": Fraction("3.14159265358979323846264338327950288")}

    def named(number: re.Match[str]) -> str:
        digits = re.sub("[ '’]", "", number[0])
        if number["continental"]:
            digits = digits.replace(".", "").replace(",", ".")
        names[name := f"n{len(names)}"] = Fraction(digits.replace(",", ""))
        return f" {name} "

    text = re.sub(f"[{CURRENCY}]", "", shown.lower().translate(_SIGNS)).replace("math.", "")
    if re.search(r"(?:min|max|sum|average|round|pow) ?\(", text):
        # With no space after any of them, the commas in max(100,200) part its arguments.
        lists = r"(?:min|max|sum|average) ?\((?:(?!, )[^()])*\)"
        text = re.sub(lists, lambda call: call[0].replace(",", ", "), text)
        text = re.sub(r"(\.\d+),", r"\1, ", text)
    else:
        text = re.sub(r"(?<![\d.,])(0(?=,)|\d+(?!,\d{3}\b)),(\d+)(?![\d.,])", r"\1.\2", text)
    text = _NUMBER.sub(named, text)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text, names


def _in_digits(value: Fraction) -> str:
    if value.denominator == 1 and abs(value) < 10**60:
        return str(value)
    close = _decimal(value)
    if not -PLACES < close.adjusted() < 40:
        return f"{close.normalize(decimal.Context(prec=PLACES)):e}"
    if len(f"{close:f}") <= 30:
        return f"{close:f}"
    return f"{close:.{PLACES + max(-close.adjusted() - 1, 0)}f}".rstrip("0").rstrip(".")


def _decimal(value: Fraction) -> Decimal:
    return _ROUNDED.divide(value.numerator, value.denominator)


def _additive(sign: int) -> Callable[[Fraction, Fraction], Fraction]:
    def add(left: Fraction, right: Fraction) -> Fraction:
        if not isinstance(right, _Percent):
            return left + sign * right
        if isinstance(left, _Percent):
            return _Percent(left + sign * right)
        return left * (1 + sign * right)

    return add


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    bits = max(base.numerator.bit_length(), base.denominator.bit_length())
    if exponent.denominator == 1 and bits * abs(exponent) <= _EXACT_BITS:
        return base**exponent.numerator
    rounded = _ROUNDED.power(_decimal(base), _decimal(exponent))
    if base and not rounded:  # too small to tell from zero
        raise OverflowError
    return Fraction(rounded)


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as at school."""
    if places.denominator != 1:
        raise ValueError
    scale = _power(Fraction(10), places)
    return math.floor(abs(value) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


_ALLOWED = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, ast.operator, ast.unaryop)
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: _additive(1),
    ast.Sub: _additive(-1),
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: lambda left, right: Fraction(left // right),
    ast.Mod: operator.mod,
    ast.MatMult: lambda share, price: price * (1 - share),  # "off"
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Fraction]] = {
    "percent": lambda value: _Percent(value / 100),
    "sqrt": lambda value: Fraction(_ROUNDED.sqrt(_decimal(value))),
    "round": _round,
    "pow": _power,
    "abs": abs,
    "min": min,
    "max": max,
    "sum": lambda first, second, *others: sum(others, first + second),
    "average": lambda first, second, *others: sum(others, first + second) / (2 + len(others)),
}
