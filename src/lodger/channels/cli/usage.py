"""`lodger usage`."""

from datetime import timedelta

import click

from lodger.channels.cli.common import json_option, open_store, print_json, print_list
from lodger.config import load_settings
from lodger.core.record import dollars
from lodger.store.usage import ModelUsage, MonthUsage, usage_by_month

HEADINGS = ("month", "model", "turns", "tokens in", "cached", "tokens out", "model time", "cost")


@click.command()
@click.option(
    "--months", type=click.IntRange(1, 10_000), default=12, show_default=True, help="How many."
)
@json_option
def usage(months: int, as_json: bool) -> None:
    """Show turns, tokens, time and cost by month and model, newest first.

    Deleted conversations still count. A cost is shown only where the provider reports one.
    """
    with open_store() as store:
        found = usage_by_month(store.db, load_settings().zone, months)
    if as_json:
        for month in found:
            print_json(month)
        return
    rows = [_cells(month, used) for month in found for used in _lines(month)]
    print_list(rows and [HEADINGS, *rows], False, tuple, "No model has been used yet.")


def _lines(month: MonthUsage) -> list[ModelUsage]:
    return [*month.models, month.total] if len(month.models) > 1 else month.models


def _cells(month: MonthUsage, used: ModelUsage) -> tuple[str, ...]:
    counts = (used.turns, used.input_tokens, used.cached_tokens, used.output_tokens)
    return (
        month.month,
        used.model or "all models",
        *(f"{count:,}" for count in counts),
        str(timedelta(seconds=round(used.model_seconds))),
        dollars(used.cost) if used.cost else "-",
    )
