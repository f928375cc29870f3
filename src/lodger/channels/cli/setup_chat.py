"""`lodger setup APP`: asks a chat app's questions, and allows whoever sends the code shown here."""

import asyncio
import os
import re
import sys
from contextlib import aclosing, suppress

import click
from msgspec import structs

from lodger.app import App
from lodger.channels.chat.channel import ChatChannel
from lodger.channels.chat.codes import Codes, PairingOffer
from lodger.channels.chat.door import WELCOME
from lodger.channels.chat.owners import save
from lodger.channels.chat.residents import Residents
from lodger.channels.chat.transport import SignInError
from lodger.chat_apps import Question, Row, is_field, read_setting, variable_of
from lodger.config import Settings, load_settings
from lodger.core.errors import LodgerError, UsageError
from lodger.core.secrets import is_secret
from lodger.core.text import printable
from lodger.service.background import cancel_all

PAIRING_SECONDS = 600
WELCOME_SECONDS = 15
POLL_SECONDS = 0.1
TRIES = 3


def pair(row: Row) -> None:
    if row.missing:
        raise UsageError(row.missing)
    now = load_settings()
    if row.introduction and not row.is_set_up(now):
        click.echo(row.introduction)
    answers = {q.setting: _ask(q, read_setting(now, q.setting)) for q in row.questions}
    changed = {name: value for name, value in answers.items() if value != read_setting(now, name)}
    offer, served = asyncio.run(_pair(row, _with(changed), changed))
    who = f"{offer.sender_name} (user {offer.sender})" if offer.sender_name else offer.sender
    click.echo(f"Paired with {printable(who)}.")
    for name in [*changed, *([] if offer.sender in row.owners(now) else [row.users])]:
        if os.environ.get(variable := variable_of(name)):
            click.echo(f"Unset {variable} in your environment: it beats what is saved.")
    click.echo("The bot answers now." if served else "The bot answers after `lodger restart`.")


def _ask(question: Question, known: str) -> str:
    secret = is_secret(question.setting)
    prompt = question.prompt + (" (Enter keeps the present one)" if known and secret else "")
    while True:
        hidden = secret and sys.stdin.isatty()
        typed = click.prompt(prompt, known or None, hide_input=hidden, show_default=not secret)
        answer = str(typed).strip()
        if answer == known or re.fullmatch(question.pattern, answer, re.ASCII):
            return answer
        click.echo(question.hint)


def _with(answers: dict[str, str]) -> Settings:
    settings = load_settings(None, **{n: value for n, value in answers.items() if is_field(n)})
    variables = {variable_of(n): value for n, value in answers.items() if not is_field(n)}
    return structs.replace(settings, env=settings.env | variables)


async def _pair(row: Row, settings: Settings, changed: dict[str, str]) -> tuple[PairingOffer, bool]:
    """If the server is listening, it takes the code. If not, this process listens."""
    async with App(settings) as app, aclosing(ChatChannel(row, Residents(app))) as channel:
        served = not changed and app.machinery.duties.is_performed(row.name)
        codes = Codes(app.store)
        code = codes.offer("", row.name, PAIRING_SECONDS)  # open before an invitation is heard
        listening = [] if served else [asyncio.create_task(channel.listen())]
        try:
            if listening:
                await _until_connected(row, channel)
            for name, value in changed.items():
                save(settings.home, name, value)
            click.echo(channel.transport.invitation(channel.door.recall("bot") or "", code))
            while not ((offer := codes.find(code)) and offer.sender):
                if not offer or offer.expires <= app.clock():
                    raise LodgerError(
                        f"The code did not arrive in time. Run `lodger setup {row.name}` again."
                    )
                await asyncio.sleep(POLL_SECONDS)
            if listening:
                await _welcome(app, row, channel)
            return offer, served
        finally:
            await cancel_all(listening)
            codes.withdraw(code)


async def _until_connected(row: Row, channel: ChatChannel) -> None:
    while not channel.door.connections:
        if isinstance(channel.fault, SignInError):
            secret = "token" if any("token" in name for name in row.needs) else "sign-in"
            raise UsageError(f"{row.title} refuses that {secret}: {channel.fault}")
        if channel.failures >= TRIES:
            cause = str(channel.fault).rstrip(".")
            raise LodgerError(f"{cause}. Nothing was saved. Check the network and try again.")
        await asyncio.sleep(POLL_SECONDS)


async def _welcome(app: App, row: Row, channel: ChatChannel) -> None:
    """What can't be sent now waits in the outbox for the server."""
    parcels = app.store.parcels
    for parcel in parcels.heads():
        if parcel.route.startswith(f"{row.name}:") and parcel.delivery.text == WELCOME:
            with suppress(LodgerError, TimeoutError):
                async with asyncio.timeout(WELCOME_SECONDS):
                    await channel.courier(app).deliver(parcel, lambda _: None)
                parcels.remove(parcel.id)
