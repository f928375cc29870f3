"""How alike texts are in their letters. It needs no model, and no word of any language."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from lodger.store.terms import fold

_RUN = 4  # letters, so that "reminder" meets "remind"


def spelling_likeness(query: str, texts: Sequence[str]) -> list[float]:
    """From 0 to 1. What few of the texts share counts for more."""
    wanted, pieces = pieces_of(query), [pieces_of(text) for text in texts]
    spread = Counter(piece for each in pieces for piece in each)

    def weight(some: frozenset[str]) -> float:
        return sum(math.log(1 + (len(texts) + 1) / (spread[piece] + 1)) for piece in some)

    own = weight(wanted)
    return [
        weight(shared) / math.sqrt(own * weight(each)) if (shared := wanted & each) else 0.0
        for each in pieces
    ]


@lru_cache(maxsize=2048)
def pieces_of(text: str) -> frozenset[str]:
    found: set[str] = set()
    for word in re.findall(r"[^\W_]+", fold(text[:1000])):
        padded, run = f" {word} ", _RUN if word[0] < "\u0e00" else 2  # later scripts lack spaces
        found.update(padded[at : at + run] for at in range(max(len(padded) - run + 1, 1)))
    return frozenset(found)
