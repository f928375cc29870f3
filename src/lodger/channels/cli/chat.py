"""`lodger chat`."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

import click
from msgspec import structs

from lodger.app import App
from lodger.channels.cli.ask import (
    approval_mode,
    make_view,
    model_option,
    session_option,
    yes_option,
)
from lodger.channels.cli.attachments import attach
from lodger.channels.cli.common import log_warnings
from lodger.channels.cli.first_run import ensure_model
from lodger.channels.cli.turn import converse
from lodger.config import Settings, load_settings
from lodger.core.errors import LodgerError
from lodger.core.text import printable
from lodger.core.turn import Submission, TurnOptions
from lodger.service.background import cancel_all, surviving
from lodger.service.commands import COMMANDS
from lodger.service.service import check_session_id, new_session_id

HINTS = "/help lists commands. Alt-Enter adds a line, /file PATH attaches a file, Ctrl-D leaves."
LEAVE = ("/exit", "/quit")
NOTICE_POLL_SECONDS = 2
RECAP_TURNS = 3


@click.command()
@session_option
@yes_option
@model_option
def chat(session: str | None, yes: bool, model: str | None) -> None:
    """Talk with the agent."""
    settings = ensure_model(load_settings(model=model))
    session_id = new_session_id() if session is None else check_session_id(session)
    options = TurnOptions(approvals=approval_mode(yes))
    asyncio.run(_chat(settings, Submission(session_id, "", options=options)))


async def _chat(settings: Settings, blank: Submission) -> None:
    async with App(settings) as app:
        log_warnings(app.redact)
        click.secho(f"lodger on {app.model.name}. {HINTS}", dim=True, err=True)
        _recap(app, blank.session_id)
        read = await _line_reader(app)
        draft = blank
        while (text := await _read_among_notices(app, draft.session_id, read)) not in (
            None,
            *LEAVE,
        ):
            try:
                if text and text.startswith("/file "):
                    draft = attach(draft, [Path(text.removeprefix("/file ").strip())], settings)
                    click.secho("Attached. It goes with your next message.", dim=True, err=True)
                elif text or draft != blank:
                    message = structs.replace(draft, text=f"{draft.text}\n\n{text}".strip())
                    record = await converse(app.service, message, make_view())
                    draft = blank = structs.replace(blank, session_id=record.session_id)
            except LodgerError as error:
                click.secho(printable(str(error)), fg="red", err=True)
        if app.store.conversations.find(blank.session_id):
            click.secho(
                printable(f"Resume with: lodger chat --session {blank.session_id}"),
                dim=True,
                err=True,
            )


def _recap(app: App, session_id: str) -> None:
    for record in app.store.records.last(RECAP_TURNS, session_id):
        if record.replaced_by:
            continue
        lines = (
            f"> {record.user_input}\n{record.response}" if record.user_input else record.response
        )
        click.secho(printable(lines), dim=True, err=True)


async def _read_among_notices(
    app: App, session_id: str, read: Callable[[], Awaitable[str]]
) -> str | None:
    """The next message, or None at the end of input. Reminders appear while we wait for it."""

    async def show_notices() -> None:
        seen = app.store.records.last(5, session_id)
        while True:
            await asyncio.sleep(NOTICE_POLL_SECONDS)
            with surviving("Looking for reminders"):
                latest = app.store.records.last(5, session_id)
                for record in latest:
                    if not record.turn_id and record not in seen:
                        print(f"\a{printable(record.response)}", flush=True)
                seen = latest

    notices = asyncio.create_task(show_notices())
    try:
        return (await read()).strip()
    except EOFError:
        return None
    except KeyboardInterrupt:
        return ""
    finally:
        await cancel_all([notices])


async def _line_reader(app: App) -> Callable[[], Awaitable[str]]:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return lambda: asyncio.to_thread(input)
    from lodger.channels.cli.editor import line_editor

    skills = (await app.catalogue.offer(())).skills
    words = [f"/{name}" for name in [*COMMANDS, *(skill.name for skill in skills), "file", "exit"]]
    return line_editor(app.settings.home / "chat-history", words, app.redact)
