"""Each thread's connection, and how a statement on it waits for a lock without stalling others."""

import asyncio
import os
import sqlite3
import threading
import time
from collections.abc import Awaitable, Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from selectors import EVENT_READ, EVENT_WRITE
from typing import Any, TypeVar, cast
from weakref import WeakSet

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine

from lodger.core.errors import missing_extra
from lodger.store.faults import LockedError
from lodger.store.waiting import can_wait, pause, wait_for

T = TypeVar("T")

LOCK_WAIT_SECONDS = 10
LONGEST_PAUSE_SECONDS = 0.02
SQLITE_SETUP = (
    "PRAGMA foreign_keys = ON",
    "PRAGMA synchronous = FULL",
    "PRAGMA secure_delete = ON",
)
POSTGRES_OPTIONS: dict[str, Any] = {
    "application_name": "lodger",
    "client_encoding": "utf8",
    "connect_timeout": 5,
    # A machine that vanishes closes no socket.
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "tcp_user_timeout": 20_000,
}
POSTGRES_SETUP = (
    f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'",
    "SET idle_in_transaction_session_timeout = '4s'",  # a frozen process gives up its locks
)
PROMPT_SECONDS = 0.05  # a statement that PostgreSQL hasn't answered by then steps aside
MOST_ASIDE_FOR_WRITES, MOST_ASIDE = 4, 8


class ThreadConnection(threading.local):
    connection: Connection | None = None
    on_commit: list[Callable[[], None]] | None = None  # a list while a transaction is open


class SqliteConnections:
    """One writer at a time, so only a transaction's start, or a lone write, meets a lock."""

    def __init__(self, url: URL, session: ThreadConnection) -> None:
        _sqlite.add(session)
        self._path = Path(url.database or "")
        self._engine = _engine(url, {"timeout": LOCK_WAIT_SECONDS})
        self._line, self._in_line = asyncio.Lock(), 0

    def open(self) -> Connection:
        if not self._path.exists():
            with suppress(OSError):  # SQLite reports it, and gives its side files this mode
                os.close(os.open(self._path, os.O_CREAT, 0o600))
        return _connect(self._engine, SQLITE_SETUP)

    def when_unlocked(self, driver: sqlite3.Connection, write: Callable[[], T]) -> T:
        """Writes that have to wait go in the order of their arrival."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        if not (self._in_line and _can_wait_on_sqlite()):
            with suppress(LockedError):
                return _at_once(driver, write)
        delay = 0.001
        with self._first_in_line():
            while time.monotonic() < deadline:
                with suppress(LockedError):
                    return _at_once(driver, write)
                (pause if _can_wait_on_sqlite() else time.sleep)(delay)
                delay = min(delay * 2, LONGEST_PAUSE_SECONDS)
            return _at_once(driver, write)

    @contextmanager
    def _first_in_line(self) -> Iterator[None]:
        if not _can_wait_on_sqlite():
            yield
            return
        self._in_line += 1
        wait_for(self._line.acquire())
        try:
            yield
        finally:
            self._line.release()
            self._in_line -= 1


class PostgresConnections:
    """Any statement may meet a lock. It keeps its connection, and other tasks get another."""

    def __init__(self, url: URL, session: ThreadConnection, setup: tuple[str, ...] = ()) -> None:
        try:
            self._engine = _engine(url.set(drivername="postgresql+psycopg"), POSTGRES_OPTIONS)
        except ImportError:
            raise missing_extra("PostgreSQL", "postgres") from None
        self._session, self._setup = session, (*POSTGRES_SETUP, *setup)
        self._spares: list[Connection] = []
        self._aside = 0
        _postgres.add(self)

    def open(self) -> Connection:
        def connect() -> Connection:
            return _connect(self._engine, self._setup)

        connection = self._step_aside(asyncio.to_thread(connect)) if can_wait() else connect()
        driver = cast(Any, connection.connection.driver_connection)
        wait = driver.wait
        driver.wait = lambda exchange, *_, **options: wait(
            self._patiently(exchange, driver), **options | {"interval": PROMPT_SECONDS}
        )
        return connection

    def has_room(self, writing: bool) -> bool:
        """Waits until few enough statements wait. Writes can't use up the room for reads."""
        most = MOST_ASIDE_FOR_WRITES if writing else MOST_ASIDE
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while self._aside >= most and can_wait():
            if time.monotonic() > deadline:
                return False
            pause(LONGEST_PAUSE_SECONDS)
        return True

    def _patiently(self, exchange: Generator[int, int, T], driver: Any) -> Generator[int, int, T]:
        """psycopg's exchange yields what it needs of the socket, and hears what is ready."""
        try:
            needs = next(exchange)
            while True:
                if not (ready := (yield needs)) and can_wait():
                    self._step_aside(_socket_ready(driver.fileno(), needs))
                needs = exchange.send(ready)
        except StopIteration as end:
            return cast(T, end.value)

    def _step_aside(self, awaitable: Awaitable[T]) -> T:
        """With this task's transaction in another person's store too, or others would join it."""
        with ExitStack() as stack:
            for each in list(_postgres):
                if each is self or each._session.on_commit is not None:
                    stack.enter_context(each._set_aside())
            return wait_for(awaitable)

    @contextmanager
    def _set_aside(self) -> Iterator[None]:
        session = self._session
        mine = session.connection, session.on_commit
        session.connection = self._spares.pop() if self._spares else None
        session.on_commit = None
        self._aside += 1
        try:
            yield
        finally:
            self._aside -= 1
            if session.connection:
                self._spares.append(session.connection)
            session.connection, session.on_commit = mine
            while self._spares and not self._aside:
                self._spares.pop().close()


_postgres = WeakSet[PostgresConnections]()
_sqlite = WeakSet[ThreadConnection]()


def _can_wait_on_sqlite() -> bool:
    """Not inside a transaction in another person's store, which other tasks would join."""
    return can_wait() and all(session.on_commit is None for session in list(_sqlite))


def _engine(url: URL, options: dict[str, Any]) -> Engine:
    return create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        poolclass=NullPool,
        hide_parameters=True,
        connect_args=options,
    )


def _connect(engine: Engine, setup: tuple[str, ...]) -> Connection:
    connection = engine.connect()
    for statement in setup:
        connection.exec_driver_sql(statement)
    return connection


def _at_once(driver: sqlite3.Connection, write: Callable[[], T]) -> T:
    driver.execute("PRAGMA busy_timeout = 0")
    try:
        return write()
    finally:
        driver.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")


async def _socket_ready(socket: int, needs: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    if needs & EVENT_READ:
        loop.add_reader(socket, ready.set)
    if needs & EVENT_WRITE:
        loop.add_writer(socket, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(socket)
        loop.remove_writer(socket)
