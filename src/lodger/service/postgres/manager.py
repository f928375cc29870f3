"""What Procrastinate's worker lacks, added to the job manager that it calls.

Left alone it takes a fixed number of jobs, and doesn't outlast a restart of PostgreSQL: a failed
fetch stops it and aborts its jobs, and a failed heartbeat is its last.
"""

import asyncio
import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from procrastinate.connector import BaseConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager, NotificationCallback
from psycopg.errors import ForeignKeyViolation, RaiseException

from lodger.core.errors import StorageError
from lodger.service.background import Bell
from lodger.service.postgres.connections import RETRY_SECONDS, Outage, beside
from lodger.service.postgres.heartbeats import Pulse
from lodger.store.database import Database


class PatientManager(JobManager):
    def __init__(
        self, connector: BaseConnector, db: Database, has_room: Callable[[int], bool]
    ) -> None:
        """`has_room` is told how many jobs are in hand."""
        super().__init__(connector)
        self._db, self._has_room = db, has_room
        self._outage = Outage(db, "Keeping the queue")
        self._in_hand: list[Job] = []
        self._unsure = False  # the queue may hold a job for us that isn't in hand
        self._forgotten = False  # silent for so long that its row was pruned
        self._bell, self._fetching = Bell(), asyncio.Lock()
        self.pulse = Pulse()
        self.worker_id: int | None = None

    async def register_worker(self) -> int:
        self.worker_id = await super().register_worker()
        self._forgotten = False
        self.pulse.note_beat()
        return self.worker_id

    async def update_heartbeat(self, worker_id: int) -> None:
        with self._outage.weathered():
            await super().update_heartbeat(worker_id)
            self.pulse.note_beat()

    async def unregister_worker(self, worker_id: int) -> None:
        self.worker_id = None
        with self._outage.weathered():
            await super().unregister_worker(worker_id)

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        if not self._has_room(len(self._in_hand)):
            return None
        async with self._fetching:
            with self._outage.weathered():
                return await self._fetch(queues, worker_id)
        if self._forgotten:
            raise StorageError("This worker was silent for too long. It registers again.")
        return None

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        with self._letting_go(job):
            await super().finish_job(job, status, delete_job)

    async def retry_job(self, job: Job, *when: Any, **changes: Any) -> None:
        with self._letting_go(job):
            await super().retry_job(job, *when, **changes)

    async def listen_for_jobs(
        self, *, on_notification: NotificationCallback, queues: Iterable[str] | None = None
    ) -> None:
        async def ring(**_: object) -> None:
            self._bell.ring()

        outage = Outage(self._db, "Listening for jobs", logging.INFO)
        async with beside(self._wake_when_rung(on_notification)):
            while True:
                with outage.weathered():
                    await super().listen_for_jobs(on_notification=ring, queues=queues)
                await asyncio.sleep(RETRY_SECONDS)

    async def _wake_when_rung(self, wake: NotificationCallback) -> None:
        """Also when a job ends, since that frees a slot and a conversation's lock."""
        while True:
            await self._bell.wait(math.inf)
            async with self._fetching:  # the worker forgets what it hears during a fetch
                await wake(channel="", notification={"type": "job_inserted", "job_id": 0})

    async def _fetch(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        unsure, self._unsure = self._unsure, False
        try:
            stray = await self._stray_job(worker_id) if unsure else None
            job = stray or await super().fetch_job(queues, worker_id)
        except ConnectorException as error:
            self._unsure = True  # it may have succeeded, with its answer lost
            self._forgotten = isinstance(error.__cause__, ForeignKeyViolation)
            raise
        self._unsure |= bool(stray)
        self._in_hand += [job] if job else []
        return job

    async def _stray_job(self, worker_id: int) -> Job | None:
        """It would block its conversation for as long as this worker lives."""
        known = {job.id for job in self._in_hand}
        ours = await self.list_jobs_async(status=Status.DOING.value, worker_id=worker_id)
        return next((job for job in ours if job.id not in known), None)

    @contextmanager
    def _letting_go(self, job: Job) -> Iterator[None]:
        try:
            with self._outage.weathered():
                try:
                    yield
                except ConnectorException as error:
                    if not isinstance(error.__cause__, RaiseException):  # another was first
                        self._unsure = True
                        raise
        finally:
            self._in_hand = [each for each in self._in_hand if each is not job]
            self._bell.ring()
