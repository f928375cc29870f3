"""Writes spans in Discord's Markdown, so that what is text stays text."""

import html
import re
from itertools import groupby
from urllib.parse import quote

from lodger.channels.chat.markup import BOLD, CODE, ITALIC, LINK, PRE, QUOTE, Span, Tags

GAP = "\N{ZERO WIDTH SPACE}"
MARKS = {BOLD: "**", ITALIC: "*", "<s>": "~~"}
# Discord reads no markup in a bare address, and a backslash there would break it.
# One that could close the marks around it is written as plain text instead.
_BARE = r"""https?://(?![^\s<]*(?:[\\*`]|~~))[^\s<]*[^\s<.,:;"')\]]"""
_SPECIAL = re.compile(rf"({_BARE})|https?:|[\\*_~|`<\[]|^ *(?:[>#]|-(?=#))", re.MULTILINE)
_WRITTEN = re.compile(
    r"\\(.)|```\S*\n(.*?)\n```|`` (.*?) ``|`([^`]*)`|\[(?P<label>[^\]]*)\]\(<(?P<target>[^>]*)>\)"
    r"|<([^>]*)>|(https?://(?:[^\s<*~`]|~(?!~))*)|[*~]|^> ",
    re.DOTALL | re.MULTILINE,
)
_LANGUAGE = re.compile(r'<code class="language-(.*)">')


def to_markdown(spans: list[Span]) -> str:
    written = ""
    for is_quoted, stretch in groupby(spans, lambda span: QUOTE in span.tags):
        text = ""
        for tags, run in groupby(stretch, lambda span: span.tags):
            piece = _styled("".join(span.text for span in run), tags)
            marks_meet = text[-1:] in ("*", "~", "`") and text[-1:] == piece[:1]
            text += GAP * marks_meet + piece
        written += re.sub(r"(?m)^(?!\Z)", "> ", text) if is_quoted else text
    return written


def without_marks(written: str) -> str:
    """What a reader sees of a message that `to_markdown` wrote, with each link's address."""

    def shown(found: re.Match[str]) -> str:
        if found["label"]:
            return f"{without_marks(found['label'])} ({found['target']})"
        return next(filter(None, found.groups()), "")

    return _WRITTEN.sub(shown, written).replace(GAP, "")


def _styled(text: str, tags: Tags) -> str:
    if PRE in tags:
        language = next((found[1] for tag in tags if (found := _LANGUAGE.match(tag))), "")
        return f"```{language}\n{_unfenced(text)}\n```"
    words = text.strip()
    if not words:
        return text
    if CODE in tags:
        return f"`` {_unfenced(text)} ``" if "`" in text else f"`{text}`"
    before, _, after = text.partition(words)  # a mark beside a space is not read as one
    if link := next((html.unescape(t[len(LINK) : -2]) for t in tags if t.startswith(LINK)), ""):
        words = _linked(words, link)
    else:
        words = _escaped(words)
    marks = [MARKS[tag] for tag in tags if tag in MARKS]
    return "".join([before, *marks, words, *reversed(marks), after])


def _linked(words: str, link: str) -> str:
    address = "<" + re.sub(r"[\s<>()\\]", lambda char: quote(char[0]), link) + ">"
    if words == link:
        return address
    if "://" in words or "]" in words:  # Discord would not make a link of those words
        return f"{_escaped(words)} ({address})"
    return f"[{_escaped(words)}]({address})"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: found[1] or f"{found[0][:-1]}\\{found[0][-1]}", text)


def _unfenced(code: str) -> str:
    """Nothing can be escaped in code, so backticks that could end it are set apart."""
    return re.sub(r"`(?=`)", f"`{GAP}", code)
