"""Approvals at the terminal: the prompt, `lodger approvals` and `lodger rules`."""

import asyncio
import os
import shlex
import termios
from contextlib import suppress
from typing import get_args

import click

from lodger.channels.cli.common import json_option, open_store, print_list
from lodger.config import load_settings
from lodger.core.events import Answer, Approval
from lodger.core.grants import FOLDER, Grantable, in_words
from lodger.core.text import printable

TERMINAL = "/dev/tty"  # standard input may be a pipe that brought the message
ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(("y", "yes", "o", "once"), "once"),
    **dict.fromkeys(("a", "always"), "always"),
    **dict.fromkeys(("w", "wider"), "wider"),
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
        for name, granted in approval.grants.items():
            click.echo(f"  {name}: {' '.join(printable(granted).split())}", err=True)
        standing = "".join(f"[{name[0]}] {name}, " for name in approval.grants)
        while True:
            click.echo(f"[y] once, {standing}[N] no: ", nl=False, err=True)
            answer = ANSWERS.get(await _read_line(terminal))
            if answer and (answer != "wider" or approval.wider):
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
    print_list(pending, as_json, _columns, "Nothing waits.")


def _columns(approval: Approval) -> tuple[str, ...]:
    standing = " ".join(f"{name}: {text}" for name, text in approval.grants.items())
    where = f"for {approval.person}" if approval.person else approval.session_id
    return approval.id, where, approval.tool, approval.summary, standing


@approvals.command()
@click.argument("approval_id", metavar="ID")
@click.argument("choice", type=click.Choice(get_args(Answer)))
def answer(approval_id: str, choice: Answer) -> None:
    """Allow an action once or always, take its wider grant, or refuse it."""
    from lodger.service.approvals import ApprovalDesk
    from lodger.service.outbox import Outbox

    with open_store() as store:
        desk = ApprovalDesk(store, Outbox(store), load_settings().approval_timeout)
        approval = desk.answer(approval_id, choice)
    click.echo(f"{'Denied' if choice == 'no' else 'Approved'}: {printable(approval.summary)}")
    if granted := approval.grants.get(choice):
        click.echo(printable(granted))
    elif choice == "always":
        click.echo("Only this once: no rule can cover it.")


@click.group()
def rules() -> None:
    """Grant a folder or a command's prefix; list and revoke what is granted."""


@rules.command("add", context_settings={"ignore_unknown_options": True})
@click.argument("kind", type=click.Choice(get_args(Grantable)))
@click.argument("words", metavar="FOLDER|PREFIX", nargs=-1, required=True)
@click.option("--untrusted", is_flag=True, help="Let a prefix hold after text from outside too.")
@json_option
def add(kind: Grantable, words: tuple[str, ...], untrusted: bool, as_json: bool) -> None:
    """Let the agent read a folder, or run the commands that start with some words."""
    from lodger.service.approvals import add_rule

    target = words[0] if len(words) == 1 else shlex.join(words)
    if kind == "read":
        if len(words) > 1 or not target:
            raise click.UsageError("Name one folder, in quotes if its name has spaces.")
        target = os.path.join(os.getcwd(), os.path.expanduser(target))
    with open_store() as store:
        rule = add_rule(store, load_settings(), kind, target, untrusted)
    said = f"Rule {rule.id}: {in_words([(rule.kind, rule.target)])}"
    print_list([rule], as_json, lambda _: (said,), "")


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """Show the standing rules."""
    with open_store() as store:
        found = store.rules.all()
    print_list(
        found,
        as_json,
        lambda r: (r.id, r.kind + (f" (job {r.job})" if r.job else ""), r.target),
        "No rules.",
    )


@rules.command()
@click.argument("rule_id", metavar="ID", type=int)
def revoke(rule_id: int) -> None:
    """Make that action ask again."""
    from lodger.service.approvals import unindex_revoked

    with open_store() as store:
        if store.rules.revoke(rule_id).kind == FOLDER:
            unindex_revoked(store, load_settings())()
    click.echo(f"Revoked rule {rule_id}.")
