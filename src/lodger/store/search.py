"""Full-text search of past conversations."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Row, bindparam, select

from lodger.core.errors import TooLargeError
from lodger.core.ports import Clock
from lodger.core.record import timestamp
from lodger.store import asides
from lodger.store.database import Database
from lodger.store.forgotten import Forgotten, Traces
from lodger.store.matches import CHATS, EVERYTHING, TRANSCRIPTS, Match, Matches
from lodger.store.snippets import matched_words, snippet
from lodger.store.spread import Spread
from lodger.store.tables import conversations, messages
from lodger.store.terms import Sought, half_typed, query_terms

MAX_QUERY_CHARS = 1000
MOST_TERMS = 12
PROBED_WORDS = 3
MATCHES_A_TERM = 50
PASSAGE_CHARS = 1200  # around a snippet, in which a forgotten fact is looked for
MESSAGES_BEHIND_A_REPLY = 40

_HITS = (
    select(*messages.c["id", "session_id", "position", "role", "text", "created", "turn_id"])
    .add_columns(conversations.c.title, conversations.c.tainted)
    .join_from(messages, conversations)
    .where(messages.c.id.in_(bindparam("ids", expanding=True)))
)
_NOT_CHATS = select(conversations.c.id).where(
    conversations.c.id.in_(bindparam("ids", expanding=True)), conversations.c.kind != "chat"
)


class Hit(Struct, frozen=True, rename="camel"):
    session_id: str
    title: str
    role: str  # user, assistant, tool, notice or title
    snippet: str
    ts: str
    untrusted: bool  # its conversation is tainted, or it is a notice, which may quote anybody
    turn_id: int = 0  # 0 for a notice, whose record has the same `ts`, and for a title
    words: tuple[str, ...] = ()  # those of the snippet that matched


class ConversationHits(Struct, frozen=True, rename="camel"):
    session_id: str
    title: str
    hits: list[Hit]
    more: bool  # it has hits besides these


class _Noted(Struct):
    note: str = ""


def check_query(query: str) -> str:
    if len(query) > MAX_QUERY_CHARS:
        raise TooLargeError(f"The search is over {MAX_QUERY_CHARS:,} characters. Use a few words.")
    return query


class Search:
    """What has all the words whole comes first, then what has their beginnings, each newest first.

    Jobs and side tasks come last. If nothing has all the words, what has the rarest is found.
    """

    def __init__(self, db: Database, forgotten: Forgotten, clock: Clock) -> None:
        self._db, self._forgotten, self._clock = db, forgotten, clock

    def messages(self, query: str, limit: int = 20, session_id: str = "") -> list[Hit]:
        """No conversation gets a second hit while that would leave another one out."""
        words = half_typed(check_query(query))[:MOST_TERMS]
        spread = (
            Spread(1, limit, only=[session_id]) if session_id else Spread(limit, limit, fill=False)
        )
        found = self._find(words, spread)
        firsts = [group[0] for group in found.groups.values()]
        chosen = set(islice(dict.fromkeys([*firsts, *found.ranked]), limit))
        return [_hit(row, words) for row in self._read(m for m in found.ranked if m in chosen)]

    def conversations(self, query: str, limit: int = 20, each: int = 3) -> list[ConversationHits]:
        words = half_typed(check_query(query))[:MOST_TERMS]
        groups = self._find(words, Spread(limit, each + 1)).groups
        hits: dict[str, list[Hit]] = defaultdict(list)
        for row in self._read(match for group in groups.values() for match in group[:each]):
            hits[row.session_id].append(_hit(row, words))
        return [
            ConversationHits(session_id, found[0].title, found, len(groups[session_id]) > each)
            for session_id, found in hits.items()
        ]

    def for_model(self, query: str, limit: int = 20, other_than: str = "") -> list[Hit]:
        """Whole words in transcripts, less what repeats a forgotten fact.

        `other_than` is the text of the message that asks, which would match best of all.
        """
        words = [Sought(term) for term in query_terms(check_query(query))[:MOST_TERMS]]
        if not words:
            return []
        traces = self._forgotten.traces()
        most = limit + (MATCHES_A_TERM if traces else 5)

        def hits(found: list[Match]) -> list[Hit]:
            rows = (row for row in self._read(found) if row.text != other_than)
            shown = (row for row in rows if not (traces and self._repeats(row, words, traces)))
            return [_hit(row, words) for row in islice(shown, limit)]

        found = hits(Matches(self._db, words, TRANSCRIPTS).newest(most))
        if found or len(words) == 1:
            return found
        return hits(self._closest(words, TRANSCRIPTS)[:most])

    def times(self, session_id: str, most: int) -> list[float]:
        """When each of a conversation's last messages was stored, newest first."""
        own = (messages.c.session_id == session_id, messages.c.position >= 0)
        query = select(messages.c.created).where(*own).order_by(messages.c.position.desc())
        return [row.created for row in self._db.rows(query.limit(most))]

    def note_title(self, session_id: str, title: str) -> None:
        """For a title that the user chose. Any other is the start of a message."""
        asides.note_title(self._db, session_id, title, self._clock())

    def scrub(self) -> None:
        """Drop what SQLite's index still holds of deleted messages."""
        if self._db.is_sqlite:
            self._db.run("INSERT INTO message_index (message_index) VALUES ('optimize')")

    def _find(self, words: list[Sought], spread: Spread) -> Spread:
        self._draw(words, spread, EVERYTHING)
        if not spread.ranked and len(words) > 1:
            spread.take(self._closest(words, EVERYTHING, spread.only))
        if spread.only or not self._db.first(_NOT_CHATS, {"ids": list(spread.groups)}):
            return spread
        # Each run of a job is a conversation, so a daily one would soon hide all the others.
        chats_first = replace(spread, groups={}, ranked={})
        self._draw(words, chats_first, CHATS)
        chats_first.take(spread.ranked)
        return chats_first

    def _draw(self, words: list[Sought], spread: Spread, among: str) -> None:
        whole = [Sought(word.term) for word in words]
        if words:
            spread.draw(Matches(self._db, whole, among))
        if words != whole and self._may_match(words):
            spread.draw(Matches(self._db, words, among))

    def _may_match(self, words: list[Sought]) -> bool:
        """Short beginnings are dear to look up, and a sentence's long words mostly rule it out."""
        longest = sorted(words, key=lambda word: -len(word.term))[:PROBED_WORDS]
        return len(words) <= PROBED_WORDS or bool(Matches(self._db, longest).newest(1))

    def _closest(self, words: list[Sought], among: str, only: Sequence[str] = ()) -> list[Match]:
        """Messages with some of the words. The rarest words come first."""

        def newest(word: Sought) -> list[Match]:
            return Matches(self._db, [word], among).newest(MATCHES_A_TERM, only)

        scores: dict[Match, float] = defaultdict(float)
        for word in words:
            found = newest(Sought(word.term)) or newest(word)
            for match in found:
                scores[match] += math.log(1 + MATCHES_A_TERM / len(found))
        return sorted(scores, key=lambda match: (scores[match], match), reverse=True)

    def _repeats(self, row: Row[Any], words: list[Sought], traces: Traces) -> bool:
        """A reply may give the bare value, if the fact stands earlier in its conversation."""
        passage = snippet(row.text, words, PASSAGE_CHARS)
        if traces.stated_in(passage):
            return True
        hinted = traces.hinted_in(passage) if row.role == "assistant" else []
        if not hinted:
            return False
        first = max(row.position - MESSAGES_BEHIND_A_REPLY, 0)
        earlier = select(messages.c.text, messages.c.body).where(
            messages.c.session_id == row.session_id,
            messages.c.position.between(first, row.position - 1),
        )
        for said, body in self._db.rows(earlier):
            note = msgspec.json.decode(body, type=_Noted).note
            known = traces.of(f"{said[:PASSAGE_CHARS]} {note} {passage}")
            if any(trace.is_stated_in(known) for trace in hinted):
                return True
        return False

    def _read(self, matches: Iterable[Match]) -> list[Row[Any]]:
        ids = [match.id for match in matches]
        rows = {row.id: row for row in self._db.rows(_HITS, {"ids": ids})} if ids else {}
        return [rows[key] for key in ids if key in rows]


def _hit(row: Row[Any], words: list[Sought]) -> Hit:
    shown, untrusted = snippet(row.text, words), row.tainted or row.role == "notice"
    place = (timestamp(row.created), untrusted, row.turn_id)
    return Hit(row.session_id, row.title, row.role, shown, *place, matched_words(shown, words))
