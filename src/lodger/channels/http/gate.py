"""What every request passes: Host, Origin, rate and token going in, and headers going out."""

import asyncio
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lodger.channels.http.errors import HttpError, as_http_error
from lodger.channels.http.hosts import Hosts
from lodger.channels.http.rate import RateLimit
from lodger.channels.http.site import Site

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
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
STOPPING = (
    "lodger is stopping. An accepted message is kept and answered after the next start: "
    "send it again with the same Idempotency-Key to get the reply."
)


def bearer(headers: Headers) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def unauthorized(message: str = NO_TOKEN) -> HttpError:
    return HttpError(401, message, {"WWW-Authenticate": "Bearer"})


class Gate:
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
            self._admit(scope)
            scope["app"] = self  # with this, the router raises its 404 and 405
            await self._inner(scope, receive, send_guarded)
            return
        except ClientDisconnect:
            return
        except asyncio.CancelledError:  # only a server that is stopping cancels a request
            # An OpenAI client would otherwise send the stored message a second time.
            failure = HttpError(503, STOPPING, {"X-Should-Retry": "false"})
        except Exception as error:
            failure = as_http_error(error)
        if not started:
            await failure.response(self._site.app.redact)(scope, receive, send_guarded)
        elif not ended:
            await send({"type": "http.response.body"})

    def _admit(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        self._hosts.check(headers.get("host", "localhost"), headers.get("origin"))
        folder = scope["path"].rpartition("/")[0]
        is_open = scope["path"] in self._open_paths or f"{folder}/{{name}}" in self._open_paths
        if is_open and scope["method"] in ("GET", "HEAD"):
            return
        is_owner = self._site.credentials.admits(bearer(headers))
        # Strangers are counted apart, so that they can't use up the owner's share.
        self._rate.count("owner" if is_owner else (scope.get("client") or ("",))[0])
        if not (is_owner or is_open):
            raise unauthorized()
