"""Long polling, which confirms an update only once it is stored."""

import asyncio
from typing import Any

import msgspec

from lodger.channels.chat.incoming import Incoming
from lodger.channels.chat.transport import Link, SignInError
from lodger.channels.telegram.api import ApiError, BotApi
from lodger.channels.telegram.hearing import Bot, heard_in
from lodger.channels.telegram.privacy import Privacy
from lodger.channels.telegram.updates import WANTED, Update
from lodger.core.messages import Json
from lodger.service.background import log

POLL_SECONDS = 30
SLACK_SECONDS = 15
BATCH = 100
SHORTEST_IDLE_POLL = 0.1
# Ids restart after an idle week, and an old offset would then discard new messages.
OFFSET_LIFETIME = 2 * 86400


class Poller:
    """The offset lives in memory only: after a restart, the inbox knows what comes twice."""

    def __init__(self, link: Link, api: BotApi, bot: Bot, privacy: Privacy) -> None:
        self._link, self._api, self._bot, self._privacy = link, api, bot, privacy
        self._offset: int | None = None
        self._offset_at = 0.0
        self._webhook = False

    async def run(self) -> None:
        try:
            await self._poll(0)  # it returns at once, so `status` soon shows that all is well
            while True:
                await self._poll(POLL_SECONDS)
        except ApiError as error:
            self._webhook |= error.code == 409 and error.says("webhook")
            if error.code in (401, 404):
                raise SignInError(f"{error}. {error.advice}") from None
            raise

    async def _poll(self, seconds: int) -> None:
        if self._webhook:
            await self._api.call("deleteWebhook", {})
            self._webhook = False
        params: Json = {"timeout": seconds, "limit": BATCH, "allowed_updates": WANTED}
        if self._offset is not None and self._link.now() - self._offset_at < OFFSET_LIFETIME:
            params["offset"] = self._offset
        batch = await self._api.call("getUpdates", params, seconds + SLACK_SECONDS)
        read = [found for raw in batch or () if (found := self._read(raw))]
        if batch:
            heard = (each or self._privacy.notice(update) for update, each in read)
            self._link.receive([each for each in heard if each])
            self._offset = max(int(raw["update_id"]) for raw in batch) + 1
            self._offset_at = self._link.now()
        self._link.connected()
        for update, _ in read:
            await self._privacy.look_into(update)
        if seconds and not batch:
            await asyncio.sleep(SHORTEST_IDLE_POLL)  # a proxy may not hold the request open

    def _read(self, raw: Any) -> tuple[Update, Incoming | None] | None:
        """One update of an odd shape must not hold up those behind it."""
        try:
            update = msgspec.convert(_without_nulls(raw), Update, strict=False)
            return update, heard_in(update, self._bot)
        except (msgspec.ValidationError, TypeError, AttributeError, RecursionError) as error:
            log.warning("Telegram sent an update that lodger can't read: %s", error)
            return None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return value
