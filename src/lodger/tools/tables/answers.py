"""Counts and totals a table, and says in one sentence what was counted."""

import difflib
import re
from collections.abc import Sequence
from decimal import Decimal, localcontext
from typing import NamedTuple

from lodger.core.errors import ToolError
from lodger.tools.tables.filters import QUOTES, matching
from lodger.tools.tables.numbers import CURRENCY, with_unit, written_number
from lodger.tools.tables.table import Table, TableRow

LONGEST_ROW = 300  # characters shown
_OPERATIONS = {
    **dict.fromkeys(("count", "len"), "count"),
    **dict.fromkeys(("rows", "lines"), "rows"),
    **dict.fromkeys(("sum", "total"), "sum"),
    **dict.fromkeys(("average", "avg", "mean"), "average"),
    **dict.fromkeys(("min", "minimum"), "minimum"),
    **dict.fromkeys(("max", "maximum"), "maximum"),
}
_EXPRESSION = re.compile(r"(?i)=?([a-z]+) ?(?:\((.*?)\)|(?:of )?([^()]*?))(?: where (.*))?")


class TableQuery(NamedTuple):
    operation: str
    column: str
    where: str


def parse_question(expression: str, where: str) -> TableQuery | None:
    parts = _EXPRESSION.fullmatch(" ".join(expression.split()).rstrip("= ") or "count")
    names = parts and difflib.get_close_matches(parts[1].lower(), _OPERATIONS, 1, 0.8)
    if not parts or not names or parts[1].lower() == "median":  # a near spelling of "mean"
        return None
    clauses = (" ".join(clause.split()) for clause in (parts[4] or "", where))
    where = " and ".join(dict.fromkeys(clause for clause in clauses if clause.strip("*")))
    if where[:1] in QUOTES and not re.search(f"[{QUOTES}]", where[1:-1]):
        where = where.strip(QUOTES)
    return TableQuery(_OPERATIONS[names[0]], (parts[2] or parts[3] or "").strip("* "), where)


def answer(sheets: Sequence[Table], question: TableQuery | None, room: int) -> str:
    if question is None:
        raise sheets[0].error(
            "With a path, the expression is count, rows, sum(COLUMN), average(COLUMN), "
            "min(COLUMN) or max(COLUMN)."
        )
    operation, name, where = question
    table = next((each for each in sheets if each.column(name) is not None), sheets[0])
    column = table.column(name)
    if column is None and name and not where and name.lower() not in _OPERATIONS:
        # count(error) and sum(fuel) name the rows, not a column.
        is_filter = operation in ("count", "rows") or matching(table, name)
        where = name.strip(QUOTES) if is_filter else ""
    rows = matching(table, where)
    aside = f", leaving out {_some(table.totals, 'row')} of totals" if table.totals else ""
    if operation == "rows" and rows:
        return _listing(f"{_count(table, rows, where)}{aside}:", table, rows, room)
    if operation == "count" or not rows:
        return f"{_count(table, rows, where)}{aside}."
    column = _only_numeric(table, name) if column is None else column
    return _figure(table, rows, column, operation, where, aside)


def _only_numeric(table: Table, name: str) -> int:
    numeric = list(filter(table.is_numeric, range(len(table.columns))))
    if table.is_lines:
        return 0
    if len(numeric) != 1 or re.search(r"[*/+]", name):
        raise table.error(f"{table.name} has no column {name[:40]}." if name else "Name a column.")
    return numeric[0]


def _count(table: Table, rows: list[TableRow], where: str) -> str:
    everything = _some(len(table.rows), _noun(table))
    if not where:
        return f"{table.name} has {everything}"
    verb = "has" if len(rows) == 1 else "have"
    return f'{len(rows)} of the {everything} of {table.name} {verb} "{where}"'


def _listing(heading: str, table: Table, rows: list[TableRow], room: int) -> str:
    lines = [heading] if table.is_lines else [heading, ", ".join(table.columns)[:LONGEST_ROW]]
    room -= len("\n".join(lines)) + 40  # for the last line
    for shown, row in enumerate(rows):
        line = _shortened(", ".join(" ".join(cell.split()) for cell in row.cells))
        if (room := room - len(line) - 1) < 0:
            return "\n".join([*lines, f"[{len(rows) - shown} more are not shown.]"])
        lines.append(line)
    return "\n".join(lines)


def _figure(
    table: Table, rows: list[TableRow], column: int, operation: str, where: str, aside: str
) -> str:
    label = table.columns[column] or "the numbers"
    if not table.is_lines and not table.is_numeric(column):
        raise table.error(f"The column {label} of {table.name} does not hold numbers.")
    readings = ((_number(table, row, column), row) for row in rows)
    numbers = [(value, row) for value, row in readings if value is not None]
    if not numbers:
        raise table.error(f"None of those {_noun(table)}s of {table.name} holds a number.")
    unit = _unit(table, [_cell(table, row, column) for _, row in numbers])
    if blank := len(rows) - len(numbers):
        aside += f", leaving out {_some(blank, _noun(table))} with no number"
    if operation in ("minimum", "maximum"):
        value, row = (min if operation == "minimum" else max)(numbers, key=lambda pair: pair[0])
        ties = sum(other == value for other, _ in numbers) - 1
        more = f" and {ties} more" if ties else ""
        aside = f', in the {_noun(table)} "{_shortened(table.show(row))}"{more}{aside}'
    else:
        with localcontext(prec=300):
            value = sum((value for value, _ in numbers), Decimal(0))
    about = ""
    if operation == "average":
        exact = value / len(numbers)
        value = Decimal(f"{exact:.{max(2, 3 - exact.adjusted())}f}").normalize()
        about = "" if value == exact else "about "
    scope = f"the {_some(len(numbers), _noun(table))} of {table.name}"
    scope += f' with "{where}"' if where else ""
    return f"The {operation} of {label} over {scope} is {about}{with_unit(value, unit)}{aside}."


def _cell(table: Table, row: TableRow, column: int) -> str:
    """Of a line such as "coffee 3.50", its one number."""
    cell = row.cells[column]
    if not table.is_lines or written_number(cell):
        return cell
    holders = [word.rstrip(".,;:") for word in cell.split() if re.search(r"\d", word)]
    numbers = [word for word in holders if not re.fullmatch(r"\d+([-/.:])\d+\1\d+", word)]
    return numbers[0] if len(numbers) == 1 else cell if numbers else ""


def _number(table: Table, row: TableRow, column: int) -> Decimal | None:
    return table.number(
        TableRow(row.line, [_cell(table, row, 0)]) if table.is_lines else row, column
    )


def _unit(table: Table, cells: list[str]) -> str:
    units = {number.unit for number in map(written_number, cells) if number}
    # A currency is often written only once, but 5k and 300 can't be added.
    named = {unit for unit in units if unit}
    is_currency = all(re.fullmatch(f".*[{CURRENCY}]|[A-Z]{{3}}", unit) for unit in named)
    if len(named) > 1 or (len(units) > 1 and not is_currency):
        listed = ", ".join(sorted(unit or "none" for unit in units))
        raise ToolError(f"{table.name} mixes units ({listed}). Pick the rows of one with where.")
    return named.pop() if named else ""


def _noun(table: Table) -> str:
    return "line" if table.is_lines else "row"


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_ROW else f"{text[:LONGEST_ROW]}…"
