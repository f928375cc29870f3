"""Format 2: the full-text index, finished schedules, and where each firing is delivered."""

from alembic import op
from sqlalchemy import Boolean, Column, Text, false, text

from lodger.store.index import create_index, message_terms

revision = "2"
down_revision = "1"

_PAGE = text("SELECT id, role, text, body FROM messages WHERE id > :after ORDER BY id LIMIT 500")
_FILL = text("UPDATE messages SET terms = :terms WHERE id = :id")


def upgrade() -> None:
    op.add_column("schedules", Column("done", Boolean, nullable=False, server_default=false()))
    op.add_column("firings", Column("session_id", Text, nullable=False, server_default=""))
    op.create_index("firings_by_session", "firings", ["session_id", "id"])
    op.execute("CREATE INDEX firings_running ON firings (schedule_id) WHERE NOT finished")
    op.add_column("messages", Column("terms", Text, nullable=False, server_default=""))
    connection, after = op.get_bind(), 0
    while rows := connection.execute(_PAGE, {"after": after}).all():
        filled = [{"id": row.id, "terms": message_terms(*row[1:])} for row in rows]
        connection.execute(_FILL, filled)
        after = rows[-1].id
    create_index(connection)
