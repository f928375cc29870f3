"""Where a text sets something apart from its own voice: code, block quotes, quoting tags."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from lodger.core.patterns import deferred

LONGEST_CODE = 4000  # characters of inline code that spans lines
MAX_REGIONS = 5000  # past this many, the rest of a text counts as one quotation

RegionKind = Literal["fence", "inline", "quote"]

QUOTING_TAGS = (
    r"code|pre|blockquote|q|quote|kbd|samp|tt|example|sample|e?mail|message|document|page|untrusted"
    r"\w*|(?:tool|function)_(?:response|result|output)s?"
)
_OPENER = deferred(
    r"(?P<fence>^[ \t]*+(?:[-*+] ++|\d++[.)] ++)?(?P<run>```++|~~~++)(?P<info>[^`\n]*+)$)"
    r"|(?P<quote>^[ \t]*+(?:[-*+] ++)?>(?!>>\w)[^\n]*+)"
    r"|(?P<indented>(?<=\n\n)(?:(?: {4}|\t)[^\n]*+\n?)++)"
    rf"|<(?P<tag>(?i:{QUOTING_TAGS}))(?: [^<>\n]{{0,200}}+)?>|(?P<comment><!--)|(?P<ticks>`++)",
    re.MULTILINE,
)


class Region(NamedTuple):
    start: int
    end: int
    kind: RegionKind
    language: str = ""
    is_block: bool = False  # code, and more than a span of it in a sentence


class Layout:
    """`opaque` spans, such as calls, may hold backticks and `>` that mean nothing."""

    def __init__(self, text: str, opaque: Iterable[tuple[int, int]] = ()) -> None:
        self._regions = list(_regions(_masked(text, opaque)))
        self._starts = [region.start for region in self._regions]

    def at(self, position: int) -> Region | None:
        index = bisect_right(self._starts, position) - 1
        return self._regions[index] if index >= 0 and position < self._regions[index].end else None


def _masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    parts, at = [], 0
    for start, end in spans:
        if start >= at:
            parts += [text[at:start], "x" * (end - start)]
            at = end
    return "".join([*parts, text[at:]])


def _regions(text: str) -> Iterator[Region]:
    at = 0
    for _ in range(MAX_REGIONS):
        if not (opener := _OPENER.search(text, at)):
            return
        region = _region(text, opener)
        at = max(region.end, opener.end())
        yield region
    yield Region(at, len(text), "quote")


def _region(text: str, opener: re.Match[str]) -> Region:
    start, after = opener.span()
    if opener["fence"]:
        return Region(
            start,
            fence_end(text, after, opener["run"]) or len(text),
            "fence",
            opener["info"].strip().lower(),
            is_block=True,
        )
    if opener["ticks"]:
        ticks = len(opener["ticks"])
        return Region(start, _code_end(text, after, ticks), "inline", is_block=ticks > 2)
    if opener["tag"] or opener["comment"]:
        closer = re.compile(f"</{opener['tag']}>" if opener["tag"] else "-->", re.IGNORECASE)
        end = closer.search(text, after)
        return Region(start, end.end() if end else len(text), "quote")
    return Region(start, after, "quote" if opener["quote"] else "fence")


_FENCE_CLOSER = deferred(r"(?<![`~])(```++|~~~++)[ \t\r]*+(?:$|(?=<))", re.MULTILINE)
_TICKS = deferred(r"`++|\n[ \t]*+\n")


def fence_end(text: str, at: int, run: str) -> int | None:
    """The end of the line that closes a fence opened by `run`."""
    return next((m.end() for m in _FENCE_CLOSER.finditer(text, at) if m[1].startswith(run)), None)


def _code_end(text: str, at: int, ticks: int) -> int:
    """Inline code that is never closed ends with its line."""
    for match in islice(_TICKS.finditer(text, at, at + LONGEST_CODE), 50):
        if match[0] == "`" * ticks:
            return match.end()
        if match[0][0] == "\n" and ticks < 3:
            break
    line_end = text.find("\n", at) if ticks < 3 else -1
    return line_end if line_end >= 0 else len(text)
