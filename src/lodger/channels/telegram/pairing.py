"""Pairs the owner with the bot: whoever sends the code shown in this terminal is allowed."""

import asyncio
import os
import re
import secrets
import sys
from contextlib import aclosing

import click
from msgspec import structs

from lodger.app import App
from lodger.channels.telegram.api import ApiError, BotApi
from lodger.channels.telegram.health import Health
from lodger.channels.telegram.inbox import Inbox
from lodger.channels.telegram.poller import Poller
from lodger.channels.telegram.updates import Update, User
from lodger.config import Settings
from lodger.config_edit import save_setting
from lodger.core.delivery import Delivery
from lodger.core.errors import LodgerError, UsageError
from lodger.core.text import printable
from lodger.service.background import cancel_all

CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
CODE_LENGTH = 8
PAIRING_SECONDS = 600
WELCOME = "Paired. Once lodger's server is running, write to me here. /help lists the commands."


def pair_interactively(settings: Settings) -> None:
    """Ask for the bot's token, wait for the code, and save both token and user."""
    token = _ask_for_token(settings.telegram_token)
    shared = token == settings.telegram_token
    user = asyncio.run(_pair(structs.replace(settings, telegram_token=token), shared))
    users = list(dict.fromkeys([*settings.telegram_users, user.id]))
    if not shared:
        save_setting(settings.home, "telegram_token", token)
    save_setting(settings.home, "telegram_users", users)
    click.echo(f"Paired with {printable(user.first_name)} (user {user.id}).")
    for name, stale in (("TOKEN", not shared), ("USERS", user.id not in settings.telegram_users)):
        if stale and os.environ.get(f"LODGER_TELEGRAM_{name}"):
            click.echo(f"Unset LODGER_TELEGRAM_{name} in your environment: it beats what is saved.")
    click.echo("The bot answers after `lodger restart`.")


def _ask_for_token(known: str) -> str:
    if not known:
        click.echo("In Telegram, send /newbot to @BotFather. It answers with a token.")
    while True:
        question = "Bot token (Enter keeps the present one)" if known else "Bot token"
        hidden = sys.stdin.isatty()
        typed = click.prompt(question, default=known or None, hide_input=hidden, show_default=False)
        token = str(typed).strip()
        if token == known or re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
            return token
        click.echo("A token is digits, a colon and then letters. Paste all of it.")


async def _pair(settings: Settings, shared: bool) -> User:
    async with App(settings) as app, aclosing(BotApi(settings)) as api:
        if shared and app.machinery.duties.is_performed("telegram"):
            raise UsageError("The running server would take the code. Run `lodger stop` first.")
        bot = await _bot_name(api)
        code = "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_LENGTH))
        click.echo(f"Send the code {code} to @{bot}, or open https://t.me/{bot}?start={code}")
        pairing = _Pairing(app, code)
        poller = Poller(api, Health(app.clock), app.clock, pairing.receive)
        polling = asyncio.create_task(poller.run())
        try:
            user = await asyncio.wait_for(pairing.user, PAIRING_SECONDS)
        except TimeoutError:
            raise LodgerError(
                "The code did not arrive in time. Run `lodger setup` again."
            ) from None
        finally:
            await cancel_all([polling])
        try:
            await api.call("sendMessage", {"chat_id": user.id, "text": WELCOME})
        except ApiError:
            app.store.parcels.add(f"telegram:{user.id}", Delivery("", WELCOME))
        return user


async def _bot_name(api: BotApi) -> str:
    try:
        return printable(str((await api.call("getMe", {}))["username"]))
    except ApiError as error:
        if error.code in (401, 404):
            raise UsageError("Telegram refuses that token. Ask @BotFather for it again.") from None
        raise LodgerError(f"{error}. Check the network and try again.") from None


class _Pairing:
    def __init__(self, app: App, code: str) -> None:
        self._inbox, self._code = Inbox(app.store), code
        self._allowed = set(app.settings.telegram_users)
        self.user: asyncio.Future[User] = asyncio.get_running_loop().create_future()

    def receive(self, updates: list[Update]) -> None:
        """Polling confirms whatever else has come, so allowed users' messages are kept."""
        for update in updates:
            message = update.message
            said = message.text.upper().split()[-1:] if message else []
            if message and message.sender and said == [self._code] and not self.user.done():
                self._inbox.skip(update)
                self._allowed.add(message.sender.id)
                self.user.set_result(message.sender)
            elif update.user_id in self._allowed:
                self._inbox.add([update])
