"""Reads JSON and Python literals as models misspell them.

It forgives punctuation between values, and never changes or completes a string: where the meaning
is in doubt it raises `UnreadableError`.
"""

import math
import re
from typing import Any

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.core.text import storable

MAX_DEPTH = 64
MAX_TOKENS = 40_000  # read from one text; what lies beyond is not searched for calls
CHARACTERS_PER_TOKEN = 100  # the cost of scanning a long string

_GAP = deferred(r"(?:\s++|//[^\n]*+|#[^\n]*+|/\*[^*]*+\*/)*+")
_SPACE = deferred(r"\s*+")
_QUOTE = deferred(r"""r?(?:\"\"\"|'''|"|')|[“‘]|<\|"\|>|<escape>""")
_CLOSING_QUOTE = {"“": "”", "‘": "’"}
_BODY = {
    quote: re.compile(rf"(?:[^\\{quote[0]}]++|\\.|(?!{quote}){quote[0]})*+", re.DOTALL)
    for quote in ('"', "'", '"""', "'''")
}
_ESCAPE = deferred(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = dict(zip("nrtbf\"'\\/", "\n\r\t\b\f\"'\\/", strict=True))
_SCALAR = deferred(
    r"(-?(?:0|[1-9]\d{0,99})(\.\d{1,99})?([eE][-+]?\d{1,3})?|(?ai:true|false|null|none))"
    r"(?=\s*+(?:[,}\])<`#/\"]|\Z))",
    re.ASCII,
)
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_BARE_KEY = deferred(r"--([\w-]++)\s*+=?|([\w$-]++)\s*+(?:=>|[:=])")
_SEPARATOR = deferred(r"\s*+(?:=>|[:=])")
_BARE_VALUE = deferred(r"(?:[^{},\n]++|,(?!\s*+(?:[\w-]++\s*+:|\}|\n)))++(?=[,}\n])")
_NEXT_KEY = deferred(r"""(?<=\s)(?:"[\w -]{1,64}"\s*+:|--\w|\w++\s*+[:=])""")
_ABANDONED = deferred(r"\Z|</|<[|｜]|<\w+\|>|\[/|\[END|```")


class UnreadableError(Exception):
    def __init__(self, at: int) -> None:
        self.at = at  # the length of the text, if more text might have cured it


class ExhaustedError(Exception):
    """The text has used up `MAX_TOKENS`."""


class Literals:
    """Reads values out of one text. All reads share a budget, which keeps the work linear."""

    def __init__(self, text: str, budget: int = MAX_TOKENS) -> None:
        self.text = text
        self.unclosed = False  # the last read had to supply a closing bracket
        self.budget = budget

    def spend(self, characters: int = 0) -> None:
        self.budget -= 1 + characters // CHARACTERS_PER_TOKEN
        if self.budget < 0:
            raise ExhaustedError

    def value(self, at: int) -> tuple[Any, int]:
        """The value that starts at `at`, and where it ends."""
        self.unclosed = False
        return self._value(at, 0)

    def arguments(self, at: int) -> tuple[list[Any], Json, int]:
        """The positional and named arguments in the parentheses that open at `at`."""
        self.unclosed = False
        positional: list[Any] = []
        named: Json = {}
        at = self._skip(_GAP, at + 1)
        while not self.text.startswith(")", at):
            if named or _BARE_KEY.match(self.text, at):
                at = self._pair(named, at, 1, bare_values=False)
            else:
                value, at = self._value(at, 1)
                positional.append(value)
            at = self._after_item(at, ")")
            if self.unclosed and not self.text.startswith(")", at):
                return positional, named, at
        return positional, named, at + 1

    def _value(self, at: int, depth: int) -> tuple[Any, int]:
        at = self._skip(_SPACE, at)
        first = self.text[at : at + 1]
        if depth > MAX_DEPTH:
            raise UnreadableError(at)
        if first == "{":
            return self._object(at, depth + 1)
        if first in ("[", "("):
            return self._array(at, depth + 1)
        if quote := _QUOTE.match(self.text, at):
            return self._string(quote)
        if scalar := _SCALAR.match(self.text, at):
            return _scalar(scalar), scalar.end()
        raise UnreadableError(at)

    def _object(self, at: int, depth: int) -> tuple[Json, int]:
        pairs: Json = {}
        at = self._skip(_GAP, at + 1)
        while not self.text.startswith("}", at):
            at = self._after_item(self._pair(pairs, at, depth, bare_values=True), "}")
            if self.unclosed and not self.text.startswith("}", at):
                return pairs, at
        return pairs, at + 1

    def _array(self, at: int, depth: int) -> tuple[list[Any], int]:
        closer = "]" if self.text[at] == "[" else ")"
        items: list[Any] = []
        at = self._skip(_GAP, at + 1)
        while not self.text.startswith(closer, at):
            item, at = self._value(at, depth)
            items.append(item)
            at = self._after_item(at, closer)
            if self.unclosed and not self.text.startswith(closer, at):
                return items, at
        return items, at + 1

    def _pair(self, pairs: Json, at: int, depth: int, bare_values: bool) -> int:
        if quote := _QUOTE.match(self.text, at):
            key, at = self._string(quote)
            if not (separator := _SEPARATOR.match(self.text, at)):
                raise UnreadableError(self._skip(_SPACE, at))
            at, bare_values = separator.end(), False
        elif bare := _BARE_KEY.match(self.text, at):
            key, at = bare[1] or bare[2], bare.end()
        else:
            raise UnreadableError(at)
        at = self._skip(_SPACE, at)
        if bare_values and not self._starts_literal(at):
            value, at = self._bare_value(at)
        else:
            value, at = self._value(at, depth)
        if pairs.setdefault(key, value) != value:
            raise UnreadableError(at)
        return at

    def _starts_literal(self, at: int) -> bool:
        if scalar := _SCALAR.match(self.text, at):
            return not self.text.startswith("/", scalar.end())
        return self.text.startswith(("{", "["), at) or bool(_QUOTE.match(self.text, at))

    def _bare_value(self, at: int) -> tuple[Any, int]:
        bare = _BARE_VALUE.match(self.text, at)
        self.spend((bare.end() if bare else len(self.text)) - at)
        if not bare:
            raise UnreadableError(at)
        return bare[0].strip(), bare.end()

    def _after_item(self, end: int, closer: str) -> int:
        """Where the next item or the closer stands."""
        at = self._skip(_GAP, end)
        if self.text.startswith(",", at):
            self.unclosed = False
            return self._skip(_GAP, at + 1)
        if self.text.startswith(closer, at) or _NEXT_KEY.match(self.text, at):
            return at
        # A forgotten last bracket is harmless only after a value that closed itself.
        if self.text[end - 1] in "\"'}]>" and _ABANDONED.match(self.text, at):
            self.unclosed = True
            return end
        raise UnreadableError(at)

    def _string(self, opening: re.Match[str]) -> tuple[str, int]:
        quote, start = opening[0].removeprefix("r"), opening.end()
        closer = _CLOSING_QUOTE.get(quote, quote)
        end = self._skip(_BODY[quote], start) if quote in _BODY else self.text.find(closer, start)
        if end < 0 or not self.text.startswith(closer, end):
            self.spend(len(self.text) - start)
            raise UnreadableError(len(self.text))
        self.spend(end - start)
        body = self.text[start:end]
        return body if opening[0][0] in "r<" else unescape(body), end + len(closer)

    def _skip(self, pattern: re.Pattern[str], at: int) -> int:
        match = pattern.match(self.text, at)
        end = match.end() if match else at
        self.spend(end - at)
        return end


def unescape(body: str) -> str:
    """An escape that JSON does not know, as in a Windows path, keeps its backslash."""

    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, escape[0])

    return storable(_ESCAPE.sub(character, body)) if "\\" in body else body


def _scalar(match: re.Match[str]) -> Any:
    word = match[1].lower()
    if word in _CONSTANTS:
        return _CONSTANTS[word]
    if not (match[2] or match[3]):
        return int(word)
    if math.isfinite(number := float(word)):
        return number
    raise UnreadableError(match.start())


def whole_value(text: str) -> Any:
    """The one value that `text` holds, or `UnreadableError`."""
    try:
        value, end = Literals(text).value(0)
    except ExhaustedError:
        raise UnreadableError(0) from None
    if text[end:].strip():
        raise UnreadableError(end)
    return value
