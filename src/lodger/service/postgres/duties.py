"""Duties among machines: each is an advisory lock, which ends with its connection."""

import asyncio
import zlib
from collections.abc import Awaitable, Callable
from typing import Any

import psycopg
from sqlalchemy import text

from lodger.core.errors import StorageError
from lodger.service.background import cancel_all
from lodger.service.postgres.connections import RETRY_SECONDS, Outage, own_connection
from lodger.store.database import Database

SILENCE_SECONDS = 10  # after which PostgreSQL takes the duty from a frozen or cut-off process
CHECK_SECONDS = 1
DUTY_LOCKS = 0x6C6F6467

_HELD = text(
    "SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database "
    f"WHERE datname = current_database() AND locktype = 'advisory' AND classid = {DUTY_LOCKS} "
    "AND objid = :key AND objsubid = 2 AND granted"
)


class PostgresDuties:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def perform(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """If the lock is lost, `work` is cancelled, and starts afresh once the lock is back."""
        outage = Outage(f"Holding the duty {name!r}")
        while True:
            ended = None
            with outage.weathered():
                async with own_connection(self._db) as connection:
                    await connection.execute(f"SET idle_session_timeout = '{SILENCE_SECONDS}s'")
                    outage.over()
                    while not await _try_lock(connection, name):
                        await asyncio.sleep(RETRY_SECONDS)
                    ended = await _while_connected(connection, work)
            if ended:
                return ended.result()
            await asyncio.sleep(RETRY_SECONDS)

    def is_performed(self, name: str) -> bool:
        return bool(self._db.rows(_HELD, {"key": _key(name)}))


def _key(name: str) -> int:
    return zlib.crc32(name.encode()) >> 1


async def _try_lock(connection: psycopg.AsyncConnection[Any], name: str) -> bool:
    query = "SELECT 1 WHERE pg_try_advisory_lock(%s, %s)"
    return bool((await connection.execute(query, (DUTY_LOCKS, _key(name)))).rowcount)


async def _while_connected(
    connection: psycopg.AsyncConnection[Any], work: Callable[[], Awaitable[None]]
) -> asyncio.Future[None]:
    """The work, once it has ended by itself."""
    task = asyncio.ensure_future(work())
    check: asyncio.Task[Any] | None = None
    try:
        while not (await asyncio.wait([task], timeout=CHECK_SECONDS))[0]:
            check = asyncio.create_task(connection.execute("SELECT 1"))
            # Stop before another process can have been given the duty.
            if not (await asyncio.wait([check], timeout=SILENCE_SECONDS / 2))[0]:
                raise StorageError("PostgreSQL does not answer. Check the network.")
            check.result()
        return task
    finally:
        await cancel_all([task, check] if check else [task])
