"""The channel as `lodger serve` sees it."""

import asyncio
from collections.abc import Callable

from lodger.app import App
from lodger.channels.telegram import buttons
from lodger.channels.telegram.api import ApiError, BotApi
from lodger.channels.telegram.courier import TelegramCourier
from lodger.channels.telegram.health import Health
from lodger.channels.telegram.inbox import Inbox
from lodger.channels.telegram.intake import Intake
from lodger.channels.telegram.poller import FIRST_WAIT, LONGEST_WAIT, Poller
from lodger.channels.telegram.previews import Previews
from lodger.channels.telegram.sender import Sender
from lodger.channels.telegram.updates import Update
from lodger.core.delivery import Parcel
from lodger.core.messages import Json
from lodger.service.background import cancel_all, log
from lodger.service.commands import COMMANDS

NOBODY = "No user is allowed yet. Run `lodger setup`, or set LODGER_TELEGRAM_USERS."


class Telegram:
    def __init__(self, app: App) -> None:
        self._app = app
        self._api = BotApi(app.settings)
        self._health = Health(app.clock)
        self._sender = Sender(self._api, self._health)
        self._courier = TelegramCourier(app.settings, app.service, self._sender, self._health)
        self._previews = Previews(app.service, self._sender)
        self._intake = Intake(app, self._api, self._sender, self._health)
        self._refusals: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Receive messages and show previews until cancelled."""
        if not self._app.settings.telegram_users:
            self._health.failed("setup", NOBODY)
        self._health.running = True
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._previews.run())
                # The bot's name tells our commands from another bot's, but nothing hangs on it.
                await asyncio.wait([tasks.create_task(self._introduce())], timeout=2)
                tasks.create_task(self._intake.run())
                await Poller(self._api, self._health, self._app.clock, self._receive).run()
        finally:
            self._health.running = False
            await cancel_all(self._refusals)

    async def deliver(self, parcel: Parcel, mark_sent: Callable[[int], None]) -> None:
        if not parcel.delivery.approval:
            await self._previews.settle(parcel.delivery.turn_id)
        await self._courier.deliver(parcel, mark_sent)

    def status(self) -> Json:
        return self._health.report()

    async def aclose(self) -> None:
        await self._api.aclose()

    def _receive(self, updates: list[Update]) -> None:
        allowed = self._app.settings.telegram_users
        if ours := [update for update in updates if update.user_id in allowed]:
            Inbox(self._app.store).add(ours)
            self._intake.bell.ring()
        for update in updates:
            if update.user_id is not None and update.user_id not in allowed:
                self._turn_away(update)

    def _turn_away(self, update: Update) -> None:
        if self._health.last_stranger != update.user_id:
            self._health.last_stranger = update.user_id
            log.info("Ignored Telegram user %s, who is not an allowed user", update.user_id)
        if press := update.callback_query:
            task = asyncio.create_task(buttons.acknowledge(self._api, press, "Not allowed."))
            self._refusals.add(task)
            task.add_done_callback(self._refusals.discard)

    async def _introduce(self) -> None:
        """Learn the bot's name and set its command menu, as soon as Telegram answers."""
        menu = [
            {"command": name, "description": command.description}
            for name, command in COMMANDS.items()
        ]
        wait = FIRST_WAIT
        while True:
            try:
                me = await self._api.call("getMe", {})
                self._health.bot = me.get("username", "") if isinstance(me, dict) else ""
                await self._api.call("setMyCommands", {"commands": menu})
                return
            except ApiError as error:
                if not error.passing:
                    log.warning("Telegram has no command menu: %s", error)
                    return
                await asyncio.sleep(max(wait, error.retry_after or 0))
                wait = min(wait * 2, LONGEST_WAIT)
