"""Small parts of requests and replies that several wires spell alike."""

from lodger.core.messages import AssistantMessage, Json, UserMessage
from lodger.core.model import Request
from lodger.core.text import storable, to_json

CARRY_ON = "Continue your last message from exactly where it stops, and repeat none of it."


def prefill(request: Request) -> str:
    """The start of the reply, if the request gives one."""
    last = request.messages[-1] if request.messages else None
    return last.text if isinstance(last, AssistantMessage) and not last.calls else ""


def asked_to_go_on(request: Request) -> Request:
    """For a model that takes no prefill."""
    asking = [UserMessage(CARRY_ON, origin="lodger")] if prefill(request) else []
    return request.followed_by(*asking)


def present(**fields: object) -> Json:
    """The fields that have a value. Zero and False are values."""
    return {key: value for key, value in fields.items() if value or value in (0, False)}


def arguments_text(arguments: object) -> str:
    """Servers send arguments as JSON text, as an object, or not at all."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else to_json(arguments)


def count(value: object) -> int:
    return value if isinstance(value, int) else 0


def alternatives(logprobs: list[Json] | None) -> list[dict[str, float]]:
    """For each token, the likeliest ones in its place; Ollama and OpenAI list them alike."""
    return [
        {
            storable(option["token"]): max(-9999.0, float(option["logprob"]))
            for option in sorted(_scored(entry), key=lambda option: option["logprob"])
        }
        for entry in logprobs or ()
    ]


def _scored(entry: Json) -> list[Json]:
    options = entry.get("top_logprobs") or [entry]
    return [option for option in options if option.get("logprob") is not None]
