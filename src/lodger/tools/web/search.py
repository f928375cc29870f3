"""Asks the search service that the owner has set up, or else public search engines."""

import asyncio
import html
import re

import httpx2
import msgspec
from msgspec import Struct

from lodger.core.errors import UsageError
from lodger.core.hosts import proxy_for
from lodger.core.record import headline
from lodger.core.text import one_line, storable
from lodger.store.search import check_query
from lodger.tools.threads import in_background
from lodger.tools.web.addresses import WebError
from lodger.tools.web.engines import Engine
from lodger.tools.web.fetch import MAX_PAGE_BYTES, USER_AGENT, read_body
from lodger.tools.web.keyless import keyless_results

MOST_RESULTS = 5
SEARCH_SECONDS = 20


class Result(Struct, frozen=True):
    title: str
    url: str
    snippet: str


class _EngineHit(Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    description: str | None = None  # Brave's name for it


class _EngineReply(Struct):
    results: list[_EngineHit] = []
    web: "_EngineReply | None" = None  # Brave nests its results


async def search(
    engine: Engine, query: str, transport: httpx2.AsyncBaseTransport | None = None
) -> list[Result]:
    if not check_query(query).strip():
        raise UsageError("The search is empty. Give a few words.")
    try:
        async with asyncio.timeout(SEARCH_SECONDS):
            if engine.url:
                answer = msgspec.json.decode(
                    await _ask(engine, query, transport), type=_EngineReply
                )
            else:
                answer = await in_background(lambda: _ask_keyless(engine, query))
    except (TimeoutError, httpx2.HTTPError):
        raise WebError(f"{engine.name} can't be reached. {engine.fix}") from None
    except (msgspec.DecodeError, UnicodeError):
        raise WebError(f"{engine.name} did not answer with results. {engine.fix}") from None
    results = [
        Result(_plain(e.title, 100), headline(e.url, 500), _plain(e.content or e.description, 240))
        for e in (answer.web or answer).results
        if e.url
    ]
    return results[:MOST_RESULTS]


def as_text(results: list[Result]) -> str:
    entries = (f"{n}. {r.title}\n{r.url}\n{r.snippet}".strip() for n, r in enumerate(results, 1))
    return "\n\n".join(entries) or "No results."


def _ask_keyless(engine: Engine, query: str) -> _EngineReply:
    found = keyless_results(storable(query), MOST_RESULTS, engine.env)
    return _EngineReply([_EngineHit(each["href"], each["title"], each["body"]) for each in found])


async def _ask(engine: Engine, query: str, transport: httpx2.AsyncBaseTransport | None) -> bytes:
    fields = {engine.query_field: storable(query), **engine.fields}
    headers = {"User-Agent": USER_AGENT, "Accept": "application/json", **engine.headers}
    # A proxy is for the way out; an instance on plain HTTP is the owner's own, close by.
    proxy = proxy_for(engine.url, engine.env) if engine.url.startswith("https:") else None
    transport = transport or httpx2.AsyncHTTPTransport(proxy=proxy)
    async with (
        httpx2.AsyncClient(transport=transport, timeout=None, trust_env=False) as client,
        client.stream(
            "POST" if engine.posts else "GET",
            engine.url,
            params=None if engine.posts else fields,
            json=fields if engine.posts else None,
            headers=headers,
        ) as response,
    ):
        if refusal := engine.refusals.get(response.status_code):
            raise WebError(f"{engine.name} {refusal}")
        if response.status_code == 429:
            raise WebError(f"{engine.name} says there were too many searches. Try again later.")
        if not response.is_success:
            raise WebError(f"{engine.name} answered {response.status_code}. {engine.fix}")
        return (await read_body(response, MAX_PAGE_BYTES))[0]


def _plain(markup: str | None, width: int) -> str:
    return one_line(html.unescape(re.sub(r"</?(strong|b|em)>", "", markup or "")), width)
