"""Text as people, editors and models really produce it."""

import codecs
import re

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
SAMPLE_BYTES = 65536
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def detect_encoding(head: bytes) -> str | None:
    """The encoding of a file that starts with `head`, or None if it is binary."""
    for bom, encoding in _BOMS:
        if head.startswith(bom):
            return encoding
    if b"\0" in head:
        pairs = len(head) // 2
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if odd > pairs * 0.3 and even <= pairs * 0.02:
            return "utf-16-le"
        if even > pairs * 0.3 and odd <= pairs * 0.02:
            return "utf-16-be"
        return None
    for encoding in ("utf-8", "cp1252"):
        try:
            codecs.getincrementaldecoder(encoding)().decode(head, len(head) < SAMPLE_BYTES)
        except UnicodeDecodeError:
            continue
        return encoding
    return "latin-1"


def decode_text(data: bytes) -> str:
    """A settings or skill file as text with Unix line ends, whatever editor saved it."""
    text = data.decode(detect_encoding(data[:SAMPLE_BYTES]) or "utf-8", "replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def storable(text: str) -> str:
    """Without the lone surrogates that UTF-8 refuses and the NULs that PostgreSQL refuses."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def printable(text: str) -> str:
    """Shows control characters, so that foreign text can't repaint or reorder the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
