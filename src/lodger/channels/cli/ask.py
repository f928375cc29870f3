"""`lodger ask`."""

import asyncio
import os
import select
import stat
import sys
from pathlib import Path
from typing import Literal

import click

from lodger.app import App
from lodger.channels.cli.attachments import attach, read_schema
from lodger.channels.cli.common import log_warnings
from lodger.channels.cli.first_run import ensure_model
from lodger.channels.cli.plain_view import PlainView
from lodger.channels.cli.turn import TurnPrinter, converse
from lodger.config import Settings, load_settings
from lodger.core.errors import TooLargeError, UsageError
from lodger.core.record import TurnRecord
from lodger.core.text import decode_text
from lodger.core.turn import Submission, TurnOptions
from lodger.service.service import MAX_MESSAGE_CHARS, check_session_id, new_session_id

SOCKET_WAIT_SECONDS = 0.2

session_option = click.option(
    "--session", metavar="NAME", help="Start or resume this conversation."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Grant every approval.")
model_option = click.option("--model", metavar="PROVIDER/NAME", help="Use this model.")


@click.command()
@click.argument("words", metavar="MESSAGE", nargs=-1)
@session_option
@yes_option
@model_option
@click.option("--stream/--no-stream", default=None, help="Print the reply as it arrives.")
@click.option("--json", "as_json", is_flag=True, help="Print the turn record.")
@click.option("--schema", type=Path, metavar="FILE", help="Reply in JSON that fits this schema.")
@click.option(
    "--file", "files", type=Path, multiple=True, help="Attach a file, photo or recording."
)
def ask(
    words: tuple[str, ...],
    session: str | None,
    yes: bool,
    model: str | None,
    stream: bool | None,
    as_json: bool,
    schema: Path | None,
    files: tuple[Path, ...],
) -> None:
    """Send one message and print the reply. Piped input is added to MESSAGE."""
    settings = load_settings(model=model)
    session_id = new_session_id() if session is None else check_session_id(session)
    said = "" if words == ("-",) else " ".join(words)
    text = "\n\n".join(filter(None, [said, _piped_input(expected=not said)]))
    if not (text.strip() or files):
        raise UsageError('Give a message, as in: lodger ask "What is in my workspace?"')
    options = TurnOptions(
        approvals=approval_mode(yes),
        stream=stream is not False,
        schema=read_schema(schema) if schema else None,
    )
    submission = attach(Submission(session_id, text, options=options), files, settings)
    record = asyncio.run(_ask(ensure_model(settings), submission, stream, as_json))
    sys.exit(0 if record.status == "ok" else 1)


def approval_mode(yes: bool) -> Literal["ask", "grant", "deny"]:
    if yes:
        return "grant"
    return "ask" if os.isatty(0) or os.isatty(2) else "deny"


def make_view(
    stream: bool | None = None, as_json: bool = False, structured: bool = False
) -> TurnPrinter:
    if as_json or structured or not sys.stdout.isatty():
        return PlainView(as_json, bool(stream), structured)
    from lodger.channels.cli.rich_view import RichView

    return RichView(streamed=stream is not False)


async def _ask(
    settings: Settings, submission: Submission, stream: bool | None, as_json: bool
) -> TurnRecord:
    async with App(settings) as app:
        log_warnings(app.redact)
        app.model_named("")  # wrong settings are refused before anything is stored
        view = make_view(stream, as_json, submission.options.schema is not None)
        return await converse(app.service, submission, view)


def _piped_input(expected: bool) -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    # Under ssh or a job runner, standard input may be a socket that nobody ever closes.
    is_socket = stat.S_ISSOCK(os.fstat(0).st_mode)
    if is_socket and not expected and not select.select([0], [], [], SOCKET_WAIT_SECONDS)[0]:
        return ""
    most = MAX_MESSAGE_CHARS * 4
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise TooLargeError(
            f"The piped input is over {MAX_MESSAGE_CHARS:,} characters. Attach it with --file."
        )
    return decode_text(data).rstrip()
