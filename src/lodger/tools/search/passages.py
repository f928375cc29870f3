"""Cuts a file's text into passages of a few lines."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from lodger.tools.text_files import LINE_END

USUAL_LENGTH = 250
LONGEST = 350  # a file or a line up to this length stays whole
_PATH_MARKS = re.compile(r"[/_-]+")


@dataclass(frozen=True)
class Passage:
    path: str  # within the workspace, or absolute in a granted folder
    line: int
    text: str
    untrusted: bool
    words: float  # the share of the query's terms that it or its path holds, weighted by rarity
    meaning: float  # the cosine to the query, or 0 without a vector

    @property
    def score(self) -> float:
        """Unrelated texts have cosines up to about 0.2, which say nothing."""
        return self.words + 2 * max(self.meaning - 0.2, 0)


def split(text: str) -> Iterator[tuple[int, str]]:
    """Each passage with the number of its first line. Blank lines are dropped."""
    is_short = len(text) <= LONGEST
    lines: list[str] = []
    first = length = 0
    for number, line, opens_paragraph in _lines(text):
        is_full = length + len(line) > USUAL_LENGTH
        # A heading stays with what follows it.
        may_end = length > USUAL_LENGTH // 4
        is_good_end = opens_paragraph and length > USUAL_LENGTH // 2
        if not is_short and may_end and (is_full or is_good_end):
            yield first, "\n".join(lines)
            lines, length = [], 0
        if not lines:
            first = number
        lines.append(line)
        length += len(line) + 1
    if lines:
        yield first, "\n".join(lines)


def telling_part(path: str) -> str:
    """The start of an absolute path says nothing of the file."""
    return "/".join(path.split("/")[-3:]) if path.startswith("/") else path


def with_path(path: str, text: str) -> str:
    """What the embedding model reads."""
    path = telling_part(path)
    return f"{_PATH_MARKS.sub(' ', path.rpartition('.')[0] or path)}: {text}"


def _lines(text: str) -> Iterator[tuple[int, str, bool]]:
    after_blank = False
    for number, raw in enumerate(LINE_END.split(text), 1):
        if line := raw.strip():
            for part in [line] if len(line) <= LONGEST else textwrap.wrap(line, USUAL_LENGTH):
                yield number, part, after_blank or line.startswith("#")
        after_blank = not line
