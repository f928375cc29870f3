"""Stacks the layers into the one model that the rest of lodger sees."""

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.model import Model
from lodger.core.ports import State
from lodger.core.secrets import Redactor
from lodger.providers.endpoint import find_endpoint
from lodger.providers.fallback import WithFallback
from lodger.providers.retry import Retrying
from lodger.providers.slots import Limited
from lodger.providers.tool_mode import ToolMode
from lodger.providers.vision import Sighted
from lodger.providers.wire import Wire

NO_MODEL = (
    "No model is set. Run `lodger setup`, or set LODGER_MODEL; "
    "with LODGER_MODEL=local, lodger downloads one and runs it itself."
)


class MemoryState(dict[str, str]):
    """A `State` that lasts as long as the process."""

    def set(self, key: str, value: str) -> None:
        self[key] = value


def build_model(settings: Settings, name: str, state: State, redact: Redactor) -> Model:
    """From the outside in: fallback, images, tool mode, retries, slots, the wire. No I/O."""
    if not name:
        raise UsageError(NO_MODEL)

    def dependable(wire: Wire, hasty: bool = False) -> Model:
        limited = Limited(wire, wire.endpoint.server, settings.model_slots, wire.pace.primed_at)
        return Retrying(limited, hasty)

    def able(name: str, hasty: bool = False) -> Model:
        wire = build_wire(settings, name, state, redact)
        model = ToolMode(dependable(wire, hasty), settings.tool_mode, state, wire.endpoint.identity)
        return Sighted(model, eyes, state)

    eyes = None
    if settings.vision_model:
        eyes = dependable(build_wire(settings, settings.vision_model, state, redact))
    names = [name, *(spare for spare in settings.fallback_models if spare != name)]
    main, *spares = (able(each, hasty=each != names[-1]) for each in names)
    return WithFallback(main, spares, state) if spares else main


def build_wire(settings: Settings, name: str, state: State, redact: Redactor) -> Wire:
    """The bare model: one attempt a request, and native tools."""
    endpoint = find_endpoint(settings, name)
    if endpoint.provider.name == "local":
        from lodger.providers.local.llama import file_for_llama
        from lodger.providers.local.llama_wire import LlamaWire
        from lodger.providers.local.ollama_wire import ManagedOllamaWire

        if file := file_for_llama(settings, endpoint.model):
            return LlamaWire(endpoint, settings, state, redact, file)
        return ManagedOllamaWire(endpoint, settings, state, redact)
    if endpoint.provider.wire == "ollama":
        from lodger.providers.ollama import OllamaWire

        return OllamaWire(endpoint, settings, state, redact)
    if endpoint.provider.wire == "anthropic":
        from lodger.providers.anthropic import AnthropicWire

        return AnthropicWire(endpoint, settings, state, redact)
    from lodger.providers.responses import EitherWire

    return EitherWire(endpoint, settings, state, redact)
