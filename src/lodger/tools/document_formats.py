"""The process that turns the document on its standard input into text. `documents` starts it."""

import csv
import datetime
import io
import os
import resource
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, BinaryIO

from lodger.core.text import SAMPLE_BYTES, storable
from lodger.tools.document_kinds import document_kind

if TYPE_CHECKING:
    from docx.oxml.xmlchemy import BaseOxmlElement

MOST_MEMORY = 512 * 2**20
LARGEST_UNPACKED = 200 * 2**20
LONGEST_TEXT = 20_000_000
REFUSED = 3  # the exit status with which the output is a reason, to follow the file's name
TOO_LARGE = "is too large to read once unpacked. Split it into smaller files."
_LOCKED = "is locked with a password. Save a copy without one."
_BROKEN = "is broken, or is not the kind of file that its name says. Get a new copy."
_SCAN = "has no text: it is blank, or a scan. A scan needs OCR first, such as with ocrmypdf."
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


class _DocumentError(Exception):
    pass


def _pdf(file: BinaryIO) -> Iterator[str]:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError, LimitReachedError

    has_text = False
    try:
        for page in PdfReader(file).pages:
            if text := page.extract_text().strip():
                has_text = True
                yield f"{text}\n"
    except (FileNotDecryptedError, DependencyError):
        raise _DocumentError(_LOCKED) from None
    except LimitReachedError:
        raise _DocumentError(TOO_LARGE) from None
    if not has_text:
        raise _DocumentError(_SCAN)


def _word(file: BinaryIO) -> Iterator[str]:
    import docx

    _check_office_file(file)
    body = docx.Document(file).element.body
    lines = list(_word_lines(body))
    if not lines and body.xpath(".//w:drawing | .//w:pict"):
        raise _DocumentError(_SCAN)
    return (f"{line}\n" for line in lines)


def _word_lines(parent: "BaseOxmlElement") -> Iterator[str]:
    """Walks the XML: python-docx's own `text` skips form fields and tracked insertions."""
    for element in parent:
        if element.tag == f"{_WORD}p":
            runs = element.xpath(
                ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or "
                "ancestor::*[local-name() = 'Fallback'])]"
            )
            if text := "".join(run.text for run in runs).strip():
                yield text
        elif element.tag == f"{_WORD}tr":
            yield " | ".join(
                " ".join(_word_lines(cell))
                for cell in element.xpath("w:tc | w:sdt/w:sdtContent/w:tc")
            )
        else:
            yield from _word_lines(element)


def _sheets(file: BinaryIO) -> Iterator[str]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

    _check_office_file(file)
    try:
        book = CalamineWorkbook.from_filelike(file)
        names = (s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet)
        filled = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
    except PasswordError:
        raise _DocumentError(_LOCKED) from None
    except CalamineError as error:
        raise _DocumentError(TOO_LARGE if "limit exceeded" in str(error) else _BROKEN) from None
    for sheet in filled:
        if len(filled) > 1:
            yield f"# {sheet.name}\n"
        for row in sheet.iter_rows():
            if row.count("") < len(row):
                line = io.StringIO()
                csv.writer(line, lineterminator="\n").writerow(map(_cell_text, row))
                yield line.getvalue()


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) < 1e15 else f"{value:.0f}"  # a sheet shows 15 digits
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _check_office_file(file: BinaryIO) -> None:
    import zipfile

    if file.read(2) == b"PK":
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
                raise _DocumentError(TOO_LARGE)
    elif "EncryptedPackage".encode("utf-16-le") in file.read():  # Office's wrapper for a locked zip
        raise _DocumentError(_LOCKED)
    file.seek(0)


def _html(file: BinaryIO) -> Iterator[str]:
    from lodger.tools.web.bodies import decode_page
    from lodger.tools.web.readable import html_text

    yield html_text(decode_page(file.read(), None))


def _mail(file: BinaryIO, opens_attachments: bool = True) -> Iterator[str]:
    from lodger.tools.mail import decoding

    message = decoding.parse(file.read())
    text, attachments = decoding.contents(message)
    yield decoding.heading(message)
    if attachments:
        yield f"Attachments: {', '.join(each.name for each in attachments)}\n"
    if text:
        yield f"\n{text}\n"
    for name, part in attachments if opens_attachments else ():
        if part.get_content_maintype() not in ("image", "audio", "video"):
            yield f"\n[Attachment: {name}]\n"
            yield from _attached(name, decoding.take_payload(part), part.get_content_charset())


def _attached(name: str, data: bytes, charset: str | None) -> Iterator[str]:
    """One that can't be read is no reason to withhold the mail."""
    from lodger.tools.mail.decoding import text_of
    from lodger.tools.text_files import sniff

    try:
        if kind := document_kind(PurePath(name), data[:SAMPLE_BYTES]):
            yield from _READERS[kind](io.BytesIO(data))
        elif charset or sniff(data[:SAMPLE_BYTES]):
            yield f"{text_of(data, charset).strip()}\n"
        else:
            yield "It is a binary file, so it has no text to show.\n"
    except _DocumentError as error:
        yield f"It {error}\n"
    except Exception as error:
        yield f"It {TOO_LARGE if isinstance(error, MemoryError) else _BROKEN}\n"


_READERS: dict[str, Callable[[BinaryIO], Iterator[str]]] = {
    "pdf": _pdf,
    "word": _word,
    "sheets": _sheets,
    "html": _html,
    "mail": _mail,
    "letter": partial(_mail, opens_attachments=False),
}


def _enough(parts: Iterable[str], most: int, free_lines: int) -> str:
    """Stops early, so that the first page of a long document comes at once."""
    text = io.StringIO(newline=None)
    for part in parts:
        if text.write(part) and text.tell() > LONGEST_TEXT:
            raise _DocumentError(TOO_LARGE)
        if free_lines > 0:
            free_lines -= part.count("\n")
        elif (most := most - len(part) + part.count("\r\n")) <= 0:
            break
    return text.getvalue()


def _limit(kind: int, most: int) -> None:
    with suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
        resource.setrlimit(kind, (most, most))


def main(kind: str, most: int, free_lines: int, seconds: int) -> int:
    _limit(resource.RLIMIT_AS, MOST_MEMORY)
    _limit(resource.RLIMIT_CPU, seconds + 1)  # holds even if the parent is killed
    _limit(resource.RLIMIT_CORE, 0)
    os.lseek(0, 0, os.SEEK_SET)
    status = REFUSED
    try:
        with open(0, "rb") as file:
            output, status = _enough(_READERS[kind](file), most, free_lines), 0
    except _DocumentError as error:
        output = str(error)
    except MemoryError:
        output = TOO_LARGE
    except ImportError:
        raise
    except BaseException:  # parsers raise anything on bad input, and Rust panics are no Exception
        output = _BROKEN
    sys.stdout.buffer.write(storable(output).encode())
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
