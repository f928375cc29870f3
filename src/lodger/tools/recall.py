"""Finds remembered facts by their words and by their meaning."""

import threading
from collections.abc import Sequence
from typing import Protocol

from lodger.store.facts import Fact
from lodger.store.search import MAX_QUERY_CHARS
from lodger.store.store import Store
from lodger.store.terms import key_terms

RELATED = 0.3  # the least cosine of a question and a fact that bears on it
NEAR_THE_BEST = 0.2  # how far a fact may fall behind the closest one
SAME_TOPIC = 0.45  # the least cosine of two facts of which one may outdate the other
WORDS_BONUS = 0.3  # for the best match by words, since a name or a code means little to the model
NEW_CHARS_A_QUERY = 3000  # about a hundred facts that the model has not read yet
_READ_OF_A_FACT = 400  # characters; the model ignores the rest


class Likeness(Protocol):
    @property
    def ready(self) -> bool: ...

    def likeness(self, query: str, texts: Sequence[str]) -> list[float]: ...


class Recall:
    """Its methods may take a second or two, so call them in a thread."""

    def __init__(self, store: Store, meaning: Likeness) -> None:
        self._facts, self._meaning = store.facts, meaning
        self._embedded: set[str] = set()
        self._lock = threading.Lock()

    def relevant(self, query: str, limit: int) -> list[Fact]:
        """Best first, without the unrelated ones."""
        query = query[:MAX_QUERY_CHARS]
        by_words = self._by_words(query, limit)
        cosines = self._cosines(query, by_words)
        least = max(RELATED, max(cosines.values(), default=0) - NEAR_THE_BEST)
        scores = {fact: cosine for fact, cosine in cosines.items() if cosine >= least}
        for place, fact in enumerate(by_words, 1):
            scores[fact] = cosines.get(fact, 0) + WORDS_BONUS / place
        return sorted(scores, key=scores.__getitem__, reverse=True)[:limit]

    def similar(self, fact: Fact) -> Fact | None:
        """The other fact that this one is likeliest to outdate."""
        if len(self._facts.all(2)) < 2:
            return None
        by_words = [other for other in self._by_words(fact.text, 10) if other.id != fact.id]
        scores = self._cosines(fact.text, by_words)
        for other in by_words:
            scores[other] = max(scores.get(other, 0), _shared_words(fact, other))
        close = [other for other in scores if other.id != fact.id and scores[other] >= SAME_TOPIC]
        return max(close, key=scores.__getitem__, default=None)

    def _by_words(self, query: str, limit: int) -> list[Fact]:
        return self._facts.matching(query, limit) if key_terms(query) else []

    def _cosines(self, query: str, first: list[Fact]) -> dict[Fact, float]:
        facts = self._facts.all() if query.strip() else []
        if not facts or not self._meaning.ready:
            return {}
        newest = sorted(facts, key=lambda fact: (fact.updated, fact.id), reverse=True)
        chosen = self._affordable(list(dict.fromkeys([*first, *newest])))
        cosines = self._meaning.likeness(query, [fact.text for fact in chosen])
        return dict(zip(chosen, cosines, strict=True))

    def _affordable(self, facts: list[Fact]) -> list[Fact]:
        """Those that the model has read, and some more: each query reaches further back."""
        with self._lock:
            self._embedded &= {fact.text for fact in facts}
            room = NEW_CHARS_A_QUERY
            for fact in facts:
                if room > 0 and fact.text not in self._embedded:
                    self._embedded.add(fact.text)
                    room -= min(len(fact.text), _READ_OF_A_FACT)
            return [fact for fact in facts if fact.text in self._embedded]


def _shared_words(one: Fact, other: Fact) -> float:
    mine, theirs = set(key_terms(one.text)), set(key_terms(other.text))
    return len(mine & theirs) / max(len(mine), len(theirs))
