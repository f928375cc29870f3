"""The server itself: its health and its status."""

import asyncio
import os

from msgspec import Struct

from lodger import __version__
from lodger.app import App
from lodger.channels.http.routing import Routes
from lodger.channels.http.site import Site
from lodger.chat_apps import TRANSPORTS
from lodger.core.errors import UsageError
from lodger.core.messages import Json
from lodger.tools.mcp.server import ServerStatus

MCP_WAIT_SECONDS = 2

routes = Routes()


class Health(Struct):
    status: str = "ok"


class ChatApp(Struct):
    name: str
    title: str
    status: Json | None  # None if it is not set up


class ServerReport(Struct, rename="camel"):
    version: str
    pid: int
    model: str
    timezone: str
    uptime_seconds: float
    unfinished_turns: int
    pending_approvals: int
    outbox: int
    telegram: Json | None
    chats: list[ChatApp]
    mcp: list[ServerStatus] | None  # None while one is slow to connect, or mcp.json is broken
    problems: list[str]


@routes("GET /health", public=True)
async def health() -> Health:
    """200 once the server is ready."""
    return Health()


@routes("GET /api/status", members=True)
async def status(site: Site, app: App) -> ServerReport:
    """How the server is doing. Only the owner is told of the chat apps."""
    turns, rows = app.store.turns, TRANSPORTS if app is site.app else []
    chats = site.chat_status() if rows else {}
    return ServerReport(
        version=__version__,
        pid=os.getpid(),
        model=app.settings.model,
        timezone=app.settings.zone.key,
        uptime_seconds=round(app.clock() - site.started, 1),
        unfinished_turns=sum(len(turns.unfinished(session)) for session in turns.busy_sessions()),
        pending_approvals=len(app.service.approvals.pending()),
        outbox=app.store.parcels.count(),
        telegram=_numeric(chats.get("telegram")),
        chats=[ChatApp(row.name, row.title, chats.get(row.name)) for row in rows],
        mcp=await _mcp_if_prompt(app),
        problems=app.catalogue.problems(),
    )


def _numeric(telegram: Json | None) -> Json | None:
    """This field has always given a user's id as a number."""
    stranger = telegram and telegram["lastStranger"]
    return telegram and telegram | {"lastStranger": int(stranger) if stranger else None}


async def _mcp_if_prompt(app: App) -> list[ServerStatus] | None:
    try:
        return await asyncio.wait_for(app.catalogue.status(), MCP_WAIT_SECONDS)
    except (TimeoutError, UsageError):
        return None
