"""Asks a provider which models it has. That spends no token, loads nothing and starts nothing."""

import asyncio
import re
from contextlib import aclosing
from typing import Literal

from msgspec import Struct, structs

from lodger.config import Settings
from lodger.core.errors import LodgerError
from lodger.core.providers import provider_of
from lodger.core.secrets import Redactor
from lodger.providers.endpoint import Endpoint, find_endpoint
from lodger.providers.factory import MemoryState, build_wire
from lodger.providers.faults import LOADING_ATTEMPTS, WireError, model_fix, unreachable

ANSWER_SECONDS = 5
NAMES_QUOTED = 5

# `idle`: lodger starts it when it is needed. `unknown`: the server answers, but gives no list.
ModelState = Literal["ok", "idle", "loading", "checking", "unknown", "missing", "refused", "down"]


class ProviderAnswer(Struct, frozen=True):
    state: ModelState
    names: tuple[str, ...] = ()  # without the provider
    takes_any_name: bool = False  # it runs one model, whatever it is asked for
    note: str = ""  # the cause and the fix


class ModelHealth(Struct, frozen=True):
    name: str
    state: ModelState
    note: str = ""


LOADING = ProviderAnswer("loading", note="The server is still loading its model.")


async def list_of(settings: Settings, name: str, redact: Redactor) -> ProviderAnswer:
    """From the server that the model `name` would be asked at."""
    try:
        if provider_of(name).name == "local":
            from lodger.providers.local.stock import local_list

            return await local_list(settings, name.partition("/")[2])
        async with aclosing(build_wire(settings, name, MemoryState(), redact)) as wire:
            endpoint = structs.replace(wire.endpoint, label="the model server")
            wire.client.endpoint = endpoint
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    offer = await wire.list_models()
                    await wire.check_key(offer)
            except TimeoutError:
                raise unreachable(endpoint, f"no answer in {ANSWER_SECONDS} s") from None
            except WireError as error:
                if error.fault in ("auth", "unreachable"):
                    raise
                return _without_list(error, endpoint)
    except (LodgerError, OSError) as error:
        is_key = isinstance(error, WireError) and error.fault == "auth"
        return ProviderAnswer("refused" if is_key else "down", note=_sentence(redact(str(error))))
    return ProviderAnswer(
        "ok", tuple(n for n in offer.names if n.isprintable()), offer.takes_any_name
    )


def health_of(settings: Settings, name: str, listed: ProviderAnswer) -> ModelHealth:
    if listed.state not in ("ok", "idle"):
        return ModelHealth(name, listed.state, listed.note)
    endpoint = find_endpoint(settings, name)
    if endpoint.provider.name == "local":
        from lodger.providers.local.stock import local_health

        return local_health(settings, name, listed)
    if is_listed(endpoint, listed.names):
        return ModelHealth(name, "ok")
    if listed.takes_any_name:
        return ModelHealth(name, "ok", only_model(listed))
    others = ", ".join(listed.names) if len(listed.names) <= NAMES_QUOTED else ""
    instead = f" It lists {others}." if others else ""
    cause = f"The server at {endpoint.address} does not list {endpoint.model}.{instead}"
    return ModelHealth(name, "missing", f"{cause} {model_fix(endpoint)}")


def only_model(listed: ProviderAnswer) -> str:
    return f"The server runs one model, {listed.names[0]}, whatever name it is asked for."


def is_listed(endpoint: Endpoint, names: tuple[str, ...]) -> bool:
    """Also under a name that the provider takes for a listed one."""
    model, provider = endpoint.model, endpoint.provider
    if provider.wire == "ollama":
        return bool({model.lower(), f"{model.lower()}:latest"} & {name.lower() for name in names})
    if provider.wire == "anthropic":
        undated = {re.sub(r"-[0-9]{8}$", "", name) for name in names}
        return model in names or re.sub(r"-(latest|0)$", "", model) in undated
    if provider.dialect == "openrouter":  # it lists free variants, but not those that only route
        is_variant = not model.endswith(":free") and model.partition(":")[0] in names
        return model in names or is_variant or "@preset/" in model
    return bool({model, f"{model}:latest", model.removeprefix("models/")} & set(names))


def _without_list(error: WireError, endpoint: Endpoint) -> ProviderAnswer:
    if error.attempts == LOADING_ATTEMPTS:
        return LOADING
    if error.status >= 500 and error.status != 501:
        return ProviderAnswer("down", note=_sentence(str(error)))
    status = f" (HTTP {error.status})" if error.status else ""
    return ProviderAnswer(
        "unknown",
        note=f"The server at {endpoint.address} answers, but gives no list of models{status}. "
        f"If messages fail too, check {endpoint.url_source} and the key.",
    )


def _sentence(text: str) -> str:
    return re.sub(r"^the ", "The ", text)
