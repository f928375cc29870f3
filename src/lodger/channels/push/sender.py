"""Hands a notification to a browser's push service, whose address is a stranger's."""

import asyncio

import httpx2

from lodger.app import App
from lodger.channels.push.keys import SenderKey, encrypted
from lodger.channels.push.message import PushMessage
from lodger.core.delivery import UndeliverableError
from lodger.core.errors import LodgerError, UsageError
from lodger.store.subscriptions import PushSubscription
from lodger.tools.web.addresses import WebError, check_offline
from lodger.tools.web.fetch import Fetcher, host_of, parse_url, pinned_request

KEEP_SECONDS = 7 * 86400  # how long the push service holds it for a device that is off
GONE, TRY_LATER = (404, 410), (408, 429)


class PushSender:
    def __init__(self, app: App, fetcher: Fetcher | None = None) -> None:
        self._app, settings = app, app.settings
        self._fetcher = fetcher or Fetcher(settings.fetch_allow, offline=settings.offline)

    async def check(self, endpoint: str) -> None:
        """Sends nothing."""
        try:
            await self._fetcher.addresses(self._url(endpoint))
        except (WebError, UndeliverableError) as error:
            raise UsageError(f"Notifications can't be sent to this browser. {error}") from None

    async def send(self, browser: PushSubscription, message: PushMessage) -> None:
        """Any `LodgerError` but `UndeliverableError` may pass. The page can show the last one."""
        subscriptions = self._app.store.subscriptions
        try:
            url = self._url(browser.endpoint)
            status = await self._post(url, browser, message)
            if status in GONE:
                subscriptions.drop(browser.id)
                raise UndeliverableError("The browser has ended its notifications. Turn them on.")
            if status in TRY_LATER or status >= 500:
                raise WebError(f"{host_of(url)} is busy or failing: it answered {status}.")
            if status >= 300:  # a redirect is not followed
                raise UndeliverableError(
                    f"{host_of(url)} refused the notification with {status}. "
                    "Check the server's clock, then turn notifications off and on again."
                )
        except LodgerError as error:
            subscriptions.note_problem(browser.id, str(error))
            raise
        if browser.problem:
            subscriptions.note_problem(browser.id, "")

    def _url(self, endpoint: str) -> httpx2.URL:
        """Without TLS, or offline, only a host that the owner has listed."""
        url = parse_url(endpoint)
        is_secure = url.scheme == "https"
        if self._fetcher.offline or not is_secure:
            port = url.port or (443 if is_secure else 80)
            try:
                check_offline(host_of(url), port, self._fetcher.allowed)
            except WebError as error:
                why = error if self._fetcher.offline else "Its push service must use https://."
                raise UndeliverableError(str(why)) from None
        return url

    async def _post(self, url: httpx2.URL, browser: PushSubscription, message: PushMessage) -> int:
        audience = f"{url.scheme}://{url.netloc.decode('ascii')}"
        headers = {
            "Authorization": SenderKey(self._app).authorization(audience, browser.contact),
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": str(KEEP_SECONDS),
            "Urgency": "high",  # or a sleeping phone would get a reminder late
        }
        body = encrypted(message.encoded(), browser.public_key, browser.auth)
        try:
            async with asyncio.timeout(self._fetcher.seconds):
                addresses = await self._fetcher.addresses(url)
                async with self._fetcher.transport(url.scheme == "https") as transport:
                    response = await pinned_request(transport, url, addresses, headers, body)
                    await response.aclose()
        except (TimeoutError, httpx2.HTTPError):
            raise WebError(f"Can't reach {host_of(url)}. Check the server's connection.") from None
        return response.status_code
