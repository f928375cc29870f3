"""Where an element's value ends, although it may hold tags like its own, and whole calls.

Models don't escape their values. So tags are paired off, and a closing tag that is left over shows
that the value went on. Where two readings remain, none is taken.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from lodger.core.patterns import deferred
from lodger.recovery.literals import Literals
from lodger.recovery.markers import CALL_MARKER

TAG_PREFIX = deferred(r"\]<\]\w{1,20}+\[>\[")  # MiniMax puts one before every tag
CDATA = deferred(r"<!\[CDATA\[")
_CDATA_VALUE = deferred(rf"\s*+{CDATA.pattern}")
_CALL_CLOSER = deferred(
    r"</[^<>\n]{0,30}?(?:function|invoke|tool|call|arguments|parameters)[^<>\n]{0,20}>"
    r"|<[^<>\s]{0,30}call[^<>\s]{0,9}\|>|<\|\w{0,20}?end\w{0,20}\|>"
    r"|<\|close\|>"
)
_CALL_OPENER = deferred(CALL_MARKER)
_MARKUP_NEXT = deferred(r"\s*+(?:<|\]<\]|\[/|```|\Z)")
_CLOSING_TAGS = deferred(r"(?:\s++|</[^<>]{1,80}+>)*+")
_ONLY_CLOSERS = deferred(rf"{_CLOSING_TAGS.pattern}\Z")
_AFTER_A_WORD = deferred(r"(?<=[^\s>] )|(?<=[^`]`)")


class Tag(NamedTuple):
    start: int
    end: int
    key: str  # empty for a closing tag
    in_sentence: bool  # it follows a word, as a tag that is spoken of does
    firm: bool  # markup follows it, and not prose

    @property
    def mentioned(self) -> bool:
        return self.in_sentence and not self.firm


class Extent(NamedTuple):
    stop: int  # of the value
    end: int  # of its closing tag
    closed: bool = True


def tags_in(literals: Literals, opener: str, closer: str, remnant: str) -> list[Tag]:
    """The tags of one style, without those in CDATA and those that close themselves."""
    text, tags, at = literals.text, [], 0
    pattern = re.compile(
        rf"(?=[<p])(?:{opener}|{closer}|(?P<cdata>{CDATA.pattern})|(?P<remnant>{remnant}))"
    )
    while tag := pattern.search(text, at):
        literals.spend()
        start, at = tag.span()
        if tag["cdata"]:
            end = text.find("]]>", at)
            literals.spend((end if end > 0 else len(text)) - at)
            at = max(at, end)
        elif tag.groupdict().get("value") is None:
            in_sentence = _AFTER_A_WORD.match(text, start) is not None
            firm = _MARKUP_NEXT.match(text, at) is not None
            tags.append(Tag(start, at, tag["key"] or tag["remnant"] or "", in_sentence, firm))
    return tags


def last_end(later: list[Tag]) -> int:
    """The furthest that a value may reach, given the tags after its opening; or 0."""
    return max((tag.start for tag in _unpaired(later) if tag.firm), default=0)


def measure(
    text: str,
    opener: re.Match[str],
    later: list[Tag],
    wanted: Callable[[str], bool],
    next_key: Callable[[int], str],
) -> Extent | None:
    """None if it is in doubt.

    `wanted` says whether the call still lacks an argument, and `next_key` which opens at a place.
    """
    start = opener.end()
    if _CDATA_VALUE.match(text, start) and text.find("]]>", start) < 0:
        return None
    closers = _unpaired(later)
    balanced = any(tag.firm for tag in closers)
    if not balanced:
        # An opening tag that is only spoken of has no partner, and must not take this value's.
        later = [tag for tag in later if not (tag.key and tag.in_sentence and not wanted(tag.key))]
        closers = _unpaired(later)
    if ends := [tag for tag in closers if tag.firm]:
        if ends[1:] and ends[0].in_sentence and not text[ends[0].end : ends[1].start].strip():
            del ends[0]  # it is the value's last word
        inside = text[start : ends[-1].start]
        torn = inside.count("<![CDATA[") > 1 if balanced else _CALL_OPENER.search(inside)
        following = next_key(ends[0].end)
        if following and wanted(following):
            return Extent(ends[0].start, ends[0].end)
        if following and ends[0].in_sentence and not text[start].isspace():
            return None
        if torn and not ends[1:] and not _ONLY_CLOSERS.match(text, ends[0].end):
            return None  # that tag closes a quoted call, and the value's own never came
        return _among(text, opener, ends, later)
    if closers and not closers[0].mentioned:
        return Extent(closers[0].start, closers[0].end)
    return _unclosed(text, start, later, wanted)


def quotes_a_call(value: object) -> bool:
    return isinstance(value, str) and _CALL_OPENER.search(value) is not None


def _unpaired(tags: list[Tag]) -> list[Tag]:
    """The closing tags that no opening tag accounts for."""
    opened: list[Tag] = []
    left = []
    for tag in tags:
        if tag.key:
            opened.append(tag)
        elif not opened:
            left.append(tag)
        elif opened[-1].in_sentence or not tag.mentioned:
            opened.pop()
    return left


def _among(text: str, opener: re.Match[str], ends: list[Tag], later: list[Tag]) -> Extent | None:
    """Each of `ends` could close the value."""
    first, last, start = ends[0], ends[-1], opener.end()
    spoken_of = first.in_sentence and text[start] != " "
    past_tags = tags.end() if (tags := _CLOSING_TAGS.match(text, first.end)) else first.end
    if first is last:
        goes_on = later[-1] is not last or not _MARKUP_NEXT.match(text, past_tags)
        return None if spoken_of and goes_on else Extent(first.start, first.end)
    on_own_lines = text[start] in "\r\n" and text[last.start - 1] == "\n"
    misplaced = spoken_of or (on_own_lines and text[first.start - 1] != "\n")
    if past_tags >= last.end and not misplaced:
        return Extent(first.start, last.end)  # the closing tag was written twice
    # A left-over tag might as well belong to the value of a later call.
    between = {tag.key for tag in later if tag.key and first.start < tag.start < last.start}
    another = between or _CALL_OPENER.search(text, first.end, last.start)
    if another and (not misplaced or opener["key"] in between):
        return None
    return Extent(last.start, last.end)


def _unclosed(
    text: str, start: int, later: list[Tag], wanted: Callable[[str], bool]
) -> Extent | None:
    """With no closing tag, a value runs up to the next argument or the end of the call."""
    following = next((tag for tag in later if tag.key), None)
    stop = following.start if following else len(text)
    at = text.find("]]>", start) if _CDATA_VALUE.match(text, start) else start
    for closer in _CALL_CLOSER.finditer(text, at, stop):
        if _MARKUP_NEXT.match(text, closer.end()) or not _AFTER_A_WORD.match(text, closer.start()):
            return Extent(closer.start(), closer.start(), closed=False)
    return None if following and not wanted(following.key) else Extent(stop, stop, closed=False)
