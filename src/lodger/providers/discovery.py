"""Finds a model for an owner who has named none."""

from msgspec import structs

from lodger.config import Settings
from lodger.core.errors import ModelError, UsageError
from lodger.core.secrets import Redactor
from lodger.providers.factory import MemoryState, build_wire
from lodger.providers.table import PROVIDERS, find_endpoint

_KEY_PREFIXES = {"sk-ant-": "anthropic", "sk-or-": "openrouter", "sk-": "openai"}
# Catalogues also list models that can't chat, or that run somewhere else.
_UNFIT = ("embed", "minilm", "bge-", "rerank", "whisper", "tts", "dall-e", ":cloud", "-cloud")


async def discover_model(settings: Settings) -> tuple[str, str] | None:
    """A model's name and where it was found: by a provider's key, else in a running Ollama."""
    if settings.base_url:
        for provider in ("ollama", "openai"):
            if name := await _first_listed(settings, provider):
                return name, "at LODGER_BASE_URL"
        raise UsageError("No model is listed at LODGER_BASE_URL. Check it, and set LODGER_MODEL.")
    if settings.api_key:
        for prefix, provider in _KEY_PREFIXES.items():
            if settings.api_key.startswith(prefix):
                return await _usual_model(settings, provider), "for LODGER_API_KEY"
        raise UsageError("LODGER_API_KEY is set but no model is. Set LODGER_MODEL too.")
    for row in PROVIDERS.values():
        if row.needs_key and settings.env.get(row.key_variable, "").strip():
            return await _usual_model(settings, row.name), f"for {row.key_variable}"
    name = await _first_listed(settings, "ollama")
    return (name, "in your Ollama") if name else None


async def list_models(settings: Settings, provider: str) -> list[str]:
    """The bare names of the provider's chat models, as if it were the main model's."""
    settings = structs.replace(settings, model=f"{provider}/any")
    wire = build_wire(settings, settings.model, MemoryState(), Redactor(settings.secrets))
    wire.client.endpoint = structs.replace(wire.endpoint, label=provider)
    try:
        names = await wire.list_models()
    finally:
        await wire.aclose()
    return [n for n in names if n.isprintable() and not any(w in n.lower() for w in _UNFIT)]


async def _usual_model(settings: Settings, provider: str) -> str:
    usual = f"{provider}/{PROVIDERS[provider].default_model}"
    if find_endpoint(settings, usual).official:
        return usual
    return await _first_listed(settings, provider) or usual


async def _first_listed(settings: Settings, provider: str) -> str | None:
    """Ollama lists the model pulled last first."""
    try:
        names = await list_models(settings, provider)
    except ModelError:
        return None
    usual = PROVIDERS[provider].default_model
    return f"{provider}/{usual if usual in names else names[0]}" if names else None
