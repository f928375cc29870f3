"""`lodger memory`."""

from pathlib import Path

import click
import msgspec

from lodger.channels.cli.common import json_option, open_store, print_json, print_list
from lodger.core.errors import NotFoundError, UsageError
from lodger.core.text import printable, printable_json
from lodger.store.facts import Fact
from lodger.store.search import Hit
from lodger.store.store import Store

NO_FACTS = 'Nothing is remembered yet. Add a fact with: lodger memory add "TEXT"'


@click.group()
def memory() -> None:
    """See and edit what the agent remembers."""


@memory.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@json_option
def add(words: tuple[str, ...], as_json: bool) -> None:
    """Remember a fact."""
    with open_store() as store:
        _report("Saved", store.facts.add(" ".join(words)), as_json)


@memory.command("list")
@json_option
def list_facts(as_json: bool) -> None:
    """List every fact."""
    with open_store() as store:
        print_list(store.facts.all(), as_json, _fact_columns, NO_FACTS)


@memory.command()
@click.argument("fact")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@json_option
def edit(fact: str, words: tuple[str, ...], as_json: bool) -> None:
    """Reword a FACT, named by its number or by words from it."""
    with open_store() as store:
        _report("Updated", store.facts.change(_named(store, fact).id, " ".join(words)), as_json)


@memory.command()
@click.argument("words", metavar="FACT", nargs=-1, required=True)
@json_option
def forget(words: tuple[str, ...], as_json: bool) -> None:
    """Forget a FACT, named by its number or by words from it."""
    with open_store() as store:
        _report("Forgot", store.facts.forget(_named(store, " ".join(words)).id), as_json)


@memory.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", "-n", type=click.IntRange(1, 1000), default=20, help="Most of each kind.")
@json_option
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search facts and past conversations."""
    query = " ".join(words)
    with open_store() as store:
        found: list[Fact | Hit] = [*store.facts.search(query, limit)]
        found += store.search.messages(query, limit)
    print_list(found, as_json, _found_columns, "Nothing found.")


@memory.command()
@click.argument("file", type=Path, required=False)
@json_option
def export(file: Path | None, as_json: bool) -> None:
    """Write every fact as a Markdown list, to a new FILE or to standard output."""
    with open_store() as store:
        facts = store.facts.all()
    lines = [msgspec.json.encode(f).decode() if as_json else f"- {f.text}" for f in facts]
    text = "".join(f"{line}\n" for line in lines)
    if file is None:
        click.echo(printable_json(text) if as_json else printable(text), nl=False)
        return
    try:
        file.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        raise UsageError(f"{file} exists already. Name a new file.") from None
    file.write_text(text, encoding="utf-8")


def _named(store: Store, words: str) -> Fact:
    named = store.facts.named(words)
    if not named:
        raise NotFoundError(f"No fact matches {words[:80]!r}. `lodger memory list` shows them.")
    if len(named) > 1:
        numbers = ", ".join(str(fact.id) for fact in named[:10])
        raise UsageError(f"{len(named)} facts match ({numbers}). Name one by its number.")
    return named[0]


def _report(verb: str, fact: Fact, as_json: bool) -> None:
    if as_json:
        print_json(fact)
    else:
        click.echo(printable(f"{verb} fact {fact.id}: {fact.text}"))


def _fact_columns(fact: Fact) -> tuple[object, ...]:
    return fact.id, fact.updated[:10], fact.text


def _found_columns(found: Fact | Hit) -> tuple[object, ...]:
    if isinstance(found, Fact):
        return found.updated[:10], f"fact {found.id}", found.text
    return found.ts[:10], f"{found.session_id} ({found.role})", found.snippet
