"""Markdown as runs of text, each with the Telegram HTML tags around it."""

import html
import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from markdown_it.tree import SyntaxTreeNode as Node

MAX_NESTING = 40
MAX_LINK_BYTES = 2048
MAX_COLUMN_PADDING = 40
BOLD, ITALIC, CODE, PRE, QUOTE = "<b>", "<i>", "<code>", "<pre>", "<blockquote>"
STYLES = {"strong": BOLD, "em": ITALIC, "s": "<s>"}
LINK = '<a href="'

Tags = tuple[str, ...]  # opening tags, outermost first


class Span(NamedTuple):
    text: str
    tags: Tags = ()


def literal(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return re.sub(r"([\\`*_\[\]<>&~#|!=+-]|(?<=\d)[.)](?=\s))", r"\\\1", text)


def parse(markdown: str) -> list[Span]:
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(markdown)
    inner = (child.level for token in tokens for child in token.children or ())
    if max([0, *(token.level for token in tokens), *inner]) >= MAX_NESTING - 1:
        return [Span(markdown)]  # the parser drops what lies deeper
    _keep_ragged_tables(tokens, markdown)
    return list(_blocks(SyntaxTreeNode(tokens).children, (), "", "\n\n"))


def _keep_ragged_tables(tokens: list["Token"], markdown: str) -> None:
    """The parser drops the cells of a row that outruns the header. Such a table stays as typed."""
    lines = re.split(r"\r\n|\r|\n", markdown)
    cells: list[str] = []
    for token in tokens:
        if token.type == "table_open" and token.map:
            table, source, cells = token, "\n".join(lines[slice(*token.map)]), []
        elif token.type == "inline":
            cells.append(token.content)
        elif token.type == "table_close" and _words(source) != _words(" ".join(cells)):
            table.meta["source"] = source


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # A reference definition would vanish from the text, and models use them as footnotes.
    return MarkdownIt("js-default", {"maxNesting": MAX_NESTING}).disable("reference")


def _within(tags: Tags, tag: str) -> Tags:
    return tags if tag in tags else (*tags, tag)


def _blocks(nodes: list["Node"], tags: Tags, indent: str, gap: str) -> Iterator[Span]:
    for index, node in enumerate(nodes):
        if index:
            yield Span(gap + ("" if node.type in ("fence", "code_block") else indent), tags)
        yield from _block(node, tags, indent)


def _block(node: "Node", tags: Tags, indent: str) -> Iterator[Span]:
    match node.type:
        case "heading":
            yield from _inline(node, _within(tags, BOLD), indent)
        case "blockquote":
            yield from _blocks(node.children, _within(tags, QUOTE), indent, "\n\n")
        case "bullet_list" | "ordered_list":
            for index, item in enumerate(node.children):
                marker = f"{item.info}{item.markup} " if node.type == "ordered_list" else "• "
                yield Span((f"\n{indent}" if index else "") + marker, tags)
                yield from _blocks(item.children, tags, indent + "   ", "\n")
        case "fence" | "code_block":
            info = node.info.strip()
            language = re.fullmatch(r"[\w+#.-]{1,32}", info, re.ASCII)
            named = (f'<code class="language-{info}">',) if language else ()
            code = f"{info}\n{node.content}" if info and not language else node.content
            yield Span(code.removesuffix("\n"), (*tags, PRE, *named))
        case "table":
            yield Span(node.meta.get("source") or _table(node), (*tags, PRE))
        case "hr":
            yield Span("———", tags)
        case _:
            yield from _inline(node, tags, indent)


def _inline(parent: "Node", tags: Tags, indent: str) -> Iterator[Span]:
    before = ""
    for node in parent.children:
        match node.type:
            case "softbreak" | "hardbreak":
                yield Span(f"\n{indent}", tags)
            case "code_inline":
                # Telegram lets code be part of a quote, and of nothing else.
                linked = any(tag.startswith(LINK) for tag in tags)
                quoted = (QUOTE,) if QUOTE in tags else ()
                yield Span(node.content, tags if linked else (*quoted, CODE))
            case "link" | "image":
                yield from _link(node, tags, indent)
            case "em" | "strong" if before[-1:].isdigit():  # as in 2*3*4
                yield Span(node.markup, tags)
                yield from _inline(node, tags, indent)
                yield Span(node.markup, tags)
            case "em" | "strong" | "s":
                yield from _inline(node, _within(tags, STYLES[node.type]), indent)
            case "inline":
                yield from _inline(node, tags, indent)
            case _:
                yield Span(node.content, tags)
        before = node.content if node.type == "text" else ""


def _link(node: "Node", tags: Tags, indent: str) -> Iterator[Span]:
    url = str(node.attrs.get("href") or node.attrs.get("src") or "")
    tag = f'{LINK}{html.escape(url, quote=False).replace(chr(34), "&quot;")}">'
    nested = any(outer.startswith(LINK) for outer in tags)
    usable = re.match(r"(?i)https?://\S|mailto:\S", url) and len(tag.encode()) <= MAX_LINK_BYTES
    inner = (*tags, tag) if usable and not nested else tags
    label = list(_inline(node, inner, indent))
    shown = "".join(span.text for span in label).strip()
    yield from label if shown else [Span(url, inner)]
    if inner is tags and shown and url not in ("", shown):
        yield Span(f" ({url})", tags)
    if title := node.attrs.get("title"):
        yield Span(f" ({title})", tags)


def _table(table: "Node") -> str:
    rows = [
        [plain(list(_inline(cell, (), ""))) for cell in row.children]
        for section in table.children
        for row in section.children
    ]
    columns = zip_longest(*rows, fillvalue="")
    widths = [min(max(map(len, column)), MAX_COLUMN_PADDING) for column in columns]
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
