"""One person's turns on PostgreSQL, as a server, a terminal and a worker each see them."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from procrastinate.jobs import Status
from procrastinate.manager import JobManager
from sqlalchemy import URL

from lodger.core.ports import RunTurn
from lodger.core.turn import Turn
from lodger.service.claims import Claimant, Claims
from lodger.service.postgres import jobs
from lodger.service.postgres.bus import PostgresBus
from lodger.service.postgres.connections import Outage, beside, explained, log
from lodger.service.postgres.fenced import FencedTurns
from lodger.service.postgres.heartbeats import BEAT_SECONDS, STALL_SECONDS, Registered, living
from lodger.service.postgres.manager import PatientManager
from lodger.service.postgres.worker import Worker
from lodger.store.faults import TakenOverError
from lodger.store.store import Store

POLL_SECONDS = 0.5
NO_WORKER = "Messages are waiting, but no worker is running. Start one with `lodger worker`."

_served: set[URL] = set()  # by this process, which is then no terminal for any person


class PostgresQueue:
    def __init__(self, store: Store, bus: PostgresBus, slots: int) -> None:
        self._store, self._db, self._bus, self._slots = store, store.db, bus, slots
        jobs.install_schema(store.db)
        self._running: set[int] = set()

    def enqueue(self, turn: Turn) -> None:
        # A terminal runs its own turns, with its own model. Their jobs are for when it dies.
        jobs.defer(self._db, turn, delay=0 if self._db.url in _served else STALL_SECONDS)

    async def work(self, run: RunTurn) -> None:
        """Only this person's. `lodger worker` runs everyone's."""
        worker = Worker(self._db, self._slots)
        async with beside(worker.serve(self.for_worker(run))):
            await worker.run()

    def for_worker(self, run: RunTurn) -> FencedTurns:
        _served.add(self._db.url)
        return FencedTurns(self._store, self._bus, run, self._running)

    async def oversee(self, run: RunTurn) -> None:
        """For a server: leave turns to the workers, but end those stopped while they wait."""
        _served.add(self._db.url)
        self._bus.start_listening()
        outage, attended = Outage(self._db, "Watching the queue"), time.monotonic()
        while True:
            with outage.weathered():
                await self._end_stopped(run)
                if not self._store.turns.busy_sessions() or living(self._db):
                    attended = time.monotonic()
                elif time.monotonic() - attended > STALL_SECONDS:
                    log.warning(NO_WORKER)
                    attended = float("inf")  # said once
            await asyncio.sleep(POLL_SECONDS)

    async def work_until(self, turn: Turn, run: RunTurn) -> None:
        turns = FencedTurns(self._store, self._bus, run, self._running)
        async with self._registered() as (manager, me):
            claims = Claims(self._store, me)
            claims.take(turn)
            with suppress(TakenOverError):  # the caller follows it wherever it runs
                await claims.see_through(turn, partial(turns.run, me))
                await self._drop_jobs(manager, turn)

    def is_attended(self, turn: Turn) -> bool:
        status = self._store.turns.status(turn.id)
        return turn.id in self._running or bool(status and status.owner in living(self._db))

    async def aclose(self) -> None:
        await self._bus.aclose()

    @asynccontextmanager
    async def _registered(self) -> AsyncIterator[tuple[JobManager, Claimant]]:
        """With a heartbeat, but no worker: that can't be told to fetch one certain job."""

        async def beat() -> None:
            while True:
                await asyncio.sleep(BEAT_SECONDS)
                await manager.update_heartbeat(worker_id)

        async with jobs.opened_queue(self._db) as app:
            manager = PatientManager(app.connector, self._db, has_room=lambda _: False)
            with explained(self._db):
                worker_id = await manager.register_worker()
            try:
                async with beside(beat()):
                    yield manager, Registered(self._db, worker_id, manager.pulse)
            finally:
                await manager.unregister_worker(worker_id)

    async def _drop_jobs(self, manager: JobManager, turn: Turn) -> None:
        lock = self._db.scoped(turn.session_id)
        with Outage(self._db, "Clearing the queue", logging.INFO).weathered():
            for job in await manager.list_jobs_async(lock=lock, status=Status.TODO.value):
                if job.id and jobs.last_turn(job) <= turn.id:
                    await manager.cancel_job_by_id_async(job.id, delete_job=True)

    async def _end_stopped(self, run: RunTurn) -> None:
        turns, me = self._store.turns, "server"
        for turn_id in sorted(turns.stopped()):
            status, turn = turns.status(turn_id), turns.find(turn_id)
            waiting = status and not (status.state or status.joined_to)
            if turn and waiting and turns.claim(turn_id, me, previous=me):
                with suppress(TakenOverError), turns.owned(turn_id, me):
                    await run(turn)
