"""Signing a browser in and out."""

from msgspec import Struct
from starlette.requests import Request

from lodger.app import App
from lodger.channels.http.credentials import CODE_SECONDS, sign_in_link
from lodger.channels.http.gate import bearer, unauthorized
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
    if key := site.credentials.sign_in(body.secret.strip()):
        return BrowserKey(key)
    raise unauthorized("That token is wrong, or that link is used or expired.")


@routes("POST /api/sign-out", members=True)
async def sign_out(site: Site, request: Request) -> None:
    """Revoke the browser's key that this request carries."""
    site.credentials.sign_out(bearer(request.headers))


@routes("POST /api/sign-in-links", status=201, members=True)
async def new_sign_in_link(site: Site, app: App) -> SignInLink:
    """A one-time link that signs a browser in as you."""
    code = site.credentials.new_code(app.settings.member.id if app.settings.member else "")
    return SignInLink(sign_in_link(site.url, code), CODE_SECONDS)
