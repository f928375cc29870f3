"""The parser, less all that hides or rewrites text. The page's markdown.js has the same rules."""

import re

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

MAX_CHARS = 200_000
MAX_STEPS = 40_000  # counted, not timed, so that a text always comes out the same
MAX_LEVEL = 40  # a quotation takes one level, a list two
MAX_COLUMNS = 40

# Each of these would swallow part of a log line, a Windows path or a piece of code.
_LOSSY = ["reference", "escape", "entity", "autolink", "image"]
_LINK = re.compile(
    r"(?:(?<!\S)!)?\[((?:[^\[\]]|\[[^\[\]]*\])*)\]"
    r"\(((?i:https?://|mailto:)(?:[^\s()]|\([^\s()]*\))+)\)"
)
_CRON = re.compile(r"\* \*[ /]")


class _TooIntricateError(Exception):
    pass


def tokenize(text: str) -> list[Token] | None:
    """None if it would take too long. A token of type `typed` holds lines to show as they are."""
    if len(text) > MAX_CHARS:
        return None
    env = {"steps": sum(map(text.count, "*~|\n"))}  # one rule may take a whole run of these
    try:
        return _parser.parse(text, env) if env["steps"] <= MAX_STEPS else None
    except _TooIntricateError:
        return None


def _count_step(state: StateBlock | StateInline, *_: object) -> bool:
    state.env["steps"] += 1
    if state.env["steps"] + len(state.tokens) > MAX_STEPS:
        raise _TooIntricateError
    return False


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _keep(state: StateBlock, start: int, end: int) -> bool:
    state.push("typed", "p", 0).content = state.getLines(start, end, state.blkIndent, False)
    state.line = end
    return True


def _too_deep_or_cron(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    as_typed = state.level >= MAX_LEVEL or bool(_CRON.match(_line(state, start)))
    return as_typed and _keep(state, start, start + 1)


def _cells(row: str) -> int:
    return row.strip().replace("\\|", "x").removeprefix("|").removesuffix("|").count("|") + 1


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The stock rule drops the cells of a row that outruns the header."""
    before = len(state.tokens)
    found = rules_block.table(state, start, end, silent)
    if found and not silent:
        columns = _cells(_line(state, start + 1))
        widest = max(_cells(_line(state, number)) for number in range(start, state.line))
        if widest > min(columns, MAX_COLUMNS):
            state.env["steps"] += len(state.tokens) - before
            del state.tokens[before:]
            _keep(state, start, state.line)
            state.tokens[-1].type = "code_block"
    return found


def _link(state: StateInline, silent: bool) -> bool:
    """Only to the web, so that `handlers[0](event)` is no link. An image becomes one too."""
    found = _LINK.match(state.src, state.pos, state.posMax)
    if not found or state.linkLevel:
        return False
    state.push("link_open", "a", 1).attrs = {"href": found[2]}
    limit, (state.pos, state.posMax), state.linkLevel = state.posMax, found.span(1), 1
    state.md.inline.tokenize(state)
    state.pos, state.posMax, state.linkLevel = found.end(), limit, 0
    state.push("link_close", "a", -1)
    return True


def _keep_meant_marks(state: StateInline) -> None:
    """Turns back into text the marks of `__init__.py`, `2*3*4`, `*.py,*.md` and "don`t"."""
    tokens = [token for token in state.tokens if token.type != "text" or token.content]
    padded = ["", *(token.content if token.type == "text" else "" for token in tokens), ""]
    opened = []
    for at, token in enumerate(tokens):
        if token.type == "code_inline" and re.match(r"[A-Za-z0-9]", padded[at][-1:]):
            token.type, token.content = "text", token.markup + token.content + token.markup
        elif token.nesting == 1:
            opened.append(at)
        elif token.nesting == -1:
            start = opened.pop()
            around = padded[start][-1:], padded[start + 2][:1], padded[at][-1:], padded[at + 2][:1]
            if token.tag != "a" and not _is_style(token.markup, *around):
                for mark in (tokens[start], token):
                    mark.type, mark.content, mark.nesting = "text", mark.markup, 0


def _is_style(mark: str, before: str, first: str, last: str, after: str) -> bool:
    if "_" in mark or re.match(r"(?![(\[])[!-~]", before) or re.match(r"[0-9]", after):
        return False
    if mark == "*":
        in_a_path = first in (".", "/") or last in ("\\", "/", "(")
        return not (in_a_path or re.match(r"[A-Za-z]", after))
    return last != "/" or first != "/"


_parser = MarkdownIt("js-default").disable(_LOSSY)
_INTERRUPTS = ["paragraph", "blockquote", "list"]
_parser.block.ruler.before("table", "count", _count_step, {"alt": _INTERRUPTS})
_parser.block.ruler.before("table", "typed", _too_deep_or_cron)
_parser.block.ruler.at("table", _table, {"alt": ["paragraph"]})
_parser.inline.ruler.before("text", "count", _count_step)
_parser.inline.ruler.at("link", _link)
_parser.inline.ruler2.before("fragments_join", "marks", _keep_meant_marks)
