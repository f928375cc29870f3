"""Deliveries that a channel has not confirmed yet."""

import msgspec
from sqlalchemy import delete, func, insert, select, update

from lodger.core.delivery import Delivery, Parcel
from lodger.store.database import Database, to_json
from lodger.store.tables import outbox

_HEADS = select(outbox).where(
    outbox.c.id.in_(select(func.min(outbox.c.id)).group_by(outbox.c.route))
)


class Parcels:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, route: str, delivery: Delivery, due: float = 0) -> None:
        row = {"route": route, "body": to_json(delivery), "parts_sent": 0, "attempts": 0}
        self._db.run(insert(outbox), row | {"due": due})

    def heads(self) -> list[Parcel]:
        """The oldest parcel of each route; the others wait behind it."""
        return [
            Parcel(
                row.id,
                row.route,
                msgspec.json.decode(row.body, type=Delivery),
                row.parts_sent,
                row.attempts,
                row.due,
            )
            for row in self._db.rows(_HEADS)
        ]

    def count(self) -> int:
        return int(self._db.rows(select(func.count()).select_from(outbox))[0][0])

    def change(self, parcel_id: int, **columns: object) -> None:
        self._db.run(update(outbox).where(outbox.c.id == parcel_id).values(**columns))

    def remove(self, parcel_id: int) -> None:
        self._db.run(delete(outbox).where(outbox.c.id == parcel_id))
