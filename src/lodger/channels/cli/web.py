"""`lodger web`."""

import asyncio

import click

from lodger.channels.cli.common import json_option, print_json
from lodger.config import load_settings
from lodger.core.errors import UsageError
from lodger.core.text import printable
from lodger.tools.web.engines import configured_engine
from lodger.tools.web.fetch import Fetcher, parse_url
from lodger.tools.web.search import as_text, search
from lodger.tools.web.tools import OFFLINE


@click.group()
def web() -> None:
    """Fetch a page or search, as the agent would."""


@web.command()
@click.argument("url")
def fetch(url: str) -> None:
    """Print the readable text of a page, a feed or a PDF."""
    settings = load_settings()
    fetcher = Fetcher(settings.fetch_allow, offline=settings.offline)
    click.echo(printable(asyncio.run(fetcher.text(parse_url(url)))))


@web.command("search")
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@json_option
def search_web(words: tuple[str, ...], as_json: bool) -> None:
    """Print the first results of a search."""
    settings = load_settings()
    if settings.offline:
        raise UsageError(OFFLINE)
    results = asyncio.run(search(configured_engine(settings), " ".join(words)))
    if not as_json:
        click.echo(printable(as_text(results)))
        return
    for result in results:
        print_json(result)
