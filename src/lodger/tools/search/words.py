"""Finds passages by the words of a query."""

import math
from sqlite3 import Connection

from lodger.store.terms import query_terms
from lodger.tools.search.scope import Scope

MOST_TERMS = 32


def term_shares(db: Connection, query: str) -> dict[str, float]:
    """Each key term's share of the query. The rarer a term, the larger, and together they are 1."""
    total = db.execute("SELECT count(*) FROM passages").fetchone()[0]
    rarity = {}
    for term in query_terms(query)[:MOST_TERMS]:
        holders = db.execute("SELECT count(*) FROM words WHERE words MATCH ?", (f'"{term}"',))
        rarity[term] = math.log(1 + (total + 1) / max(holders.fetchone()[0], 1))
    whole = sum(rarity.values())
    return {term: weight / whole for term, weight in rarity.items()}


def best_by_words(db: Connection, terms: list[str], most: int, scope: Scope) -> list[int]:
    if not terms:
        return []
    unseen, values = scope.unseen()
    # The + keeps SQLite from handing the condition to FTS5.
    rows = db.execute(
        f"SELECT rowid FROM words WHERE words MATCH ? AND +rowid NOT IN ({unseen}) "
        "ORDER BY bm25(words) LIMIT ?",
        (" OR ".join(f'"{term}"' for term in terms), *values, most),
    )
    return [row for (row,) in rows]
