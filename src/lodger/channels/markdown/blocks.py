"""A reply as a flat list of blocks, which a renderer lays out one by one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from lodger.core.text import printable, storable

if TYPE_CHECKING:
    from markdown_it.token import Token

QUOTED, BULLET = ">", "• "


class TextRun(NamedTuple):
    text: str
    styles: tuple[str, ...] = ()  # of `strong`, `em`, `s` and `code`, outermost first
    link: str = ""
    ends_link: bool = False  # such a run has no text: it is where the address may be shown


@dataclass
class Block:
    kind: Literal["text", "heading", "code", "table", "rule"]
    runs: list[TextRun] = field(default_factory=list)
    language: str = ""  # all that follows a fence's opening
    rows: list[list[list[TextRun]]] = field(default_factory=list)
    flush_right: list[bool] = field(default_factory=list)  # by column
    # For each container: QUOTED, an item's marker, or as many spaces once the marker has been used.
    margin: tuple[str, ...] = ()
    spaced: bool = False  # a blank line comes before it


def as_typed(text: str) -> list[Block]:
    return [Block("text", [TextRun(printable(storable(text)))])]


def parse(text: str) -> list[Block]:
    """Control characters are spelt out first, and no rule decodes anything, so none comes back."""
    from lodger.channels.markdown.rules import tokenize

    blocks = list(_blocks(tokenize(printable(storable(text))) or []))
    cells = (cell for block in blocks for row in block.rows for cell in row)
    runs = (run for runs in (*(block.runs for block in blocks), *cells) for run in runs)
    return blocks if any(run.text.strip() for run in runs) else as_typed(text)


def _blocks(tokens: list["Token"]) -> Iterator[Block]:
    margin: list[str] = []
    lists, spaced, table = 0, False, Block("table")
    for before, token in zip([None, *tokens], tokens, strict=False):
        block, previous = None, before.type if before else ""
        match token.type:
            case "blockquote_open":
                margin.append(QUOTED)
            case "list_item_open":
                margin.append(f"{token.info}{token.markup} " if token.info else BULLET)
            case "bullet_list_open" | "ordered_list_open":
                lists += 1
            case "bullet_list_close" | "ordered_list_close":
                lists -= 1
                spaced = not lists
            case "table_open":
                table = Block("table")
            case "tr_open":
                table.rows.append([])
            case "th_open":
                table.flush_right.append("right" in str(token.attrs.get("style")))
            case "inline" if previous in ("th_open", "td_open"):
                table.rows[-1].append(list(_runs(token)))
            case "table_close":
                block = table
            case _:
                block = _leaf(token, previous)
        if block:
            block.margin, block.spaced = tuple(margin), spaced
            yield block
            margin = [mark if mark == QUOTED else " " * len(mark) for mark in margin]
            spaced = not lists and token.type != "typed"
        if token.type in ("blockquote_close", "list_item_close"):
            margin.pop()


def _leaf(token: "Token", previous: str) -> Block | None:
    match token.type:
        case "inline":
            return Block("heading" if previous == "heading_open" else "text", list(_runs(token)))
        case "typed":
            return Block("text", [TextRun(token.content)])
        case "fence" | "code_block":
            return Block("code", [TextRun(token.content.removesuffix("\n"))], token.info.strip())
        case "hr":
            return Block("rule")
        case "list_item_close" | "blockquote_close" if previous.endswith("_open"):
            return Block("text")  # it is empty, but its marker is to be seen
    return None


def _runs(inline: "Token") -> Iterator[TextRun]:
    depths: Counter[str] = Counter()
    link = ""
    for token in inline.children or ():
        styles = tuple(depths)
        match token.type:
            case "link_open":
                link = str(token.attrs["href"])
            case "link_close":
                yield TextRun("", styles, link, ends_link=True)
                link = ""
            case "softbreak" | "hardbreak":  # a poem or a command's output keeps its lines
                yield TextRun("\n", styles, link)
            case "code_inline":
                yield TextRun(token.content, (*styles, "code"), link)
            case "text":
                yield TextRun(token.content, styles, link)
            case _:
                depths[token.tag] += token.nesting
                depths = +depths


def with_addresses(runs: list[TextRun]) -> Iterator[TextRun]:
    """For a place that has no links: each address follows its words, unless they are the same."""
    label = ""
    for run in runs:
        if not run.ends_link:
            label += run.text if run.link else ""
            yield run
            continue
        if label != run.link:
            yield TextRun(f" ({run.link})" if label.strip() else run.link, run.styles)
        label = ""
