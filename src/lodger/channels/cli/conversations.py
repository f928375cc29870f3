"""`lodger conversations`."""

import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec import Struct

from lodger.channels.cli.common import json_option, open_store, print_json, print_list
from lodger.config import load_settings
from lodger.core.errors import UsageError
from lodger.core.record import timestamp
from lodger.core.text import printable

if TYPE_CHECKING:
    from lodger.store.conversations import Conversation
    from lodger.store.store import Store

STOP_WAIT_SECONDS = 2


class Listed(Struct, frozen=True, rename="camel"):
    id: str
    title: str
    kind: str
    created: str
    updated: str


@click.group()
def conversations() -> None:
    """List, search, rename, export and delete conversations."""


@conversations.command("list")
@click.option("--all", "every_kind", is_flag=True, help="Also scheduled jobs and side tasks.")
@json_option
def list_conversations(every_kind: bool, as_json: bool) -> None:
    """Show conversations, newest first."""
    zone = load_settings().zone
    with open_store() as store:
        found = store.conversations.each() if every_kind else store.conversations.recent(None)

    def columns(row: Listed) -> tuple[str, ...]:
        when = datetime.fromisoformat(row.updated).astimezone(zone)
        return row.id, f"{when:%Y-%m-%d %H:%M}", row.title

    print_list(map(_listed, found), as_json, columns, "No conversations yet.")


@conversations.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=20, help="At most this many.")
@json_option
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find messages, notices and titles that hold these words, or words that begin so."""
    with open_store() as store:
        hits = store.search.messages(" ".join(words), limit)
    print_list(hits, as_json, lambda hit: (hit.session_id, hit.role, hit.snippet), "No match.")


@conversations.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--zip", "archive", type=Path, metavar="FILE", help="Write a new archive, with files."
)
@json_option
def export(names: tuple[str, ...], archive: Path | None, as_json: bool) -> None:
    """Print these conversations, or all, as Markdown. --json adds every message and figure."""
    from lodger.store.export import as_markdown, exported

    with open_store() as store:
        chosen = [store.conversations.get(name) for name in names] or [
            found for found in reversed(store.conversations.each()) if found.kind in ("chat", "job")
        ]
        if archive:
            _export_zip(store, chosen, archive)
            return
        for conversation in chosen:
            whole = exported(store, conversation)
            if as_json:
                print_json(whole)
            else:
                click.echo(printable(as_markdown(whole)))


@conversations.command()
@click.argument("name")
@click.argument("title", nargs=-1, required=True)
def rename(name: str, title: tuple[str, ...]) -> None:
    """Give a conversation a title. Its name, which --session takes, stays."""
    from lodger.service import naming

    with open_store() as store:
        stored = naming.rename(store, name, " ".join(title))
    click.echo(printable(f"{name} is now called: {stored}"))


@conversations.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def delete(names: tuple[str, ...]) -> None:
    """Delete conversations for good, with their log, stored requests, side tasks and undo."""
    from lodger.undo.undo import drop_unneeded_copies

    with open_store() as store:
        for conversation in [store.conversations.get(name) for name in dict.fromkeys(names)]:
            _stop_turns(store, conversation.id)
            store.conversations.delete(conversation.id)
            click.echo(f"Deleted {printable(conversation.id)}.")
        store.search.scrub()
        store.db.empty_log()
        drop_unneeded_copies(store, load_settings())


def _export_zip(store: "Store", chosen: list["Conversation"], path: Path) -> None:
    from lodger.service.export_zip import write_zip
    from lodger.store.drafts import whole_or_absent

    if path.exists() or path.is_symlink():
        raise UsageError(f"{path} exists already. Name a new file.")
    with whole_or_absent(path) as target:
        files = write_zip(store, load_settings(), chosen, target)
    for file in files:
        if remark := {"gone": "is gone", "today": "is as it is today"}.get(file.version):
            click.echo(printable(f"{file.path} {remark}: no copy of it was kept."), err=True)
    saved = sum(bool(file.saved_as) for file in files)
    click.echo(printable(f"Wrote {path}. Conversations: {len(chosen):,}. Files: {saved:,}."))


def _stop_turns(store: "Store", session_id: str) -> None:
    for turn in store.turns.unfinished(session_id):
        store.turns.change(turn.id, stopped=True)
    deadline = time.monotonic() + STOP_WAIT_SECONDS
    while store.turns.unfinished(session_id) and time.monotonic() < deadline:
        time.sleep(0.05)


def _listed(found: "Conversation") -> Listed:
    times = timestamp(found.created), timestamp(found.updated)
    return Listed(found.id, found.title, found.kind, *times)
