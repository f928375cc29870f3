"""`lodger schedule`."""

import asyncio
import sys
from contextlib import closing
from datetime import datetime

import click
from msgspec import structs

from lodger.app import App
from lodger.channels.cli.common import json_option, print_json, print_list
from lodger.channels.cli.scheduling import (
    authority_of,
    confirm,
    id_argument,
    kind_option,
    origin_of,
    session_option,
    tell,
    to_option,
    tool_option,
    with_app,
    yes_option,
)
from lodger.core.errors import NotFoundError, UsageError
from lodger.core.record import headline
from lodger.core.text import printable
from lodger.schedules.listing import Listing
from lodger.schedules.recurrence import in_both_zones
from lodger.store.schedules import Firing, ScheduleKind


@click.group()
def schedule() -> None:
    """Manage reminders and jobs."""


@schedule.command()
@click.argument("when")
@click.argument("words", metavar="TASK", nargs=-1, required=True)
@kind_option
@session_option
@to_option
@tool_option
@yes_option
@click.option("--preview", is_flag=True, help="Show the kind and the next runs, and add nothing.")
@json_option
@with_app
async def add(
    app: App,
    when: str,
    words: tuple[str, ...],
    kind: ScheduleKind | None,
    session: str | None,
    to: tuple[str, ...],
    tools: tuple[str, ...],
    yes: bool,
    preview: bool,
    as_json: bool,
) -> None:
    """Add a schedule. WHEN is words, such as "every weekday at 8am", or a cron expression."""
    from lodger.schedules.wording import kind_of

    task, origin = " ".join(words), origin_of(app, session, to)
    chosen = kind or kind_of(task, default="job" if tools or yes else "reminder")
    if preview:
        return _show_preview(app, when, chosen, as_json)
    authority = None if chosen == "reminder" else await authority_of(app, tools, yes)
    added = await app.planner.add(when, task, chosen, origin, authority)
    confirm(app, added, as_json)
    if chosen in ("job", "watch") and not (kind or tools or yes or as_json):
        fix = f"lodger schedule change {added.id} --kind reminder"
        click.echo(f"The agent will do this itself. To be reminded instead: {fix}", err=True)
    return None


@schedule.command("list")
@click.option("--all", "include_done", is_flag=True, help="Also those that are over.")
@json_option
@with_app
async def list_schedules(app: App, include_done: bool, as_json: bool) -> None:
    """List the schedules, each with its next run."""

    def columns(listing: Listing) -> tuple[object, ...]:
        when, to = app.planner.describe(listing), ", ".join(listing.to)
        remarks = "; ".join(filter(None, [to and f"to {to}", listing.trouble]))
        return listing.id, listing.kind, when, headline(listing.task), remarks

    print_list(app.planner.listed(include_done), as_json, columns, "Nothing is scheduled.")


@schedule.command()
@id_argument
@click.option("--when", default="", help="The new time.")
@click.option("--task", default="", help="The new task.")
@kind_option
@to_option
@tool_option
@yes_option
@json_option
@with_app
async def change(
    app: App,
    schedule_id: int,
    when: str,
    task: str,
    kind: ScheduleKind | None,
    to: tuple[str, ...],
    tools: tuple[str, ...],
    yes: bool,
    as_json: bool,
) -> None:
    """Give a schedule a new time, task, kind or destination."""
    if (tools or yes) and not (task or kind):
        raise UsageError("A job's tools and approvals are fixed with its task. Give --task too.")
    authority = await authority_of(app, tools, yes) if task or kind else None
    changed = await app.planner.change(
        schedule_id, when, task, kind, authority, to=to or None, regrant=bool(tools or yes)
    )
    confirm(app, changed, as_json)


@schedule.command()
@id_argument
@with_app
async def pause(app: App, schedule_id: int) -> None:
    """Hold a schedule until it is resumed."""
    paused = app.planner.pause(schedule_id)
    tell("Paused" if paused.changed else "Nothing changed. Already paused:", paused)


@schedule.command()
@id_argument
@with_app
async def resume(app: App, schedule_id: int) -> None:
    """Let a paused schedule run again."""
    confirm(app, app.planner.resume(schedule_id), as_json=False)


@schedule.command()
@id_argument
@with_app
async def remove(app: App, schedule_id: int) -> None:
    """Remove a schedule and its history."""
    tell("Removed", app.planner.remove(schedule_id))


@schedule.command()
@id_argument
@with_app
async def run(app: App, schedule_id: int) -> None:
    """Run a schedule now, as an extra, and print what comes of it."""
    from lodger.channels.cli.ask import make_view
    from lodger.channels.cli.turn import see_through

    if app.store.schedules.get(schedule_id).kind != "reminder":
        app.model_named("")  # wrong settings are refused before anything is stored
    firing = await _looked(app, app.scheduler.run_now(schedule_id))
    turn = app.store.turns.find(firing.turn_id) if firing.turn_id else None
    if turn is None:
        if firing.kind == "reminder":
            click.echo(printable(app.store.records.last(1, firing.session_id)[0].response))
        else:
            click.echo(printable(firing.result or "Nothing to report."))
        sys.exit(firing.outcome == "failed")
    try:
        with closing(make_view()) as view:
            record = await see_through(app.service, turn, view.show)
    except NotFoundError:
        ended = app.store.firings.find(firing.id)
        if not (ended and ended.outcome == "quiet"):  # a server ran it, and has cleared it away
            raise
        click.echo("Nothing to report.")
        return
    if (ended := app.store.firings.find(firing.id)) and ended.problem:
        click.secho(printable(ended.problem), fg="yellow", err=True)
    app.scheduler.quiet_watches.sweep()
    sys.exit(0 if record.status == "ok" else 1)


@schedule.command()
@click.argument("schedule_id", metavar="[ID]", type=int, required=False)
@click.option("--last", "-n", type=click.IntRange(1, 10**6), default=20, help="How many to show.")
@json_option
@with_app
async def history(app: App, schedule_id: int | None, last: int, as_json: bool) -> None:
    """Show past runs, oldest first."""
    firings = reversed(app.planner.history(schedule_id, last))
    print_list(firings, as_json, _firing_columns, "Nothing has run yet.")


async def _looked(app: App, firing: Firing) -> Firing:
    """A server takes the look if there is one, so that a watched command doesn't run twice."""
    while firing.awaits_look:
        if app.planner.is_served():
            await asyncio.sleep(0.1)
        else:
            await app.scheduler.watcher.look(firing)
        firing = app.store.firings.find(firing.id) or structs.replace(firing, outcome="quiet")
    return firing


def _show_preview(app: App, when: str, kind: ScheduleKind, as_json: bool) -> None:
    from lodger.schedules.preview import preview

    shown = preview(app.planner, when, kind)
    if as_json:
        print_json(shown)
        return
    click.echo(f"Nothing was added. This {kind} would run{' first' * shown.repeats} on:")
    for moment in map(datetime.fromisoformat, shown.runs):
        click.echo(f"  {in_both_zones(moment.timestamp(), app.settings.zone, shown.zone)}")


def _firing_columns(firing: Firing) -> tuple[object, ...]:
    ending = firing.ending + (" (late)" if firing.late else "")
    what, told = f"{firing.kind} {firing.schedule_id}", headline(firing.result or firing.task)
    return firing.due[:16].replace("T", " "), what, ending, firing.problem or told
