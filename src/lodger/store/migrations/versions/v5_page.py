"""Format 5: a side task's parent in a column of its own."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Text

from lodger.store.index import index_beginnings
from lodger.store.migrations import turns_of_messages
from lodger.store.tables import Id

revision = "5"
down_revision = "4"


def upgrade() -> None:
    _add_commands()
    _widen_search()
    _add_sent_files()
    op.add_column("conversations", Column("parent", Text, nullable=False, server_default=""))
    op.execute("UPDATE conversations SET parent = route, route = '' WHERE kind = 'subagent'")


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
