"""Picks the rows that a `where` asks for."""

import operator
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from lodger.core.errors import ToolError
from lodger.store.terms import fold, query_terms, stored_terms
from lodger.tools.tables.numbers import written_number
from lodger.tools.tables.table import Table, TableRow

QUOTES = "\"'`“”‘’"
_COMPARISON = re.compile(r"([^<>=!]+?) ?(>=|<=|!=|<>|==|=|>|<) ?(.*)")
_ISO_DATE = re.compile(r"\d{4}-\d\d(?!\d)")
_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
    "=": operator.eq,
    "==": operator.eq,
}


def matching(table: Table, where: str) -> list[TableRow]:
    if not where:
        return table.rows
    chosen = _Filter(table).any_of(where.replace("≥", ">=").replace("≤", "<=").replace("≠", "!="))
    return [table.rows[at] for at in sorted(chosen)]


class _Filter:
    """Its methods give the positions of rows."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._all = set(range(len(table.rows)))

    @cached_property
    def _texts(self) -> list[str]:
        return [fold("\t".join(row.cells)) for row in self._table.rows]

    def any_of(self, where: str) -> set[int]:
        return set().union(*map(self._all_of, self._split(where, "or")))

    def _all_of(self, where: str) -> set[int]:
        return self._all.intersection(*map(self._clause, self._split(where, "and|&&")))

    def _split(self, where: str, joint: str) -> list[str]:
        """Not within a phrase that the file holds, such as "file or directory"."""
        first, *others = re.split(rf"(?i)( (?:{joint}) )", where)
        parts = [first]
        for word, part in zip(others[::2], others[1::2], strict=True):
            phrase = fold(re.split("[ =]", parts[-1])[-1] + word + part.split(" ")[0]).strip(QUOTES)
            if any(phrase in text for text in self._texts):
                parts[-1] += word + part
            else:
                parts.append(part)
        return parts

    def _clause(self, clause: str) -> set[int]:
        table, comparison = self._table, _COMPARISON.fullmatch(clause)
        if comparison and not table.is_lines:
            name, sign, value = comparison.groups()
            column = table.column(name)
            if column is None:
                raise table.error(f"{table.name} has no column {name[:40]}.")
            if sign in ("!=", "<>"):
                return self._all - self._compared(column, "=", value.strip(QUOTES))
            return self._compared(column, sign, value.strip(QUOTES))
        found = _with_words(self._texts, clause)
        if (
            comparison
            and not found
            and not any(fold(comparison[1]) + "=" in t for t in self._texts)
        ):
            raise table.error(f"Can't compare in {table.name}. Give only the words to look for.")
        return found

    def _compared(self, column: int, sign: str, value: str) -> set[int]:
        table, test = self._table, _TESTS[sign]
        if (wanted := written_number(value)) and table.is_numeric(column):
            bound = next(iter(wanted.readings.values()))
            numbers = enumerate(table.number(row, column) for row in table.rows)
            return {at for at, number in numbers if number is not None and test(number, bound)}
        cells = [fold(row.cells[column]) for row in table.rows]
        if test is operator.eq:
            equal = {at for at, cell in enumerate(cells) if cell == fold(value)}
            return equal or (_with_words(cells, value) if value else set())
        if re.match(r"\d{4}(?:-\d\d|$)", value) and all(_ISO_DATE.match(c) for c in cells if c):
            return {at for at, cell in enumerate(cells) if cell and test(cell[: len(value)], value)}
        raise ToolError(
            f"Can't compare {table.columns[column]} with {value[:40]}. "
            f"{sign} needs numbers on both sides, or dates written like 2026-03-01."
        )


def _with_words(texts: list[str], words: str) -> set[int]:
    found = set(range(len(texts)))
    for word in fold(words).split():
        found &= _with_word(texts, word.strip(QUOTES + ",") or word)
    return found


def _with_word(texts: list[str], word: str) -> set[int]:
    # 500 is not in 1,500 or 500.25, but a date is in a timestamp.
    start = r"(?<![^\W_])" if word[0].isalnum() else ""
    end = r"(?![^\W_])" if word[-1].isalnum() else ""
    if word[0].isdigit():
        start += r"(?<!\d[.,])"
    if word[-1].isdigit():
        end = rf"(?:(?=t\d\d:)|{end}(?![.,]\d))"
    whole = re.compile(start + re.escape(word) + end)
    found = {at for at, text in enumerate(texts) if word in text and whole.search(text)}
    if found or re.search(r"\d", word) or not (stems := query_terms(word)):
        return found
    likely = ((at, text) for at, text in enumerate(texts) if stems[0][:2] in text)
    return {at for at, text in likely if set(stems) <= set(stored_terms(text))}
