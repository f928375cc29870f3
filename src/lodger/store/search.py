"""Full-text search of past conversations.

Only the newest matches of a term are read, so the commonest word costs no more than a rare one.
"""

import math
import re
from collections import defaultdict
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Row, bindparam, select, text

from lodger.core.errors import TooLargeError
from lodger.core.record import timestamp
from lodger.store.database import Database
from lodger.store.forgotten import Forgotten, Traces
from lodger.store.tables import conversations, messages
from lodger.store.terms import fold, query_terms

MAX_QUERY_CHARS = 1000
MOST_TERMS = 12
MATCHES_A_TERM = 50
SNIPPET_CHARS = 240
PASSAGE_CHARS = 1200  # around a snippet, in which a forgotten fact is looked for
MESSAGES_BEHIND_A_REPLY = 40

_SQLITE = text(
    "SELECT rowid FROM message_index WHERE message_index MATCH :terms "
    "ORDER BY rowid DESC LIMIT :most"
)
_HAS_TERMS = "string_to_array(terms, ' ') @> string_to_array(:terms, ' ')"
# PostgreSQL's index has no order, so a common term is looked for in the newest rows first.
_POSTGRES_RECENT = text(
    "SELECT id FROM (SELECT id, terms FROM messages ORDER BY id DESC LIMIT 500) AS recent "
    f"WHERE {_HAS_TERMS} ORDER BY id DESC LIMIT :most"
)
_POSTGRES_INDEXED = text(
    f"WITH found AS MATERIALIZED (SELECT id FROM messages WHERE {_HAS_TERMS}) "
    "SELECT id FROM found ORDER BY id DESC LIMIT :most"
)
_HITS = (
    select(*messages.c["id", "session_id", "position", "role", "text", "created"])
    .add_columns(conversations.c.title, conversations.c.tainted)
    .join_from(messages, conversations)
    .where(messages.c.id.in_(bindparam("ids", expanding=True)))
)


class Hit(Struct, frozen=True, rename="camel"):
    session_id: str
    title: str
    role: str
    snippet: str
    ts: str
    untrusted: bool  # its conversation is tainted


class _Noted(Struct):
    note: str = ""


def check_query(query: str) -> str:
    if len(query) > MAX_QUERY_CHARS:
        raise TooLargeError(f"The search is over {MAX_QUERY_CHARS:,} characters. Use a few words.")
    return query


class Search:
    def __init__(self, db: Database, forgotten: Forgotten) -> None:
        self._db, self._forgotten = db, forgotten

    def messages(
        self, query: str, limit: int = 20, other_than: str = "", hide_forgotten: bool = False
    ) -> list[Hit]:
        """Messages with all the words, newest first; failing that, those with the rarest.

        `other_than` is the text of the message that asks, which would match best of all.
        """
        terms = query_terms(check_query(query))[:MOST_TERMS]
        if not terms:
            return []
        traces = self._forgotten.traces() if hide_forgotten else None
        most = limit + (MATCHES_A_TERM if traces else 5)

        def hits(ids: list[int]) -> list[Hit]:
            rows = self._read(ids, other_than)
            shown = (row for row in rows if not (traces and self._repeats(row, terms, traces)))
            return [_hit(row, terms) for row in islice(shown, limit)]

        found = hits(self._newest(terms, most))
        return found if found or len(terms) == 1 else hits(self._closest(terms)[:most])

    def times(self, session_id: str, most: int) -> list[float]:
        """When each of a conversation's last messages was stored, newest first."""
        query = select(messages.c.created).where(messages.c.session_id == session_id)
        rows = self._db.rows(query.order_by(messages.c.position.desc()).limit(most))
        return [row.created for row in rows]

    def scrub(self) -> None:
        """Drop what SQLite's index still holds of deleted messages."""
        if self._db.is_sqlite:
            self._db.run("INSERT INTO message_index (message_index) VALUES ('optimize')")

    def _repeats(self, row: Row[Any], terms: list[str], traces: Traces) -> bool:
        """A reply may give the bare value, if the fact stands earlier in its conversation."""
        passage = _snippet(row.text, terms, PASSAGE_CHARS)
        if traces.stated_in(passage):
            return True
        hinted = traces.hinted_in(passage) if row.role == "assistant" else []
        if not hinted:
            return False
        earlier = select(messages.c.text, messages.c.body).where(
            messages.c.session_id == row.session_id,
            messages.c.position.between(row.position - MESSAGES_BEHIND_A_REPLY, row.position - 1),
        )
        for said, body in self._db.rows(earlier):
            note = msgspec.json.decode(body, type=_Noted).note
            known = traces.of(f"{said[:PASSAGE_CHARS]} {note} {passage}")
            if any(trace.is_stated_in(known) for trace in hinted):
                return True
        return False

    def _newest(self, terms: list[str], most: int) -> list[int]:
        if self._db.is_sqlite:
            quoted = " ".join(f'"{term}"' for term in terms)
            rows = self._db.rows(_SQLITE, {"terms": quoted, "most": most})
        else:
            params = {"terms": " ".join(terms), "most": most}
            rows = self._db.rows(_POSTGRES_RECENT, params)
            if len(rows) < most:
                rows = self._db.rows(_POSTGRES_INDEXED, params)
        return [row[0] for row in rows]

    def _closest(self, terms: list[str]) -> list[int]:
        scores: dict[int, float] = defaultdict(float)
        for term in terms:
            found = self._newest([term], MATCHES_A_TERM)
            for message_id in found:
                scores[message_id] += math.log(1 + MATCHES_A_TERM / len(found))
        return sorted(scores, key=lambda found: (scores[found], found), reverse=True)

    def _read(self, ids: list[int], other_than: str) -> list[Row[Any]]:
        rows = {row.id: row for row in self._db.rows(_HITS, {"ids": ids})} if ids else {}
        return [rows[key] for key in ids if key in rows and rows[key].text != other_than]


def _hit(row: Row[Any], terms: list[str]) -> Hit:
    snippet = _snippet(row.text, terms)
    return Hit(row.session_id, row.title, row.role, snippet, timestamp(row.created), row.tainted)


def _snippet(whole: str, terms: list[str], size: int = SNIPPET_CHARS) -> str:
    start = 0
    if len(whole) > size:
        start = min(max(_place(whole, terms) - size // 4, 0), len(whole) - size)
    end = start + size
    line = " ".join(whole[start:end].split())
    return ("…" if start else "") + line + ("…" if end < len(whole) else "")


def _place(whole: str, terms: list[str]) -> int:
    """About where the longest term stands; folding seldom changes a text's length by much."""
    folded = fold(whole)
    for term in sorted(terms, key=len, reverse=True):
        root = term[:-1] if len(term) > 3 and term.endswith("i") else term  # it may have been y
        root = re.escape(root)
        if found := re.search(rf"\b{root}", folded) or re.search(root, folded):
            return found.start() * len(whole) // len(folded)
    return 0
