"""Duties among machines: each is an advisory lock, which ends with its connection."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import psycopg
from sqlalchemy import text

from lodger.service.background import Bell, cancel_all
from lodger.service.postgres.connections import (
    RETRY_SECONDS,
    Outage,
    Shared,
    beside,
    own_connection,
)
from lodger.store.database import Database

SILENCE_SECONDS = 10  # after which PostgreSQL takes the duties from a frozen or cut-off process
DUTY_LOCKS = 0x6C6F6467

_HELD = text(
    "SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database "
    f"WHERE datname = current_database() AND locktype = 'advisory' AND classid = {DUTY_LOCKS} "
    "AND objid = :key AND objsubid = 2 AND granted"
)
_TAKE = f"SELECT 1 WHERE pg_try_advisory_lock({DUTY_LOCKS}, %s)"
_GIVE_UP = f"SELECT pg_advisory_unlock({DUTY_LOCKS}, %s)"


class PostgresDuties:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def perform(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """If the lock is lost, `work` is cancelled, and starts afresh once the lock is back."""
        while True:
            async with _locks.of(self._db).holding(self._key(name)) as lost:
                task = asyncio.ensure_future(work())
                async with beside(_cancel_when(lost, task)):
                    try:
                        await asyncio.wait([task])
                    finally:
                        await cancel_all([task])
            if not (task.cancelled() and lost.is_set()):
                return task.result()

    def is_performed(self, name: str) -> bool:
        return bool(self._db.rows(_HELD, {"key": self._key(name)}))

    def _key(self, name: str) -> int:
        return zlib.crc32(self._db.scoped(name).encode()) >> 1


async def _cancel_when(event: asyncio.Event, task: asyncio.Future[None]) -> None:
    await event.wait()
    task.cancel()


@dataclass(eq=False)
class _Bid:
    key: int
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    lost: asyncio.Event = field(default_factory=asyncio.Event)


class _Locks:
    """Holds all of a process's duties on one connection."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._bids: list[_Bid] = []
        self._bell = Bell()
        self._keeper: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def holding(self, key: int) -> AsyncIterator[asyncio.Event]:
        """Yields what is set when the lock can no longer be relied on."""
        self._bids.append(bid := _Bid(key))
        self._keeper = self._keeper or asyncio.create_task(self._keep())
        self._bell.ring()
        try:
            await bid.granted.wait()
            yield bid.lost
        finally:
            self._bids.remove(bid)
            self._bell.ring()
            if not self._bids and self._keeper:
                keeper, self._keeper = self._keeper, None
                await cancel_all([keeper])

    async def _keep(self) -> None:
        outage = Outage(self._db, "Holding the server's duties")
        while True:
            held: dict[int, _Bid] = {}
            with outage.weathered():
                try:
                    async with await own_connection(self._db) as connection:
                        await connection.execute(f"SET idle_session_timeout = '{SILENCE_SECONDS}s'")
                        outage.over()
                        while True:
                            await self._settle(connection, held)
                            await self._bell.wait(RETRY_SECONDS)
                finally:
                    _lose(held)
            await asyncio.sleep(RETRY_SECONDS)

    async def _settle(
        self, connection: psycopg.AsyncConnection[Any], held: dict[int, _Bid]
    ) -> None:
        # With no answer, stop before another process can have been given the duties.
        alarm = asyncio.get_running_loop().call_later(SILENCE_SECONDS / 2, _lose, held)
        try:
            await connection.execute("SELECT 1")
            for key in [key for key, bid in held.items() if bid not in self._bids]:
                await connection.execute(_GIVE_UP, [key])
                del held[key]
            for bid in [bid for bid in self._bids if not bid.granted.is_set()]:
                if bid.key not in held and (await connection.execute(_TAKE, [bid.key])).rowcount:
                    held[bid.key] = bid
                    bid.granted.set()
        finally:
            alarm.cancel()


def _lose(held: dict[int, _Bid]) -> None:
    for bid in held.values():
        bid.lost.set()


_locks = Shared(_Locks)
