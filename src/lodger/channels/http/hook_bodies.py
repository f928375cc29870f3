"""Turns any body into lines that a small model can read."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import parse_qsl

from lodger.core.record import headline
from lodger.core.text import decode_text, storable
from lodger.tools.text_files import sniff

MOST_LINES = 2000
EMPTY = "(An empty body.)"


def body_text(body: bytes, media_type: str) -> str:
    """JSON is known by its text, since `curl -d` calls everything a form."""
    if sniff(body) is None:
        return f"({len(body):,} bytes of {headline(media_type, 60) or 'data'}, which is not text.)"
    text = decode_text(body).strip()
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            text = "\n".join(islice(_fields(json.loads(text), ""), MOST_LINES)) or text
    elif "x-www-form-urlencoded" in media_type and len(text.split()) == 1:
        with suppress(ValueError):
            pairs = parse_qsl(text, True, strict_parsing=True, max_num_fields=MOST_LINES)
            text = "\n".join(f"{name}: {value}" for name, value in pairs)
    return storable(text) or EMPTY


def _fields(value: object, name: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _fields(each, f"{name}.{key[:60]}"[-200:] if name else key[:60])
    elif isinstance(value, list):
        for number, each in enumerate(value, 1):
            yield from _fields(each, f"{name}.{number}".lstrip(".") if value[1:2] else name)
    elif value not in (None, ""):
        shown = value if isinstance(value, str) else json.dumps(value)
        yield f"{name}: {shown}" if name else shown
