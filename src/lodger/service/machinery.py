"""Chooses the queue, the bus and the locks that go with the database."""

from dataclasses import dataclass

from lodger.config import Settings
from lodger.core.ports import Bus, Duties, TurnQueue
from lodger.service.bus import LocalBus
from lodger.service.local_duties import LocalDuties
from lodger.service.local_queue import LocalQueue
from lodger.store.store import Store


@dataclass(frozen=True)
class Machinery:
    queue: TurnQueue
    bus: Bus
    duties: Duties
    server_runs_turns: bool  # False where that is left to `lodger worker`


def machinery_for(store: Store, settings: Settings) -> Machinery:
    locks = (store.db.path.parent if store.db.path else settings.home) / "run"
    return Machinery(LocalQueue(store, locks / "owners"), LocalBus(), LocalDuties(locks), True)
