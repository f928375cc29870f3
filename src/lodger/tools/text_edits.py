"""Adds, removes and replaces text, forgiving what a small model gets slightly wrong. Pure."""

import difflib
import re
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from lodger.core.errors import ToolError
from lodger.core.text import storable
from lodger.tools.text_files import LINE_END, TextFormat

LONGEST_QUOTE = 80
_MOST_MATCHES = 1000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKER = re.compile(
    r"(?P<indent>[ \t]*)(?:(?P<bullet>[-*+])|(?P<number>\d{1,6})(?P<dot>[.)]))"
    r"(?P<gap>[ \t]+)(?P<box>\[[ xX]\][ \t]+)?"
)
_BOX = re.compile(r"\[[ xX]\] ")
_NEW_BLOCK = re.compile(r"#+ |```")
_YAML_KEY = re.compile(r"[\w.-]+:(?:\s|$)")
# `read_file` shows every line end as \n, so any line end matches any other.
_ANY_LINE_END = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"
_AMBIGUOUS = "The old text occurs more than once. Include more of the text around it."


@dataclass(frozen=True)
class TextDocument:
    name: str
    text: str
    form: TextFormat
    quotable: bool  # false if a stranger wrote it: receipts and errors carry no taint

    @property
    def lines(self) -> list[str]:
        """Each with its line end."""
        return _LINE.findall(self.text)

    @property
    def is_yaml(self) -> bool:
        return self.name.lower().endswith((".yaml", ".yml"))


class EditedText(NamedTuple):
    text: str
    receipt: str


def add(document: TextDocument, new: str) -> EditedText:
    """As lines of their own, in the style of the list that ends the file."""
    lines, rest = document.lines, ""
    filled = len(lines)
    while filled and not lines[filled - 1].strip():
        filled -= 1
    receipt = f"Added {_described(new)} to {document.name}."
    style = _closing_list_style(lines[:filled])
    if style and _are_items(new, document):
        new = _as_items(new, style)
        lines, rest = lines[:filled], "".join(lines[filled:])
    text, form = "".join(lines), document.form
    if text and not text.endswith(("\n", "\r")):
        text, new = text + form.newline, new.removeprefix("\n")
    new = form.with_line_ends(new if new.endswith("\n") else new + "\n")
    return EditedText(text + new + rest, receipt)


def remove(document: TextDocument, old: str) -> EditedText:
    text, name = document.text, document.name
    receipt = f"Removed {_described(old)} from {name}."
    exact = _matches(_exact_pattern(old), text)
    is_verbatim = len(exact) == 1 and all(_starts_a_line(text, at) for at in exact[0].span())
    if not is_verbatim and (kept := _without_lines(document.lines, old)) is not None:
        return EditedText(kept, receipt)
    start, end = _chosen(exact, document, old).span()
    text = text[:start] + text[end:]
    if not is_verbatim:
        left = "".join(_line_around(text, start, start))
        reads = f", which now reads {_quoted(left)}" if document.quotable and left.strip() else ""
        receipt = f"Removed {_quoted(old)} from a line of {name}{reads}."
    return EditedText(text, receipt)


def replace(document: TextDocument, old: str, new: str) -> EditedText:
    text = document.text
    matches = _matches(_exact_pattern(old), text)
    if old.strip() and not any(map(_is_whole_word, matches)):
        loose = _matches("(?i)" + r"\s+".join(map(re.escape, old.split())), text)
        # Only a whole line is sure enough to outrank an exact match inside a word.
        loose = list(filter(_is_whole_item if matches else _is_whole_word, loose))
        if loose and (len(loose) == 1 or not matches):
            matches = loose
            # The match leaves out the space around `old`, so that space is still in the file.
            new = new.lstrip() if old[0].isspace() else new
            new = new.rstrip() if old[-1].isspace() else new
    match = _chosen(matches, document, old)
    edited = text[: match.start()] + document.form.with_line_ends(new) + text[match.end() :]
    if edited == text:
        return EditedText(text, f"{document.name} already says {_quoted(new)}.")
    was = match[0] if document.quotable else old
    return EditedText(edited, f"Changed {_quoted(was)} to {_quoted(new)} in {document.name}.")


def has_item(document: TextDocument, item: str) -> bool:
    """An item that is ticked off counts as gone."""
    open_lines = (line for line in document.lines if "[x]" not in line[:10].lower())
    return _folded_item(item) in map(_folded_item, open_lines)


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return storable(line if len(line) <= LONGEST_QUOTE else f"{line[:LONGEST_QUOTE]}…")


def _quoted(text: str) -> str:
    return f'"{shortened(text)}"'


def _described(text: str) -> str:
    items = [_item(line) or line for line in LINE_END.split(text) if line.strip()]
    if not items:
        return "a blank line"
    if len(items) > 3:
        return f"{len(items)} lines, from {_quoted(items[0])} to {_quoted(items[-1])},"
    *first, last = map(_quoted, items)
    return f"{', '.join(first)} and {last}" if first else last


def _closing_list_style(lines: list[str]) -> re.Match[str] | None:
    """The marker of the last outermost item."""
    markers = filter(None, takewhile(bool, map(_MARKER.match, reversed(lines))))
    return min(markers, key=lambda marker: len(marker["indent"]), default=None)


def _are_items(new: str, document: TextDocument) -> bool:
    first = new.lstrip("\r\n")
    starts_a_block = _NEW_BLOCK.match(first) or (document.is_yaml and _YAML_KEY.match(first))
    return bool(new.strip()) and not starts_a_block


def _as_items(new: str, style: re.Match[str]) -> str:
    number, items = int(style["number"] or 0), list[str]()
    for line in LINE_END.split(new.strip("\r\n")):
        if own := _MARKER.match(line):
            number = int(own["number"] or number)
        elif line.strip() and not (items and line[0].isspace()):
            number += 1
            sign = style["bullet"] or f"{number}{style['dot']}"
            box = "[ ] " if style["box"] and not _BOX.match(line) else ""
            line = f"{style['indent']}{sign}{style['gap']}{box}{line.lstrip()}"
        items.append(line)
    return "\n".join(items)


def _item(line: str) -> str:
    marker = _MARKER.match(line)
    return line[marker.end() if marker else 0 :].strip()


def _folded_item(line: str) -> str:
    return " ".join(_item(line).casefold().split())


def _without_lines(lines: list[str], old: str) -> str | None:
    """None unless `old` is whole lines. The strictest likeness that finds any decides."""
    wanted = LINE_END.split(old.strip())
    if not _item(wanted[0]):
        return None
    for likeness in (str.strip, _item, _folded_item):
        have, want = list(map(likeness, lines)), list(map(likeness, wanted))
        starts = (at for at, line in enumerate(have) if line == want[0])
        found = list(islice((at for at in starts if have[at : at + len(want)] == want), 2))
        if len(found) > 1:
            raise ToolError(_AMBIGUOUS)
        if found:
            return "".join(lines[: found[0]] + lines[found[0] + len(want) :])
    return None


def _exact_pattern(old: str) -> str:
    return _ANY_LINE_END.join(map(re.escape, LINE_END.split(old)))


def _matches(pattern: str, text: str) -> list[re.Match[str]]:
    return list(islice(re.finditer(pattern, text), _MOST_MATCHES))


def _chosen(matches: list[re.Match[str]], document: TextDocument, old: str) -> re.Match[str]:
    if not matches:
        near = _nearest_line(document.text, old) if document.quotable else ""
        fix = f"The nearest line is: {near}" if near else "Read the file and copy the text exactly."
        raise ToolError(f"The old text is not in the file. {fix}")
    if len(matches) < _MOST_MATCHES:
        for is_good in (bool, _is_whole_word, _is_whole_item):
            if len(good := list(filter(is_good, matches))) == 1:
                return good[0]
    raise ToolError(_AMBIGUOUS)


def _starts_a_line(text: str, at: int) -> bool:
    return at == 0 or text[at - 1] in "\r\n"


def _line_around(text: str, start: int, end: int) -> tuple[str, str]:
    """What the line holds before `start`, and after `end`."""
    first = text.rfind("\n", 0, start) + 1
    first = max(first, text.rfind("\r", first, start) + 1)
    line_end = LINE_END.search(text, end)
    return text[first:start], text[end : line_end.start() if line_end else len(text)]


def _is_whole_word(match: re.Match[str]) -> bool:
    edges = (match.string[max(at - 1, 0) : at + 1] for at in match.span())
    return not any(re.fullmatch(r"\w\w", edge) for edge in edges)


def _is_whole_item(match: re.Match[str]) -> bool:
    if not _is_whole_word(match):
        return False
    before, after = _line_around(match.string, *match.span())
    return not _item(before) and (not after.strip() or match[0].endswith(("\n", "\r")))


def _nearest_line(text: str, old: str) -> str:
    wanted = old.strip().partition("\n")[0][:200].casefold()
    lines = {line[:200].casefold(): line[:200] for line in text.splitlines()[:5000]}
    holding = [line for line in lines if wanted in line]
    near = holding or difflib.get_close_matches(wanted, lines, n=1)
    return storable(lines[near[0]]) if near else ""
