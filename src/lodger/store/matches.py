"""Asks the full-text index which messages hold some words, newest first."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, text

from lodger.store.database import Database
from lodger.store.index import POSTGRES_BEGINNINGS
from lodger.store.tables import LARGEST_ID
from lodger.store.terms import Sought

FEWEST_SCANNED = 500
COMMON = 0.04  # the share of messages from which reading them beats the index
SHORTEST_BEGINNING = 2  # letters; one would match most of the index

# Among which messages to look.
EVERYTHING = "TRUE"
TRANSCRIPTS = "position >= 0"
CHATS = "session_id NOT IN (SELECT id FROM conversations WHERE kind != 'chat')"

_SQLITE = (
    "SELECT m.id, m.session_id FROM message_index AS i CROSS JOIN messages AS m ON m.id = i.rowid "
    "WHERE message_index MATCH :words AND i.rowid < :before AND i.rowid >= {oldest} AND {scope} "
    "ORDER BY i.rowid DESC LIMIT :most"
)
_POSTGRES_INDEXED = (
    "WITH found AS MATERIALIZED (SELECT id, session_id, position FROM messages WHERE {holds}) "
    "SELECT id, session_id FROM found WHERE id < :before AND {scope} ORDER BY id DESC LIMIT :most"
)
_POSTGRES_RECENT = (
    "SELECT id, session_id FROM (SELECT id, session_id, position, terms FROM messages "
    "WHERE id < :before AND id >= {oldest} ORDER BY id DESC LIMIT :rows) AS recent "
    "WHERE {holds} AND {scope} ORDER BY id DESC"
)
_HAS_TERMS = "string_to_array(terms, ' ') @> string_to_array(:words, ' ')"
_HAS_BEGINNINGS = f"{POSTGRES_BEGINNINGS} @@ CAST(:words AS tsquery)"
_OLDEST = "(SELECT min(id + 0) FROM messages WHERE session_id IN :only)"  # + 0: by their index


class Match(NamedTuple):
    id: int
    session_id: str


class Matches:
    """The messages that hold all of some words, read a page at a time."""

    def __init__(self, db: Database, words: Sequence[Sought], among: str = EVERYTHING) -> None:
        self._db, self._words, self._among = db, words, among
        self._before = LARGEST_ID
        self._is_common = True
        self.exhausted = False

    @property
    def cheap_page(self) -> int:
        """SQLite gathers all that has a beginning anew for each page, however short that is."""
        return 4500 if self._db.is_sqlite and any(word.begun for word in self._words) else 500

    def page(
        self, most: int, skip: Collection[str] = (), only: Collection[str] = ()
    ) -> list[Match]:
        """The next ones, or some of them, outside the conversations `skip` and within `only`."""
        scope = [self._among]
        scope += ["session_id NOT IN :skip"] * bool(skip) + ["session_id IN :only"] * bool(only)
        lists = {name: list(ids) for name, ids in (("skip", skip), ("only", only)) if ids}

        def ask(sql: str, holds: str, **values: Any) -> list[Match]:
            sql = sql.format(holds=holds, scope=" AND ".join(scope), oldest=_OLDEST if only else 0)
            query = text(sql).bindparams(*(bindparam(name, expanding=True) for name in lists))
            rows = self._db.rows(query, {"before": self._before, "most": most, **lists, **values})
            return list(map(Match._make, rows))

        found: list[Match] = []
        if not self._db.is_sqlite and self._is_common:
            # PostgreSQL's index has no order, so common words are sooner found without it.
            patterns = {f"like{at}": _patterns(word) for at, word in enumerate(self._words)}
            holds = " AND ".join(f"' ' || terms || ' ' LIKE ANY(:{name})" for name in patterns)
            rows = max(most, FEWEST_SCANNED)
            found = ask(_POSTGRES_RECENT, holds, rows=rows, **patterns)
            self._is_common = len(found) >= rows * COMMON
        if not found:
            sql, holds, words = self._index_query()
            found = ask(sql, holds, words=words)
            self.exhausted = len(found) < most
        self._before = found[-1].id if found else 0
        return found

    def newest(self, most: int, only: Collection[str] = ()) -> list[Match]:
        found: list[Match] = []
        while len(found) < most and not self.exhausted:
            found += self.page(most, only=only)
        return found[:most]

    def _index_query(self) -> tuple[str, str, str]:
        """The statement, its condition, and the words as that takes them."""
        if self._db.is_sqlite:
            choices = (" OR ".join(_forms(word, '"{}"', '"{}"*')) for word in self._words)
            return _SQLITE, "", f"({') AND ('.join(choices)})"
        if any(word.begun for word in self._words):
            choices = (" | ".join(_forms(word, "'{}'", "'{}':*")) for word in self._words)
            return _POSTGRES_INDEXED, _HAS_BEGINNINGS, f"({') & ('.join(choices)})"
        return _POSTGRES_INDEXED, _HAS_TERMS, " ".join(word.term for word in self._words)


def _patterns(word: Sought) -> list[str]:
    return list(_forms(word, "% {} %", "% {}%"))


def _forms(word: Sought, whole: str, beginning: str) -> Iterator[str]:
    """Terms hold no quote or wildcard, so they need no escaping."""
    begun = word.begun if len(word.begun) >= SHORTEST_BEGINNING else ""
    if begun:
        yield beginning.format(begun)
    yield from (whole.format(term) for term in word.terms if not (begun and term.startswith(begun)))
