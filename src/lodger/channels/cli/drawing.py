"""Lays Markdown out for a terminal. Whatever the width, text wraps and is never cropped."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import zip_longest

from rich.console import Console
from rich.segment import Segment
from rich.text import Text

from lodger.channels.markdown.blocks import QUOTED, Block, TextRun, with_addresses

STYLES = {"strong": "bold", "em": "italic", "s": "strike", "code": "cyan"}
NARROWEST_COLUMN = 8
COLOURING_SECONDS = 0.5
BETWEEN_CELLS = Text.assemble((" │ ", "dim"))


def draw(blocks: list[Block], console: Console, coloured: bool = False) -> list[list[Segment]]:
    """The lines. Only the main thread may ask for `coloured` code."""
    lines = _lines(blocks, _colour_code(blocks) if coloured else {}, console)
    return [list(line.render(console)) for line in lines]


def _lines(blocks: list[Block], colours: dict[int, Text], console: Console) -> Iterator[Text]:
    for number, block in enumerate(blocks):
        if block.spaced:
            yield Text()
        first = "".join("▌ " if mark == QUOTED else mark for mark in block.margin)
        rest = "".join(char if char == "▌" else " " for char in first)
        if len(first) > console.width // 2:  # no room for a margin: the markers lead the text
            lines = _body(block, colours.get(number), console, console.width)
            lead = " ".join([*first.split(), ""])
            yield from _wrap(Text(lead) + Text("\n").join(lines), console, console.width)
            continue
        for line in _body(block, colours.get(number), console, console.width - len(first)):
            yield Text.assemble((first, "dim"), line)
            first = rest


def _body(block: Block, coloured: Text | None, console: Console, width: int) -> list[Text]:
    match block.kind:
        case "table":
            return list(_table(block, console, width))
        case "rule":
            return [Text("─" * min(width, 40), "dim")]
        case "code":
            label = _wrap(Text(block.language, "dim"), console, width) if block.language else []
            return label + _wrap(coloured or Text(block.runs[0].text, "cyan"), console, width)
        case _:
            style = "bold underline" if block.kind == "heading" else ""
            return _wrap(_styled(block.runs, style), console, width)


def _styled(runs: list[TextRun], style: str = "") -> Text:
    text = Text(style=style)
    for run in with_addresses(runs):
        styles = [STYLES[name] for name in run.styles] + ["underline"] * bool(run.link)
        text.append(run.text, " ".join(styles))
    return text


def _wrap(text: Text, console: Console, width: int) -> list[Text]:
    return list(text.wrap(console, max(width, 2), overflow="fold", tab_size=4))


def _table(table: Block, console: Console, width: int) -> Iterator[Text]:
    rows = [
        [_styled(cell, "" if number else "bold") for cell in row]
        for number, row in enumerate(table.rows)
    ]
    for cell in (cell for row in rows for cell in row):
        cell.expand_tabs(4)
    needs = [max(2, *(cell.cell_len for cell in column)) for column in zip(*rows, strict=True)]
    room = width - len(BETWEEN_CELLS) * (len(needs) - 1)
    caps = range(width, NARROWEST_COLUMN - 1, -1)
    cap = next((cap for cap in caps if sum(min(need, cap) for need in needs) <= room), None)
    if cap is None:
        for row in rows:
            yield from _wrap(BETWEEN_CELLS.join(row), console, width)
        return
    widths = [min(need, cap) for need in needs]
    for row in rows:
        wrapped = [_wrap(cell, console, each) for cell, each in zip(row, widths, strict=True)]
        for pieces in zip_longest(*wrapped, fillvalue=Text()):
            yield BETWEEN_CELLS.join(map(_padded, pieces, widths, table.flush_right))
        if row is rows[0]:
            yield Text("─┼─".join("─" * each for each in widths), "dim")


def _padded(piece: Text, width: int, flush_right: bool) -> Text:
    gap = " " * (width - piece.cell_len)
    return Text.assemble(gap, piece) if flush_right else Text.assemble(piece, gap)


def _colour_code(blocks: list[Block]) -> dict[int, Text]:
    """By block. A lexer that fails, or takes for ever over odd text, costs only the colours."""
    wanted = {number: block for number, block in enumerate(blocks) if block.language}
    colours: dict[int, Text] = {}
    if wanted:
        from rich.syntax import Syntax

        with suppress(Exception), _cpu_limit(COLOURING_SECONDS):
            for number, block in wanted.items():
                code, language = block.runs[0].text.expandtabs(4), block.language.split()[0]
                text = Syntax("", language, theme="ansi_dark").highlight(code)
                text.remove_suffix("\n")
                if text.plain == code:  # some lexers rewrite what they read
                    colours[number] = Text(code, spans=text.spans)
    return colours


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, interrupt)
    # It repeats, since an error that lands in a finalizer is swallowed.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
