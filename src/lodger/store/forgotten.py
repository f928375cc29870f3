"""Recognises a forgotten fact in other texts, from salted hashes of its words."""

import hashlib
import math
import re
import secrets
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from lodger.store.state import StoredState
from lodger.store.terms import key_terms, query_terms, stored_terms, term_root

_SALT = "forgotten_salt"
_PREFIX = "forgotten:"
_CODE = re.compile(r"(?!(?:19|20)\d\d$)(?=.*\d).{4,}")  # a year is no code

Hashes = frozenset[str]


class Trace(Struct, frozen=True):
    """What is left of a fact."""

    words: Hashes
    values: Hashes  # the words that it told, unlike those that name its topic
    names: Hashes
    codes: Hashes  # these give it away by themselves
    replaced: bool  # so its topic is still remembered
    added: Hashes  # the words that only its replacement has

    def is_stated_in(self, text: Hashes) -> bool:
        shared, size = self.words & text, len(self.words)
        if not self.values:  # its replacement has all of its words, and a "not", say
            return shared == self.words and not self.added & text
        if self.codes & text or shared == self.words:
            return True
        if self.values & text and not shared <= self.names:
            return len(shared) >= min(max(size / 2, 2), 4)
        return not self.replaced and len(shared) >= min(size * 3 / 4, 8)

    def is_restored_by(self, fact: Hashes) -> bool:
        is_most = len(self.words & fact) >= math.ceil(len(self.words) * 3 / 4)
        return is_most and self.values <= fact and self.is_stated_in(fact)


class Traces:
    """All of them, as they were at one moment."""

    def __init__(self, salt: str, by_key: dict[str, Trace]) -> None:
        self._salt, self.by_key = salt, by_key

    def of(self, text: str) -> Hashes:
        terms = stored_terms(text)
        return _hashed(self._salt, {*terms, *map(term_root, terms)})

    def stated_in(self, text: str) -> list[Trace]:
        hashes = self.of(text)
        return [trace for trace in self.by_key.values() if trace.is_stated_in(hashes)]

    def hinted_in(self, text: str) -> list[Trace]:
        """Those whose value it holds, which means something only where the topic is known."""
        hashes = self.of(text)
        return [trace for trace in self.by_key.values() if trace.values & hashes]


class Forgotten:
    """Change it only in a transaction that holds the lock on facts."""

    def __init__(self, state: StoredState) -> None:
        self._state = state

    def traces(self) -> Traces | None:
        stored = self._state.with_prefix(_PREFIX)
        if not stored:
            return None
        by_key = {key: msgspec.json.decode(value, type=Trace) for key, value in stored.items()}
        return Traces(self._salt(), by_key)

    def ban(self, text: str, replacement: str = "") -> None:
        terms, kept = query_terms(text), set(query_terms(replacement))
        if not terms or set(terms) == kept:
            return
        salt = self._salt()

        def hashed(some: Iterable[str]) -> Hashes:
            # A lone word is matched whole, or "vegetarian" would hide every vegetable.
            return _hashed(salt, map(term_root, some) if len(terms) > 1 else some)

        capitalised = " ".join(word for word in text.split()[1:] if word[0].isupper())
        names = set(key_terms(capitalised))
        numbers = {term for term in terms if re.search(r"\d", term)}
        values = set(terms) - kept if replacement else {*names, *numbers, terms[-1]}
        trace = Trace(
            words=hashed(terms),
            values=hashed(values),
            names=hashed(names),
            codes=hashed(filter(_CODE.match, values)),
            replaced=bool(replacement),
            added=_hashed(salt, kept - set(terms)),
        )
        # Sorted, so that the order of the hashes says nothing of the words.
        stored = msgspec.json.encode(trace, order="deterministic").decode()
        self._state.set(_PREFIX + secrets.token_hex(8), stored)

    def lift(self, text: str) -> None:
        if traces := self.traces():
            fact = traces.of(text)
            for key, trace in traces.by_key.items():
                if trace.is_restored_by(fact):
                    self._state.remove(key)

    def _salt(self) -> str:
        if not (salt := self._state.get(_SALT)):
            self._state.set(_SALT, salt := secrets.token_hex(16))
        return salt


def _hashed(salt: str, terms: Iterable[str]) -> Hashes:
    key = salt.encode()
    return frozenset(
        hashlib.blake2s(term.encode(), key=key, digest_size=5).hexdigest() for term in terms
    )
