"""Turning a browser's notifications on and off. A browser is known by the key that it sends."""

from typing import Annotated

from msgspec import Meta, Struct
from starlette.requests import Request

from lodger.app import App
from lodger.channels.http.errors import HttpError
from lodger.channels.http.gate import bearer
from lodger.channels.http.routing import Routes
from lodger.channels.http.site import Site
from lodger.channels.push.keys import SenderKey, check_browser_keys
from lodger.core.errors import ConflictError, LodgerError, StorageError
from lodger.store.subscriptions import PushSubscription

# Push services want a contact, and some refuse one at localhost.
NO_CONTACT = "mailto:lodger@example.org"

routes = Routes()


class SubscriptionKeys(Struct):
    p256dh: Annotated[str, Meta(max_length=100)]
    auth: Annotated[str, Meta(max_length=100)]


class NewSubscription(Struct):
    """What `PushSubscription.toJSON()` gives in a browser."""

    endpoint: str
    keys: SubscriptionKeys


class PushView(Struct, rename="camel"):
    """`endpoint` is empty while they are off. `problem` is why the last one did not go out.

    With `offline`, no push service at all can be reached.
    """

    public_key: str
    endpoint: str
    problem: str
    offline: bool


@routes("GET /api/push", members=True)
async def get_push(site: Site, app: App, request: Request) -> PushView:
    """Whether this browser gets notifications."""
    own = app.store.subscriptions.of_sign_in(_sign_in(site, request))
    endpoint, problem = (own.endpoint, own.problem) if own else ("", "")
    is_cut_off = app.settings.offline and not app.settings.fetch_allow
    return PushView(SenderKey(app).public, endpoint, problem, is_cut_off)


@routes("POST /api/push/key", members=True)
async def make_key(site: Site, app: App, request: Request) -> PushView:
    """Make the key that a browser needs in order to subscribe, unless there is one."""
    SenderKey(app).make()
    return await get_push(site, app, request)


@routes("PUT /api/push/subscription", members=True)
async def subscribe(site: Site, app: App, request: Request, body: NewSubscription) -> None:
    """Notify this browser until it is signed out."""
    keys, origin = body.keys, request.headers.get("origin", "")
    check_browser_keys(keys.p256dh, keys.auth)
    from lodger.channels.push.sender import PushSender

    await PushSender(app).check(body.endpoint)
    contact = origin if origin.startswith("https://") and "." in origin else NO_CONTACT
    sign_in = _sign_in(site, request)
    app.store.subscriptions.add(
        PushSubscription(body.endpoint, keys.p256dh, keys.auth, sign_in, contact, app.clock())
    )


@routes("DELETE /api/push/subscription", members=True)
async def unsubscribe(site: Site, app: App, request: Request) -> None:
    """Stop notifying this browser."""
    app.store.subscriptions.drop_sign_in(_sign_in(site, request))


@routes("POST /api/push/test", members=True)
async def send_test(site: Site, app: App, request: Request) -> None:
    """Notify this browser at once. If its push service doesn't take it, 502 says why."""
    own = app.store.subscriptions.of_sign_in(_sign_in(site, request))
    if own is None:
        raise ConflictError("Notifications are off in this browser. Turn them on first.")
    from lodger.channels.push.message import trial_message
    from lodger.channels.push.sender import PushSender

    unread = sum(count for *_, count in app.store.inbox.unread_tally())
    try:
        await PushSender(app).send(own, trial_message(unread))
    except StorageError:
        raise
    except LodgerError as error:
        raise HttpError(502, str(error), code="push_failed") from None


def _sign_in(site: Site, request: Request) -> str:
    return site.credentials.mark_of(bearer(request.headers))
