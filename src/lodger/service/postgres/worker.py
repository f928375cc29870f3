"""Procrastinate's worker, running the turns of every person."""

import asyncio
import math
from collections.abc import Callable
from datetime import UTC, datetime

import procrastinate
from procrastinate.jobs import Job

from lodger.service.background import cancel_all
from lodger.service.postgres import jobs
from lodger.service.postgres.connections import RETRY_SECONDS, Outage, beside, log
from lodger.service.postgres.fenced import FencedTurns
from lodger.service.postgres.heartbeats import BEAT_SECONDS, STALL_SECONDS, Registered
from lodger.service.postgres.manager import PatientManager
from lodger.store.database import Database
from lodger.store.waiting import is_cancelling

MOST_JOBS = 10_000  # the model's slots are the real limit
FORGET_SECONDS = 3600
AT_ONCE = datetime.fromtimestamp(0, UTC)


class NotYetError(Exception):
    """The job goes back to the queue."""


class Worker:
    def __init__(
        self, db: Database, slots: int, is_member: Callable[[str], bool] = lambda _: True
    ) -> None:
        self._db, self._slots, self._is_member = db, slots, is_member
        self._people: dict[str, FencedTurns] = {}
        self._unmended: set[str] = set()
        self._handling: dict[asyncio.Task[None], str] = {}  # with its person
        self._outage = Outage(db, "Running a turn")

    async def serve(self, turns: FencedTurns) -> None:
        """Take this person's jobs too. Cancelling this stops their turns."""
        person = turns.store.db.person
        self._people[person] = turns
        self._unmended.add(person)
        try:
            await asyncio.Future()
        finally:
            del self._people[person]
            await cancel_all(task for task, whose in self._handling.items() if whose == person)

    async def run(self, grace: float = 0) -> None:
        """Until cancelled. Running turns then have `grace` seconds, and go back to the queue."""
        outage, running = Outage(self._db, "Looking for turns"), asyncio.current_task()
        assert running
        async with jobs.opened_queue(self._db) as app:
            manager = app.job_manager = PatientManager(app.connector, self._db, self._has_room)

            @app.task(name=jobs.TASK, pass_context=True, retry=procrastinate.RetryStrategy(wait=1))
            async def run_job(context: procrastinate.JobContext, /, **_: object) -> None:
                await self._handle(context.job, manager)

            async with beside(self._tend(manager, running)):
                while not is_cancelling():
                    with outage.weathered():
                        await app.run_worker_async(
                            queues=[jobs.QUEUE],
                            concurrency=MOST_JOBS,
                            delete_jobs="always",
                            install_signal_handlers=False,
                            shutdown_graceful_timeout=grace,
                            fetch_job_polling_interval=RETRY_SECONDS,
                            abort_job_polling_interval=math.inf,  # a stop is stored with its turn
                            update_heartbeat_interval=BEAT_SECONDS,
                            stalled_worker_timeout=FORGET_SECONDS,
                        )
                    await asyncio.sleep(RETRY_SECONDS)

    def _has_room(self, in_hand: int) -> bool:
        """A turn that waits for a tool, or for an approval, leaves its slot to another."""
        return in_hand - sum(turns.in_tools() for turns in self._people.values()) < self._slots

    async def _handle(self, job: Job, manager: PatientManager) -> None:
        person, task = jobs.person_of(job), asyncio.current_task()
        assert task
        self._handling[task] = person
        try:
            with self._outage.weathered():
                if turns := self._people.get(person):
                    me = Registered(self._db, job.worker_id, manager.pulse)
                    if await turns.run_up_to(me, jobs.session_of(job), jobs.last_turn(job)):
                        return
                elif person and not self._is_member(person):
                    return
        finally:
            del self._handling[task]
        raise NotYetError

    async def _tend(self, manager: PatientManager, running: asyncio.Task[None]) -> None:
        """Not a periodic job, which would need a free slot, and could itself be left stalled."""
        outage = Outage(self._db, "Looking for stalled turns")
        while True:
            with outage.weathered():
                if running.cancelling() and manager.worker_id:  # its own beats end before its jobs
                    await manager.update_heartbeat(manager.worker_id)
                elif manager.pulse.is_steady():
                    await self._retry_stalled(manager)
                await self._add_missing_jobs(manager)
            await asyncio.sleep(BEAT_SECONDS)

    async def _retry_stalled(self, manager: PatientManager) -> None:
        stalled = await manager.get_stalled_jobs(
            queue=jobs.QUEUE, seconds_since_heartbeat=STALL_SECONDS
        )
        for job in stalled:
            if manager.pulse.is_steady():  # the answer may have waited out an outage
                log.warning("A worker left a turn of %r unfinished. It will be resumed.", job.lock)
                await manager.retry_job(job, retry_at=AT_ONCE)

    async def _add_missing_jobs(self, manager: PatientManager) -> None:
        """A restored turn has none."""
        for person, turns in list(self._people.items()):
            if person not in self._unmended:
                continue
            store = turns.store
            waiting = [
                turn
                for name in store.turns.busy_sessions()
                for turn in store.turns.unfinished(name)
            ]
            queued = await manager.list_jobs_async(queue=jobs.QUEUE)
            covered = {jobs.last_turn(job) for job in queued if jobs.person_of(job) == person}
            for turn in waiting:
                if turn.id not in covered and person in self._people:
                    jobs.defer(store.db, turn)
            self._unmended.discard(person)
