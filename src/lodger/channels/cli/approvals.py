"""Approvals at the terminal: the prompt, `lodger approvals` and `lodger rules`."""

import asyncio
import os
import termios
from contextlib import suppress
from typing import get_args

import click

from lodger.channels.cli.common import json_option, open_store, print_list
from lodger.config import load_settings
from lodger.core.events import Answer, Approval
from lodger.core.text import printable

TERMINAL = "/dev/tty"  # standard input may be a pipe that brought the message
ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(("y", "yes", "o", "once"), "once"),
    **dict.fromkeys(("a", "always"), "always"),
    **dict.fromkeys(("", "n", "no"), "no"),
}


async def read_answer(approval: Approval) -> Answer:
    try:
        terminal = os.open(TERMINAL, os.O_RDONLY)
    except OSError:
        terminal = os.dup(0)
    try:
        with suppress(termios.error):
            termios.tcflush(terminal, termios.TCIFLUSH)  # keys typed earlier answer nothing
        question = " ".join(printable(f"Allow {approval.tool}? {approval.reason}").split())
        click.secho(f"\n{question}", fg="yellow", err=True)
        for line in printable(approval.summary).split("\n"):
            click.secho(f"  │ {line}", bold=True, err=True)
        while True:
            click.echo("[y] once, [a] always, [N] no: ", nl=False, err=True)
            if answer := ANSWERS.get(await _read_line(terminal)):
                return answer
    finally:
        os.close(terminal)


async def _read_line(terminal: int) -> str:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    try:
        loop.add_reader(terminal, ready.set)
        await ready.wait()
        return os.read(terminal, 1024).decode(errors="replace").strip().lower()
    except OSError:
        return "no"
    finally:
        loop.remove_reader(terminal)


@click.group()
def approvals() -> None:
    """List and answer waiting approvals, whichever channel they came from."""


@approvals.command("list")
@json_option
def list_approvals(as_json: bool) -> None:
    """Show what waits for an answer."""
    with open_store() as store:
        pending = store.approvals.pending()
    print_list(
        pending, as_json, lambda a: (a.id, a.session_id, a.tool, a.summary), "Nothing waits."
    )


@approvals.command()
@click.argument("approval_id", metavar="ID")
@click.argument("choice", type=click.Choice(get_args(Answer)))
def answer(approval_id: str, choice: Answer) -> None:
    """Allow an action once or always, or refuse it."""
    from lodger.service.approvals import ApprovalDesk
    from lodger.service.outbox import Outbox

    with open_store() as store:
        desk = ApprovalDesk(store, Outbox(store), load_settings().approval_timeout)
        approval = desk.answer(approval_id, choice)
    click.echo(f"{'Denied' if choice == 'no' else 'Approved'}: {printable(approval.summary)}")


@click.group()
def rules() -> None:
    """List and revoke what an answer of "always" has allowed."""


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """Show the standing rules."""
    with open_store() as store:
        print_list(store.rules.all(), as_json, lambda r: (r.id, r.kind, r.target), "No rules.")


@rules.command()
@click.argument("rule_id", metavar="ID", type=int)
def revoke(rule_id: int) -> None:
    """Make that action ask again."""
    with open_store() as store:
        store.rules.revoke(rule_id)
    click.echo(f"Revoked rule {rule_id}.")
