"""The part of a message that shows why a search found it."""

import re
from collections.abc import Sequence

from lodger.core.stems import stem
from lodger.store.terms import Sought, fold

SNIPPET_CHARS = 240
MOST_MARKED = 12

_WORD = re.compile(r"[^\W_]+")


def snippet(whole: str, words: Sequence[Sought], size: int = SNIPPET_CHARS) -> str:
    start = 0
    if len(whole) > size:
        start = min(max(_place(whole, words) - size // 4, 0), len(whole) - size)
    end = start + size
    line = " ".join(whole[start:end].split())
    return ("…" if start else "") + line + ("…" if end < len(whole) else "")


def matched_words(shown: str, words: Sequence[Sought]) -> tuple[str, ...]:
    """As the text spells them, so that a page can mark them with no stemmer of its own."""
    initials = tuple(word.term[:2] for word in words)
    found = [
        written
        for written in _WORD.findall(shown)
        if (folded := fold(written)).startswith(initials)
        and any(word.is_among([stem(folded)]) for word in words)
    ]
    # Scripts without spaces, and pictures, have terms that are no words.
    pieces = (word.term for word in words if not (word.begun and word.term.isalnum()))
    found += [piece for piece in pieces if piece in shown]
    return tuple(dict.fromkeys(found))[:MOST_MARKED]


def _place(whole: str, words: Sequence[Sought]) -> int:
    """About where the longest term stands; folding seldom changes a text's length by much."""
    folded = fold(whole)
    for word in sorted(words, key=lambda word: len(word.term), reverse=True):
        shortest = min(word.terms, key=len)
        start = shortest[:-1] if len(shortest) > 3 and shortest.endswith("i") else shortest  # a y
        typed, start = re.escape(word.begun or word.term), re.escape(start)
        for pattern in (rf"\b{typed}\b", rf"\b{typed}", rf"\b{start}", start):
            if found := re.search(pattern, folded):
                return found.start() * len(whole) // len(folded)
    return 0
