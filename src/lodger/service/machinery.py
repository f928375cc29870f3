"""Chooses the queue, the bus and the locks that go with the database."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from lodger.config import Settings
from lodger.core.errors import missing_extra
from lodger.core.ports import Bus, Duties, RunTurn, TurnQueue
from lodger.file_locks import is_locked
from lodger.service.bus import LocalBus
from lodger.service.local_duties import LocalDuties
from lodger.service.local_queue import LocalQueue
from lodger.store.database import Database
from lodger.store.store import Store

CLOSING_SECONDS = 1  # PostgreSQL lists a connection for a moment after it is closed
OTHER_PROCESSES = (
    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
    "AND application_name = 'lodger' AND pid <> pg_backend_pid()"
)


@dataclass(frozen=True)
class Machinery:
    queue: TurnQueue
    bus: Bus
    duties: Duties
    attend: Callable[[RunTurn], Awaitable[None]]  # a server runs turns, or leaves them to workers
    server_runs_turns: bool  # and so needs its model warm


def machinery_for(store: Store, settings: Settings) -> Machinery:
    if store.db.path is None:
        return _for_postgres(store, settings)
    locks = _locks(store.db.path)
    queue = LocalQueue(store, locks / "owners")
    return Machinery(queue, LocalBus(), LocalDuties(locks), queue.work, True)


def is_in_use(db: Database) -> bool:
    """By another lodger process that takes or runs turns."""
    if db.path is None:
        deadline = time.monotonic() + CLOSING_SECONDS
        while (others := db.rows(OTHER_PROCESSES)) and time.monotonic() < deadline:
            time.sleep(0.05)
        return bool(others)
    return any(map(is_locked, _locks(db.path).glob("owners/*")))


def _locks(database: Path) -> Path:
    return database.parent / "run"


def _for_postgres(store: Store, settings: Settings) -> Machinery:
    try:
        from lodger.service.postgres.bus import PostgresBus
        from lodger.service.postgres.duties import PostgresDuties
        from lodger.service.postgres.queue import PostgresQueue
    except ImportError:
        raise missing_extra("PostgreSQL", "postgres") from None
    bus = PostgresBus(store.db)
    queue = PostgresQueue(store, bus, settings.model_slots or 1)
    return Machinery(queue, bus, PostgresDuties(store.db), queue.oversee, False)
