"""Format 3: what each recent turn changed, for undo."""

from alembic import op
from sqlalchemy import Column, Double, ForeignKey, Text

from lodger.store.tables import Id

revision = "3"
down_revision = "2"


def upgrade() -> None:
    conversation = ForeignKey("conversations.id", ondelete="CASCADE")
    op.create_table(
        "history",
        Column("turn_id", Id, primary_key=True, autoincrement=False),
        Column("session_id", Text, conversation, nullable=False),
        Column("changed", Double, nullable=False),
        Column("told", Text),
        Column("body", Text, nullable=False),
    )
    op.create_index("history_by_session", "history", ["session_id"])
