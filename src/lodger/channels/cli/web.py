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


@click.group()
def web() -> None:
    """Fetch a page or search, as the agent would."""


@web.command()
@click.argument("url")
def fetch(url: str) -> None:
    """Print a page's readable text."""
    fetcher = Fetcher(load_settings().fetch_allow)
    click.echo(printable(asyncio.run(fetcher.text(parse_url(url)))))


@web.command("search")
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@json_option
def search_web(words: tuple[str, ...], as_json: bool) -> None:
    """Print the first results of a search."""
    engine = configured_engine(load_settings())
    if engine is None:
        raise UsageError(
            "No search service is set up. Set LODGER_SEARCH_URL to a SearXNG instance, "
            "or set BRAVE_API_KEY or TAVILY_API_KEY."
        )
    results = asyncio.run(search(engine, " ".join(words)))
    if not as_json:
        click.echo(printable(as_text(results)))
        return
    for result in results:
        print_json(result)
