"""Today's schema. A change here needs a migration and a new `FORMAT_VERSION`."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TextClause,
    UniqueConstraint,
    event,
    false,
    text,
)

from lodger.store.index import create_index, index_beginnings, message_terms

metadata = MetaData()
# SQLite numbers rows only for a column declared exactly INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")
LARGEST_ID = 2**63 - 1
UNFINISHED = text("NOT done")
RUNNING = text("NOT finished")


def _numbered(name: str, *parts: Any) -> Table:
    """A table whose ids grow and are never used twice."""
    return Table(
        name, metadata, Column("id", Id, primary_key=True), *parts, sqlite_autoincrement=True
    )


def _session() -> Column[str]:
    key = ForeignKey("conversations.id", ondelete="CASCADE")
    return Column("session_id", Text, key, nullable=False)


def _partial_index(name: str, table: Table, columns: str, where: TextClause) -> None:
    """In plain SQL, since `Index` would import the whole PostgreSQL dialect at every start."""
    statement = f"CREATE INDEX {name} ON {table.name} ({columns}) WHERE {where.text}"
    event.listen(table, "after_create", lambda _, made, **__: made.exec_driver_sql(statement))


def _terms(context: Any) -> str:
    row = context.get_current_parameters()
    return message_terms(row["role"], row["text"], row["body"])


conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("route", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("tainted", Boolean, nullable=False),
    Column("context", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("updated", Double, nullable=False),
    Column("parent", Text, nullable=False, server_default=""),
    Index("conversations_by_update", "updated"),
)

messages = _numbered(
    "messages",
    _session(),
    Column("position", Integer, nullable=False),  # below 0: only for search, see `asides`
    Column("role", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("body", Text, nullable=False),  # the message as JSON, less its text
    Column("created", Double, nullable=False),
    Column("terms", Text, nullable=False, default=_terms, server_default=""),
    Column("turn_id", Id, nullable=False, server_default="0"),  # 0 outside any turn
    UniqueConstraint("session_id", "position", name="messages_in_order"),
)
event.listen(messages, "after_create", lambda _, connection, **__: create_index(connection))
event.listen(messages, "after_create", lambda _, connection, **__: index_beginnings(connection))

turns = _numbered(
    "turns",
    _session(),
    Column("submission", Text, nullable=False),
    Column("accepted", Double, nullable=False),
    Column("idempotency_key", Text),
    Column("owner", Text),
    Column("state", Text),
    Column("joined_to", Id),
    Column("stopped", Boolean, nullable=False),
    Column("done", Boolean, nullable=False),
    UniqueConstraint("idempotency_key", name="turns_by_key"),
    Index("turns_by_session", "session_id"),
)
_partial_index("turns_unfinished", turns, "session_id, id", UNFINISHED)

commands = Table(
    "commands",
    metadata,
    Column("key", Text, primary_key=True),
    Column("session_id", Text, nullable=False),  # a command may come before its conversation
    Column("text", Text, nullable=False),
    Column("answer", Text),
    Column("received", Double, nullable=False),
)

records = _numbered(
    "records",
    _session(),
    Column("turn_id", Id, nullable=False),
    Column("body", Text, nullable=False),
    Index("records_by_session", "session_id", "id"),
    Index("records_by_turn", "turn_id"),
)

archive = _numbered(
    "archive",
    _session(),
    Column("turn_id", Id, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    _session(),
    Column("turn_id", Id, nullable=False),
    Column("digest", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("rules", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("expires", Double, nullable=False),
    Index("approvals_by_turn", "turn_id"),
)

rules = _numbered(
    "rules",
    Column("kind", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("created", Double, nullable=False),
)

outbox = _numbered(
    "outbox",
    Column("route", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("parts_sent", Integer, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due", Double, nullable=False),
)

state = Table(
    "state",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

facts = _numbered(
    "facts",
    Column("text", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("updated", Double, nullable=False),
)

schedules = _numbered(
    "schedules",
    Column("body", Text, nullable=False),
    Column("due", Double),  # null while paused, and after the last firing
    Column("done", Boolean, nullable=False, server_default=false()),
    Index("schedules_by_due", "due"),
)

firings = _numbered(
    "firings",
    Column("schedule_id", Id, nullable=False),
    Column("due", Double, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("body", Text, nullable=False),
    Column("session_id", Text, nullable=False, server_default=""),  # where it is delivered
    UniqueConstraint("schedule_id", "due", name="firings_once"),
    Index("firings_by_session", "session_id", "id"),
)
_partial_index("firings_running", firings, "schedule_id", RUNNING)

history = Table(
    "history",
    metadata,
    Column("turn_id", Id, primary_key=True, autoincrement=False),
    _session(),
    Column("changed", Double, nullable=False),
    Column("told", Text),
    Column("body", Text, nullable=False),
    Index("history_by_session", "session_id"),
)

sightings = Table(
    "sightings",
    metadata,
    Column("schedule_id", Id, primary_key=True, autoincrement=False),
    Column("body", Text, nullable=False),
)

hooks = Table(
    "hooks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("schedule_id", Id, nullable=False),
    Column("digest", Text, nullable=False),  # of its token
)

hook_calls = _numbered(
    "hook_calls",
    Column("schedule_id", Id, nullable=False),
    Column("key", Text, nullable=False),  # by which a repeat is known
    Column("text", Text),  # null once a run has taken it
    Column("received", Double, nullable=False),
    Index("hook_calls_by_schedule", "schedule_id", "key"),
)

sent_files = _numbered(
    "sent_files",
    _session(),
    Column("turn_id", Id, nullable=False),
    Column("path", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("kept", Boolean, nullable=False),
    Index("sent_files_by_turn", "turn_id"),
    Index("sent_files_by_session", "session_id"),
)

sent_chunks = _numbered(
    "sent_chunks",
    Column("file_id", Id, ForeignKey("sent_files.id", ondelete="CASCADE"), nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("sent_chunks_by_file", "file_id", "id"),
)

inbox = _numbered(
    "inbox",
    _session(),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("failed", Boolean, nullable=False),
    Column("created", Double, nullable=False),
    Column("unread", Boolean, nullable=False),
    Column("turn_id", Id, nullable=False),
    Column("approval_id", Text, nullable=False),
    Index("inbox_by_turn", "turn_id"),
)

usage = _numbered(
    "usage",
    Column("ended", Double, nullable=False),
    Column("model", Text, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("requests", Integer, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("cached_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("model_seconds", Double, nullable=False),
    Column("cost", Double, nullable=False),
    Index("usage_by_time", "ended"),
)
