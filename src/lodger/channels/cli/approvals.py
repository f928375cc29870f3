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
from lodger.core.events import ONLY_ONCE, Answer, Approval
from lodger.core.grants import FOLDER, Grantable, in_words
from lodger.core.text import printable
from lodger.store.approvals import StoredRule

TERMINAL = "/dev/tty"  # standard input may be a pipe that brought the message
ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(("y", "yes", "o", "once"), "once"),
    **dict.fromkeys(("a", "always"), "always"),
    **dict.fromkeys(("w", "wider"), "wider"),
    **dict.fromkeys(("", "n", "no"), "no"),
}
SETTLE_SECONDS = 1.0

_asked_before = False


async def read_answer(approval: Approval) -> Answer:
    """Keys typed earlier answer nothing, nor does the last answer if it is typed twice."""
    global _asked_before
    try:
        terminal = os.open(TERMINAL, os.O_RDONLY)
    except OSError:
        terminal = os.dup(0)
    try:
        _drop_typed(terminal)
        _show(approval)
        if _asked_before:
            await asyncio.sleep(SETTLE_SECONDS)
            _drop_typed(terminal)
        _asked_before = True
        standing = "".join(f"[{name[0]}] {name}, " for name in approval.grants)
        while True:
            click.echo(f"[y] once, {standing}[N] no: ", nl=False, err=True)
            answer = ANSWERS.get(await _read_line(terminal))
            if answer and answer in approval.answers:
                return answer
    finally:
        os.close(terminal)


def _drop_typed(terminal: int) -> None:
    with suppress(termios.error):
        termios.tcflush(terminal, termios.TCIFLUSH)


def _show(approval: Approval) -> None:
    question = " ".join(printable(f"Allow {approval.tool}? {approval.reason}").split())
    click.secho(f"\n{question}", fg="yellow", err=True)
    if approval.job_title:
        click.echo(printable(f"Asked by {approval.job_title}"), err=True)
    for line in printable(approval.summary).split("\n"):
        click.secho(f"  │ {line}", bold=True, err=True)
    for name, granted in approval.grants.items():
        click.echo(f"  {name}: {' '.join(printable(granted).split())}", err=True)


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
    names = filter(None, [approval.person and f"for {approval.person}", approval.job_title])
    where = ", ".join(names) or approval.session_id
    return approval.id, where, approval.tool, approval.summary, standing


@approvals.command()
@click.argument("approval_id", metavar="ID")
@click.argument("choice", type=click.Choice(get_args(Answer)))
def answer(approval_id: str, choice: Answer) -> None:
    """Allow an action once, always, or with others like it (wider), or refuse it."""
    from lodger.service.approvals import ApprovalDesk
    from lodger.service.outbox import Outbox

    with open_store() as store:
        desk = ApprovalDesk(store, Outbox(store), load_settings().approval_timeout)
        approval = desk.answer(approval_id, choice)
    click.echo(f"{'Denied' if choice == 'no' else 'Approved'}: {printable(approval.summary)}")
    if granted := approval.grants.get(choice):
        click.echo(printable(granted))
    elif choice == "always":
        click.echo(ONLY_ONCE)


@click.group()
def rules() -> None:
    """Allow a folder, or commands that begin a certain way; list and revoke such rules."""


@rules.command("add", context_settings={"ignore_unknown_options": True})
@click.argument("kind", type=click.Choice(get_args(Grantable)))
@click.argument("words", metavar="FOLDER|PREFIX", nargs=-1, required=True)
@click.option("--untrusted", is_flag=True, help="Let it hold after text from outside too.")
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
    if rule.warning:
        warning = f"Warning: {rule.warning} Take it back with `lodger rules revoke {rule.id}`."
        click.secho(printable(warning), fg="yellow", err=True)


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """Show what is allowed without asking."""
    with open_store() as store:
        found = store.rules.all()
    print_list(found, as_json, _rule_columns, "No rules.")


def _rule_columns(rule: StoredRule) -> tuple[object, ...]:
    kind = rule.kind + (f" (job {rule.job})" if rule.job else "")
    return rule.id, kind, rule.target + (" (allows anything)" if rule.warning else "")


@rules.command()
@click.argument("rule_id", metavar="ID", type=int)
def revoke(rule_id: int) -> None:
    """Make that action ask again."""
    from lodger.service.approvals import unindex_revoked

    with open_store() as store:
        if store.rules.revoke(rule_id).kind == FOLDER:
            unindex_revoked(store, load_settings())()
    click.echo(f"Revoked rule {rule_id}.")
