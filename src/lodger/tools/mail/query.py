"""Reads search words as the criteria of an IMAP search."""

import re
from typing import NamedTuple

from lodger.core.text import storable
from lodger.store.terms import key_terms

MOST_TERMS = 8
LONGEST_TERM = 100
_TERM = re.compile(r'(?:\b(from|to|subject):\s*)?(?:"([^"]+)"|(\S+))', re.IGNORECASE)
_EDGES = ".,;:!?\"'()[]<>*“”„«»¿¡，。？"


class Term(NamedTuple):
    key: str  # TEXT, FROM, TO, SUBJECT or HEADER with a name
    text: str

    @property
    def stem(self) -> "Term":
        """A server matches any part of a word, so "boiler" finds "boilers", but not the reverse."""
        stems = key_terms(self.text)
        is_start = len(stems) == 1 and self.text.lower().startswith(stems[0])
        return Term(self.key, stems[0]) if is_start else self


def terms_of(query: str) -> list[Term]:
    """Models write `from:dana` and quoted phrases, as mail programs take them."""
    terms = []
    for key, phrase, word in _TERM.findall(re.sub(r"[\x00-\x1f]", " ", storable(query[:2000]))):
        if text := phrase.strip() or re.sub(r"['’]s$", "", word.strip(_EDGES)):
            terms.append(Term(key.upper() or "TEXT", text[:LONGEST_TERM]))
    telling = [t for t in terms if t.key != "TEXT" or " " in t.text or key_terms(t.text)]
    as_written = [Term("TEXT", bare)] if (bare := query.strip()).isprintable() and bare else []
    return list(dict.fromkeys(telling or terms or as_written))[:MOST_TERMS]
