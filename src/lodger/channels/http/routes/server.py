"""The server itself: its health, its status, and signing in to it."""

import asyncio
import os

from msgspec import Struct
from starlette.requests import Request

from lodger import __version__
from lodger.app import App
from lodger.channels.http.credentials import CODE_SECONDS, sign_in_link
from lodger.channels.http.gate import bearer, unauthorized
from lodger.channels.http.routing import Routes
from lodger.channels.http.site import Site
from lodger.core.errors import UsageError
from lodger.core.messages import Json
from lodger.tools.mcp.server import ServerStatus

MCP_WAIT_SECONDS = 2

routes = Routes()


class Health(Struct):
    status: str = "ok"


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
    mcp: list[ServerStatus] | None  # None while one is slow to connect, or mcp.json is broken
    problems: list[str]


class Secret(Struct):
    """The token, or the code of a one-time link."""

    secret: str


class BrowserKey(Struct):
    key: str


class SignInLink(Struct, rename="camel"):
    url: str
    expires_in_seconds: int


@routes("GET /health", public=True)
async def health() -> Health:
    """200 once the server is ready."""
    return Health()


@routes("GET /api/status")
async def status(site: Site) -> ServerReport:
    """How the server and its channels are doing."""
    app, turns = site.app, site.app.store.turns
    return ServerReport(
        version=__version__,
        pid=os.getpid(),
        model=app.settings.model,
        timezone=app.settings.zone.key,
        uptime_seconds=round(app.clock() - site.started, 1),
        unfinished_turns=sum(len(turns.unfinished(session)) for session in turns.busy_sessions()),
        pending_approvals=len(app.service.approvals.pending()),
        outbox=app.store.parcels.count(),
        telegram=site.telegram_status() if site.telegram_status else None,
        mcp=await _mcp_if_prompt(app),
        problems=app.catalogue.problems(),
    )


@routes("POST /api/sign-in", public=True)
async def sign_in(site: Site, body: Secret) -> BrowserKey:
    """Trade the token or a one-time code for a browser's key, which serves as a bearer token."""
    if key := site.credentials.sign_in(body.secret.strip()):
        return BrowserKey(key)
    raise unauthorized("That token is wrong, or that link is used or expired.")


@routes("POST /api/sign-out")
async def sign_out(site: Site, request: Request) -> None:
    """Revoke the browser's key that this request carries."""
    site.credentials.sign_out(bearer(request.headers))


@routes("POST /api/sign-in-links", status=201)
async def new_sign_in_link(site: Site) -> SignInLink:
    """A one-time link that signs a browser in."""
    return SignInLink(sign_in_link(site.url, site.credentials.new_code()), CODE_SECONDS)


async def _mcp_if_prompt(app: App) -> list[ServerStatus] | None:
    try:
        return await asyncio.wait_for(app.catalogue.status(), MCP_WAIT_SECONDS)
    except (TimeoutError, UsageError):
        return None
