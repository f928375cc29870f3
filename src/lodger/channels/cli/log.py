"""`lodger log`."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime

import click
from msgspec import Struct

from lodger.channels.cli.common import json_option, open_store, print_json, print_list
from lodger.config import load_settings
from lodger.core.record import TurnRecord, Usage, dollars, headline
from lodger.core.text import printable

DEFAULT_TURNS = 20


class ModelStats(Struct, frozen=True):
    model: str
    turns: int
    statuses: dict[str, int]
    recoveries: dict[str, int]
    cost: float


@click.command()
@click.option("--session", metavar="NAME", help="Only this conversation.")
@click.option(
    "--last",
    "-n",
    type=click.IntRange(1, 10**9),
    help="Only the newest turns (20 for people; all with --json).",
)
@click.option("--stats", is_flag=True, help="Count statuses, recoveries and cost by model.")
@json_option
def log(session: str | None, last: int | None, stats: bool, as_json: bool) -> None:
    """Show past turns, oldest first."""
    if last is None and not (as_json or stats):
        last = DEFAULT_TURNS
    with open_store() as store:
        records = store.records.last(last, session) if last else store.records.each(session)
        if stats:
            print_list(_by_model(records), as_json, _stats_columns, "No turns yet.")
        elif as_json:
            for record in records:
                print_json(record)
        else:
            _print_for_people(list(records))


def _print_for_people(records: list[TurnRecord]) -> None:
    zone = load_settings().zone
    if not records:
        click.echo("No turns yet.", err=True)
    for record in records:
        when = datetime.fromisoformat(record.ts).astimezone(zone)
        what = f"turn {record.turn_id}" if record.turn_id else "notice"
        heading = f"{when:%Y-%m-%d %H:%M}  {what}  {record.session_id}  {record.status}"
        click.secho(printable(heading), bold=True)
        lines = {
            "you": headline(record.user_input),
            "tools": ", ".join(f"{call.name} ({call.status})" for call in record.tool_calls),
            "recovered": ", ".join(record.recoveries),
            "lodger": headline(record.response),
        }
        for label, line in lines.items():
            if line:
                click.echo(f"  {label}: {printable(line)}")


def _by_model(records: Iterable[TurnRecord]) -> list[ModelStats]:
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    recoveries: dict[str, Counter[str]] = defaultdict(Counter)
    used: dict[str, Usage] = defaultdict(Usage)
    for record in records:
        if record.model and record.status != "checkpoint_reached":
            statuses[record.model][record.status] += 1
            recoveries[record.model].update(record.recoveries)
            used[record.model] += record.usage
    return [
        ModelStats(
            model,
            seen.total(),
            dict(seen.most_common()),
            dict(recoveries[model].most_common()),
            used[model].cost,
        )
        for model, seen in sorted(statuses.items())
    ]


def _stats_columns(stats: ModelStats) -> tuple[str, ...]:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count}" for name, count in counts.items()) or "none"

    turns = f"{stats.turns} turns ({listed(stats.statuses)})"
    turns += f", {dollars(stats.cost)}" if stats.cost else ""
    return stats.model, turns, f"recoveries: {listed(stats.recoveries)}"
