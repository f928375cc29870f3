"""Connections that stay open for one purpose, and come back after PostgreSQL does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import psycopg
from psycopg import sql

from lodger.core.errors import StorageError
from lodger.service.background import surviving
from lodger.store.connections import POSTGRES_OPTIONS
from lodger.store.database import Database
from lodger.store.faults import explain

RETRY_SECONDS = 0.5

log = logging.getLogger("lodger")


class Outage:
    """Says once that a loop can't use the database, and once that it can again."""

    def __init__(self, task: str, level: int = logging.WARNING) -> None:
        self._task, self._level = task, level
        self.ongoing = False

    @contextmanager
    def weathered(self) -> Iterator[None]:
        with surviving(self._task):
            try:
                yield
            except StorageError as error:
                if not self.ongoing:
                    log.log(self._level, "%s: %s lodger keeps trying.", self._task, error)
                self.ongoing = True
            else:
                self.over()

    def over(self) -> None:
        if self.ongoing:
            log.log(self._level, "%s: the database is back.", self._task)
        self.ongoing = False


@asynccontextmanager
async def own_connection(db: Database) -> AsyncIterator[psycopg.AsyncConnection[Any]]:
    options: dict[str, Any] = db.url.translate_connect_args(username="user", database="dbname")
    options |= dict(db.url.query) | POSTGRES_OPTIONS
    try:
        async with await psycopg.AsyncConnection.connect(autocommit=True, **options) as connection:
            yield connection
    except psycopg.Error as error:
        raise explain(str(db), error) from error


async def listen(
    db: Database, channels: Iterable[str], hear: Callable[[str], None], begin: Callable[[], None]
) -> None:
    """Until cancelled. `begin` is called on each new connection: what came before it is lost."""
    outage = Outage("Listening to other processes", logging.INFO)
    while True:
        with outage.weathered():
            async with own_connection(db) as connection:
                for channel in channels:
                    await connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
                outage.over()
                begin()
                async for notification in connection.notifies():
                    hear(notification.payload)
        await asyncio.sleep(RETRY_SECONDS)
