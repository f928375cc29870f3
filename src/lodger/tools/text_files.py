"""Reads and rewrites text in the encoding and with the line ends that a file already has."""

import codecs
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import BinaryIO, TextIO

from lodger.core.text import detect_encoding, storable

LONGEST_LINE = 500  # a longer line counts as several, so that any file can be paged by line
LINE_END = re.compile(r"\r\n|\r|\n")
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_BLOCK = 65536


@dataclass(frozen=True)
class TextFormat:
    codec: str = "utf-8"
    bom: bytes = b""
    newline: str = "\n"

    def decode(self, data: bytes) -> str:
        """Loses nothing: `encode` gives the same bytes back."""
        return data.removeprefix(self.bom).decode(self.codec, self._errors)

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, self._errors)

    def with_line_ends(self, text: str) -> str:
        return text if self.newline == "\n" else LINE_END.sub(self.newline, text)

    @property
    def _errors(self) -> str:
        return "surrogatepass" if self.codec.endswith(("-le", "-be")) else "surrogateescape"


def sniff(head: bytes) -> TextFormat | None:
    """The format of a file that starts with `head`, or None if it is binary."""
    codec = detect_encoding(head)
    if codec is None or head.startswith(b"%PDF-"):
        return None
    if codec in ("utf-16", "utf-32"):  # these would write this machine's byte order
        codec += "-le" if head.startswith(codecs.BOM_LE) else "-be"
    mark = "\ufeff".encode(codec, "ignore")
    bom = mark if head.startswith(mark) else b""
    sample = head[len(bom) : _BLOCK].decode(codec, "replace")
    if len(_CONTROL.findall(sample)) > max(1, len(sample) // 20):
        return None
    line_end = LINE_END.search(sample)
    return TextFormat(codec, bom, line_end.group() if line_end else "\n")


def as_text(file: BinaryIO, form: TextFormat, last_bytes: int | None = None) -> TextIO:
    """The file with Unix line ends: all of it, or only its end."""
    start = len(form.bom)
    if last_bytes is not None:
        skipped = max(0, file.seek(0, io.SEEK_END) - start - last_bytes)
        start += skipped - skipped % 4  # keeps UTF-16 and UTF-32 in step
    file.seek(start)
    return io.TextIOWrapper(file, form.codec, "replace")


def read_page(text: TextIO, first: int, room: int) -> tuple[str, int | None]:
    """The lines from number `first` that fit, and the number of the next, if there are more."""
    page: list[str] = []
    for line in islice(iter(lambda: text.readline(LONGEST_LINE), ""), first - 1, None):
        room -= len(line)
        if room < 0 and page:
            return storable("".join(page)), first + len(page)
        page.append(line)
    return storable("".join(page)), None


def read_end(text: TextIO, count: int, room: int) -> tuple[str, bool]:
    """As much of the last `count` lines as fits, and whether that is all of them."""
    end = "".join(text.readlines()[-count:])
    if len(end) <= room:
        return storable(end), True
    whole_lines = end[-room - 1 :].partition("\n")[2]
    return storable(whole_lines if whole_lines.strip() else end[-room:]), False


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines two versions share at their start, and how many more at their end."""

    def shared(first: Iterable[str], second: Iterable[str]) -> int:
        return sum(takewhile(bool, map(str.__eq__, first, second)))

    start = shared(old, new)
    return start, shared(reversed(old[start:]), reversed(new[start:]))
