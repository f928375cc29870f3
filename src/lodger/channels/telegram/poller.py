"""Long polling that never gives up, and confirms an update only once it is stored."""

import asyncio
from collections.abc import Callable
from typing import Any

import msgspec

from lodger.channels.telegram.api import ApiError, BotApi
from lodger.channels.telegram.health import Health
from lodger.channels.telegram.updates import WANTED, Update
from lodger.core.errors import LodgerError
from lodger.core.messages import Json
from lodger.core.ports import Clock
from lodger.service.background import log

POLL_SECONDS = 30
SLACK_SECONDS = 15
BATCH = 100
FIRST_WAIT, LONGEST_WAIT = 0.5, 30
SHORTEST_IDLE_POLL = 0.1
# Ids restart after an idle week, and an old offset would then discard new messages.
OFFSET_LIFETIME = 2 * 86400


def explain(error: ApiError) -> str:
    if error.code in (401, 404):
        return f"{error}. Check LODGER_TELEGRAM_TOKEN, or run `lodger setup`."
    if error.code == 409 and not error.says("webhook"):
        return f"{error}. Another program polls with this bot's token; stop it."
    return f"{error}. Trying again."


class Poller:
    """The offset lives in memory only: after a restart, the inbox knows what comes twice."""

    def __init__(
        self, api: BotApi, health: Health, clock: Clock, store: Callable[[list[Update]], None]
    ) -> None:
        self._api, self._health, self._clock, self._store = api, health, clock, store
        self._offset: int | None = None
        self._offset_at = 0.0
        self._webhook = False

    async def run(self) -> None:
        wait, healthy = FIRST_WAIT, False
        while True:
            try:
                # A poll that returns at once shows in `status` that all is well again.
                await self.poll(POLL_SECONDS if healthy else 0)
            except Exception as error:
                asked = self._note(error)
                await asyncio.sleep(wait if asked is None else max(asked, FIRST_WAIT))
                wait, healthy = min(wait * 2, LONGEST_WAIT), False
            else:
                wait, healthy = FIRST_WAIT if healthy else wait, True

    async def poll(self, seconds: int) -> None:
        if self._webhook:
            await self._api.call("deleteWebhook", {})
            self._webhook = False
        params: Json = {"timeout": seconds, "limit": BATCH, "allowed_updates": WANTED}
        if self._offset is not None and self._clock() - self._offset_at < OFFSET_LIFETIME:
            params["offset"] = self._offset
        batch = await self._api.call("getUpdates", params, seconds + SLACK_SECONDS)
        if batch:
            self._store([update for raw in batch if (update := _decode(raw))])
            self._offset = max(int(raw["update_id"]) for raw in batch) + 1
            self._offset_at = self._clock()
        self._health.last_poll = self._clock()
        self._health.recovered("polling")
        if seconds and not batch:
            await asyncio.sleep(SHORTEST_IDLE_POLL)  # a proxy may not hold the request open

    def _note(self, error: Exception) -> float | None:
        """Returns the wait that Telegram asks for."""
        if isinstance(error, ApiError):
            self._webhook |= error.code == 409 and error.says("webhook")
            self._health.failed("polling", explain(error))
            return error.retry_after
        fault = str(error) if isinstance(error, LodgerError) else f"Bad updates: {error!r}."
        self._health.failed("polling", fault)
        return None


def _decode(raw: Any) -> Update | None:
    try:
        return msgspec.convert(_without_nulls(raw), Update, strict=False)
    except msgspec.ValidationError as error:
        log.warning("Telegram sent an update that lodger can't read: %s", error)
        return None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return value
