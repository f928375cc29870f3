"""The text of any file, be it plain text or a document.

A document is parsed in a process of its own, since a hostile one can take any amount of memory or
time, and a thread can be neither limited nor stopped.
"""

import subprocess
import sys
import threading
from pathlib import Path
from typing import BinaryIO

from lodger.core.errors import ToolError
from lodger.core.text import SAMPLE_BYTES, storable
from lodger.safe_files import open_regular
from lodger.tools.document_formats import REFUSED, TOO_LARGE, Kind
from lodger.tools.text_files import as_text, sniff

MOST_SECONDS = 30
_PARSERS = threading.BoundedSemaphore(2)  # each may use all of its memory limit
_BY_SUFFIX: dict[str, Kind] = {
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".eml": "mail",
}
_OFFICE_BY_SUFFIX: dict[str, Kind] = {
    ".docx": "word",
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "sheets"),
}
_OFFICE_STARTS = (b"PK", b"\xd0\xcf\x11\xe0")


def file_text(path: Path, most: int) -> str:
    """At most `most` characters from the start. `path` has its symlinks resolved."""
    name = storable(path.name)
    try:
        with open_regular(path) as file:
            head = file.read(SAMPLE_BYTES)
            if kind := document_kind(path, head):
                return document_text(file, kind, name, most)[:most]
            if form := sniff(head):
                with as_text(file, form) as text:
                    return storable(text.read(most))
    except OSError as error:
        raise ToolError(f"Can't read {name}: {(error.strerror or str(error)).lower()}.") from None
    raise ToolError(f"{name} is a binary file, so it has no text to show.")


def is_mail(path: Path) -> bool:
    """Mail is a stranger's text wherever it is kept, so whatever quotes it is untrusted."""
    return _BY_SUFFIX.get(path.suffix.lower()) == "mail"


def document_kind(path: Path, head: bytes) -> Kind | None:
    """Goes by content too, since many an export named .xls or .pdf is plain text."""
    if head.lstrip().startswith(b"%PDF-"):
        return "pdf"
    kinds = _OFFICE_BY_SUFFIX if head.startswith(_OFFICE_STARTS) else _BY_SUFFIX
    return kinds.get(path.suffix.lower())


def document_text(file: BinaryIO, kind: Kind, name: str, most: int, free_lines: int = 0) -> str:
    """The first `free_lines` lines and at least `most` characters more, or all there is."""
    command = [sys.executable, "-P", "-m", "lodger.tools.document_formats"]
    try:
        with _PARSERS:
            parser = subprocess.run(
                [*command, kind, str(most), str(free_lines), str(MOST_SECONDS)],
                stdin=file,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                timeout=MOST_SECONDS,
            )
    except subprocess.TimeoutExpired:
        raise ToolError(
            f"{name} takes over {MOST_SECONDS} seconds to read. Split it into smaller files."
        ) from None
    output = storable(parser.stdout.decode(errors="replace"))
    if parser.returncode == 0:
        return output
    if parser.returncode == REFUSED:
        raise ToolError(f"{name} {output}")
    if parser.returncode < 0:  # native code aborts when it is denied memory
        raise ToolError(f"{name} {TOO_LARGE}")
    raise ToolError(f"Can't read {name}: the document reader did not run. Reinstall lodger.")
