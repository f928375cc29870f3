"""What every request passes: Host, Origin, rate and token going in, and headers going out."""

import asyncio
from collections.abc import Awaitable, Collection
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lodger.app import App
from lodger.channels.http.credentials import looks_like_a_members
from lodger.channels.http.errors import HttpError, as_http_error
from lodger.channels.http.hosts import Hosts
from lodger.channels.http.rate import RateLimit
from lodger.channels.http.site import Site
from lodger.core.errors import StorageError
from lodger.service.background import cancel_all

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = (
    (b"content-security-policy", POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"x-dns-prefetch-control", b"off"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
)
NO_TOKEN = (
    "The token is missing or wrong. Send `Authorization: Bearer TOKEN`, "
    "with the LODGER_TOKEN from .env in lodger's home."
)
NO_ACCESS = (
    "This token or link no longer works: it was replaced or has expired, or your access has ended. "
    "Ask the owner of this lodger for a new invitation."
)
STOPPING = (
    "lodger is stopping. An accepted message is kept and answered after the next start: "
    "send it again with the same Idempotency-Key to get the reply."
)
CHANGED = (
    "Your settings have just changed. An accepted message is kept: "
    "send it again with the same Idempotency-Key to get the reply."
)
NO_RETRY = {"X-Should-Retry": "false"}  # or an OpenAI client would send the message a second time
CALLER = "lodger.caller"  # the key of the caller's `App` in a request's scope
RECHECK_SECONDS = 0.25


def bearer(headers: Headers) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def unauthorized(message: str = NO_TOKEN) -> HttpError:
    return HttpError(401, message, {"WWW-Authenticate": "Bearer"})


def refusal_of(secret: str, advice: str = NO_TOKEN) -> HttpError:
    """`advice` is for the owner: a member can't follow it."""
    return unauthorized(NO_ACCESS if looks_like_a_members(secret) else advice)


class RequestGate:
    """Closed by default: a path needs the token unless it is named in `open_paths`."""

    def __init__(self, inner: ASGIApp, site: Site, open_paths: Collection[str]) -> None:
        self._inner, self._site, self._open_paths = inner, site, open_paths
        self._hosts = Hosts(site.app.settings)
        self._rate = RateLimit(
            site.app.settings.rate_limit, site.app.clock, ", or raise LODGER_RATE_LIMIT"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = ended = False

        async def send_guarded(message: Message) -> None:
            nonlocal started, ended
            if message["type"] == "http.response.start":
                started = True
                message["headers"] = [*message["headers"], *HEADERS]
            else:
                ended = not message.get("more_body")
            await send(message)

        try:
            app = scope[CALLER] = self._admit(scope)
            scope["app"] = self  # with this, the router raises its 404 and 405
            answering = self._inner(scope, receive, send_guarded)
            await (
                self._while_member(app, scope, answering)
                if app and app.settings.member
                else answering
            )
            return
        except ClientDisconnect:
            return
        except asyncio.CancelledError:  # only a server that is stopping cancels a request
            failure = HttpError(503, STOPPING, NO_RETRY)
        except Exception as error:
            failure = as_http_error(error)
        if not started:
            await failure.response(self._site.app.redact)(scope, receive, send_guarded)
        elif not ended:
            await send({"type": "http.response.body"})

    async def _while_member(self, app: App, scope: Scope, answering: Awaitable[None]) -> None:
        """A stream or a wait ends when its person is removed or signed out."""
        task, secret = asyncio.ensure_future(answering), bearer(Headers(scope=scope))
        try:
            while not (await asyncio.wait([task], timeout=RECHECK_SECONDS))[0]:
                with suppress(StorageError):  # a turn outlasts a database that is briefly away
                    if (now := self._site.app_for(secret)) is not app:
                        raise HttpError(503, CHANGED, NO_RETRY) if now else refusal_of(secret)
            task.result()
        finally:
            await cancel_all([task])

    def _admit(self, scope: Scope) -> App | None:
        headers = Headers(scope=scope)
        self._hosts.check(headers.get("host", "localhost"), headers.get("origin"))
        folder = scope["path"].rpartition("/")[0]
        is_open = scope["path"] in self._open_paths or f"{folder}/{{name}}" in self._open_paths
        if is_open and scope["method"] in ("GET", "HEAD"):
            return None
        app = self._site.app_for(bearer(headers))
        # Each person and each stranger is counted apart, so that none uses up another's share.
        self._rate.count(str(app.settings.home) if app else (scope.get("client") or ("",))[0])
        if not (app or is_open):
            raise refusal_of(bearer(headers))
        return app
