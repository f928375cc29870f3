"""Puts the routes, the page and the gate together."""

from starlette.routing import Router
from starlette.types import ASGIApp

from lodger.channels.http.gate import Gate
from lodger.channels.http.routes import files, server, turns
from lodger.channels.http.routing import starlette_routes
from lodger.channels.http.site import Site

OPERATIONS = [*turns.routes, *server.routes, *files.routes]


def build_application(site: Site) -> ASGIApp:
    router = Router(starlette_routes(site, OPERATIONS), redirect_slashes=False)
    return Gate(router, site, {operation.path for operation in OPERATIONS if operation.public})
