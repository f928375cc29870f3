"""Reads arguments that are written as XML-like elements."""

import re
from collections.abc import Callable
from typing import NamedTuple

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery.fields import without_closing_markers
from lodger.recovery.literals import Literals
from lodger.recovery.markers import is_glue, is_html

_KEY = r"[\w.-]{1,64}+"
_KIND = r"[^<>\s/]{0,30}?\s?(?:param(?:eter)?|arg(?:ument)?|field|property|input)"
_CLOSER = (
    r"<[|｜]?(?:/|end_?)[^<>\n]{0,30}?(?:param(?:eter)?|arg(?:ument)?|field|property|input)[|｜]?>"
)


class Style(NamedTuple):
    opener: re.Pattern[str]  # has the group `key`
    closer: str  # a pattern, in which KEY stands for the key


STYLES = (
    # <parameter=KEY>, <param name="KEY">
    Style(
        re.compile(
            rf"<{_KIND}(?:[=:]|\s(?:[^<>\n]{{0,60}}?\s)?(?:name|key)=)[\"']?(?P<key>{_KEY})"
            r"[\"']?(?:\s+value=\"(?P<value>[^\"]*+)\"\s*/|[^<>\n]{0,80}+)>",
            re.IGNORECASE,
        ),
        _CLOSER,
    ),
    # <arg_key>KEY</arg_key><arg_value>
    Style(
        re.compile(
            rf"<[^<>\s/]{{0,30}}?(?:key|name)[^<>\s]{{0,12}}>\s*+(?P<key>{_KEY})\s*+"
            r"(?:</[^<>\s]{1,50}>\s*+)?<[^<>\s/]{0,30}?val[^<>\s]{0,12}>"
        ),
        r"</[^<>\s]{0,30}?val[^<>\s]{0,12}>",
    ),
    # <|open|>argument key="KEY"<|sep|>
    Style(
        re.compile(
            rf"<\|\w+\|>\s?(?:arg|param)\w*+ (?:key|name)=\"(?P<key>{_KEY})\"[^<>\n]{{0,80}}+"
            r"<\|\w+\|>"
        ),
        r"<\|(?:close|end)\w*\|>(?:\w+<\|sep\|>)?",
    ),
)
# <KEY>
_PLAIN = Style(re.compile(rf"<(?P<key>{_KEY})(?: type=\"\w+\")?>"), "</KEY>")
_CALL_CLOSER = deferred(
    r"</[^<>\n]{0,30}?(?:function|invoke|tool|call)[^<>\n]{0,20}>|<[^<>\s]{0,30}call[^<>\s]{0,9}\|>"
    r"|<\|\w{0,20}?end\w{0,20}\|>"
)
_TAG_PREFIX = deferred(r"\]<\]\w{1,20}+\[>\[")  # MiniMax puts one before every tag
_BETWEEN = deferred(
    rf"(?:\s++|{_TAG_PREFIX.pattern}|</?(?:param(?:eter)?|arg(?:ument)?)>(?=\s*+<))*+"
)
_CDATA = deferred(r"\s*<!\[CDATA\[(.*)\]\]>\s*", re.DOTALL)


def opening(
    text: str, at: int, declared: Callable[[str], bool]
) -> tuple[Style, re.Match[str]] | None:
    """The argument element that opens at `at`, if one does."""
    for style in STYLES:
        if match := style.opener.match(text, at):
            return style, match
    match = _PLAIN.opener.match(text, at)
    if match and (declared(match["key"]) or not _is_wrapper(match["key"])):
        return _PLAIN, match
    return None


def read_elements(
    literals: Literals, at: int, declared: Callable[[str], bool]
) -> tuple[Json | None, int, bool]:
    """The arguments from `at` on, where they end, and whether a closing tag follows them."""
    text = literals.text
    args: Json = {}
    end = at
    while found := opening(text, at, declared):
        style, match = found
        if style is _PLAIN and args and not _closes(literals, match):
            break
        value, end = _value(literals, style, match)
        if args.setdefault(match["key"], value) != value:
            return None, end, True
        gap = _BETWEEN.match(text, end)
        at = gap.end() if gap else end
    return args, end, bool(re.match(r"</[^<>]+>|<\|(?:close|\w*end)", text[at : at + 80]))


def _is_wrapper(tag: str) -> bool:
    return (
        is_glue(tag)
        or is_html(f"<{tag}>")
        or bool(re.search(r"tool|call|sep|think", tag, re.IGNORECASE))
    )


def _closes(literals: Literals, opener: re.Match[str]) -> bool:
    literals.spend(len(literals.text) - opener.end())
    return f"</{opener['key']}>" in literals.text[opener.end() :]


def _value(literals: Literals, style: Style, opener: re.Match[str]) -> tuple[str, int]:
    text, start = literals.text, opener.end()
    if (inline := opener.groupdict().get("value")) is not None:
        return inline, start
    if style is _PLAIN:
        found = text.find(closing := f"</{opener['key']}>", start)
        span = (found, found + len(closing)) if found >= 0 else None
    else:
        closer = re.compile(style.closer, re.IGNORECASE).search(text, start)
        span = closer.span() if closer else None
    stop = span[0] if span else len(text)
    literals.spend((stop - start) * 4)
    following = None if style is _PLAIN else style.opener.search(text, start, stop)
    if span and not following:
        return _trimmed(text[start:stop]), span[1]
    # Its closing tag is missing, so it runs up to the next argument or the end of the call.
    stop = following.start() if following else stop
    if call_closer := _CALL_CLOSER.search(text, start, stop):
        stop = call_closer.start()
    return without_closing_markers(text[start:stop]), stop


def _trimmed(value: str) -> str:
    """Without the line breaks and padding of the layout; indentation and blank lines stay."""
    if value.endswith("[>["):
        value = _TAG_PREFIX.sub("", value)
    if cdata := _CDATA.fullmatch(value):
        return cdata[1]
    padded = value[:1].isspace() and value[-1:] in (" ", "\t")
    if padded and "\n" not in value.strip():
        return value.strip()
    if value.startswith(("\n", "\r\n")):
        return value.partition("\n")[2].removesuffix("\n").removesuffix("\r")
    return value
