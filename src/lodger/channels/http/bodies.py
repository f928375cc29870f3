"""Reads what a request carries, within limits."""

import json
from typing import Any, TypeVar

import msgspec
from starlette.requests import Request

from lodger.core.errors import TooLargeError, UsageError
from lodger.core.text import decode_text, storable

MAX_JSON_BYTES = 16 * 2**20
MAX_OPEN_BYTES = 4096  # on a route that needs no token

T = TypeVar("T")


async def read_bytes(request: Request, most: int) -> bytes:
    """Too large a body is refused by its declared length, or else as soon as it shows."""
    size, chunks = int(request.headers.get("content-length", 0)), []
    if size <= most:
        size = 0
        async for chunk in request.stream():
            chunks.append(chunk)
            if (size := size + len(chunk)) > most:
                break
    if size > most:
        limit = f"{most >> 20} MiB" if most >> 20 else f"{most:,} bytes"
        raise TooLargeError(f"The request is over {limit}. Send less at a time.")
    return b"".join(chunks)


def decode_json(data: bytes, kind: type[T]) -> T:
    try:
        try:
            return msgspec.json.decode(data, type=kind)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeDecodeError):
            return msgspec.json.decode(_mended(data), type=kind)
    except msgspec.ValidationError as error:
        raise UsageError(f"The request doesn't fit: {error}. See /openapi.json.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The body is not valid JSON: {error}.") from None


def convert(values: object, kind: Any) -> Any:
    """Parameters from the path, the query or a header."""
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"A parameter doesn't fit: {error}. See /openapi.json.") from None


def _mended(data: bytes) -> str:
    """Windows shells send a BOM or UTF-16, and JavaScript may cut an emoji in half."""
    return storable(json.dumps(json.loads(decode_text(data)), ensure_ascii=False))
