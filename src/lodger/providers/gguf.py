"""Reads the facts at the head of a GGUF file.

The `gguf` package builds an array for every entry of the vocabulary, which takes many seconds.
"""

import mmap
import struct
from pathlib import Path
from typing import Any

from lodger.core.errors import UsageError

_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_TEXT, _LIST = 8, 9


def read_facts(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            if data.read(4) != b"GGUF" or _number(data, "I") < 2:
                raise ValueError
            _number(data, "Q")  # the count of tensors
            pairs = range(_number(data, "Q"))
            return {_value(data, _TEXT): _value(data, _number(data, "I")) for _ in pairs}
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, KeyError, OverflowError, RecursionError, struct.error):
        raise UsageError(f"{path} is not a whole GGUF file. Download it again.") from None


def _number(data: mmap.mmap, code: str) -> Any:
    return struct.unpack(f"<{code}", data.read(struct.calcsize(code)))[0]


def _value(data: mmap.mmap, kind: int) -> Any:
    if kind == _TEXT:
        size = _number(data, "Q")
        if len(text := data.read(size)) < size:
            raise ValueError
        return text.decode(errors="replace")
    if kind != _LIST:
        return _number(data, _NUMBERS[kind])
    kind, count = _number(data, "I"), _number(data, "Q")
    if kind in _NUMBERS:  # scores and the like, which nothing here needs
        data.seek(count * struct.calcsize(_NUMBERS[kind]), 1)
        return []
    return [_value(data, kind) for _ in range(count)]
