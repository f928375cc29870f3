"""`lodger watch`."""

from pathlib import Path

import click

from lodger.app import App
from lodger.channels.cli.common import json_option, print_list
from lodger.channels.cli.scheduling import (
    authority_of,
    confirm,
    id_argument,
    origin_of,
    session_option,
    tell,
    to_option,
    tool_option,
    with_app,
)
from lodger.core.errors import NotFoundError
from lodger.core.record import headline
from lodger.core.text import printable
from lodger.schedules.listing import WatchListing


@click.group()
def watch() -> None:
    """Be told when a page, a feed, a file, a command's output or the mailbox changes."""


@watch.command()
@click.argument("source")
@click.argument("words", metavar="TASK", nargs=-1, required=True)
@click.option("--every", metavar="WHEN", default="", help="How often to look. Default: 15 minutes.")
@session_option
@to_option
@tool_option
@json_option
@with_app
async def add(
    app: App,
    source: str,
    words: tuple[str, ...],
    every: str,
    session: str | None,
    to: tuple[str, ...],
    tools: tuple[str, ...],
    as_json: bool,
) -> None:
    """Add a watch. The model gets TASK and the difference, and only when there is one.

    SOURCE is an address, a path, mail, mail:WORDS, or exec:COMMAND, which runs with your rights.
    """
    from lodger.tools.watching.sources import read_source

    found, origin = read_source(source, app.settings, Path.cwd()), origin_of(app, session, to)
    authority = await authority_of(app, tools, yes=False)
    added = await app.watches.add(found, " ".join(words), every, origin, authority)
    confirm(app, added, as_json)
    if found.kind == "command" and not as_json:
        output = app.store.sightings.get(added.id).text or ""
        click.echo(printable(f"For now it gives: {headline(output, 300)}"))


@watch.command("list")
@json_option
@with_app
async def list_watches(app: App, as_json: bool) -> None:
    """List the watches, each with its next look."""

    def columns(each: WatchListing) -> tuple[object, ...]:
        failure = f"failing: {each.failure}" if each.failure else each.trouble
        source = headline(each.source, 60) or "(no source)"
        return each.id, source, app.planner.describe(each), headline(each.task), failure

    print_list(app.planner.watches(), as_json, columns, "Nothing is watched.")


@watch.command()
@id_argument
@with_app
async def remove(app: App, schedule_id: int) -> None:
    """Remove a watch. `lodger schedule` pauses, changes and runs one."""
    if schedule_id not in {each.id for each in app.planner.watches()}:
        raise NotFoundError(f"There is no watch {schedule_id}. `lodger watch list` shows them.")
    tell("Removed", app.planner.remove(schedule_id))
