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
from lodger.tools.document_formats import REFUSED, TOO_LARGE
from lodger.tools.document_kinds import DocumentKind, document_kind
from lodger.tools.text_files import as_text, sniff

MOST_SECONDS = 30
_UNOPENED = "\n[The attachments are too large or too slow to read.]\n"
_PARSERS = threading.BoundedSemaphore(2)  # each may use all of its memory limit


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


def document_text(
    file: BinaryIO, kind: DocumentKind, name: str, most: int, free_lines: int = 0
) -> str:
    """The first `free_lines` lines and at least `most` characters more, or all there is."""
    try:
        return _parsed(file, kind, name, most, free_lines)
    except ToolError:
        if kind != "mail":
            raise
    # An attachment may have taken the whole process down.
    return f"{_parsed(file, 'letter', name, most, free_lines)}{_UNOPENED}"


def _parsed(file: BinaryIO, kind: DocumentKind, name: str, most: int, free_lines: int) -> str:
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
