"""A file's rows and columns. A file that is no table has lines, in one column without a name."""

import difflib
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from lodger.core.errors import ToolError
from lodger.store.terms import fold, stored_terms
from lodger.tools.tables.numbers import decimal_marks, written_number

MOST_LISTED = 30  # columns


class TableRow(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[TableRow]
    usual_mark: str = ""  # the decimal mark, where the file's form implies one
    totals: int = 0  # rows that were left out because they add up the others
    _marks: dict[int, set[str]] = field(default_factory=dict)

    @property
    def is_lines(self) -> bool:
        return self.columns == [""]

    def column(self, wanted: str) -> int | None:
        """The one that is meant: by its name, by some of its words, or by a near spelling."""
        name = fold(wanted).strip("\"'`[] ")
        names, terms = [fold(column) for column in self.columns], set(stored_terms(name))
        if not name:
            return None
        # Names that differ in a digit, as years do, are no misspellings of each other.
        near = [] if re.search(r"\d", name) else difflib.get_close_matches(name, names, cutoff=0.8)
        for found in (
            [at for at, each in enumerate(names) if each == name],
            [at for at, each in enumerate(names) if terms and terms <= set(stored_terms(each))],
            [names.index(each) for each in near],
        ):
            if len(found) > 1:
                raise self.error(f"More than one column of {self.name} fits {wanted[:40]}.")
            if found:
                return found[0]
        return None

    def is_numeric(self, column: int) -> bool:
        cells = [row.cells[column] for row in self.rows[:1000] if row.cells[column]]
        return sum(written_number(cell) is not None for cell in cells) > len(cells) / 2

    def number(self, row: TableRow, column: int) -> Decimal | None:
        """None for a cell without a digit. One that can't be read for certain is an error."""
        cell, place = row.cells[column], f"Line {row.line} of {self.name}"
        if len(row.cells) > len(self.columns):
            raise ToolError(
                f"{place} has more cells than there are columns. "
                "Put quotes around a value that holds the separator."
            )
        number = written_number(cell)
        if number is None:
            if re.search(r"\d", cell) or cell.startswith(("=", "#")):  # a formula, or its error
                raise ToolError(f'{place} has "{cell[:40]}", which is not one number. Correct it.')
            return None
        values = set(number.readings.values())
        if len(values) == 1:
            return values.pop()
        if mark := self._decimal_mark(column):
            return number.readings[mark]
        either = " or ".join(f"{value:f}" for value in sorted(values))
        raise ToolError(f'{place} has "{cell}", which may be {either}. Write it with two decimals.')

    def show(self, row: TableRow) -> str:
        return ", ".join(" ".join(cell.split()) for cell in row.cells if cell)

    def error(self, problem: str) -> ToolError:
        if self.is_lines:
            return ToolError(f"{problem} It has lines, not columns.")
        listed = ", ".join(name[:40] for name in self.columns[:MOST_LISTED])
        return ToolError(f"{problem} The columns are: {listed}.")

    def _decimal_mark(self, column: int) -> str:
        """The column's other numbers settle it, or else the rest of the file."""
        if column not in self._marks:
            self._marks[column] = (
                decimal_marks([row.cells[column] for row in self.rows])
                or set(self.usual_mark)
                or decimal_marks([cell for row in self.rows for cell in row.cells])
            )
        marks = self._marks[column]
        return next(iter(marks)) if len(marks) == 1 else ""
