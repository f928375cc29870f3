"""This process as one of Procrastinate's workers, and the jobs of those that fell silent."""

import time

from sqlalchemy import text

from lodger.service.postgres.connections import log
from lodger.service.postgres.jobs import QUEUE, Jobs
from lodger.store.database import Database

BEAT_SECONDS = 1
STALL_SECONDS = 6
FORGET_SECONDS = 3600

_BEATING = text(
    "SELECT id FROM procrastinate_workers WHERE last_heartbeat > now() - :age * interval '1s'"
)


class Heartbeat:
    def __init__(self, db: Database, jobs: Jobs) -> None:
        self._db, self._jobs = db, jobs
        self.worker_id: int | None = None
        self._patient_until = 0.0

    @property
    def name(self) -> str:
        return str(self.worker_id)

    def is_alive(self, name: str) -> bool:
        return name in self.living() or time.monotonic() < self._patient_until

    def living(self) -> set[str]:
        return {str(row.id) for row in self._db.rows(_BEATING, {"age": STALL_SECONDS})}

    async def beat(self) -> None:
        manager = self._jobs.manager
        if self.worker_id is not None:
            await manager.update_heartbeat(self.worker_id)
        if self.name not in self.living():  # new, or asleep for so long that it was forgotten
            await manager.prune_stalled_workers(FORGET_SECONDS)
            self.worker_id = await manager.register_worker()

    def be_patient(self) -> None:
        """While PostgreSQL was away nobody could beat, so silence proves nothing yet."""
        self._patient_until = time.monotonic() + STALL_SECONDS

    async def free_stalled_jobs(self) -> bool:
        if time.monotonic() < self._patient_until:
            return False
        with self._db.transaction():
            self._db.lock("stalled jobs")
            stalled = await self._jobs.manager.get_stalled_jobs(
                queue=QUEUE, seconds_since_heartbeat=STALL_SECONDS
            )
            for job in stalled:
                log.warning("A worker left a turn of %r unfinished. It will be resumed.", job.lock)
                self._jobs.put_back(job)
        return bool(stalled)

    async def stop(self) -> None:
        """Whatever this process held is free at once."""
        worker_id, self.worker_id = self.worker_id, None
        if worker_id is not None:
            await self._jobs.manager.unregister_worker(worker_id)
