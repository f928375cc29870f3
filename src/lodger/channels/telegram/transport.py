"""Telegram as a transport: its limits, its ways of sending, and the ways in which it says no."""

import asyncio
from contextlib import suppress
from typing import Any

import msgspec

from lodger.channels.chat.incoming import Address, Attachment, Incoming, Press
from lodger.channels.chat.markup import Span, to_html
from lodger.channels.chat.transport import Limits, Link, Outgoing, RefusedError, Transport, Upload
from lodger.channels.telegram import privacy, updates
from lodger.channels.telegram.api import MAX_DOWNLOAD_BYTES, ApiError, BotApi, Files
from lodger.channels.telegram.hearing import Bot, heard_in
from lodger.channels.telegram.poller import Poller
from lodger.core.delivery import UndeliverableError
from lodger.core.errors import TooLargeError
from lodger.core.messages import Json
from lodger.service.background import cancel_all, log, surviving
from lodger.service.commands import COMMANDS

MAX_FILE_BYTES = 50 * 2**20
ACKNOWLEDGE_SECONDS = 5
INTRODUCTION_SECONDS = 2
FIRST_WAIT, LONGEST_WAIT = 0.5, 30
# Telegram would fetch the address, and a model misled by a page could put private data in it.
NO_LINK_PREVIEW = {"link_preview_options": {"is_disabled": True}}
GONE = ("chat not found", "user not found", "not enough rights", "have no rights", "peer_id")


class Telegram(Transport):
    working = "polling"
    limits = Limits(
        text=4096,
        upload_bytes=MAX_FILE_BYTES,
        download_bytes=MAX_DOWNLOAD_BYTES,
        answers="buttons",
        edit_seconds=4,  # a group allows twenty messages and edits a minute
        typing_seconds=4,  # it is shown for five
        drafts=True,
    )

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._api = BotApi(link.settings)
        self._bot = Bot(link.settings.telegram_token.partition(":")[0])
        self._privacy = privacy.Privacy(link, self._api, self._bot.id)
        self._poller = Poller(link, self._api, self._bot, self._privacy)
        self._introduction: list[asyncio.Task[None]] = []

    async def listen(self) -> None:
        if not self._introduction:
            self._introduction.append(asyncio.create_task(self._introduce()))
            await asyncio.wait(self._introduction, timeout=INTRODUCTION_SECONDS)
        await self._poller.run()

    async def download(self, attachment: Attachment) -> bytes:
        try:
            return await self._api.download(attachment.ref)
        except ApiError as error:
            raise TooLargeError(str(error)) if error.says("too big") else error from None

    async def send(self, address: Address, message: Outgoing) -> str:
        params = _text(message.spans) | NO_LINK_PREVIEW
        if message.preview:
            params["disable_notification"] = True
        if message.choices:
            row = [{"text": each.label, "callback_data": each.data} for each in message.choices]
            params["reply_markup"] = {"inline_keyboard": [row]}
        return str((await self._send("sendMessage", address, params))["message_id"])

    async def upload(self, address: Address, upload: Upload) -> None:
        method, field = ("sendVoice", "voice") if upload.voice else ("sendDocument", "document")
        params = {"caption": upload.caption} if upload.caption else {}
        await self._send(method, address, params, {field: (upload.name, upload.file)})

    def size(self, spans: list[Span]) -> int:
        return super().size([Span(span.text) for span in spans])  # addresses take no room

    async def edit(self, address: Address, message_id: str, message: Outgoing) -> None:
        params = _text(message.spans) | NO_LINK_PREVIEW | _target(address, message_id)
        await self._api.call("editMessageText", params)

    async def delete(self, address: Address, message_id: str) -> None:
        await self._api.call("deleteMessage", _target(address, message_id))

    async def draft(self, address: Address, turn_id: int, spans: list[Span]) -> None:
        if int(address.chat) < 0:
            raise RefusedError("A group has no drafts.")
        draft = {"draft_id": turn_id, "can_stop": True}
        await self._api.call("sendMessageDraft", _place(address) | _text(spans) | draft)

    async def typing(self, address: Address) -> None:
        await self._api.call("sendChatAction", _place(address) | {"action": "typing"})

    async def acknowledge(self, press: Press, outcome: str, settled: bool) -> None:
        query = msgspec.json.decode(press.ref, type=updates.CallbackQuery)
        with suppress(ApiError):  # Telegram forgets a press within a minute
            params: Json = {"callback_query_id": query.id, "text": outcome}
            await self._api.call("answerCallbackQuery", params, ACKNOWLEDGE_SECONDS)
        if settled and (message := query.message):
            params = {"chat_id": message.chat.id, "message_id": message.message_id}
            params["reply_markup"] = {"inline_keyboard": []}
            if message.text:
                params |= {"text": f"{message.text}\n\n{outcome}", "entities": message.entities}
                params |= NO_LINK_PREVIEW
            method = "editMessageText" if message.text else "editMessageReplyMarkup"
            await self._api.call(method, params, ACKNOWLEDGE_SECONDS)

    def invitation(self, bot: str, code: str) -> str:
        if not bot:
            return super().invitation(bot, code)
        warning = f"{privacy.WARNING}\n" if self._privacy.is_on else ""
        return f"{warning}Send the code {code} to @{bot}, or open https://t.me/{bot}?start={code}"

    def read_stored(self, body: str) -> Incoming | None:
        return heard_in(msgspec.json.decode(body, type=updates.Update), self._bot)

    async def aclose(self) -> None:
        await cancel_all(self._introduction)
        await self._api.aclose()

    async def _send(
        self, method: str, address: Address, params: Json, files: Files | None = None
    ) -> Any:
        """Follows a chat that has moved or lost its topic."""
        while True:
            try:
                if files:
                    return await self._api.upload(method, _place(address) | params, files)
                return await self._api.call(method, _place(address) | params)
            except ApiError as error:
                moved = error.parameters.get("migrate_to_chat_id")
                if address.thread and error.says("thread not found", "topic_"):
                    address = Address(address.chat)
                elif moved and str(moved) != address.chat:
                    address = Address(str(moved))
                elif error.code == 403 or error.says(*GONE):
                    raise UndeliverableError(str(error)) from None
                else:
                    raise

    async def _introduce(self) -> None:
        """Learn the bot's name and set its command menu, as soon as Telegram answers."""
        menu = [{"command": name, "description": c.description} for name, c in COMMANDS.items()]
        wait = FIRST_WAIT
        while True:
            try:
                me = await self._api.call("getMe", {})
                with surviving("Noting the Telegram bot's name"):
                    self._bot.name = me.get("username", "")
                    self.link.named(self._bot.name)
                    self._privacy.learn(me.get("can_read_all_group_messages") is False)
                await self._api.call("setMyCommands", {"commands": menu})
                return
            except ApiError as error:
                if not error.passing:
                    log.warning("Telegram has no command menu: %s", error)
                    return
                await asyncio.sleep(max(wait, error.retry_after or 0))
                wait = min(wait * 2, LONGEST_WAIT)


def _text(spans: list[Span]) -> Json:
    if any(span.tags for span in spans):
        return {"text": to_html(spans), "parse_mode": "HTML"}
    return {"text": "".join(span.text for span in spans)}


def _place(address: Address) -> Json:
    thread = {"message_thread_id": int(address.thread)} if address.thread else {}
    return {"chat_id": int(address.chat)} | thread


def _target(address: Address, message_id: str) -> Json:
    return {"chat_id": int(address.chat), "message_id": int(message_id)}
