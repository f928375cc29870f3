"""Tells what kind of document a file or an attachment is."""

from pathlib import PurePath
from typing import Literal

# A letter is a mail whose attachments are named but not opened.
DocumentKind = Literal["pdf", "word", "sheets", "html", "mail", "letter"]

_BY_SUFFIX: dict[str, DocumentKind] = {
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".eml": "mail",
}
_OFFICE_BY_SUFFIX: dict[str, DocumentKind] = {
    ".docx": "word",
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "sheets"),
}
_OFFICE_STARTS = (b"PK", b"\xd0\xcf\x11\xe0")


def is_from_strangers(path: PurePath) -> bool:
    """Mail and invitations are a stranger's text wherever they are kept."""
    return path.suffix.lower() in (".eml", ".ics")


def document_kind(path: PurePath, head: bytes) -> DocumentKind | None:
    """Goes by content too, since many an export named .xls or .pdf is plain text."""
    if head.lstrip().startswith(b"%PDF-"):
        return "pdf"
    kinds = _OFFICE_BY_SUFFIX if head.startswith(_OFFICE_STARTS) else _BY_SUFFIX
    return kinds.get(path.suffix.lower())
