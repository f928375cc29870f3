"""The turn queue on PostgreSQL.

Procrastinate orders the jobs, locks each conversation and finds stalled workers. We fetch from it
ourselves, since its own worker has a fixed number of slots and stops when PostgreSQL restarts.
Every write of a running turn checks that the turn is still this process's, so a worker that was
only frozen can't start a command that its successor starts too.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from procrastinate.jobs import Job, Status
from procrastinate.manager import get_channel_for_queues

from lodger.core.errors import StorageError
from lodger.core.ports import RunTurn
from lodger.core.turn import Turn
from lodger.service.background import Bell, cancel_all
from lodger.service.claims import Claims
from lodger.service.postgres.bus import PostgresBus
from lodger.service.postgres.connections import Outage, listen, log
from lodger.service.postgres.heartbeat import BEAT_SECONDS, STALL_SECONDS, Heartbeat
from lodger.service.postgres.jobs import QUEUE, Jobs, last_turn
from lodger.store.faults import TakenOverError
from lodger.store.store import Store

POLL_SECONDS = 0.5
NO_WORKER = "Messages are waiting, but no worker is running. Start one with `lodger worker`."


class PostgresQueue:
    def __init__(self, store: Store, bus: PostgresBus, slots: int) -> None:
        self._store, self._bus = store, bus
        self.slots = slots  # turns that may want the model at once
        self._jobs = Jobs(store.db)
        self._heart = Heartbeat(store.db, self._jobs)
        self._claims = Claims(store, self._heart)
        self._bell = Bell()
        self._serving = False
        self._handling: dict[str | None, asyncio.Task[None]] = {}  # by conversation
        self._running: set[int] = set()

    def enqueue(self, turn: Turn) -> None:
        # A terminal runs its own turns, with its own model. Their jobs are for when it dies.
        self._jobs.defer(turn, delay=0 if self._serving else STALL_SECONDS)

    async def work(self, run: RunTurn) -> None:
        ring = self._bell.ring
        channels = get_channel_for_queues([QUEUE])
        outage = Outage("Looking for turns")
        self._serving = True
        async with (
            self._beating(),
            _beside(listen(self._store.db, channels, lambda _: ring(), ring)),
        ):
            try:
                unsure = True
                while True:
                    with outage.weathered():
                        if unsure:
                            self._mend(run)
                        await self._fetch(run)
                    unsure = outage.ongoing
                    await self._bell.wait(POLL_SECONDS)
            finally:
                await cancel_all(self._handling.values())

    async def oversee(self, run: RunTurn) -> None:
        """For a server: leave turns to the workers, but end those stopped while they wait."""
        self._serving = True
        self._bus.start_listening()
        outage, attended = Outage("Watching the queue"), time.monotonic()
        while True:
            with outage.weathered():
                await self._end_stopped(run)
                if self._heart.living() or not self._store.turns.busy_sessions():
                    attended = time.monotonic()
                elif time.monotonic() - attended > STALL_SECONDS:
                    log.warning(NO_WORKER)
                    attended = float("inf")  # said once
            await asyncio.sleep(POLL_SECONDS)

    async def work_until(self, turn: Turn, run: RunTurn) -> None:
        async with self._beating():
            self._claims.take(turn)
            with suppress(TakenOverError):  # the caller follows it wherever it runs
                await self._claims.see_through(turn, partial(self._run_fenced, run))
                self._jobs.drop_up_to(turn)

    async def drain(self, seconds: float) -> None:
        """Take no more jobs, and give the turns in hand some time to end."""
        self.slots = 0
        if self._handling:
            await asyncio.wait(self._handling.values(), timeout=seconds)

    def is_attended(self, turn: Turn) -> bool:
        return self._claims.is_attended(turn)

    async def aclose(self) -> None:
        await self._bus.aclose()

    @asynccontextmanager
    async def _beating(self) -> AsyncIterator[None]:
        if self._heart.worker_id is not None:  # this process works already
            yield
            return
        await self._heart.beat()
        try:
            async with _beside(self._beat()):
                yield
        finally:
            with suppress(StorageError):
                await self._heart.stop()

    async def _beat(self) -> None:
        outage = Outage("Sending a heartbeat")
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            with outage.weathered():
                await self._heart.beat()
                if not outage.ongoing and await self._heart.free_stalled_jobs():
                    self._bell.ring()
            if outage.ongoing:
                self._heart.be_patient()

    def _mend(self, run: RunTurn) -> None:
        """A restored turn has no job, and a fetch may succeed with its answer lost."""
        turns = self._store.turns
        with self._store.transaction():
            self._store.db.lock("missing jobs")
            waiting = [turn for name in turns.busy_sessions() for turn in turns.unfinished(name)]
            queued = self._jobs.turn_ids()
            for turn in waiting:
                if turn.id not in queued:
                    self._jobs.defer(turn)
        for job in self._jobs.held_by(self._heart.worker_id):
            if job.lock not in self._handling:
                self._start(job, run)

    async def _fetch(self, run: RunTurn) -> None:
        while self._has_room():
            assert self._heart.worker_id is not None
            job = await self._jobs.manager.fetch_job([QUEUE], self._heart.worker_id)
            if job is None:
                return
            if job.lock in self._handling:  # we were thought dead, and are still at it
                self._jobs.put_back(job, BEAT_SECONDS)
            else:
                self._start(job, run)
            await asyncio.sleep(0)

    def _has_room(self) -> bool:
        """A turn that waits for a tool, or for an approval, leaves its slot to another."""
        in_tools = sum(bool(self._bus.open_calls.get(turn_id)) for turn_id in self._running)
        return len(self._handling) - in_tools < self.slots and self.slots > 0

    def _start(self, job: Job, run: RunTurn) -> None:
        self._handling[job.lock] = asyncio.create_task(self._handle(job, run))

    async def _handle(self, job: Job, run: RunTurn) -> None:
        """A job that is left "doing" blocks its conversation, so keep trying while it is ours."""
        outage = Outage(f"Running a turn of {job.lock!r}")
        try:
            while True:
                with outage.weathered():
                    finished = await self._run_job(job, run)
                    return await self._release(job, finished)
                await asyncio.sleep(BEAT_SECONDS)
        finally:
            del self._handling[job.lock]
            self._bell.ring()

    async def _run_job(self, job: Job, run: RunTurn) -> bool:
        """False if a living process has one of the job's turns."""
        assert job.lock
        while (turn := self._store.turns.next_in(job.lock)) and turn.id <= last_turn(job):
            if turn.id in self._running or not self._claims.take(turn):
                return False
            try:
                await self._run_fenced(run, turn)
            except TakenOverError as error:
                log.warning("%s", error)
        return True

    async def _release(self, job: Job, finished: bool) -> None:
        if not self._jobs.held_by(job.worker_id, job.id):
            return
        if finished:
            await self._jobs.manager.finish_job(job, Status.SUCCEEDED, delete_job=True)
        else:
            self._jobs.put_back(job, BEAT_SECONDS)

    async def _run_fenced(self, run: RunTurn, turn: Turn) -> None:
        self._running.add(turn.id)
        try:
            with self._store.turns.owned(turn.id, self._heart.name):
                await run(turn)
        finally:
            self._running.discard(turn.id)
            self._bus.open_calls.pop(turn.id, None)

    async def _end_stopped(self, run: RunTurn) -> None:
        turns, me = self._store.turns, "server"
        for turn_id in sorted(turns.stopped()):
            status, turn = turns.status(turn_id), turns.find(turn_id)
            waiting = status and not (status.state or status.joined_to)
            if turn and waiting and turns.claim(turn_id, me, previous=me):
                with suppress(TakenOverError), turns.owned(turn_id, me):
                    await run(turn)


@asynccontextmanager
async def _beside(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        await cancel_all([task])
