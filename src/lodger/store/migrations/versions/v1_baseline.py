"""Format 1, the oldest. New databases are made from the tables, so nothing leads up to it."""

revision = "1"
down_revision = None


def upgrade() -> None:
    pass
