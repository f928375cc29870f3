"""Format 5: inbox, usage, sent files and commands, a message's turn, a side task's parent."""

import msgspec
from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    Text,
    text,
)

from lodger.core.record import TurnRecord
from lodger.store.index import index_beginnings
from lodger.store.migrations import turns_of_messages
from lodger.store.tables import Id
from lodger.store.usage import is_counted, usage_row

revision = "5"
down_revision = "4"


def upgrade() -> None:
    _add_usage()
    _add_commands()
    _widen_search()
    _add_sent_files()
    op.add_column("conversations", Column("parent", Text, nullable=False, server_default=""))
    op.execute("UPDATE conversations SET parent = route, route = '' WHERE kind = 'subagent'")
    _add_inbox()


def _add_sent_files() -> None:
    session = ForeignKey("conversations.id", ondelete="CASCADE")
    op.create_table(
        "sent_files",
        Column("id", Id, primary_key=True),
        Column("session_id", Text, session, nullable=False),
        Column("turn_id", Id, nullable=False),
        Column("path", Text, nullable=False),
        Column("size", Integer, nullable=False),
        Column("kept", Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("sent_files_by_turn", "sent_files", ["turn_id"])
    op.create_index("sent_files_by_session", "sent_files", ["session_id"])
    op.create_table(
        "sent_chunks",
        Column("id", Id, primary_key=True),
        Column("file_id", Id, ForeignKey("sent_files.id", ondelete="CASCADE"), nullable=False),
        Column("data", LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("sent_chunks_by_file", "sent_chunks", ["file_id", "id"])


def _widen_search() -> None:
    op.add_column("messages", Column("turn_id", Id, nullable=False, server_default="0"))
    turns_of_messages.fill(op.get_bind())
    index_beginnings(op.get_bind())


def _add_commands() -> None:
    op.create_table(
        "commands",
        Column("key", Text, primary_key=True),
        Column("session_id", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("answer", Text),
        Column("received", Double, nullable=False),
    )


def _add_inbox() -> None:
    """It starts empty: what came before the upgrade counts as read."""
    conversation = ForeignKey("conversations.id", ondelete="CASCADE")
    op.create_table(
        "inbox",
        Column("id", Id, primary_key=True),
        Column("session_id", Text, conversation, nullable=False),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("failed", Boolean, nullable=False),
        Column("created", Double, nullable=False),
        Column("unread", Boolean, nullable=False),
        Column("turn_id", Id, nullable=False),
        Column("approval_id", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("inbox_by_turn", "inbox", ["turn_id"])


def _add_usage() -> None:
    table = op.create_table(
        "usage",
        Column("id", Id, primary_key=True),
        Column("ended", Double, nullable=False),
        Column("model", Text, nullable=False),
        Column("turns", Integer, nullable=False),
        Column("requests", Integer, nullable=False),
        Column("input_tokens", BigInteger, nullable=False),
        Column("cached_tokens", BigInteger, nullable=False),
        Column("output_tokens", BigInteger, nullable=False),
        Column("model_seconds", Double, nullable=False),
        Column("cost", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("usage_by_time", "usage", ["ended"])
    page = text(
        "SELECT r.id, r.body, c.kind FROM records r JOIN conversations c ON c.id = r.session_id "
        "WHERE r.id > :after ORDER BY r.id LIMIT 500"
    )
    after = 0
    while rows := op.get_bind().execute(page, {"after": after}).all():
        found = ((msgspec.json.decode(row.body, type=TurnRecord), row.kind) for row in rows)
        if used := [usage_row(r, kind == "subagent") for r, kind in found if is_counted(r)]:
            op.get_bind().execute(table.insert(), used)
        after = rows[-1].id
