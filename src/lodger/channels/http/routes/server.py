"""The server itself: its health and its status."""

import asyncio
import os

from msgspec import Struct, structs

from lodger import __version__
from lodger.app import App
from lodger.channels.http.routing import Routes
from lodger.channels.http.site import Site
from lodger.chat_apps import TRANSPORTS
from lodger.core.errors import UsageError
from lodger.core.messages import Json
from lodger.core.record import headline
from lodger.providers.listing import ModelHealth
from lodger.tools.mcp.server import ServerStatus

MCP_WAIT_SECONDS = 2
WELL = ("ok", "idle", "unknown")
FOR_MEMBERS = "It can't be used right now. The owner's Status page says why."

routes = Routes()


class Health(Struct):
    status: str = "ok"


class ChatApp(Struct):
    name: str
    title: str
    status: Json | None  # None if it is not set up


class FailedTurn(Struct, rename="camel"):
    ts: str
    session_id: str
    text: str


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
    models: list[ModelHealth]  # the main one first, then any fallback and the one for images
    last_failure: FailedTurn | None  # if the latest message got no answer from a model


@routes("GET /health", public=True)
async def health() -> Health:
    """200 once the server is ready."""
    return Health()


@routes("GET /api/status", members=True)
async def status(site: Site, app: App) -> ServerReport:
    """How the server is doing. Only the owner is told of the chat apps."""
    turns, rows = app.store.turns, TRANSPORTS if app is site.app else []
    chats = site.chat_status() if rows else {}
    models, servers = await asyncio.gather(_models(app), _mcp_servers(app))
    is_settled = servers is not None and all(each.state != "connecting" for each in servers)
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
        mcp=servers if is_settled else None,
        problems=[
            *(f"{each.name}: {each.note}" for each in models if each.state not in WELL),
            *app.catalogue.problems(),
            # An entry that can't be read has no transport, and is among the catalogue's problems.
            *(f"MCP server {s.name}: {s.error}" for s in servers or () if s.error and s.transport),
        ],
        models=models,
        last_failure=_last_failure(app),
    )


def _numeric(telegram: Json | None) -> Json | None:
    """This field has always given a user's id as a number."""
    stranger = telegram and telegram["lastStranger"]
    return telegram and telegram | {"lastStranger": int(stranger) if stranger else None}


async def _models(app: App) -> list[ModelHealth]:
    """A member is not told the owner's addresses and settings."""
    models = await app.monitor.health()
    if not app.settings.member:
        return models
    return [structs.replace(m, note="" if m.state in WELL else FOR_MEMBERS) for m in models]


def _last_failure(app: App) -> FailedTurn | None:
    """A server may list a model and yet fail to run it, as for want of memory or credit."""
    asked = [record for record in app.store.records.last(5) if record.turn_id and record.model]
    if not asked or asked[-1].status != "model_error":
        return None
    return FailedTurn(asked[-1].ts, asked[-1].session_id, headline(asked[-1].response, 500))


async def _mcp_servers(app: App) -> list[ServerStatus] | None:
    try:
        return await app.catalogue.status(MCP_WAIT_SECONDS)
    except UsageError:
        return None
