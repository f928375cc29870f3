"""Discord as a transport of the chat channel."""

import asyncio
import io
from contextlib import suppress
from typing import cast

import discord

from lodger.channels.chat.incoming import Address, Attachment, Press
from lodger.channels.chat.markup import Span
from lodger.channels.chat.transport import (
    Choice,
    Limits,
    Link,
    Outgoing,
    RefusedError,
    Transport,
    Upload,
)
from lodger.channels.discord.client import DiscordClient, translated
from lodger.channels.discord.listener import GatewayListener
from lodger.channels.discord.markdown import to_markdown
from lodger.channels.discord.reading import ROOM, attachments_of
from lodger.core.errors import TooLargeError

PRESSES_KEPT = 100
PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    attach_files=True,
    read_message_history=True,
)


class Discord(Transport):
    limits = Limits(
        text=2000,
        upload_bytes=20 * 2**20,
        download_bytes=20 * 2**20,
        answers="buttons",
        edit_seconds=1.5,
        typing_seconds=8,
    )

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._client: DiscordClient | None = None  # for requests; it outlives each connection
        self._signing_in = asyncio.Lock()
        self._presses: dict[str, discord.Interaction] = {}

    async def listen(self) -> None:
        with translated():
            flags = (await (await self._signed_in()).application_info()).flags
            reads_rooms = flags.gateway_message_content or flags.gateway_message_content_limited
            if reads_rooms:
                self.link.warn("intent", "")
            await GatewayListener(self.link, reads_rooms, self._keep).listen()

    async def download(self, attachment: Attachment) -> bytes:
        channel_id, message_id, file_id = map(int, attachment.ref.split("/"))
        with translated(), suppress(discord.NotFound, discord.Forbidden):
            channel = (await self._signed_in()).get_partial_messageable(channel_id)
            for file in attachments_of(await channel.fetch_message(message_id)):
                if file.id == file_id and file.size > self.limits.download_bytes:
                    raise TooLargeError(f"It is over {self.limits.download_bytes >> 20} MB.")
                if file.id == file_id:
                    return await file.read()
        raise RefusedError("It was deleted, or the bot lacks the Read Message History permission.")

    async def send(self, address: Address, message: Outgoing) -> str:
        with translated():
            sent = await (await self._channel(address)).send(
                to_markdown(message.spans),
                nonce=message.key,
                view=_buttons(message.choices),
                suppress_embeds=True,
                silent=message.preview,
            )
        return str(sent.id)

    async def upload(self, address: Address, upload: Upload) -> None:
        file = discord.File(cast(io.BufferedIOBase, upload.file), upload.name)
        with translated():
            channel, caption = await self._channel(address), to_markdown([Span(upload.caption)])
            await channel.send(caption or None, file=file, nonce=upload.key, suppress_embeds=True)

    def size(self, spans: list[Span]) -> int:
        return len(to_markdown(spans).encode("utf-16-le")) // 2

    async def edit(self, address: Address, message_id: str, message: Outgoing) -> None:
        with translated():
            sent = (await self._channel(address)).get_partial_message(int(message_id))
            await sent.edit(content=to_markdown(message.spans))

    async def delete(self, address: Address, message_id: str) -> None:
        with translated(), suppress(discord.NotFound):
            await (await self._channel(address)).get_partial_message(int(message_id)).delete()

    async def typing(self, address: Address) -> None:
        with translated():
            await (await self._channel(address)).typing()

    async def acknowledge(self, press: Press, outcome: str, settled: bool) -> None:
        interaction = self._presses.pop(press.id, None)
        if settled:
            with translated(), suppress(discord.NotFound):
                channel = await self._channel(press.address)
                await channel.get_partial_message(int(press.message_id)).edit(view=None)
            await super().acknowledge(press, outcome, settled)
        elif interaction and not interaction.client.is_closed():  # only the one who pressed sees it
            with translated():
                await interaction.followup.send(to_markdown([Span(outcome)]), ephemeral=True)

    def invitation(self, bot: str, code: str) -> str:
        """Discord lets only those who share a server with a bot write to it."""
        direct = super().invitation(bot, code)
        if not (self._client and self._client.application_id):
            return direct
        url = discord.utils.oauth_url(
            self._client.application_id, permissions=PERMISSIONS, scopes=["bot"]
        )
        return f"If the bot is in no server of yours yet, add it to one:\n\n    {url}\n\n{direct}"

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    def _keep(self, interaction: discord.Interaction) -> None:
        self._presses[str(interaction.id)] = interaction
        if len(self._presses) > PRESSES_KEPT:
            del self._presses[next(iter(self._presses))]

    async def _signed_in(self) -> DiscordClient:
        async with self._signing_in:
            if self._client is None:
                client = DiscordClient()
                await client.sign_in(self.link.settings)
                self._client = client
            return self._client

    async def _channel(self, address: Address) -> discord.PartialMessageable | discord.DMChannel:
        client = await self._signed_in()
        if address.chat.startswith(ROOM):
            return client.get_partial_messageable(int(address.chat.removeprefix(ROOM)))
        return await client.create_dm(discord.Object(address.chat))


def _buttons(choices: tuple[Choice, ...]) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for choice in choices:
        view.add_item(discord.ui.Button(label=choice.label, custom_id=choice.data))
    view.stop()  # a press is known by its data, so that it works after a restart too
    return view
