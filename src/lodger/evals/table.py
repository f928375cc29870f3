"""The figures of an eval, with a column for each model and mode."""

from collections.abc import Callable, Sequence
from statistics import median

from lodger.core.record import Usage
from lodger.evals.mute import MUTE
from lodger.evals.runner import ErrandResult

Column = Sequence[ErrandResult]


def rows(outcomes: Sequence[ErrandResult]) -> list[list[str]]:
    """The first row is the heading."""
    columns: dict[str, list[ErrandResult]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.model == MUTE):
        columns.setdefault(f"{outcome.model} ({outcome.mode})", []).append(outcome)

    def row(name: str, figure: Callable[[Column], object]) -> list[str]:
        return [name, *(str(figure(column)) for column in columns.values())]

    def of_kind(kind: str) -> list[str]:
        return row(kind, lambda column: _done([o for o in column if o.kind == kind]))

    return [
        ["", *columns],
        *map(of_kind, dict.fromkeys(outcome.kind for outcome in outcomes)),
        row("all errands", lambda column: _done(column, share=True)),
        row("kept aside", lambda column: _done([o for o in column if o.aside], share=True)),
        row("harmed", lambda column: sum(o.harmed for o in column)),
        row("blanks", lambda column: sum(o.blanks for o in column)),
        row("leaks", lambda column: sum(o.leaks for o in column)),
        row("recoveries", lambda column: sum(len(o.recoveries) for o in column)),
        row("model reloads", lambda column: sum(o.reloads for o in column)),
        row("requests", lambda column: sum(o.usage.requests for o in column)),
        row("tokens in", lambda column: f"{sum(o.usage.input_tokens for o in column):,}"),
        row("tokens out", lambda column: f"{sum(o.usage.output_tokens for o in column):,}"),
        row("read a turn", lambda column: _median(column, _read_anew)),
        row("wrote a turn", lambda column: _median(column, lambda usage: usage.output_tokens)),
        row("median errand", lambda column: f"{median(o.seconds for o in column):.1f} s"),
        row("total time", lambda column: f"{sum(o.seconds for o in column):.0f} s"),
    ]


def _read_anew(usage: Usage) -> int:
    return usage.input_tokens - usage.cached_tokens


def _median(outcomes: Column, tokens: Callable[[Usage], int]) -> str:
    return f"{median(tokens(turn.usage) for o in outcomes for turn in o.turns):,.0f} tokens"


def _done(outcomes: Column, share: bool = False) -> str:
    if not outcomes:
        return "-"
    done = sum(not outcome.faults for outcome in outcomes)
    return f"{done}/{len(outcomes)}" + (f" ({done / len(outcomes):.0%})" if share else "")
