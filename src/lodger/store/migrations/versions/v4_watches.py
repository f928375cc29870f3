"""Format 4: what each watch last saw, and webhooks with their calls."""

from alembic import op
from sqlalchemy import Column, Double, Text

from lodger.store.tables import Id

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.create_table(
        "sightings",
        Column("schedule_id", Id, primary_key=True, autoincrement=False),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "hooks",
        Column("name", Text, primary_key=True),
        Column("schedule_id", Id, nullable=False),
        Column("digest", Text, nullable=False),
    )
    op.create_table(
        "hook_calls",
        Column("id", Id, primary_key=True),
        Column("schedule_id", Id, nullable=False),
        Column("key", Text, nullable=False),
        Column("text", Text),
        Column("received", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("hook_calls_by_schedule", "hook_calls", ["schedule_id", "key"])
