"""Statements that every turn runs.

On SQLite, SQLAlchemy's work on each call costs several times the query itself. So it writes the
SQL once, and from then on that goes straight to the driver.
"""

import sqlite3
from collections import namedtuple
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Boolean, Insert, Select, Update
from sqlalchemy.dialects import sqlite

Values = Mapping[str, Any]


class Prepared:
    """For plain values only: no list for `IN`, and no column default computed in Python."""

    def __init__(self, statement: Select[*tuple[Any, ...]] | Insert | Update) -> None:
        self.statement = statement
        self._compiled: dict[tuple[str, ...], tuple[str, dict[str, Any]]] = {}

    def execute(self, connection: sqlite3.Connection, values: Values) -> sqlite3.Cursor:
        names = tuple(values)  # they choose the columns of an insert or an update
        if names not in self._compiled:
            dialect = sqlite.dialect(paramstyle="named")
            compiled = self.statement.compile(dialect=dialect, column_keys=names)
            fixed = {n: bind.value for bind, n in compiled.bind_names.items() if not bind.required}
            self._compiled[names] = compiled.string, fixed
        sql, fixed = self._compiled[names]
        return connection.execute(sql, {**fixed, **values})

    def rows(self, connection: sqlite3.Connection, values: Values) -> Sequence[Any]:
        rows = self.execute(connection, values).fetchall()
        row_type, flags = self._shape
        if any(flags):  # SQLite stores them as numbers
            rows = [[bool(v) if f else v for f, v in zip(flags, row, strict=True)] for row in rows]
        return list(map(row_type._make, rows))

    @cached_property
    def _shape(self) -> tuple[Any, list[bool]]:
        columns = self.statement.exported_columns
        row_type = namedtuple("row_type", map(str, columns.keys()))  # type: ignore[misc]
        return row_type, [isinstance(column.type, Boolean) for column in columns]
