"""Watches on a page, a feed, a file, a command or the mailbox."""

from typing import Annotated

from msgspec import Meta, Struct

from lodger.app import App
from lodger.channels.http.routes.schedules import To
from lodger.channels.http.routing import Routes
from lodger.schedules.planner import INBOX, WatchListing
from lodger.service.service import check_session_id
from lodger.store.schedules import Origin

routes = Routes()


class NewWatch(Struct, rename="camel"):
    """`source` is an address, a path, `mail`, `mail:WORDS` or `exec:COMMAND`."""

    source: Annotated[str, Meta(examples=["backup.log"])]
    task: str
    every: Annotated[str, Meta(examples=["15 minutes", "day at 8am"])] = ""
    session_id: str = INBOX.session_id
    to: To = ()


@routes("GET /api/watches")
async def list_watches(app: App) -> list[WatchListing]:
    """The watches. Each is a schedule, and is paused, run and removed as one."""
    return app.planner.watches()


@routes("POST /api/watches", status=201)
async def add_watch(app: App, body: NewWatch) -> WatchListing:
    """Add a watch, and take its first look. A command runs with the owner's rights."""
    from lodger.tools.watching.sources import read_source

    origin, source = (
        Origin(check_session_id(body.session_id), to=app.destinations.chosen(body.to)),
        read_source(body.source, app.settings),
    )
    authority = await app.planner.owner_authority()
    return await app.watches.add(source, body.task, body.every, origin, authority)
