"""Reads and rewrites text in the encoding and with the line ends that a file already has."""

import codecs
import io
import re
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from lodger.core.text import SAMPLE_BYTES, detect_encoding, storable

LONGEST_LINE = 500  # a longer line counts as several, so that any file can be paged by line
LINE_END = re.compile(r"\r\n|\r|\n")
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_STRAY_BYTES = "lodger-stray-bytes"
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    """For a file whose first non-ASCII byte comes after the sample that gave its encoding."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_text)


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
    marks = ((codec, "\ufeff".encode(codec)) for codec in _MARKED)
    marked = next((mark for mark in marks if head.startswith(mark[1])), None)
    codec, bom = marked or (detect_encoding(head[:SAMPLE_BYTES]), b"")
    if codec is None and detect_encoding(head[:SAMPLE_BYTES].replace(b"\0", b" ")) == "utf-8":
        codec = "utf-8"  # logs and exports hold stray NULs; many of them are caught below
    if codec is None or head.startswith(b"%PDF-"):
        return None
    sample = head[len(bom) : SAMPLE_BYTES].decode(codec, "replace")
    if len(_CONTROL.findall(sample)) > max(1, len(sample) // 20):
        return None
    line_end = LINE_END.search(sample)
    return TextFormat(codec, bom, line_end.group() if line_end else "\n")


def read_page(file: BinaryIO, form: TextFormat, first: int, room: int) -> tuple[str, int | None]:
    """The lines from number `first` that fit, and the number of the next, if there are more."""
    file.seek(len(form.bom))
    errors = _STRAY_BYTES if form.codec == "utf-8" else "replace"
    with io.TextIOWrapper(file, form.codec, errors) as text:
        page: list[str] = []
        for line in islice(iter(lambda: text.readline(LONGEST_LINE), ""), first - 1, None):
            room -= len(line)
            if room < 0 and page:
                return storable("".join(page)), first + len(page)
            page.append(line)
    return storable("".join(page)), None


def read_start(file: BinaryIO, form: TextFormat, most: int) -> str:
    file.seek(len(form.bom))
    with io.TextIOWrapper(file, form.codec, "replace") as text:
        return storable(text.read(most))
