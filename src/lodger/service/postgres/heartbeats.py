"""Whether the process that has a turn still lives, by Procrastinate's heartbeats."""

import time

from sqlalchemy import text

from lodger.store.database import Database

BEAT_SECONDS = 1
STALL_SECONDS = 6

# The library finds stalled jobs, but has no call that lists workers.
_BEATING = text(
    "SELECT id FROM procrastinate_workers WHERE last_heartbeat > now() - :age * interval '1s'"
)


def living(db: Database) -> set[str]:
    with db.in_common_schema():
        return {str(row.id) for row in db.rows(_BEATING, {"age": STALL_SECONDS})}


class Pulse:
    """This process's own beats. After a gap in them, the others' silence proves nothing yet."""

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._patient_until = 0.0

    def note_beat(self) -> None:
        if self._has_gap():
            self._patient_until = time.monotonic() + STALL_SECONDS
        self._last = time.monotonic()

    def is_steady(self) -> bool:
        return not self._has_gap() and time.monotonic() >= self._patient_until

    def _has_gap(self) -> bool:
        return time.monotonic() - self._last > STALL_SECONDS / 2


class Registered:
    """A process under the id that Procrastinate gave it."""

    def __init__(self, db: Database, worker_id: int | None, pulse: Pulse) -> None:
        self._db, self._pulse = db, pulse
        self.name = str(worker_id)

    def is_alive(self, name: str) -> bool:
        return not self._pulse.is_steady() or name in living(self._db)
