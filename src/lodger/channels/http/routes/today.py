"""The owner's day, and the services that it comes from."""

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routing import Routes
from lodger.tools.briefing.tool import briefing
from lodger.tools.connections import ConnectionStatus, statuses

routes = Routes()


class BriefingText(Struct):
    """In Markdown."""

    text: str


@routes("GET /api/briefing")
async def get_briefing(app: App) -> BriefingText:
    """Today's briefing, with no model. Its feed entries stay new for the next one that is sent."""
    return BriefingText(app.redact((await briefing(app.planner, None)).text))


@routes("GET /api/connections")
async def list_connections(app: App) -> list[ConnectionStatus]:
    """Try the mailbox, the calendars, the weather, the feeds and the to-do file."""
    return [] if app.settings.member else await statuses(app.settings)
