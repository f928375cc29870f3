"""The models that a conversation may use, and `/model`, which takes no other."""

import asyncio
import difflib

from msgspec import Struct

from lodger.agent.setup import Agent
from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.markdown import code
from lodger.core.providers import PROVIDERS, check_model_name, provider_of
from lodger.providers.discovery import can_chat
from lodger.providers.endpoint import find_endpoint
from lodger.providers.listing import ProviderAnswer, health_of, is_listed, list_of, only_model

OVERRIDE = "anyway"
IMPORTED_FILE = "local/file-"  # Ollama's name for its copy; people name it by its path
MOST_SUGGESTED = 3
MOST_LISTED = 12


class ProviderModels(Struct, frozen=True):
    name: str
    models: list[str]  # as `/model` takes them
    note: str = ""  # why the list may be short


async def models_on_offer(agent: Agent) -> list[ProviderModels]:
    """Of the providers that are set up. A member gets the models that the owner has configured."""
    settings = agent.settings
    configured = _configured(settings)
    given = [
        row.name
        for row in PROVIDERS.values()
        if any(settings.env.get(v, "").strip() for v in (row.key_variable, *row.url_variables))
    ]

    async def offer(provider: str) -> ProviderModels:
        own = [name for name in configured if provider_of(name).name == provider]
        if settings.member:
            return ProviderModels(provider, own)
        listed = await list_of(settings, f"{provider}/any", agent.redact)
        if listed.takes_any_name:
            return ProviderModels(provider, own or _full(provider, listed), only_model(listed))
        healths = {name: health_of(settings, name, listed) for name in own}
        lacking = {name: each.note for name, each in healths.items() if each.state == "missing"}
        # The default stays, as the way back.
        own = [name for name in own if name == settings.model or name not in lacking]
        others = [n for n in _full(provider, listed) if not any(_is_spelling(n, o) for o in own)]
        return ProviderModels(provider, [*own, *others], lacking.get(settings.model, listed.note))

    providers = dict.fromkeys([*(provider_of(name).name for name in configured), *given])
    return list(await asyncio.gather(*map(offer, providers)))


async def offer_in_words(agent: Agent) -> str:
    names = await _every_name(agent)
    more = f", and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return f"On offer: {', '.join(map(code, names[:MOST_LISTED]))}{more}."


async def choose_model(agent: Agent, typed: str) -> tuple[str, str]:
    """The model's full name and any caveat, or `UsageError`."""
    settings, wanted = agent.settings, typed.removesuffix(f" {OVERRIDE}").strip()
    name = settings.model if wanted == "default" else await _full_name(agent, wanted)
    agent.model(name)  # refuses what a member may not use
    if settings.member or name == settings.model:
        return name, ""
    listed = await list_of(settings, name, agent.redact)
    health = health_of(settings, name, listed)
    if health.state == "unknown":
        return name, f"I could not check the name. {health.note}"
    is_other = listed.takes_any_name and not is_listed(find_endpoint(settings, name), listed.names)
    if health.state in ("ok", "idle") and not is_other:
        return name, ""
    if name in _configured(settings) or typed.endswith(f" {OVERRIDE}"):
        return name, health.note
    if is_other:
        raise UsageError(f"The model is unchanged. {health.note} Restart it with another model.")
    near = _near(name, _full(provider_of(name).name, listed))
    why = f"{code(name)} is not on offer. {near}" if near else health.note
    way_round = f"To skip this check, send {code(f'/model {name} {OVERRIDE}')}."
    raise UsageError(f"The model is unchanged. {why} {way_round}")


async def _full_name(agent: Agent, wanted: str) -> str:
    """The provider may be left out, if only one has such a model."""
    try:
        return check_model_name(wanted)
    except UsageError as error:
        names = await _every_name(agent)
        fitting = [name for name in names if _is_spelling(name.partition("/")[2], wanted)]
        if len(fitting) == 1:
            return fitting[0]
        raise UsageError(f"{error}. {_near(wanted, names)}".strip()) from None


async def _every_name(agent: Agent) -> list[str]:
    return [name for provider in await models_on_offer(agent) for name in provider.models]


def _configured(settings: Settings) -> list[str]:
    return list(dict.fromkeys(filter(None, (settings.model, *settings.fallback_models))))


def _full(provider: str, listed: ProviderAnswer) -> list[str]:
    names = (f"{provider}/{name}" for name in listed.names if can_chat(name))
    return [name for name in names if not name.startswith(IMPORTED_FILE)]


def _is_spelling(one: str, other: str) -> bool:
    return one.lower().removesuffix(":latest") == other.lower().removesuffix(":latest")


def _near(wanted: str, names: list[str]) -> str:
    def bare(name: str) -> str:
        return name.rpartition("/")[2].lower()

    close = difflib.get_close_matches(bare(wanted), [*map(bare, names)], MOST_SUGGESTED)
    found = [name for match in close for name in names if bare(name) == match]
    found += [name for name in names if bare(wanted) in name.lower()]
    suggested = list(dict.fromkeys(found))[:MOST_SUGGESTED]
    return f"Did you mean {' or '.join(map(code, suggested))}?" if suggested else ""
