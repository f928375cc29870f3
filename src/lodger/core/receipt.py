"""The mark of a receipt: a reply's last lines, which only code can write."""

import re
from collections.abc import Sequence

MARK = "\N{RECEIPT}"
DEFUSED = "[receipt emoji]"

# A client that renders Markdown would turn an entity into the mark.
_FORGED = re.compile(rf"{MARK}|&#0{{0,9}}129534;|&#x0{{0,9}}1f9fe;", re.IGNORECASE)
_OPEN_ENTITY = re.compile(r"&(?:#x?[0-9a-f]{0,15})?\Z", re.IGNORECASE)


def defused(text: str) -> str:
    return _FORGED.sub(DEFUSED, text)


def unsafe_tail(text: str) -> int:
    """How many characters at the end of a growing text may turn out to spell the mark."""
    begun = _OPEN_ENTITY.search(text[-18:])
    return len(begun[0]) if begun else 0


def with_receipt(words: str, lines: Sequence[str]) -> str:
    """Neither part can add a marked line of its own."""
    marked = [f"{MARK} {defused(' '.join(line.splitlines()))}" for line in lines]
    return "\n\n".join(filter(None, [defused(words), "\n".join(marked)]))


def without_receipt(reply: str) -> str:
    return reply.partition(MARK)[0].rstrip()
