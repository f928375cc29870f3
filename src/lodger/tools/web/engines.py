"""Which search service is set up, and how to ask it."""

from dataclasses import dataclass, field, replace

from lodger.config import Settings


@dataclass(frozen=True)
class Engine:
    name: str
    url: str
    fix: str  # what to check when it refuses
    query_field: str = "q"
    fields: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    posts: bool = False
    refusals: dict[int, str] = field(default_factory=dict)  # what a status means here
    env: dict[str, str] = field(default_factory=dict, repr=False)  # for its proxy


KEYLESS = Engine(
    "The keyless search",
    "",
    "They may be out of reach, or limiting this machine. Try again later, or set "
    "LODGER_SEARCH_URL, BRAVE_API_KEY or TAVILY_API_KEY.",
)


def configured_engine(settings: Settings) -> Engine:
    return replace(_chosen(settings), env=settings.env)


def _chosen(settings: Settings) -> Engine:
    if settings.search_url:
        return Engine(
            "SearXNG",
            settings.search_url.removesuffix("/search") + "/search",
            "Check LODGER_SEARCH_URL, and that json is among search.formats in its settings.yml.",
            fields={"format": "json"},
            headers={"Accept": "application/json, text/html"},  # its limiter wants the second
            refusals={
                429: "refused the search. Its limiter allows four JSON searches an hour: set "
                "server.limiter to false in its settings.yml, or add this machine to pass_ip in "
                "its limiter.toml."
            },
        )
    for variable in ("BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"):
        if key := settings.env.get(variable, "").strip():
            return Engine(
                "Brave Search",
                "https://api.search.brave.com/res/v1/web/search",
                f"Check {variable}.",
                headers={"X-Subscription-Token": key},
            )
    if key := settings.env.get("TAVILY_API_KEY", "").strip():
        return Engine(
            "Tavily",
            "https://api.tavily.com/search",
            "Check TAVILY_API_KEY.",
            query_field="query",
            headers={"Authorization": f"Bearer {key}"},
            posts=True,
            refusals={
                432: "says that the plan's limit is used up. Wait for next month, or upgrade it.",
                433: "says that the plan's pay-as-you-go limit is used up. Raise it at Tavily.",
            },
        )
    return KEYLESS
