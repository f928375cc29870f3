"""Turns a mail's bytes into text, for a file and for a mailbox alike.

It reads with the standard library's older policy, which takes the broken headers of real mail.
"""

import binascii
import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import getaddresses
from typing import NamedTuple, cast

from lodger.core.text import decode_text, one_line

LONGEST_HEADER = 8000  # characters; the parsers are slow on longer ones
_SHOWN_HEADERS = ("From", "Reply-To", "To", "Cc", "Date", "Subject")
# Mail that names the first often uses the additions of the second.
_WIDER = {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


class Contact(NamedTuple):
    name: str
    address: str

    def __str__(self) -> str:
        is_both = self.name and self.address and self.name != self.address
        return f"{self.name} <{self.address}>" if is_both else self.address or self.name


class MailAttachment(NamedTuple):
    name: str
    part: Message


class _Bounded(Compat32):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:LONGEST_HEADER]


def parse(data: bytes) -> Message:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # saved by an editor
        data = decode_text(data).encode()
    return message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=_Bounded())


def raw_header(message: Message, name: str) -> str:
    """Unfolded, with a character for each byte."""
    values = [value for key, value in message.raw_items() if key.lower() == name.lower()]
    joined = ", ".join(values if name in ("To", "Cc") else values[:1])[:LONGEST_HEADER]
    return re.sub(r"[\r\n]", "", joined).encode(errors="surrogateescape").decode("latin-1")


def header(message: Message, name: str) -> str:
    return _words(raw_header(message, name))


def contacts(message: Message, name: str) -> list[Contact]:
    """Split before they are decoded, so that a name can't pass for an address."""
    try:
        pairs = getaddresses([raw_header(message, name)])
    except RecursionError:  # comments within comments
        return []
    return [
        Contact(_words(called), one_line(text_of(address.encode("latin-1"), None), 254))
        for called, address in pairs
        if called or address
    ]


def text_of(data: bytes, charset: str | None) -> str:
    """A label is often wrong, and valid UTF-8 is hardly ever anything else."""
    names = ["utf-8"] * (not data.isascii())
    with suppress(LookupError, ValueError):
        named = codecs.lookup(charset or "utf-8").name
        names.append(_WIDER.get(named, named))
    for name in names:
        with suppress(LookupError, ValueError):
            text = data.decode(name, "replace")
            beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
            if text.count("\ufffd") * 5 <= beyond_ascii:  # a stray byte, or a mail cut short
                return text.lstrip("\ufeff")
    return decode_text(data)


def take_payload(part: Message) -> bytes:
    """Once for a part. The library gives up on a stray space, and on a mail that is cut short."""
    encoding = raw_header(part, "Content-Transfer-Encoding").strip().lower()
    if encoding in ("base64", "quoted-printable"):
        del part["Content-Transfer-Encoding"]
    data = part.get_payload(decode=True)
    if not isinstance(data, bytes):
        return b""
    if encoding == "quoted-printable":
        return binascii.a2b_qp(re.sub(rb"=[ \t]*(?:\r\n?|\n)", b"=\n", data))
    if encoding == "base64":
        runs = re.sub(rb"[^A-Za-z0-9+/=]", b"", data).split(b"=")  # some programs pad each line
        whole = (run[:-1] if len(run) % 4 == 1 else run for run in runs if run)
        return b"".join(binascii.a2b_base64(run + b"==") for run in whole)
    return data


def contents(message: Message) -> tuple[str, list[MailAttachment]]:
    """Its text, with any mail that it forwards, and what is attached."""
    pieces = list(_pieces(message))
    text = "\n\n".join(piece for piece in pieces if isinstance(piece, str) and piece)
    return text, [piece for piece in pieces if isinstance(piece, MailAttachment)]


def heading(message: Message) -> str:
    return "".join(
        f"{name}: {text}\n" for name in _SHOWN_HEADERS if (text := header(message, name))
    )


def _words(raw: str) -> str:
    try:
        # Bytes that Python takes for spaces or line ends are parts of UTF-8 characters here.
        parts = decode_header(raw.translate({0x85: 0xE085, 0xA0: 0xE0A0}))
    except HeaderParseError:
        parts = [(raw, None)]
    texts = []
    for part, charset in parts:
        data = part.encode("raw-unicode-escape") if isinstance(part, str) else part
        if not charset:
            data = data.replace(rb"\ue085", b"\x85").replace(rb"\ue0a0", b"\xa0")
        texts.append(text_of(data, charset and charset.partition("*")[0]))
    return one_line("".join(texts), LONGEST_HEADER)


def _pieces(part: Message) -> Iterator[str | MailAttachment]:
    kind = part.get_content_type()
    inner = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    if kind in _ENCRYPTED:
        yield "[This mail is encrypted or sealed. Open it in your mail program.]"
    elif kind == "multipart/alternative" and inner:
        yield from _best([list(_pieces(each)) for each in inner])
    elif inner:
        for each in inner:
            if part.get_content_maintype() == "message" and (lines := heading(each)):
                yield f"[Enclosed mail]\n{lines}".strip()
            yield from _pieces(each)
    elif _is_attached(part):
        yield MailAttachment(
            _file_name(part) or f"unnamed.{one_line(kind, 60).split('/')[1]}", part
        )
    else:
        yield _text(part)


def _best(versions: list[list[str | MailAttachment]]) -> Iterator[str | MailAttachment]:
    """The plainest, unless it only points to a fuller one. Any of them may hold attachments."""
    texts = ["\n\n".join(p for p in pieces if isinstance(p, str)).strip() for pieces in versions]
    fullest = max(map(len, texts))
    yield next(text for text in texts if 2 * len(text) >= fullest)
    yield from (
        piece for pieces in versions for piece in pieces if isinstance(piece, MailAttachment)
    )


def _is_attached(part: Message) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    if part.get_content_maintype() == "multipart":  # its boundary is missing
        return False
    return not is_text or part.get_content_disposition() == "attachment" or bool(_file_name(part))


def _file_name(part: Message) -> str:
    names = Message()  # the library would drop the bytes that are not ASCII
    for name in ("Content-Disposition", "Content-Type"):
        names[name] = raw_header(part, name)
    found = names.get_filename("")
    is_decoded = re.search(r"name\*(?:0\*)?=", str(names.values()), re.IGNORECASE)
    return one_line(found if is_decoded else _words(found), 120)


def _text(part: Message) -> str:
    text = text_of(take_payload(part), part.get_content_charset())
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if part.get_content_subtype() == "html":
        from lodger.tools.mail.html import html_text

        return html_text(text)
    if str(part.get_param("format")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?<!^--) \n(?![>\n])", joint, re.sub(r"(?m)^ ", "", text), flags=re.M)
    return text.strip()
