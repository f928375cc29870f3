"""A snapshot is a SQLite file with the rows of either database, as they were at one moment."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import quote

from sqlalchemy import Column, MetaData, Table, delete, insert, inspect, select, text, update

from lodger.core.errors import StorageError
from lodger.store.database import Database
from lodger.store.drafts import whole_or_absent
from lodger.store.faults import explain
from lodger.store.tables import Id, metadata, turns

PAGE = 200
JOURNAL_FLAGS = 18  # their offset in a SQLite file


def open_file(path: Path) -> Database:
    return Database(f"sqlite:///{quote(str(path))}")


@contextmanager
def taken_snapshot(db: Database, folder: Path) -> Iterator[IO[bytes]]:
    """In whatever format `db` has, and while others write to it.

    The file loses its name before it gets a row, so that not even `kill -9` leaves a copy.
    """
    handle, name = tempfile.mkstemp(dir=folder, prefix=".lodger-")
    with open(handle, "r+b") as file:
        with closing(open_file(Path(name))) as copy:
            try:
                copy.rows("PRAGMA journal_mode = OFF")
            finally:
                Path(name).unlink()
            try:
                (_copy_pages if db.is_sqlite else _copy_rows)(db, copy)
            except StorageError as error:
                raise type(error)(str(error).replace(name, f"copy in {folder}")) from error
        file.seek(JOURNAL_FLAGS)
        file.write(b"\1\1")  # no write-ahead log, so that it stays one file
        file.seek(0)
        yield file


def write_snapshot(db: Database, path: Path) -> None:
    with whole_or_absent(path) as draft, taken_snapshot(db, path.parent) as snapshot:
        shutil.copyfileobj(snapshot, draft)


def check_whole(db: Database) -> None:
    if db.rows("PRAGMA integrity_check(1)")[0][0] != "ok":
        raise explain(str(db), ValueError("it is malformed"))


def _copy_pages(db: Database, copy: Database) -> None:
    check_whole(db)  # pages are copied unread, and a good backup may be replaced by this one
    with copy.explained():
        db.sqlite.backup(copy.sqlite)


def _copy_rows(db: Database, copy: Database) -> None:
    with copy.transaction(), db.transaction():
        db.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        db.take_time()
        for table in _stored_tables(db):
            with copy.explained():
                table.create(copy.connection)
            _copy_table(table, db, copy)


def load_snapshot(snapshot: Database, db: Database) -> None:
    """Replace every row of `db`, or none. Both are in today's format."""
    with db.transaction():
        db.take_time()
        for table in reversed(metadata.sorted_tables):
            db.run(delete(table))
        for table in metadata.sorted_tables:
            _copy_table(table, snapshot, db)
        db.run(update(turns).where(~turns.c.done).values(owner=None))


def _stored_tables(db: Database) -> list[Table]:
    """lodger's tables as PostgreSQL has them now, without the indexes and what is derived."""
    with db.explained():
        inspector = inspect(db.connection)
        names = {*metadata.tables, "alembic_version"} & set(inspector.get_table_names())
        found = {name: inspector.get_columns(name) for name in sorted(names)}
    tables = []
    for name, stored in found.items():
        numbered = any(column.get("autoincrement") for column in stored)
        columns = [
            Column(column["name"], Id, primary_key=True)
            if column.get("autoincrement")
            else Column(column["name"], column["type"].as_generic())
            for column in stored
            if "computed" not in column
        ]
        tables.append(Table(name, MetaData(), *columns, sqlite_autoincrement=numbered))
    return tables


def _copy_table(table: Table, source: Database, target: Database) -> None:
    query = select(table)
    if not table.dialect_options["sqlite"]["autoincrement"]:
        if rows := source.rows(query):
            target.run(insert(table), [row._asdict() for row in rows])
        return
    after = 0
    while rows := source.rows(query.where(table.c.id > after).order_by(table.c.id).limit(PAGE)):
        target.run(insert(table), [row._asdict() for row in rows])
        after = rows[-1].id
    # A deleted row's id stays spent, and so does any that the target has given out.
    if last := max(after, _last_id(source, table), _last_id(target, table)):
        _set_last_id(target, table, last)


def _last_id(db: Database, table: Table) -> int:
    query = (
        "SELECT seq FROM sqlite_sequence WHERE name = :name"
        if db.is_sqlite
        else "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))"
    )
    row = db.first(text(query), {"name": table.name})
    return int(row[0] or 0) if row else 0


def _set_last_id(db: Database, table: Table, last: int) -> None:
    values = {"name": table.name, "last": last}
    if db.is_sqlite:
        db.run(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        db.run(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
    else:
        db.run(text("SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"), values)
