"""Signing a browser in and out."""

from msgspec import Struct
from starlette.requests import Request

from lodger.app import App
from lodger.channels.http.credentials import CODE_SECONDS, sign_in_link
from lodger.channels.http.gate import bearer, refusal_of
from lodger.channels.http.routing import Routes
from lodger.channels.http.site import Site

routes = Routes()


class Secret(Struct):
    """A token, or the code of a one-time link."""

    secret: str


class BrowserKey(Struct):
    key: str


class SignInLink(Struct, rename="camel"):
    url: str
    expires_in_seconds: int


@routes("POST /api/sign-in", public=True)
async def sign_in(site: Site, body: Secret) -> BrowserKey:
    """Trade a token or a one-time code for a browser's key, which serves as a bearer token."""
    secret = body.secret.strip()
    if key := site.credentials.sign_in(secret):
        return BrowserKey(key)
    raise refusal_of(secret, "That token is wrong, or that link is used or expired.")


@routes("POST /api/sign-out", members=True)
async def sign_out(site: Site, app: App, request: Request) -> None:
    """Revoke the browser's key that this request carries, and end its notifications."""
    key = bearer(request.headers)
    app.store.subscriptions.drop_sign_in(site.credentials.mark_of(key))
    site.credentials.sign_out(key)


@routes("POST /api/sign-in-links", status=201, members=True)
async def new_sign_in_link(site: Site, app: App) -> SignInLink:
    """A one-time link that signs a browser in as you."""
    code = site.credentials.new_code(app.settings.member.id if app.settings.member else "")
    return SignInLink(sign_in_link(site.url, code), CODE_SECONDS)
