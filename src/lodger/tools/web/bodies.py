"""What a server sent, and its text in the encoding that it declares."""

import re
from contextlib import suppress
from dataclasses import dataclass

from lodger.core.text import decode_text

_DECLARED = re.compile(rb"""(?:<meta[^>]+charset|<\?xml[^>]+encoding)=["']?([\w-]+)""", re.I)


@dataclass(frozen=True)
class FetchedPage:
    url: str  # after redirects
    body: bytes
    media_type: str
    charset: str | None
    cut: bool  # there was more


def decode_page(body: bytes, charset: str | None) -> str:
    declared = _DECLARED.search(body[:2048])
    if name := charset or (declared[1].decode() if declared else None):
        # As in a browser: pages that claim Latin-1 use Windows' additions to it.
        name = "cp1252" if name.lower() in ("iso-8859-1", "latin1", "us-ascii") else name
        with suppress(LookupError, ValueError):
            return body.decode(name, "replace").lstrip("\ufeff")
    return decode_text(body)
