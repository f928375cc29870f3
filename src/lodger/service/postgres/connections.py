"""Connections that stay open for one purpose, and come back after PostgreSQL does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import psycopg
from procrastinate.exceptions import ConnectorException
from sqlalchemy import URL

from lodger.core.errors import StorageError
from lodger.service.background import cancel_all, surviving
from lodger.store.connections import POSTGRES_OPTIONS
from lodger.store.database import Database
from lodger.store.faults import explain

T = TypeVar("T")
RETRY_SECONDS = 0.5

log = logging.getLogger("lodger")


class Outage:
    """Says once that a loop can't use the database, and once that it can again."""

    def __init__(self, db: Database, task: str, level: int = logging.WARNING) -> None:
        self._db, self._task, self._level = db, task, level
        self.ongoing = False

    @contextmanager
    def weathered(self) -> Iterator[None]:
        with surviving(self._task):
            try:
                with explained(self._db):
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


class Shared(Generic[T]):
    """One for all the people of a process, so that each costs no further connection."""

    def __init__(self, make: Callable[[Database], T]) -> None:
        self._make = make
        self._made = WeakKeyDictionary[asyncio.AbstractEventLoop, dict[URL, T]]()

    def of(self, db: Database) -> T:
        made = self._made.setdefault(asyncio.get_running_loop(), {})
        if db.url not in made:
            made[db.url] = self._make(db)
        return made[db.url]


@contextmanager
def explained(db: Database) -> Iterator[None]:
    try:
        yield
    except (psycopg.Error, ConnectorException) as error:
        cause = error.__cause__ if isinstance(error, ConnectorException) else None
        raise explain(str(db), cause or error) from error


def connection_options(db: Database) -> dict[str, Any]:
    options: dict[str, Any] = db.url.translate_connect_args(username="user", database="dbname")
    return options | dict(db.url.query) | POSTGRES_OPTIONS


async def own_connection(db: Database) -> psycopg.AsyncConnection[Any]:
    return await psycopg.AsyncConnection.connect(autocommit=True, **connection_options(db))


@asynccontextmanager
async def beside(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        await cancel_all([task])
