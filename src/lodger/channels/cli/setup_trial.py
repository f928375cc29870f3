"""Tries the model that `lodger setup` is about to save, and readies what it needs."""

from contextlib import suppress

import click

from lodger.channels.cli.common import open_store
from lodger.config import Settings
from lodger.core.errors import LodgerError, StorageError
from lodger.core.secrets import Redactor
from lodger.core.text import printable
from lodger.meaning.meaning import Meaning
from lodger.providers.factory import MemoryState, build_wire
from lodger.providers.faults import WireError
from lodger.providers.retry import Retrying
from lodger.providers.tool_mode import ToolMode
from lodger.providers.trial import say_hello
from lodger.providers.wire import Wire


async def prove(settings: Settings) -> bool:
    """A catalogue may be open to all, so only a real request checks the key.

    True for a small model that is to be guided.
    """
    wire = build_wire(settings, settings.model, MemoryState(), Redactor(settings.secrets))
    model = ToolMode(Retrying(wire, hasty=True), settings.tool_mode, MemoryState(), wire.name)
    click.echo(f"Trying {printable(wire.name)}.")
    try:
        await (say_hello(model) if await model.is_guided() else model.put_to_the_test())
    except WireError as error:
        if error.status != 429 or error.fault != "busy":
            raise
        click.echo("The key is accepted, but the model is over its rate limit for now.")
        return False
    else:
        click.echo("It answers.")
        _keep_speed(wire)
        return await model.is_guided() and bool((await model.info()).parameters)
    finally:
        await wire.aclose()


def _keep_speed(wire: Wire) -> None:
    """So that even the first message, the slowest of all, shows how long it will take."""
    if wire.runs_nearby:
        with suppress(StorageError), open_store() as store:
            wire.pace.hand_speed_to(store.state)


def fetch_embeddings(meaning: Meaning) -> None:
    """Or the first message would wait for it."""
    if meaning.is_missing:
        click.echo(
            "A small model does better with a second one that matches by meaning. Downloading it "
            "(480 MB); Ctrl-C skips that."
        )
        try:
            meaning.fetch(show_progress=True)
        except LodgerError as error:
            click.echo(printable(str(error)))
        except KeyboardInterrupt:
            click.echo("Your first message will fetch it, unless LODGER_EMBEDDING_MODEL is none.")
