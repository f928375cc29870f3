"""`lodger hook`."""

import click

from lodger.app import App
from lodger.channels.cli.common import json_option, print_json, print_list, server_url
from lodger.channels.cli.scheduling import (
    authority_of,
    origin_of,
    session_option,
    to_option,
    tool_option,
    with_app,
)
from lodger.core.record import headline
from lodger.core.text import printable
from lodger.service.hooks import HookListing

NO_SERVER = "No server is running, so nothing answers there until `lodger start`."


@click.group()
def hook() -> None:
    """Let other programs start a task by sending a request."""


@hook.command()
@click.argument("name")
@click.argument("words", metavar="TASK", nargs=-1, required=True)
@session_option
@to_option
@tool_option
@json_option
@with_app
async def add(
    app: App,
    name: str,
    words: tuple[str, ...],
    session: str | None,
    to: tuple[str, ...],
    tools: tuple[str, ...],
    as_json: bool,
) -> None:
    """Add a webhook, and print its address and its token. TASK says what to do with a call."""
    authority = await authority_of(app, tools, yes=False)
    added = app.hooks.add(name, " ".join(words), origin_of(app, session, to), authority)
    if as_json:
        print_json(added)
    else:
        click.echo(f"Added the webhook {added.name}. Send POST requests to:\n")
        click.echo(f"    {server_url(app.settings)}{added.path}?token={added.token}\n")
        click.echo("The token works as a bearer token too. It is shown only now.")
    if not app.planner.is_served():
        click.echo(NO_SERVER, err=True)


@hook.command("list")
@json_option
@with_app
async def list_hooks(app: App, as_json: bool) -> None:
    """List the webhooks. `lodger schedule` takes the number, to pause one or show its history."""

    def columns(each: HookListing) -> tuple[object, ...]:
        waiting = f"{each.waiting} waiting" if each.waiting else ""
        return each.id, each.path, each.state, headline(each.task), waiting

    print_list(app.hooks.listed(), as_json, columns, "There are no webhooks.")


@hook.command()
@click.argument("name")
@with_app
async def remove(app: App, name: str) -> None:
    """Remove a webhook. Its token stops working at once."""
    click.echo(printable(f"Removed the webhook {app.hooks.remove(name).name}."))
