"""`lodger schedule`."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from contextlib import closing
from functools import wraps
from typing import Any, Concatenate, ParamSpec, get_args

import click
from msgspec import structs

from lodger.app import App
from lodger.channels.cli.common import json_option, log_warnings, print_json, print_list
from lodger.config import load_settings
from lodger.core.errors import NotFoundError, UsageError
from lodger.core.record import headline
from lodger.core.text import printable
from lodger.core.turn import TurnOptions
from lodger.schedules.planner import INBOX, NO_SERVER, Listing
from lodger.store.schedules import Authority, Firing, Kind, Origin

P = ParamSpec("P")

id_argument = click.argument("schedule_id", metavar="ID", type=int)
kind_option = click.option(
    "--kind",
    type=click.Choice(get_args(Kind), case_sensitive=False),
    help="A reminder sends TASK as it is, a job has the agent do it, a watch is a job that "
    "may stay quiet, and a briefing gathers your day. By default the wording decides.",
)
session_option = click.option("--session", metavar="NAME", help="Deliver to this conversation.")
to_option = click.option(
    "--to",
    metavar="PLACE",
    multiple=True,
    help="Deliver to a chat app, a notification address by its name, notify (all of them), "
    "page (only the web page), or default.",
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Grant the job every approval.")
tool_option = click.option(
    "--tool", "tools", metavar="NAME", multiple=True, help="Give the job only the named tools."
)


def with_app(
    command: Callable[Concatenate[App, P], Coroutine[Any, Any, None]],
) -> Callable[P, None]:
    async def run(*args: P.args, **kwargs: P.kwargs) -> None:
        async with App(load_settings()) as app:
            log_warnings(app.redact)
            await command(app, *args, **kwargs)

    @wraps(command)
    def start(*args: P.args, **kwargs: P.kwargs) -> None:
        asyncio.run(run(*args, **kwargs))

    return start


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
@json_option
@with_app
async def add(
    app: App,
    when: str,
    words: tuple[str, ...],
    kind: Kind | None,
    session: str | None,
    to: tuple[str, ...],
    tools: tuple[str, ...],
    yes: bool,
    as_json: bool,
) -> None:
    """Add a schedule. WHEN is words, such as "every weekday at 8am", or a cron expression."""
    from lodger.schedules.wording import kind_of

    task, origin = " ".join(words), origin_of(app, session, to)
    kind = kind or kind_of(task, default="job" if tools or yes else "reminder")
    authority = None if kind == "reminder" else await authority_of(app, tools, yes)
    confirm(app, await app.planner.add(when, task, kind, origin, authority), as_json)


@schedule.command("list")
@click.option("--all", "include_done", is_flag=True, help="Also those that are over.")
@json_option
@with_app
async def list_schedules(app: App, include_done: bool, as_json: bool) -> None:
    """List the schedules, each with its next firing."""

    def columns(listing: Listing) -> tuple[object, ...]:
        when, to = app.planner.describe(listing), ", ".join(listing.to)
        return listing.id, listing.kind, when, headline(listing.task), to and f"to {to}"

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
    kind: Kind | None,
    to: tuple[str, ...],
    tools: tuple[str, ...],
    yes: bool,
    as_json: bool,
) -> None:
    """Give a schedule a new time, task, kind or destination."""
    if (tools or yes) and not (task or kind):
        raise UsageError("A job's tools and approvals are fixed with its task. Give --task too.")
    authority = await authority_of(app, tools, yes) if task or kind else None
    changed = await app.planner.change(schedule_id, when, task, kind, authority, to=to or None)
    confirm(app, changed, as_json)


@schedule.command()
@id_argument
@with_app
async def pause(app: App, schedule_id: int) -> None:
    """Hold a schedule until it is resumed."""
    tell("Paused", app.planner.pause(schedule_id))


@schedule.command()
@id_argument
@with_app
async def resume(app: App, schedule_id: int) -> None:
    """Let a paused schedule fire again."""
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
    """Fire a schedule now, as an extra, and print what comes of it."""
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
    app.scheduler.quiet_watches.sweep()
    sys.exit(0 if record.status == "ok" else 1)


@schedule.command()
@click.argument("schedule_id", metavar="[ID]", type=int, required=False)
@click.option("--last", "-n", type=click.IntRange(1, 10**6), default=20, help="How many to show.")
@json_option
@with_app
async def history(app: App, schedule_id: int | None, last: int, as_json: bool) -> None:
    """Show past firings, oldest first."""
    firings = reversed(app.planner.history(schedule_id, last))
    print_list(firings, as_json, _firing_columns, "Nothing has fired yet.")


def origin_of(app: App, session: str | None, to: tuple[str, ...]) -> Origin:
    from lodger.service.service import check_session_id

    to = app.destinations.chosen(to)
    if session is None:
        return Origin(INBOX.session_id, to=to)
    found = app.store.conversations.find(check_session_id(session))
    return Origin(session, found.route if found and found.kind == "chat" else "", to)


async def _looked(app: App, firing: Firing) -> Firing:
    """A server takes the look if there is one, so that a watched command doesn't run twice."""
    while firing.awaits_look:
        if app.planner.is_served():
            await asyncio.sleep(0.1)
        else:
            await app.scheduler.watcher.look(firing)
        firing = app.store.firings.find(firing.id) or structs.replace(firing, outcome="quiet")
    return firing


async def authority_of(app: App, tools: tuple[str, ...], yes: bool) -> Authority:
    from lodger.channels.cli.ask import approval_mode

    options = TurnOptions(approvals=approval_mode(yes))
    full = await app.planner.owner_authority(options)
    if unknown := sorted(set(tools) - set(full.tools)):
        raise UsageError(f"A job has no tool {unknown[0]!r}. Choose from {', '.join(full.tools)}.")
    return app.planner.authority(options, tools, tainted=False) if tools else full


def confirm(app: App, listing: Listing, as_json: bool) -> None:
    if not as_json:
        click.echo(printable(app.planner.confirmation(listing)))
        return
    print_json(listing)
    if not app.planner.is_served():
        click.echo(NO_SERVER, err=True)


def tell(verb: str, listing: Listing) -> None:
    click.echo(printable(f"{verb} {listing.kind} {listing.id}: {headline(listing.task)}"))


def _firing_columns(firing: Firing) -> tuple[object, ...]:
    outcome = firing.outcome + (" (late)" if firing.late else "")
    what = f"{firing.kind} {firing.schedule_id}"
    return firing.due[:16].replace("T", " "), what, outcome, headline(firing.result or firing.task)
