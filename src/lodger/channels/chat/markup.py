"""Markdown as runs of text, each with the HTML tags around it that chat apps have in common."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from lodger.channels.markdown import blocks
from lodger.channels.markdown.blocks import QUOTED, Block, TextRun, with_addresses

MAX_LINK_BYTES = 2048
MAX_COLUMN_PADDING = 40
BOLD, ITALIC, CODE, PRE, QUOTE = "<b>", "<i>", "<code>", "<pre>", "<blockquote>"
STYLES = {"strong": BOLD, "em": ITALIC, "s": "<s>"}
LINK = '<a href="'
_AS_TYPED = "\ufdd0"  # a noncharacter, which Unicode sets aside for a program's own use

Tags = tuple[str, ...]  # opening tags, outermost first


class Span(NamedTuple):
    text: str
    tags: Tags = ()


def literal(text: str) -> str:
    """Marks `text`, and the notice that it is part of, as no Markdown."""
    return _AS_TYPED + text


def as_typed(text: str) -> list[Span]:
    return list(_spans(blocks.as_typed(text.replace(_AS_TYPED, ""))))


def parse(markdown: str) -> list[Span]:
    return as_typed(markdown) if _AS_TYPED in markdown else list(_spans(blocks.parse(markdown)))


def _spans(found: list[Block]) -> Iterator[Span]:
    before: Tags | None = None
    for block in found:
        tags = (QUOTE,) if QUOTED in block.margin else ()
        if before is not None:
            yield Span("\n\n" if block.spaced else "\n", tags if before else ())
        marks = [mark for mark in block.margin if mark != QUOTED]
        indent = "   " * len(marks)
        margin = "".join(mark if mark.strip() else "   " for mark in marks)
        if margin.strip() or block.kind not in ("code", "table"):
            yield Span(margin, tags)
        yield from _block(block, tags, indent)
        before = tags


def _block(block: Block, tags: Tags, indent: str) -> Iterator[Span]:
    match block.kind:
        case "code":
            code, info = block.runs[0].text, block.language
            if code.strip() and re.fullmatch(r"[\w+#.-]{1,32}", info, re.ASCII):
                yield Span(code, (*tags, PRE, f'<code class="language-{info}">'))
            else:
                yield Span(f"{info}\n{code}" if info else code, (*tags, PRE))
        case "table":
            yield Span(_table(block), (*tags, PRE))
        case "rule":
            yield Span("———", tags)
        case _:
            for run in _linkable(block.runs):
                styles = ("strong", *run.styles) if block.kind == "heading" else run.styles
                yield Span(run.text.replace("\n", f"\n{indent}"), tags + _tags(styles, run.link))


def _tags(styles: tuple[str, ...], link: str) -> Tags:
    if "code" in styles and not link:
        return (CODE,)  # Telegram lets code be part of a quote, and of nothing else
    tags = tuple(STYLES[name] for name in dict.fromkeys(styles) if name in STYLES)
    return (_anchor(link), *tags) if link else tags


def _anchor(link: str) -> str:
    return f'{LINK}{html.escape(link, quote=False).replace(chr(34), "&quot;")}">'


def _linkable(runs: list[TextRun]) -> Iterator[TextRun]:
    """An address that Telegram might drop without a word is written out."""
    for link, group in groupby(runs, lambda run: run.link):
        words = list(group)
        on_the_web = re.match(r"(?i)https?://[\w-]+(\.[\w-]+)+(:\d{1,4})?([/?#]|$)", link)
        fits = len(_anchor(link).encode()) <= MAX_LINK_BYTES
        if on_the_web and fits and any(run.text.strip() for run in words):
            yield from words
        else:
            yield from (run._replace(link="") for run in with_addresses(words))


def _table(table: Block) -> str:
    rows = [
        ["".join(run.text for run in with_addresses(cell)) for cell in row] for row in table.rows
    ]
    widths = [min(max(map(len, column)), MAX_COLUMN_PADDING) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(" | ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def shared(first: Tags, second: Tags) -> int:
    """How many outer tags the two have in common."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))


def to_html(spans: list[Span]) -> str:
    pieces: list[str] = []
    opened: Tags = ()
    for text, tags in [*spans, Span("")]:
        kept = shared(opened, tags)
        pieces += (f"</{tag[1:-1].partition(' ')[0]}>" for tag in reversed(opened[kept:]))
        pieces += (*tags[kept:], html.escape(text, quote=False))
        opened = tags
    return "".join(pieces)


def plain(spans: list[Span]) -> str:
    """With no markup, so a link's address follows its words."""
    pieces, link, label = [], "", ""
    for text, tags in [*spans, Span("")]:
        now = next((html.unescape(t[len(LINK) : -2]) for t in tags if t.startswith(LINK)), "")
        if now != link:
            pieces.append(f" ({link})" if link not in ("", label) else "")
            link, label = now, ""
        label += text if link else ""
        pieces.append(text)
    return "".join(pieces)
