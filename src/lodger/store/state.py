"""Small named values, such as Telegram's offset and what was learnt about a model."""

from sqlalchemy import bindparam, delete, select, update

from lodger.store.database import Database
from lodger.store.prepared import Prepared
from lodger.store.tables import state

_GET = Prepared(select(state.c.value).where(state.c.key == bindparam("name")))


class StoredState:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> str | None:
        row = self._db.first(_GET, {"name": key})
        return row.value if row else None

    def set(self, key: str, value: str) -> None:
        with self._db.transaction():
            self._db.insert_new(state, {"key": key, "value": value})
            self._db.run(update(state).where(state.c.key == key).values(value=value))

    def with_prefix(self, prefix: str) -> dict[str, str]:
        query = select(state).where(state.c.key.startswith(prefix, autoescape=True))
        return {row.key: row.value for row in self._db.rows(query.order_by(state.c.key))}

    def remove(self, key: str) -> bool:
        """True for the one caller that removes it."""
        return self._db.run(delete(state).where(state.c.key == key)).rowcount == 1
