"""Splits text in any script into search terms.

Stored messages hold these terms, so a change to `stored_terms` needs a migration.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from lodger.core.stems import root, stem, stems_if_finished

LONGEST_TERM = 40

# Thai to Myanmar, Khmer, kana, Han and Hangul: no spaces show where their words end.
_UNSPACED = (
    "\u0e01-\u0e4e\u0e80-\u0eff\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3\u3041-\u30fa\u30fc"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are no letters to `re`
_PICTURES = "\u2600-\u27bf\U0001f300-\U0001faff"
_TOKEN = rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_INDIC}])+|[{_PICTURES}])"
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u00ad\u200d]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ASCII_WORD = re.compile("[a-z0-9]+")
_FILLER = """
    a about again all am an and any are as at be been but by can could d did do does for from had
    has have he her him his how i if in into is it its just ll m me my of on or our please re s
    said say she should so t tell than that the their them then there they this to told us user
    ve was we were what when where which who whom why will with would you your
"""
_FILLER_WORDS = frozenset(_FILLER.split())


class Sought(NamedTuple):
    """A word of a query."""

    term: str
    begun: str = ""  # the word as it was typed, if there may be more to it
    finished: frozenset[str] = frozenset()  # its stem, if all that it lacks is part of an ending

    @property
    def terms(self) -> list[str]:
        return sorted({self.term, *self.finished})

    def is_among(self, terms: Collection[str]) -> bool:
        if self.term in terms or not self.finished.isdisjoint(terms):
            return True
        return bool(self.begun) and any(term.startswith(self.begun) for term in terms)


def fold(text: str) -> str:
    """Without letter case and accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def stored_terms(text: str) -> list[str]:
    """Every term by which the text can be found, once each."""
    terms: dict[str, None] = {}
    for run, word in _tokens(text):
        terms.update(dict.fromkeys([*run, *_pairs(run)] if run else [stem(word)]))
    return list(terms)


def key_terms(text: str) -> list[str]:
    """The terms that say what the text is about."""
    terms: dict[str, None] = {}
    for run, word in _tokens(text):
        if word not in _FILLER_WORDS:
            terms.update(dict.fromkeys((_pairs(run) or [run]) if run else [stem(word)]))
    return list(terms)


def query_terms(query: str) -> list[str]:
    return key_terms(query) or stored_terms(query)


def term_root(term: str) -> str:
    """A number or a code has no relatives."""
    return root(term) if term.isalpha() else term


def half_typed(query: str) -> list[Sought]:
    """The query's terms, where each word may be the beginning of a longer one."""
    typed = {stem(word): word for _, word in _tokens(query) if word}
    return [
        Sought(term, typed[term], frozenset(stems_if_finished(typed[term])))
        if term in typed
        else Sought(term)
        for term in query_terms(query)
    ]


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    """A run of an unspaced script, or else a word."""
    folded = fold(text)
    if folded.isascii():
        return (("", word[:LONGEST_TERM]) for word in dict.fromkeys(_ASCII_WORD.findall(folded)))
    # Compiled on first use: it takes longer than a turn.
    return ((run, word[:LONGEST_TERM]) for run, word in dict.fromkeys(re.findall(_TOKEN, folded)))


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]
