"""Puts the routes, the page and the gate together."""

from functools import cache

from starlette.routing import Router
from starlette.types import ASGIApp

from lodger.channels.http.description import describe
from lodger.channels.http.gate import RequestGate
from lodger.channels.http.openai import routes as openai
from lodger.channels.http.page import page_routes
from lodger.channels.http.routes import (
    abilities,
    approvals,
    changes,
    conversations,
    export,
    files,
    hooks,
    inbox,
    memory,
    models,
    people,
    push,
    retries,
    schedules,
    search,
    server,
    sign_in,
    today,
    turns,
    watches,
    workspace,
)
from lodger.channels.http.routing import Operation, starlette_routes
from lodger.channels.http.site import Site
from lodger.core.messages import Json

SUBJECTS = (
    models,
    *(turns, retries, openai, server, sign_in, people, conversations, approvals, files),
    *(schedules, watches, hooks, today, memory, abilities),
    *(search, export),
    *(changes, workspace),
    *(inbox, push),
)


async def get_description() -> Json:
    """This description."""
    return _description()


OPERATIONS = [
    *(operation for subject in SUBJECTS for operation in subject.routes),
    Operation("GET", "/openapi.json", get_description, public=True),
]


def build_application(site: Site) -> ASGIApp:
    page = page_routes()
    router = Router([*starlette_routes(site, OPERATIONS), *page], redirect_slashes=False)
    public = {operation.path for operation in OPERATIONS if operation.public}
    return RequestGate(router, site, public | {route.path for route in page})


@cache
def _description() -> Json:
    return describe(OPERATIONS)
