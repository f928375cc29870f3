"""One connection to the gateway. The library resumes it; what a new session missed is fetched."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Literal

import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.utils import time_snowflake, utcnow

from lodger.channels.chat.incoming import Press
from lodger.channels.chat.transport import Link, TransportError
from lodger.channels.discord import reading
from lodger.channels.discord.client import DiscordClient
from lodger.service.background import cancel_all

SECOND = 1000 << 22  # an id begins with its time in milliseconds
OVERLAP = 5 * SECOND  # channels don't deliver in step with each other
FIRST_LOOK_BACK = timedelta(minutes=10)
MOST_MISSED = 1000  # in one channel
RECONNECT_SECONDS, GUILD_SECONDS = 20, 10
SPARE_SESSIONS = 20  # Discord resets the token of a bot that uses up its day's sessions
DIRECT_SENDERS = "direct-senders"
NO_CONTENT = (
    "A message to the bot in a room came without its text. Mention the bot itself, or turn on "
    "the Message Content intent on the application's Bot page and restart lodger."
)

Room = discord.TextChannel | discord.VoiceChannel | discord.Thread
GatewayEvent = discord.Message | Literal["session", "resumed", "lost", "ended"]


class GatewayListener(DiscordClient):
    def __init__(
        self, link: Link, reads_rooms: bool, pressed: Callable[[discord.Interaction], None]
    ) -> None:
        """Asking for an intent that the owner has not turned on would close the connection."""
        super().__init__(discord.Intents(guilds=True, messages=True, message_content=reads_rooms))
        self._link, self._pressed = link, pressed
        self._events: asyncio.Queue[GatewayEvent] = asyncio.Queue()
        self._stored_until = 0

    async def listen(self) -> None:
        await self.sign_in(self._link.settings)
        async with self:
            _, gateway, sessions = await self.http.get_bot_gateway()
            if sessions["remaining"] < SPARE_SESSIONS:
                wait = sessions["reset_after"] / 1000
                raise TransportError("Discord allows the bot no more connections today.", wait)
            DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(gateway)  # else it uses a built-in one
            connection = asyncio.create_task(self._stay_connected())
            connection.add_done_callback(lambda _: self._events.put_nowait("ended"))
            try:
                await self._take_events()
                await connection
            finally:
                await cancel_all([connection])

    async def on_connect(self) -> None:
        self._events.put_nowait("session")

    async def on_resumed(self) -> None:
        self._events.put_nowait("resumed")

    async def on_disconnect(self) -> None:
        self._events.put_nowait("lost")

    async def on_message(self, message: discord.Message) -> None:
        self._events.put_nowait(message)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        """Past the queue, since Discord wants an answer within three seconds."""
        if interaction.type is not discord.InteractionType.component or not interaction.message:
            return
        user, channel, message = interaction.user.id, interaction.channel_id, interaction.message
        press = Press(
            id=str(interaction.id),
            sender=str(user),
            address=reading.address_of(user, channel or 0, interaction.guild_id is not None),
            data=str(dict(interaction.data or {}).get("custom_id", "")),
            message_id=str(message.id),
        )
        try:
            await interaction.response.defer()
            self._pressed(interaction)
        finally:  # a press that was replayed, too late to be answered, still counts
            self._link.receive([press])

    async def _stay_connected(self) -> None:
        try:
            await self.connect()
        except AttributeError:  # the library tries to resume a connection that never opened
            raise TransportError("Can't reach Discord's gateway.") from None

    async def _take_events(self) -> None:
        """The library's own pauses grow to minutes and tell nobody, so they are cut short."""
        now = asyncio.get_running_loop().time
        deadline: float | None = now() + RECONNECT_SECONDS
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    event = await self._events.get()
            except TimeoutError:
                raise TransportError("The connection to Discord is lost.") from None
            if isinstance(event, discord.Message):
                self._store([event], event.id)
            elif event == "ended":
                return
            elif event == "lost":
                deadline = deadline or now() + RECONNECT_SECONDS
            else:
                if event == "session":
                    await self._catch_up()
                deadline = None
                self._link.connected(str(self.user))

    def _store(self, messages: list[discord.Message], cursor: int) -> None:
        assert self.user
        own = [message for message in messages if reading.is_for_bot(message, self.user.id)]
        if not own and cursor < self._stored_until + 60 * SECOND:
            return  # a busy room's talk costs one write a minute
        for message in own:
            self._note(message)
        self._link.receive([reading.read(message, self.user.id) for message in own], str(cursor))
        self._stored_until = cursor

    def _note(self, message: discord.Message) -> None:
        sender, known = str(message.author.id), self._direct_senders()
        if not self._link.welcomes(sender):
            return
        if reading.is_hidden(message):
            self._link.warn("intent", NO_CONTENT)
        if isinstance(message.channel, discord.DMChannel) and sender not in known:
            self._link.remember(DIRECT_SENDERS, " ".join([*known, sender]))

    def _direct_senders(self) -> list[str]:
        """A bot can't list its direct chats."""
        return (self._link.recall(DIRECT_SENDERS) or "").split()

    async def _catch_up(self) -> None:
        began = utcnow()
        since = int(self._link.cursor or time_snowflake(began - FIRST_LOOK_BACK))
        after, missed = discord.Object(since - OVERLAP), list[discord.Message]()
        async for channel in self._channels(after.id):
            with suppress(discord.Forbidden, discord.NotFound):
                newest_first = channel.history(limit=MOST_MISSED, after=after, oldest_first=False)
                missed += [message async for message in newest_first]
        missed.sort(key=lambda message: message.id)
        # What came while the channels were read is in the queue, and not stored yet.
        cursor = min(missed[-1].id, time_snowflake(began)) if missed else since
        self._store(missed, cursor)

    async def _channels(self, after: int) -> AsyncIterator[discord.abc.Messageable]:
        owners = map(str, self._link.settings.discord_users)
        for user in filter(self._link.welcomes, dict.fromkeys([*owners, *self._direct_senders()])):
            try:
                yield await self.create_dm(discord.Object(user))
            except discord.HTTPException as error:
                if error.status not in (400, 403, 404):  # those mean that there is no such user
                    raise
        with suppress(TimeoutError):
            async with asyncio.timeout(GUILD_SECONDS):
                while any(guild.unavailable for guild in self.guilds):
                    await asyncio.sleep(0.05)
        for guild in self.guilds:
            rooms: list[Room] = [*guild.text_channels, *guild.voice_channels, *guild.threads]
            for room in rooms:
                if (room.last_message_id or 0) > after:
                    yield room
