"""`lodger eval`."""

import asyncio
from typing import get_args

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from lodger.channels.cli.common import json_option, print_json, print_list
from lodger.channels.cli.first_run import ensure_model
from lodger.config import Settings, load_settings
from lodger.core.errors import ModelError
from lodger.core.record import headline
from lodger.core.secrets import Redactor
from lodger.core.text import printable
from lodger.evals.errand import Errand, ErrandSet, load_errands
from lodger.evals.runner import Contestant, ErrandResult, Mode
from lodger.evals.table import rows
from lodger.tools.sandbox import Sandbox

NO_SANDBOX = (
    "There is no sandbox here, so commands are refused and the server errands will fail. "
    "Install bubblewrap, or pass --yes to let the model run commands as you."
)


@click.command("eval")
@click.argument("only", metavar="[KIND[/NUMBER]]...", nargs=-1)
@click.option(
    "--model", "models", metavar="PROVIDER/NAME", multiple=True, help="Repeat to compare."
)
@click.option(
    "--mode",
    "modes",
    type=click.Choice(get_args(Mode)),
    multiple=True,
    default=["auto"],
    help="Repeat to compare. plain is native tools with recovery off.",
)
@click.option(
    "--part",
    type=click.Choice(get_args(ErrandSet)),
    default="all",
    help="everyday errands are worded as people talk, and connected ones have mail, a calendar and "
    "watches. The basic ones divide into tuning and aside.",
)
@click.option("--yes", "-y", is_flag=True, help="Let the model run commands outside the sandbox.")
@click.option("--with-mute", is_flag=True, help="With --json, add rows for a model that says Okay.")
@json_option
def evaluate(
    only: tuple[str, ...],
    models: tuple[str, ...],
    modes: tuple[Mode, ...],
    part: ErrandSet,
    yes: bool,
    with_mute: bool,
    as_json: bool,
) -> None:
    """Measure how well a model runs everyday errands, each in a scratch home."""
    errands = load_errands(part, only)
    chosen = [ensure_model(load_settings(model=name)) for name in dict.fromkeys(models or [None])]
    if not yes and Sandbox(chosen[0]).problem:
        click.echo(NO_SANDBOX, err=True)
    contestants = [
        Contestant(settings, mode, yes) for settings in chosen for mode in dict.fromkeys(modes)
    ]
    outcomes: list[ErrandResult] = []
    try:
        asyncio.run(_run(contestants, errands, outcomes, as_json, with_mute or not as_json))
    finally:  # an hour's figures outlive a Ctrl-C
        if outcomes and not as_json:
            print_list(rows(outcomes), False, lambda row: row, "")


async def _run(
    contestants: list[Contestant],
    errands: list[Errand],
    outcomes: list[ErrandResult],
    as_json: bool,
    with_mute: bool,
) -> None:
    muted: set[tuple[Mode, str]] = set()
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=1,
        speed_estimate_period=3600,
        redirect_stdout=False,
    ) as progress:
        bar = progress.add_task("", total=len(contestants) * len(errands))
        for contestant in contestants:
            name = f"{contestant.settings.model} ({contestant.mode})"
            progress.update(bar, description=f"{name}: loading")
            try:
                await contestant.warm_up()
            except ModelError as error:
                if error.fault != "no_tools" or len(contestants) == 1:
                    raise
                console.print(printable(f"Skipped {name}: {_redacted(error, contestant.settings)}"))
                progress.advance(bar, len(errands))
                continue
            for errand in errands:
                progress.update(bar, description=f"{name}: {errand.id}")
                outcomes.append(outcome := await contestant.run(errand))
                if as_json:
                    print_json(outcome)
                elif outcome.faults:
                    console.print(printable(_failure(name, outcome)))
                mute = contestant.muted(outcome.guided)
                if with_mute and (mute.mode, errand.id) not in muted:
                    muted.add((mute.mode, errand.id))
                    outcomes.append(baseline := await mute.run(errand))
                    if as_json:
                        print_json(baseline)
                progress.advance(bar)


def _redacted(error: ModelError, settings: Settings) -> str:
    return Redactor(settings.secrets)(str(error))


def _failure(name: str, outcome: ErrandResult) -> str:
    last = outcome.turns[-1]
    return (
        f"{name} failed {outcome.errand}: {'; '.join(outcome.faults)}\n"
        f"  you: {headline(last.user_input)}\n  lodger: {headline(last.response)}"
    )
