"""What the owner wants remembered."""

import math
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any

from msgspec import Struct
from sqlalchemy import Row, bindparam, delete, insert, select, update

from lodger.core.errors import NotFoundError, TooLargeError, UsageError
from lodger.core.ports import Clock
from lodger.core.record import timestamp
from lodger.core.secrets import Redactor
from lodger.core.text import storable
from lodger.store.database import Database
from lodger.store.forgotten import Forgotten
from lodger.store.prepared import Prepared
from lodger.store.search import check_query
from lodger.store.tables import LARGEST_ID, facts
from lodger.store.terms import half_typed, key_terms, query_terms, stored_terms, term_root

MAX_FACT_CHARS = 1000
MAX_FACTS = 5000

_GENERIC = set(key_terms("old previous saved fact memory note"))
_TEXTS = select(facts.c.id, facts.c.text)
_ALL = select(facts).order_by(facts.c.id)
_FIRST = Prepared(_ALL.limit(bindparam("most")))


class Fact(Struct, frozen=True):
    id: int
    text: str
    created: str
    updated: str


OnChange = Callable[[int, Fact | None, Fact | None], None]  # the id, the old fact and the new


class Facts:
    def __init__(
        self, db: Database, clock: Clock, redact: Redactor, forgotten: Forgotten, note: OnChange
    ) -> None:
        self._note = note
        self._db, self._clock, self._redact, self._forgotten = db, clock, redact, forgotten

    def all(self, limit: int | None = None) -> list[Fact]:
        rows = self._db.rows(_ALL) if limit is None else self._db.rows(_FIRST, {"most": limit})
        return [_fact(row) for row in rows]

    def get(self, fact_id: int) -> Fact:
        this = _ALL.where(facts.c.id == fact_id)
        if 0 < fact_id <= LARGEST_ID and (row := self._db.first(this)):
            return _fact(row)
        raise NotFoundError(f"There is no fact {fact_id}. `lodger memory list` shows them.")

    def add(self, text: str) -> Fact:
        """A fact that is already known is not stored twice."""
        text, now = self.checked(text), self._clock()
        with self._db.transaction():
            self._db.lock("facts")
            known = {_gist(row.text): row.id for row in self._db.rows(_TEXTS)}
            if same := known.get(_gist(text)):
                return self.get(same)
            if len(known) >= MAX_FACTS:
                raise TooLargeError(f"Memory is full at {MAX_FACTS:,} facts. Forget some first.")
            self._forgotten.lift(text)
            added = insert(facts).values(text=text, created=now, updated=now).returning(facts)
            fact = _fact(self._db.rows(added)[0])
            self._note(fact.id, None, fact)
            return fact

    def put_back(self, fact: Fact) -> None:
        """A forgotten fact under its old number, unless it has been saved again."""
        with self._db.transaction():
            self._db.lock("facts")
            if all(_gist(row.text) != _gist(fact.text) for row in self._db.rows(_TEXTS)):
                created = datetime.fromisoformat(fact.created).timestamp()
                row = {"id": fact.id, "text": fact.text, "created": created}
                self._db.run(insert(facts).values(row | {"updated": self._clock()}))
            self._forgotten.lift(fact.text)

    def change(self, fact_id: int, text: str) -> Fact:
        with self._db.transaction():
            self._db.lock("facts")
            old, text = self.get(fact_id), self.checked(text)
            this = update(facts).where(facts.c.id == fact_id)
            self._db.run(this.values(text=text, updated=self._clock()))
            self._forgotten.lift(text)
            self._forgotten.ban(old.text, replacement=text)
            fact = self.get(fact_id)
            self._note(fact_id, old, fact)
            return fact

    def replace(self, fact_id: int, text: str) -> Fact:
        """Like `change`, but a text that was already saved beside the old one is kept once."""
        with self._db.transaction():
            fact = self.change(fact_id, text)
            for twin in self.all():
                if twin.id != fact_id and _gist(twin.text) == _gist(fact.text):
                    self._db.run(delete(facts).where(facts.c.id == twin.id))
                    self._note(twin.id, twin, None)
            return fact

    def forget(self, fact_id: int) -> Fact:
        with self._db.transaction():
            self._db.lock("facts")
            fact = self.get(fact_id)
            self._db.run(delete(facts).where(facts.c.id == fact_id))
            self._forgotten.ban(fact.text)
            self._note(fact_id, fact, None)
            return fact

    def matching(self, query: str, limit: int = 20) -> list[Fact]:
        """Facts that share words with the query, those with the rarest first."""
        wanted = _roots(query_terms(check_query(query)))
        rows = self._db.rows(_ALL)
        shared = [(row, found) for row in rows if (found := wanted & _fact_roots(row.text))]
        counts = {term: sum(term in found for _, found in shared) for term in wanted}

        def rank(pair: tuple[Row[Any], frozenset[str]]) -> tuple[float, float, int]:
            row, found = pair
            rarity = math.fsum(math.log(1 + len(rows) / counts[term]) for term in found)
            return rarity, row.updated, row.id

        return [_fact(row) for row, _ in sorted(shared, key=rank, reverse=True)[:limit]]

    def search(self, query: str, limit: int = MAX_FACTS) -> list[Fact]:
        """Like `matching`, for a person who may not have finished a word."""
        words, related = half_typed(check_query(query)), self.matching(query, MAX_FACTS)
        known, everything = set(related), self.all()
        held = {f: sum(word.is_among(_fact_roots(f.text)) for word in words) for f in everything}
        begun = [fact for fact in reversed(everything) if held[fact] and fact not in known]
        return sorted([*related, *begun], key=lambda fact: -held.get(fact, 0))[:limit]

    def named(self, words: str) -> list[Fact]:
        """The facts meant by an id, by their very text, or by words that they all hold."""
        number = words.strip().lower().removeprefix("fact").strip(" #")
        if number.isdecimal() and len(number) < 20:
            return [self.get(int(number))]
        wanted, rows = set(key_terms(check_query(words))) - _GENERIC, self._db.rows(_ALL)
        exact = [row for row in rows if _gist(row.text) == _gist(words)]
        holding = (row for row in rows if wanted and wanted <= set(stored_terms(row.text)))
        return [_fact(row) for row in exact or holding]

    def checked(self, text: str) -> str:
        if len(text) > MAX_FACT_CHARS:
            raise TooLargeError(
                f"A fact may have {MAX_FACT_CHARS:,} characters. Split it, or put it in a file."
            )
        if not text.strip():
            raise UsageError("The fact is empty. Say what should be remembered.")
        return " ".join(self._redact(storable(text)).split())


def _fact(row: Row[Any]) -> Fact:
    return Fact(row.id, row.text, timestamp(row.created), timestamp(row.updated))


def _gist(text: str) -> str:
    return text.casefold().strip(" .")


def _roots(terms: list[str]) -> frozenset[str]:
    """Each term and its beginning, so that the very word counts for more than a relative."""
    return frozenset([*terms, *map(term_root, terms)])


@lru_cache(maxsize=MAX_FACTS)
def _fact_roots(text: str) -> frozenset[str]:
    return _roots(stored_terms(text))
