"""Watches on a page, a feed, a file, a command or the mailbox."""

from typing import Annotated

from msgspec import Meta, Struct, structs

from lodger.app import App
from lodger.channels.http.routes.schedules import ReadAt, To
from lodger.channels.http.routing import Routes
from lodger.schedules.listing import WatchListing
from lodger.schedules.planner import INBOX
from lodger.schedules.preview import SchedulePreview, as_previewed, preview
from lodger.service.service import check_session_id
from lodger.store.schedules import ScheduleOrigin

routes = Routes()


class NewWatch(Struct, rename="camel"):
    """`source` is an address, a path, `mail`, `mail:WORDS` or `exec:COMMAND`."""

    source: Annotated[str, Meta(examples=["backup.log"])]
    task: str
    every: Annotated[str, Meta(examples=["15 minutes", "day at 8am"])] = ""
    session_id: str = INBOX.session_id
    to: To = ()
    read_at: ReadAt | None = None


class WatchDraft(Struct):
    source: str = ""
    every: str = ""


class WatchPreview(SchedulePreview, frozen=True, rename="camel"):
    """`sourceKind` is `web`, `file`, `command` or `mail`, and `target` is what would be read."""

    source_kind: str = ""
    target: str = ""


@routes("GET /api/watches")
async def list_watches(app: App) -> list[WatchListing]:
    """The watches. Each is a schedule, and is paused, run and removed as one."""
    return app.planner.watches()


@routes("POST /api/watches", status=201)
async def add_watch(app: App, body: NewWatch) -> WatchListing:
    """Add a watch, and take its first look. A command runs with the owner's rights."""
    from lodger.tools.watching.sources import read_source

    origin, source = (
        ScheduleOrigin(check_session_id(body.session_id), to=app.destinations.chosen(body.to)),
        read_source(body.source, app.settings),
    )
    authority = await app.planner.owner_authority()
    every = _interval(app, body.every)
    said = as_previewed(app.planner, every, body.read_at)
    return await app.watches.add(source, body.task, every, origin, authority, said)


@routes("POST /api/watches/preview")
async def preview_watch(app: App, body: WatchDraft) -> WatchPreview:
    """How a watch would be read. Nothing is stored, fetched or run."""
    from lodger.tools.watching.sources import read_source

    shown = WatchPreview(
        **structs.asdict(preview(app.planner, _interval(app, body.every), "watch"))
    )
    if not body.source.strip():
        return shown
    source = read_source(body.source, app.settings)
    return structs.replace(shown, source_kind=source.kind, target=app.redact(source.target))


def _interval(app: App, every: str) -> str:
    from lodger.tools.watching.watches import USUAL_INTERVAL

    return app.planner.repeating(every.strip() or USUAL_INTERVAL)
