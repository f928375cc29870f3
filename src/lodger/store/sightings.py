"""What each watch last saw. It is stored as JSON, so a new field needs a default."""

import msgspec
from msgspec import Struct
from sqlalchemy import select, update

from lodger.core.text import to_json
from lodger.store.database import Database
from lodger.store.tables import sightings


class LogPlace(Struct, frozen=True):
    """How far a file has been read."""

    inode: int
    offset: int
    mark: str  # a digest of the bytes before the offset


class Sighting(Struct, frozen=True, omit_defaults=True):
    known: bool = False  # a look has worked, so the next has something to compare with
    failure: str = ""  # why the last look did not
    stamp: str = ""  # while this stays the same, nothing needs parsing
    text: str | None = None
    digest: str = ""  # of all the text, of which only the start may be kept
    entries: tuple[str, ...] | None = None  # of a feed
    cursor: str = ""  # in a mailbox
    place: LogPlace | None = None


class Sightings:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, schedule_id: int) -> Sighting:
        row = self._db.first(select(sightings).where(sightings.c.schedule_id == schedule_id))
        return msgspec.json.decode(row.body, type=Sighting) if row else Sighting()

    def save(self, schedule_id: int, sighting: Sighting) -> None:
        with self._db.transaction():
            self._db.insert_new(sightings, {"schedule_id": schedule_id, "body": ""})
            this = update(sightings).where(sightings.c.schedule_id == schedule_id)
            self._db.run(this.values(body=to_json(sighting)))
