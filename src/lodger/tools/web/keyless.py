"""Searches with no key, by reading the result pages of public search engines."""

from collections.abc import Mapping

from lodger.core.hosts import proxy_for
from lodger.tools.web.addresses import WebError
from lodger.tools.web.engines import KEYLESS

ENGINE_SECONDS = 5


def keyless_results(query: str, most: int, env: Mapping[str, str]) -> list[dict[str, str]]:
    """Blocks. Each has `title`, `href` and `body`."""
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    proxy = env.get("DDGS_PROXY") or proxy_for("https://", env)
    searcher = DDGS(proxy, ENGINE_SECONDS, verify=env.get("SSL_CERT_FILE") or True)
    try:
        return searcher.text(query, max_results=most)
    except DDGSException:
        # The library gives the same error for no hits and for an engine that turned it away.
        raise WebError(f"The search engines gave no results. {KEYLESS.fix}") from None
