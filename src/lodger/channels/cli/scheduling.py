"""What the commands for schedules, watches, webhooks and briefings share."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, get_args

import click

from lodger.app import App
from lodger.channels.cli.common import log_warnings, print_json
from lodger.config import load_settings
from lodger.core.errors import UsageError
from lodger.core.record import headline
from lodger.core.text import printable
from lodger.core.turn import TurnOptions
from lodger.schedules.listing import Listing, is_unchanged
from lodger.schedules.planner import INBOX, NO_SERVER
from lodger.store.schedules import Authority, ScheduleKind, ScheduleOrigin

P = ParamSpec("P")

id_argument = click.argument("schedule_id", metavar="ID", type=int)
kind_option = click.option(
    "--kind",
    type=click.Choice(get_args(ScheduleKind), case_sensitive=False),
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


def origin_of(app: App, session: str | None, to: tuple[str, ...]) -> ScheduleOrigin:
    from lodger.service.service import check_session_id

    to = app.destinations.chosen(to)
    if session is None:
        return ScheduleOrigin(INBOX.session_id, to=to)
    found = app.store.conversations.find(check_session_id(session))
    return ScheduleOrigin(session, found.route if found and found.kind == "chat" else "", to)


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
    if not (app.planner.is_served() or is_unchanged(listing)):
        click.echo(NO_SERVER, err=True)


def tell(verb: str, listing: Listing) -> None:
    click.echo(printable(f"{verb} {listing.kind} {listing.id}: {headline(listing.task)}"))
