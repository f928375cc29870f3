"""Takes a browser's notifications out of the outbox: all that are still unread, as one."""

from collections.abc import Callable

from lodger.app import App
from lodger.core.delivery import Parcel
from lodger.service.inbox import NOTICE_GRACE
from lodger.store.inbox import InboxItem
from lodger.store.subscriptions import PushSubscription

StillSignedIn = Callable[[App, str], bool]


class PushCourier:
    def __init__(self, app: App, is_signed_in: StillSignedIn) -> None:
        self._app, self._is_signed_in = app, is_signed_in

    async def deliver(self, parcel: Parcel, mark_sent: Callable[[int], None]) -> None:
        store = self._app.store
        browser = self._browser(parcel.route.partition(":")[2].partition("/")[0])
        unread = {item.id: item for item in store.inbox.newest(only_unread=True)}
        wanted, needless = [], []
        for each in store.parcels.waiting(parcel.route):
            if browser is None or each.delivery.inbox_item not in unread:
                needless.append(each)
            elif each.id == parcel.id or each.due <= store.clock() + NOTICE_GRACE:
                wanted.append(each)
        self._remove(needless, parcel)  # first, so that the line can't grow through an outage
        if browser and wanted:
            items = [unread[each.delivery.inbox_item] for each in wanted]
            await self._send(browser, items, len(unread))
            self._remove(wanted, parcel)

    async def _send(self, browser: PushSubscription, items: list[InboxItem], unread: int) -> None:
        from lodger.channels.push.message import message_of
        from lodger.channels.push.sender import PushSender

        await PushSender(self._app).send(browser, message_of(items, unread))

    def _browser(self, subscription_id: str) -> PushSubscription | None:
        subscriptions = self._app.store.subscriptions
        found = subscriptions.find(subscription_id)
        if found and not self._is_signed_in(self._app, found.sign_in):
            subscriptions.drop(found.id)
            return None
        return found

    def _remove(self, parcels: list[Parcel], first: Parcel) -> None:
        """The first is the outbox's to remove."""
        if others := [each.id for each in parcels if each.id != first.id]:
            self._app.store.parcels.remove(*others)
