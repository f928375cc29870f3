"""Webhooks: the calls that come to them, and the owner's list of them."""

import asyncio

from msgspec import Struct
from starlette.requests import Request

from lodger.app import App
from lodger.channels.http.bodies import read_bytes
from lodger.channels.http.gate import bearer, unauthorized
from lodger.channels.http.routes.schedules import To
from lodger.channels.http.routing import Routes
from lodger.channels.http.site import Site
from lodger.schedules.planner import INBOX
from lodger.service.hooks import MAX_BODY_BYTES, HookListing
from lodger.service.service import check_session_id
from lodger.store.schedules import ScheduleOrigin

# Senders keep these the same when they try a delivery again.
DELIVERY_IDS = (
    "Idempotency-Key",
    "Webhook-Id",
    "X-GitHub-Delivery",
    "X-Gitea-Delivery",
    "X-Gitlab-Event-UUID",
    "X-Delivery-Id",
)
NO_HOOK = "No webhook has this name and this token. `lodger hook add` prints both."
routes = Routes()


class NewHook(Struct, rename="camel"):
    name: str
    task: str
    session_id: str = INBOX.session_id
    to: To = ()


class Accepted(Struct):
    """`repeat`: the same delivery came before, so this one adds no run."""

    repeat: bool


@routes(
    "POST /hooks/{name}",
    status=202,
    public=True,
    headers={DELIVERY_IDS[0]: "A delivery with the same key runs once."},
)
async def call_hook(site: Site, request: Request, name: str, token: str = "") -> Accepted:
    """Run a webhook's task on any body. It takes its own token, as a bearer token or `token`."""
    from lodger.channels.http.hook_bodies import body_text

    token = token or bearer(request.headers)
    for app in site.app.household.apps():  # two people may use one name, but not one token
        if hook := app.hooks.opened_by(name, token):
            break
    else:
        raise unauthorized(NO_HOOK)
    site.hook_rate.count(f"{app.settings.home}/{hook.name}")
    body, media_type = (
        await read_bytes(request, MAX_BODY_BYTES),
        request.headers.get("content-type"),
    )
    text = await asyncio.to_thread(body_text, body, media_type or "")
    delivery_id = next(filter(None, map(request.headers.get, DELIVERY_IDS)), "")
    return Accepted(repeat=not app.hooks.receive(hook, token, text, delivery_id))


@routes("GET /api/hooks")
async def list_hooks(app: App) -> list[HookListing]:
    """The webhooks, without their tokens."""
    return app.hooks.listed()


@routes("POST /api/hooks", status=201)
async def add_hook(app: App, body: NewHook) -> HookListing:
    """Add a webhook. Only this answer holds its token."""
    origin = ScheduleOrigin(check_session_id(body.session_id), to=app.destinations.chosen(body.to))
    return app.hooks.add(body.name, body.task, origin, await app.planner.owner_authority())


@routes("DELETE /api/hooks/{name}")
async def remove_hook(app: App, name: str) -> None:
    """Remove it, with its history and the calls that wait."""
    app.hooks.remove(name)
