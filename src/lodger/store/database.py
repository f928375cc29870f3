"""Statements and transactions.

Calls are synchronous: each takes well under a millisecond, and a write that can't be cancelled
half-way is one thing less to get wrong. Never await inside a transaction. Other tasks run only
while a call waits for a lock, or for a slow PostgreSQL.
"""

import importlib
import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar, cast

from sqlalchemy import URL, Connection, CursorResult, Executable, Row, Table, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, PendingRollbackError

from lodger.core.errors import StorageError, UsageError
from lodger.store.connections import PostgresConnections, SqliteConnections, ThreadConnection
from lodger.store.faults import explain
from lodger.store.prepared import Prepared, Values

Query = Executable | Prepared | str
Params = Mapping[str, Any] | Sequence[Mapping[str, Any]]
AnyRow = Row[*tuple[Any, ...]]
T = TypeVar("T")

SCHEMA_PREFIX = "lodger_person_"
MAX_SCHEMA_BYTES = 63  # PostgreSQL cuts a longer name, and two people could then share it

_LOCK = text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
_conditions: ContextVar[Sequence[Callable[[], None]]] = ContextVar("conditions", default=())


class _Explained:
    """A class, since a generator costs as much as the statement that it would wrap."""

    def __init__(self, failure: Callable[[DBAPIError | sqlite3.Error], StorageError]) -> None:
        self._failure = failure

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error and isinstance(error, DBAPIError | sqlite3.Error):
            raise self._failure(error) from error


class Database:
    def __init__(self, url: str, person: str = "") -> None:
        """On PostgreSQL a member has a schema, and no other is on its connections' path."""
        self.url = _parse(url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.path = Path(self.url.database or "") if self.is_sqlite else None
        self.person = person
        self.schema = _schema_of(person) if person and not self.is_sqlite else ""  # quoted
        setup = (f"SET search_path = {self.schema}",) if self.schema else ()
        self._session = ThreadConnection()
        self._explained = _Explained(self._failure)
        self._connections = (
            SqliteConnections(self.url, self._session)
            if self.is_sqlite
            else PostgresConnections(self.url, self._session, setup)
        )

    def __str__(self) -> str:
        where = str(self.path or self.url.set(query={}).render_as_string(hide_password=True))
        return f"{where} (schema {self.schema})" if self.schema else where

    @property
    def connection(self) -> Connection:
        """This thread's connection."""
        if self._session.connection is None:
            if self._session.on_commit is not None:
                raise StorageError(f"The connection to the database {self} was lost. Try again.")
            self._session.connection = self._connections.open()
        return self._session.connection

    def run(self, statement: Executable | str, params: Params | None = None) -> CursorResult[Any]:
        """A write. A string goes to the driver as it is."""
        if self.is_sqlite:
            return self._write(lambda: self._execute(statement, params))
        with self.transaction():  # its BEGIN finds a dead connection while a retry is still safe
            return self._execute(statement, params)

    def rows(self, statement: Query, params: Values | None = None) -> Sequence[AnyRow]:
        """A read, or anything else that may safely be sent twice."""
        if isinstance(statement, Prepared):
            if self.is_sqlite:
                with self.explained():
                    return statement.rows(self.sqlite, params or {})
            statement = statement.statement
        result = self._execute_reconnecting(statement, params)
        with self.explained():
            return result.all()

    def first(self, statement: Query, params: Values | None = None) -> AnyRow | None:
        return next(iter(self.rows(statement, params)), None)

    def change(self, update: Prepared, values: Values) -> int:
        """The number of rows changed."""
        if not self.is_sqlite:
            return self.run(update.statement, values).rowcount
        return self._write(lambda: self._prepared(update, values)).rowcount

    def add(self, insert: Prepared, row: Values) -> int:
        """The new row's id."""
        if not self.is_sqlite:
            return int((self.run(insert.statement, row).inserted_primary_key or [0])[0])
        return self._write(lambda: self._prepared(insert, row)).lastrowid or 0

    def insert_new(self, table: Table, row: Mapping[str, Any]) -> CursorResult[Any]:
        """Insert unless a unique key is taken, even by a writer in another process."""
        dialect = importlib.import_module(f"sqlalchemy.dialects.{self.url.drivername}")
        statement = dialect.insert(table).on_conflict_do_nothing()
        return self.run(statement.execution_options(preserve_rowcount=True), row)

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[None]:
        """All or nothing. An inner transaction is part of the outer one.

        Without `durable` it survives `kill -9`, but a power cut only once a durable one follows.
        """
        if self._session.on_commit is not None:
            yield
            return
        relaxed = self.is_sqlite and not durable
        callbacks: list[Callable[[], None]] = []
        self._write(lambda: self._begin(relaxed))
        try:
            self._session.on_commit = callbacks
            for check in _conditions.get():
                check()
            yield
            self._control("COMMIT")
        except BaseException:
            # After Ctrl-C inside a statement, SQLAlchemy has dropped the connection already.
            with suppress(StorageError, PendingRollbackError):
                self._control("ROLLBACK")
            raise
        finally:
            self._session.on_commit = None
            if relaxed:
                self._control("PRAGMA synchronous = FULL")
        for callback in callbacks:
            callback()

    def lock(self, name: str) -> None:
        """Transactions that take the same name go one at a time, as all do on SQLite."""
        if not self.is_sqlite:
            self.rows(_LOCK, {"name": self.scoped(name)})

    def scoped(self, name: str) -> str:
        """A name that differs from person to person, for what spans the whole database."""
        return f"{self.person}/{name}" if self.person else name

    @contextmanager
    def in_common_schema(self) -> Iterator[None]:
        """For the queue, whose tables all people share."""
        if not self.schema:
            yield
            return
        with self.transaction():
            self.run("SET LOCAL search_path TO DEFAULT")
            try:
                yield
            finally:
                with suppress(StorageError):  # the transaction has failed already
                    self.run(f"SET LOCAL search_path = {self.schema}")

    def take_time(self) -> None:
        """Lifts PostgreSQL's time limits from this transaction."""
        if not self.is_sqlite:
            self.run("SET LOCAL idle_in_transaction_session_timeout = 0")
            self.run("SET LOCAL lock_timeout = 0")

    @contextmanager
    def on_condition(self, check: Callable[[], None]) -> Iterator[None]:
        """Each transaction of this task, and of tasks that it starts, begins with `check`."""
        checks = [check]
        token = _conditions.set(checks)
        try:
            yield
        finally:
            checks.clear()  # for a task that lives on
            _conditions.reset(token)

    def after_commit(self, callback: Callable[[], None]) -> None:
        if self._session.on_commit is None:
            callback()
        else:
            self._session.on_commit.append(callback)

    def explained(self) -> AbstractContextManager[None]:
        """Turn a driver's error into one that names the cause and the fix."""
        return self._explained

    def empty_log(self) -> None:
        """SQLite's write-ahead log keeps deleted text until it is overwritten."""
        if self.is_sqlite:
            self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close_untouched(self) -> None:
        """SQLite's last connection moves a left-over log into the file, unless it is read-only."""
        log = Path(f"{self.path}-wal")
        if self.path and log.exists() and log.stat().st_size:
            with closing(
                sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro", uri=True)
            ) as last:
                last.execute("PRAGMA schema_version")
                self.close()
        self.close()

    def close(self) -> None:
        connection, self._session.connection = self._session.connection, None
        if connection is not None:
            connection.close()

    @property
    def sqlite(self) -> sqlite3.Connection:
        """The driver's own connection."""
        return cast(sqlite3.Connection, self.connection.connection.driver_connection)

    def _write(self, write: Callable[[], T]) -> T:
        """Outside a transaction it may have to wait."""
        if self._session.on_commit is None:
            if isinstance(self._connections, SqliteConnections):
                with self.explained():
                    return self._connections.when_unlocked(self.sqlite, write)
            self._make_room(writing=True)
        return write()

    def _make_room(self, writing: bool) -> None:
        postgres = self._connections
        if isinstance(postgres, PostgresConnections) and not postgres.has_room(writing):
            raise explain(str(self), TimeoutError("lock timeout"))

    def _begin(self, relaxed: bool) -> None:
        if relaxed:
            self._control("PRAGMA synchronous = NORMAL")
        try:
            self._control("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
        except StorageError:
            if relaxed:  # others use this connection while it waits
                self._control("PRAGMA synchronous = FULL")
            raise

    def _prepared(self, statement: Prepared, values: Values) -> sqlite3.Cursor:
        with self.explained():
            return statement.execute(self.sqlite, values)

    def _control(self, statement: str) -> None:
        if self.is_sqlite:
            with self.explained():
                self.sqlite.execute(statement)
        else:
            self._execute_reconnecting(statement)

    def _execute(
        self, statement: Executable | str, params: Params | None = None
    ) -> CursorResult[Any]:
        try:
            if isinstance(statement, str):
                return self.connection.exec_driver_sql(statement, params)
            return self.connection.execute(statement, params)
        except DBAPIError as error:
            raise self._failure(error) from error

    def _execute_reconnecting(
        self, statement: Executable | str, params: Params | None = None
    ) -> CursorResult[Any]:
        """A connection from before PostgreSQL's restart shows that it is dead only when used."""
        if self._session.on_commit is None:
            self._make_room(writing=False)
        was_open = self._session.connection is not None
        try:
            return self._execute(statement, params)
        except StorageError:
            if was_open and self._session.connection is None and self._session.on_commit is None:
                return self._execute(statement, params)
            raise

    def _failure(self, error: DBAPIError | sqlite3.Error) -> StorageError:
        if isinstance(error, sqlite3.Error):
            return explain(str(self), error)
        if error.connection_invalidated:
            self.close()
        return explain(str(self), error.orig or error)


def _schema_of(person: str) -> str:
    name = SCHEMA_PREFIX + person
    if not re.fullmatch(r"[\w.-]+", person) or len(name.encode()) > MAX_SCHEMA_BYTES:
        raise UsageError(f"{person!r} can't name a schema. Use a shorter name, of plain letters.")
    return f'"{name}"'


def _parse(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise UsageError(
            "Can't read LODGER_DATABASE_URL. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
            "with any sign in the password percent-encoded."
        ) from None
    if parsed.drivername != "sqlite":
        return parsed.set(drivername="postgresql")
    if parsed.database in (None, "", ":memory:"):
        raise UsageError("LODGER_DATABASE_URL names no file. Write sqlite:////PATH/lodger.db.")
    return parsed.set(database=os.path.expanduser(parsed.database or ""))
