"""Format 5: a side task's parent in a column of its own."""

from alembic import op
from sqlalchemy import Column, Text

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.add_column("conversations", Column("parent", Text, nullable=False, server_default=""))
    op.execute("UPDATE conversations SET parent = route, route = '' WHERE kind = 'subagent'")
