"""Clears away the conversations of watches that had nothing to say."""

import re

from msgspec import structs

from lodger.core.messages import UserMessage
from lodger.core.receipt import without_receipt
from lodger.core.record import CallRecord, TurnRecord
from lodger.service.background import surviving
from lodger.store.jobs import JobConversations
from lodger.store.store import Store

BATCH = 20
_NOTED = "quiet-watch:"
_WATCH_ORDER = "reply with the one word NOTHING"  # in the note that a watch's task is stored with
_QUIET = re.compile(
    r"\W*((there is |there's |i have )?nothing( new)?([ _]to[ _]report)?|no (changes?|news))\W*",
    re.IGNORECASE,
)
# A model may think aloud first. The word counts as a sentence of its own, or as the reply named.
_QUIET_AT_LAST = re.compile(
    r"(?:[.!?\n\u2013\u2014]|\b(?i:reply|answer|respond|response|say|result|so|therefore)"
    r"(?: is| with)?(?: the (?:one )?word)?[:,]?)[\s*_`\"'(]*NOTHING(?: to report)?[\W_]*\Z"
)
# Records of older versions list no changes, so the tools' names must tell.
_LOOK = "read_file list_dir search_files calculate web_fetch web_search find_tools"
_CHANGE = {"write_file", "edit_file", "move_file", "delete_file", "memory", "spawn_subagent"}


def says_nothing(record: TurnRecord) -> bool:
    words = without_receipt(record.response)
    is_quiet = bool(_QUIET.fullmatch(words) or _QUIET_AT_LAST.search(words[-200:]))
    return is_quiet and record.status == "ok" and not record.files


class QuietWatches:
    def __init__(self, store: Store) -> None:
        self._store, self._jobs = store, JobConversations(store.db)
        self._backlog: list[str] = []

    def note(self, session_id: str) -> None:
        """Part of the transaction that ends the turn, which still needs its conversation."""
        self._store.state.set(_NOTED + session_id, "")

    def review_all(self) -> None:
        """For what older versions left."""
        self._backlog = self._jobs.ids()

    def sweep(self) -> bool:
        """Look at a few conversations, and say whether more wait."""
        noted = [key.removeprefix(_NOTED) for key in self._store.state.with_prefix(_NOTED)]
        batch, self._backlog = self._backlog[:BATCH], self._backlog[BATCH:]
        for session_id in (*noted[:BATCH], *batch):
            with surviving(f"Clearing {session_id}"), self._store.transaction():
                self._clear(session_id)
                self._store.state.remove(_NOTED + session_id)
        return bool(self._backlog)

    def _clear(self, session_id: str) -> None:
        store = self._store
        turn = store.turns.find(self._jobs.only_turn(session_id) or 0)
        records = store.records.last(2, session_id)
        if turn is None or len(records) != 1 or not says_nothing(records[0]):
            return
        record, asked = records[0], store.conversations.messages(session_id)[0]
        firing = store.firings.find(turn.options.firing or 0)  # history forgets the oldest
        was_watch = isinstance(asked, UserMessage) and _WATCH_ORDER in asked.note
        deeds = {call.name for call in record.tool_calls if not _is_look(call)}
        if not (firing.outcome == "quiet" if firing else was_watch):
            return
        if record.changes or deeds & _CHANGE:
            return
        if deeds:  # a command or another's tool may have done anything, so the log keeps it
            ledger = session_id.rpartition("-")[0]
            store.conversations.ensure(ledger, store.conversations.get(session_id).title, "job")
            self._jobs.move(record, ledger)
        store.conversations.delete(session_id)
        if firing:
            store.firings.save(structs.replace(firing, job_session_id=None, turn_id=None))


def _is_look(call: CallRecord) -> bool:
    return call.name in _LOOK.split() or (call.name, call.args.get("action")) == (
        "memory",
        "search",
    )
