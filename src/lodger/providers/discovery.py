"""Finds a model for an owner who has named none."""

import re
from fnmatch import fnmatchcase

from msgspec import structs

from lodger.config import Settings
from lodger.core.errors import ModelError, UsageError
from lodger.core.providers import PROVIDERS, Provider
from lodger.core.secrets import Redactor
from lodger.providers.factory import MemoryState, build_wire

# Catalogues also list models that can't chat, or that run somewhere else.
_UNFIT = (
    *("embed", "minilm", "bge-", "rerank", "whisper", "tts", "dall-e", ":cloud", "-cloud"),
    *("-image", "-audio", "-realtime", "-transcribe", "moderation", "-guard"),
)


async def discover_model(settings: Settings) -> tuple[str, str] | None:
    """A model's name and where it was found: by a provider's key, else in a running Ollama."""
    if settings.base_url:
        for provider in ("ollama", "openai"):
            if name := await _first_listed(settings, provider):
                return name, "at LODGER_BASE_URL"
        raise UsageError("No model is listed at LODGER_BASE_URL. Check it, and set LODGER_MODEL.")
    keyed = [row for row in PROVIDERS.values() if row.needs_key]
    if settings.api_key:
        for row in sorted(keyed, key=lambda row: -len(row.key_prefix)):
            if settings.api_key.startswith(row.key_prefix):
                return await _usual_model(settings, row), "for LODGER_API_KEY"
        raise UsageError("LODGER_API_KEY is set but no model is. Set LODGER_MODEL too.")
    for row in sorted(keyed, key=lambda row: row.is_free):
        if settings.env.get(row.key_variable, "").strip():
            return await _usual_model(settings, row), f"for {row.key_variable}"
    name = await _first_listed(settings, "ollama")
    return (name, "in your Ollama") if name else None


async def list_models(settings: Settings, provider: str) -> list[str]:
    """The bare names of the provider's chat models, as if it were the main model's."""
    settings = structs.replace(settings, model=f"{provider}/any")
    wire = build_wire(settings, settings.model, MemoryState(), Redactor(settings.secrets))
    wire.client.endpoint = structs.replace(wire.endpoint, label=provider)
    try:
        names = (await wire.list_models()).names
    finally:
        await wire.aclose()
    return [n for n in names if can_chat(n)]


def can_chat(name: str) -> bool:
    return name.isprintable() and not any(word in name.lower() for word in _UNFIT)


def default_among(names: list[str], provider: Provider) -> str:
    """Models are withdrawn, so a default counts only if it is listed; else its newest kin does."""
    for pattern in provider.defaults:
        if fitting := [name for name in names if fnmatchcase(name, pattern)]:
            return max(fitting, key=_version)
    return next(iter(names), "")


def _version(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"(?<![0-9])[0-9]{1,3}(?![0-9])", name)]


async def _usual_model(settings: Settings, provider: Provider) -> str:
    """If the list can't be had, the first request will say why."""
    listed = await _first_listed(settings, provider.name)
    return listed or f"{provider.name}/{provider.defaults[0]}"


async def _first_listed(settings: Settings, provider: str) -> str | None:
    """Ollama lists the model pulled last first."""
    try:
        names = await list_models(settings, provider)
    except ModelError:
        return None
    return f"{provider}/{default_among(names, PROVIDERS[provider])}" if names else None
