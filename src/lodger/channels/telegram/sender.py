"""Sends to a chat, and deals with the ways in which Telegram says no."""

import asyncio
import time
from typing import Any

from lodger.channels.chat.markup import Span, plain, to_html
from lodger.channels.chat.splitting import split
from lodger.channels.telegram.api import ApiError, BotApi, Files
from lodger.channels.telegram.health import Health
from lodger.channels.telegram.poller import explain
from lodger.channels.telegram.updates import Address
from lodger.core.delivery import UndeliverableError
from lodger.core.messages import Json
from lodger.core.text import printable

DEFAULT_HOLD_SECONDS = 3
# Telegram would fetch the address, and a model misled by a page could put private data in it.
NO_LINK_PREVIEW = {"link_preview_options": {"is_disabled": True}}
GONE = ("chat not found", "user not found", "not enough rights", "have no rights", "peer_id")


class Sender:
    def __init__(self, api: BotApi, health: Health) -> None:
        self._api, self._health = api, health
        self._held: dict[int, float] = {}  # by chat: when its flood wait ends

    async def message(
        self, address: Address, spans: list[Span], buttons: Json | None = None
    ) -> None:
        markup = {"reply_markup": buttons} if buttons else {}
        try:
            formatted = {"text": to_html(spans), "parse_mode": "HTML"}
            await self.send("sendMessage", address, formatted | NO_LINK_PREVIEW | markup)
        except ApiError as error:
            if error.code != 400:
                raise
            pieces = split([Span(plain(spans))])  # with its addresses it may have grown
            for piece in pieces:
                await self.text(address, plain(piece), markup if piece is pieces[-1] else {})

    async def text(self, address: Address, text: str, more: Json | None = None) -> Any:
        params = {"text": printable(text), **NO_LINK_PREVIEW, **(more or {})}
        return await self.send("sendMessage", address, params)

    async def text_file(self, address: Address, text: str, caption: str) -> None:
        file: Files = {"document": ("reply.md", text.encode())}
        await self.send("sendDocument", address, {"caption": caption}, file)

    async def send(
        self, method: str, address: Address, params: Json, files: Files | None = None
    ) -> Any:
        """Waits out a flood limit, and follows a chat that has moved or lost its topic."""
        activity = f"sending to {address.chat}"
        while True:
            await asyncio.sleep(self._hold(address))
            try:
                result = await self._once(method, address, params, files)
            except ApiError as error:
                moved = error.parameters.get("migrate_to_chat_id")
                if address.thread and error.says("thread not found", "topic_"):
                    address = Address(address.chat)
                elif moved and moved != address.chat:
                    address = Address(moved)
                elif error.code != 429:
                    raise self._verdict(error, activity) from None
                else:
                    self._health.failed(activity, explain(error))
            else:
                self._health.recovered(activity)
                return result

    async def offer(self, method: str, address: Address, params: Json) -> Any:
        """For what is soon out of date: one try, and none during a flood wait."""
        if self._hold(address):
            raise ApiError(429, "Too Many Requests")
        return await self._once(method, address, params, None)

    async def _once(self, method: str, address: Address, params: Json, files: Files | None) -> Any:
        try:
            if files:
                return await self._api.upload(method, address.params | params, files)
            return await self._api.call(method, address.params | params)
        except ApiError as error:
            if error.code == 429:
                wait = error.retry_after or DEFAULT_HOLD_SECONDS
                self._held[address.chat] = time.monotonic() + wait
            raise

    def _hold(self, address: Address) -> float:
        return max(0, self._held.get(address.chat, 0) - time.monotonic())

    def _verdict(self, error: ApiError, activity: str) -> Exception:
        if error.code == 403 or error.says(*GONE):
            self._health.failed(activity, f"{error}. Unblock the bot, or add it to the chat again.")
            return UndeliverableError(str(error))
        if error.blames_content:
            self._health.recovered(activity)  # the content is at fault, and not the line
        else:
            self._health.failed(activity, explain(error))
        return error
