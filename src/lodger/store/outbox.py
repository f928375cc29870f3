"""Deliveries that a channel has not confirmed yet."""

import msgspec
from sqlalchemy import delete, func, insert, select, update

from lodger.core.delivery import Delivery, Parcel
from lodger.core.text import to_json
from lodger.store.database import AnyRow, Database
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
        return [_parcel(row) for row in self._db.rows(_HEADS)]

    def waiting(self, route: str) -> list[Parcel]:
        """Oldest first."""
        query = select(outbox).where(outbox.c.route == route).order_by(outbox.c.id)
        return [_parcel(row) for row in self._db.rows(query)]

    def count(self) -> int:
        return int(self._db.rows(select(func.count()).select_from(outbox))[0][0])

    def change(self, parcel_id: int, **columns: object) -> None:
        self._db.run(update(outbox).where(outbox.c.id == parcel_id).values(**columns))

    def remove(self, *parcel_ids: int) -> None:
        self._db.run(delete(outbox).where(outbox.c.id.in_(parcel_ids)))


def _parcel(row: AnyRow) -> Parcel:
    delivery = msgspec.json.decode(row.body, type=Delivery)
    return Parcel(row.id, row.route, delivery, row.parts_sent, row.attempts, row.due)
