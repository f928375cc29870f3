"""The web tools. What they need is imported only when one is called."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from lodger.config import Settings
from lodger.core.errors import ToolError
from lodger.core.tools import HARMLESS, Action, Effect, Tool, ToolContext, ToolOutput
from lodger.tools.typed import TypedTool
from lodger.tools.web.engines import Engine

if TYPE_CHECKING:
    from lodger.tools.web.fetch import Fetcher


OFFLINE = "Can't search the web: lodger is offline (LODGER_OFFLINE)."


class FetchArgs(Struct):
    url: str


class WebSearchArgs(Struct):
    query: str


def web_tools(settings: Settings, engine: Engine) -> list[Tool]:
    return [web_fetch(settings), web_search(engine, settings.offline)]


def web_fetch(settings: Settings, fetcher: Fetcher | None = None) -> Tool:
    def prepare(args: FetchArgs, context: ToolContext) -> Action:
        from lodger.tools.web.addresses import WebError
        from lodger.tools.web.fetch import Fetcher, host_of, parse_url

        url = parse_url(args.url)
        client = fetcher or Fetcher(settings.fetch_allow, offline=settings.offline)

        async def run() -> ToolOutput:
            try:
                # While tainted, each host needs the policy's consent, and a redirect has none.
                text = await client.text(url, context.tainted)
            except WebError as error:
                return ToolOutput(str(error), failed=True, untrusted=error.untrusted)
            return ToolOutput(text, untrusted=True)

        return Action(str(url), (Effect("fetch", host_of(url)),), run)

    return TypedTool("web_fetch", "Read a page", FetchArgs, prepare)


def web_search(engine: Engine, offline: bool = False) -> Tool:
    def prepare(args: WebSearchArgs, context: ToolContext) -> Action:
        if offline:
            raise ToolError(OFFLINE)

        async def run() -> ToolOutput:
            from lodger.tools.web.search import as_text, search

            return ToolOutput(as_text(await search(engine, args.query)))

        # No stranger's text can choose where a search goes, so there is nothing to ask.
        return Action(args.query, HARMLESS, run, untrusted=True)

    return TypedTool("web_search", "Search the web.", WebSearchArgs, prepare)
