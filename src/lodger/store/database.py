"""Connections and transactions.

Calls are synchronous: each takes well under a millisecond, and a write that can't be cancelled
half-way is one thing less to get wrong. Never await inside a transaction.
"""

import importlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import (
    Connection,
    CursorResult,
    Executable,
    NullPool,
    Row,
    Table,
    create_engine,
    make_url,
)
from sqlalchemy.exc import DBAPIError

from lodger.core.errors import StorageError, missing_extra
from lodger.core.text import storable

Params = Mapping[str, Any] | Sequence[Mapping[str, Any]]
LOCK_WAIT_SECONDS = 10
SQLITE_SETUP = (
    "PRAGMA foreign_keys = ON",
    "PRAGMA synchronous = FULL",
    "PRAGMA secure_delete = ON",
)

# What the driver says, and what the owner should be told.
EXPLANATIONS = (
    (("disk is full", "no space left"), "is out of disk space. Free some"),
    (("disk i/o error",), "is on a full or failing disk. Free some space, or check the disk"),
    (("locked", "lock timeout"), "is locked by another program. Close that program"),
    (("malformed", "not a database"), "is damaged. Bring back a backup with `lodger restore FILE`"),
    (("readonly", "unable to open"), "can't be written. Check its folder and permissions"),
    (("authentication", "does not exist"), "refused lodger. Check LODGER_DATABASE_URL"),
    (("connect", "shut", "server closed"), "can't be reached. Check that PostgreSQL is running"),
)  # fmt: skip


class _Session(threading.local):
    connection: Connection | None = None
    on_commit: list[Callable[[], None]] | None = None  # a list while a transaction is open


class Database:
    def __init__(self, url: str) -> None:
        self.url = make_url(url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.path = Path(self.url.database or "") if self.is_sqlite else None
        self._session = _Session()
        try:
            self._engine = create_engine(
                self.url if self.is_sqlite else self.url.set(drivername="postgresql+psycopg"),
                isolation_level="AUTOCOMMIT",
                poolclass=NullPool,
                hide_parameters=True,
                connect_args={
                    "timeout" if self.is_sqlite else "connect_timeout": LOCK_WAIT_SECONDS
                },
            )
        except ImportError:
            raise missing_extra("PostgreSQL", "postgres") from None

    def __str__(self) -> str:
        return str(self.path or self.url.set(query={}).render_as_string(hide_password=True))

    @property
    def connection(self) -> Connection:
        """This thread's connection."""
        if self._session.connection is None:
            if self.path and not self.path.exists():
                with suppress(OSError):  # SQLite reports it, and gives its side files this mode
                    os.close(os.open(self.path, os.O_CREAT, 0o600))
            connection = self._engine.connect()
            for statement in SQLITE_SETUP if self.is_sqlite else ():
                connection.exec_driver_sql(statement)
            self._session.connection = connection
        return self._session.connection

    def run(self, statement: Executable | str, params: Params | None = None) -> CursorResult[Any]:
        with self.explained():
            if isinstance(statement, str):
                return self.connection.exec_driver_sql(statement)
            return self.connection.execute(statement, params)

    def rows(self, statement: Executable, params: Params | None = None) -> Sequence[Row[Any]]:
        with self.explained():
            return self.connection.execute(statement, params).all()

    def first(self, statement: Executable, params: Params | None = None) -> Row[Any] | None:
        return next(iter(self.rows(statement, params)), None)

    def insert_new(self, table: Table, row: Mapping[str, Any]) -> CursorResult[Any]:
        """Insert unless a unique key is taken, even by a writer in another process."""
        dialect = importlib.import_module(f"sqlalchemy.dialects.{self._engine.name}")
        return self.run(dialect.insert(table).on_conflict_do_nothing(), row)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner transaction is part of the outer one."""
        if self._session.on_commit is not None:
            yield
            return
        self.run("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
        callbacks = self._session.on_commit = []
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            with suppress(StorageError):
                self.run("ROLLBACK")
            raise
        finally:
            self._session.on_commit = None
        for callback in callbacks:
            callback()

    def after_commit(self, callback: Callable[[], None]) -> None:
        if self._session.on_commit is None:
            callback()
        else:
            self._session.on_commit.append(callback)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a driver's error into one that names the cause and the fix."""
        try:
            yield
        except DBAPIError as error:
            if error.connection_invalidated:
                self.close()
            detail = " ".join(str(error.orig).split())[:200]
            matches = (
                say for signs, say in EXPLANATIONS if any(s in detail.lower() for s in signs)
            )
            explanation = next(matches, "failed. Run `lodger doctor`")
            raise StorageError(f"The database {self} {explanation}. ({detail})") from error

    def close(self) -> None:
        connection, self._session.connection = self._session.connection, None
        if connection is not None:
            connection.close()


def to_json(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a lone surrogate, from a model or a file name
        import json

        return storable(json.dumps(msgspec.to_builtins(value), ensure_ascii=False))
