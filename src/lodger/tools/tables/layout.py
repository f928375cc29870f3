"""Finds the tables in a file: the separator, the header, and which rows are data."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lodger.core.errors import ToolError
from lodger.tools.documents import file_text
from lodger.tools.tables.numbers import CURRENCY, written_number
from lodger.tools.tables.table import Table, TableRow

MOST_CHARACTERS = 5_000_000
MOST_CELLS = 2_000_000
_SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = "\t;,|"  # on a tie the first wins, since commas also stand in numbers
_SAMPLE_ROWS = 200
_DATE = re.compile(r"\d{1,4}[-./]\d{1,2}[-./]\d{1,4}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(rf"[(\[]\D*[)\]]|[-%{CURRENCY}]")  # in a row under the header
_TOTAL = re.compile(r"(?:sub-?|grand )?totals?:?", re.IGNORECASE)


def read_tables(path: Path, name: str) -> list[Table]:
    """One for each sheet."""
    text = file_text(path, MOST_CHARACTERS + 1)
    if len(text) > MOST_CHARACTERS:
        raise ToolError(f"{name} has over {MOST_CHARACTERS:,} characters. Split it into parts.")
    suffix = path.suffix.lower()
    if suffix in _SHEETS and text.startswith("# "):
        _, *parts = re.split(r"(?m)^# ([^\n]{1,31})\n", text)
        sheets = zip(parts[::2], parts[1::2], strict=True)
        if parts:
            return [_table(f"{name} (sheet {title})", body, True) for title, body in sheets]
    return [_table(name, text, suffix in (".csv", ".tsv", *_SHEETS))]


def _table(name: str, text: str, is_expected: bool) -> Table:
    text = re.sub(r"(?m)\Asep=.$|^```\w*$", "", text)  # Excel's hint, and a chat's fences
    separator = max(_SEPARATORS, key=lambda each: _regularity(text, each))
    if "," not in text and not _regularity(text, separator):
        separator = ","  # a lone column, as from a sheet, has decimal points
    if is_expected:
        return _with_columns(name, text, separator)
    if _regularity(text, separator) > 0.9:
        with suppress(ToolError):
            table = _with_columns(name, text, separator)
            is_headed = not any(re.search(r"\d", column) for column in table.columns)
            if is_headed and any(map(table.is_numeric, range(len(table.columns)))):
                return table
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return Table(name, [""], [TableRow(number, [line]) for number, line in lines if line])


def _regularity(text: str, separator: str) -> float:
    """The share of rows that it cuts into the same number of cells, two or more."""
    reader = csv.reader(io.StringIO(text[:100_000]), delimiter=separator, skipinitialspace=True)
    rows = list(islice(filter(any, reader), _SAMPLE_ROWS))
    if rows and len(rows[0]) == 1 and all(written_number(separator.join(r)) for r in rows[1:]):
        return 0  # a lone column, whose commas belong to its numbers
    widths = Counter(len(row) for row in rows if len(row) > 1)
    share = max(widths.values(), default=0) / max(len(rows), 1)
    return share if share > 0.3 else 0


def _rows(name: str, text: str, separator: str) -> list[TableRow]:
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if raw and raw[-1].count("\n") > 1 and text.count('"') % 2:
                raise csv.Error
            while cells and not cells[-1]:
                cells.pop()
            if any(cell.strip("-:=") for cell in cells):  # neither blank nor a ruled line
                rows.append(TableRow(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise ToolError(f"Line {line} of {name} opens a quote that never ends. Close it.") from None
    return rows


def _with_columns(name: str, text: str, separator: str) -> Table:
    rows = _rows(name, text, separator)
    if not rows:
        return Table(name, [""], [])
    fills = Counter(_filled(row) for row in rows[:_SAMPLE_ROWS])
    usual = max(fills, key=lambda fill: (fill > 1, fills[fill], fill))
    # Titles are shorter than the header, which may leave only its corner blank.
    full = [row for row in rows[:_SAMPLE_ROWS] if _filled(row) + (not row.cells[0]) >= usual]
    header = next((row for row in full[:4] if _is_header(row)), None)
    if header is None:  # it may name fewer columns than the rows fill
        above = rows[: rows.index(full[0])][-1:]
        header = next((row for row in above if _filled(row) > 1 and _is_header(row)), None)
    if header:
        names = header.cells
        data = [row for row in rows if row.line > header.line and row.cells != names]
        if data and all(_UNIT.fullmatch(cell) for cell in data[0].cells if cell):
            del data[0]
    else:
        data = rows[rows.index(full[0]) :]
        names = [""] * max(len(row.cells) for row in data)
    if len(names) * len(data) > MOST_CELLS:
        raise ToolError(f"{name} has over {MOST_CELLS:,} cells. Split it into parts.")
    for row in data:
        row.cells.extend([""] * (len(names) - len(row.cells)))
    columns = [" ".join(each.split()) or f"column {at}" for at, each in enumerate(names, 1)]
    table = Table(name, columns, data, "." if separator == "," else "")
    _drop_totals(table, usual)
    return table


def _filled(row: TableRow) -> int:
    return len(row.cells) - row.cells.count("")


def _is_header(row: TableRow) -> bool:
    values = [cell for cell in row.cells if written_number(cell) or _DATE.match(cell)]
    return not values or (len(values) > 1 and all(map(_YEAR.fullmatch, values)))


def _drop_totals(table: Table, usual: int) -> None:
    """A sheet's own totals would count twice. The answer says when any were left out."""

    def is_total(row: TableRow) -> bool:
        is_last, has_gaps = row is table.rows[-1], _filled(row) < usual
        if _TOTAL.fullmatch(next(filter(None, row.cells))):
            return is_last or has_gaps
        return is_last and has_gaps and len(table.rows) > 2 and _last_adds_up(table)

    kept = [row for row in table.rows if not is_total(row)]
    table.rows, table.totals = kept, len(table.rows) - len(kept)


def _last_adds_up(table: Table) -> bool:
    for column in filter(table.is_numeric, range(len(table.columns))):
        with suppress(ToolError):
            *others, last = (table.number(row, column) for row in table.rows)
            if last and last == sum(filter(None, others)):
                return True
    return False
