"""`lodger undo` and `lodger redo`."""

import asyncio
import sys
from dataclasses import replace

import click

from lodger.app import App
from lodger.channels.cli.common import log_warnings
from lodger.config import load_settings
from lodger.core.errors import UsageError
from lodger.core.text import printable
from lodger.service.undoing import carry_out
from lodger.undo.outcome import UndoOutcome, quoted
from lodger.undo.undo import ConflictChoice, UndoRequest

CHOICES: dict[str, ConflictChoice] = {
    "y": "overwrite",
    "yes": "overwrite",
    "k": "keep",
    "keep": "keep",
}


def _command(verb: str, purpose: str) -> click.Command:
    @click.command(verb, help=purpose)
    @click.option("--session", metavar="NAME", help="Only a turn of this conversation.")
    @click.option("--yes", "-y", is_flag=True, help="Overwrite later changes without asking.")
    @click.option("--keep", is_flag=True, help=f"Keep later changes, and {verb} the rest.")
    def command(session: str | None, yes: bool, keep: bool) -> None:
        if yes and keep:
            raise UsageError("Give --yes or --keep, not both.")
        answer: ConflictChoice | None = "overwrite" if yes else "keep" if keep else None
        request = UndoRequest(session, verb == "redo", answer, in_advance=True)
        while (outcome := asyncio.run(_run(request))) and (answer := _ask(outcome)):
            request = replace(request, answer=answer, in_advance=False)
        if outcome is None:
            click.echo(f"There is nothing to {verb}.")
        sys.exit(0 if outcome is None or outcome.state == "done" else 1)

    return command


undo = _command("undo", "Take back the last turn that changed something. Again goes further back.")
redo = _command("redo", "Bring back the changes that the last undo took away.")


async def _run(request: UndoRequest) -> UndoOutcome | None:
    async with App(load_settings()) as app:
        log_warnings(app.redact)
        if request.session_id is not None:
            app.store.conversations.get(request.session_id)
        if outcome := await carry_out(app.service, request):
            click.echo(printable(app.redact(outcome.in_words(quoted, request.session_id))))
        return outcome


def _ask(outcome: UndoOutcome) -> ConflictChoice | None:
    verb = outcome.verb
    if outcome.state == "failed":
        click.echo(f"\nMend that and {verb} again, or add --keep to leave it.")
    elif outcome.state == "asking" and not (sys.stdin and sys.stdin.isatty()):
        click.echo(f"\nAdd --yes to go ahead, or --keep to keep that and {verb} the rest.")
    elif outcome.state == "asking":
        question = f"[y] go ahead, [k] keep that and {verb} the rest, [N] no"
        return CHOICES.get(click.prompt(question, "", show_default=False, err=True).strip().lower())
    return None
