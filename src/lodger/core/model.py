"""The port to a language model, and what passes through it."""

from collections.abc import AsyncIterator
from typing import Literal, Protocol

from msgspec import Struct, structs

from lodger.core.events import Recovered, Retract, Text
from lodger.core.messages import Json, Message
from lodger.core.record import Usage

DISPATCH = "dispatch_skill"  # the tool that runs any skill


class Example(Struct, frozen=True):
    """A worked example: what a user says, and the arguments that serve it."""

    request: str
    args: Json


class ToolSpec(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str
    parameters: Json
    examples: tuple[Example, ...] = ()  # for guided mode; never sent as part of a native tool


class SkillSpec(Struct, frozen=True, omit_defaults=True):
    """A skill that `dispatch_skill` can run. Each example's arguments are `{"args": ...}`."""

    name: str
    description: str
    examples: tuple[Example, ...] = ()
    by_hand: bool = False  # the model is not told of it


class Sampling(Struct, frozen=True, omit_defaults=True):
    """None leaves a setting to the provider."""

    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    stop: tuple[str, ...] = ()
    seed: int | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    think: bool | None = None
    top_logprobs: int = 0


class Request(Struct, frozen=True, omit_defaults=True):
    """One request. If `messages` ends with an assistant's text, the model continues it."""

    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    skills: tuple[SkillSpec, ...] = ()  # already named in `dispatch_skill`'s description
    # `none` forbids calls, while a wire that can keeps the definitions for its cache.
    tool_choice: Literal["auto", "none", "required"] = "auto"
    schema: Json | None = None  # asked of the server, which may ignore it
    sampling: Sampling = Sampling()
    stream: bool = True
    use_fallback: bool = False
    background: bool = False  # waits behind people for a slot on the model
    fixed: int = 0  # how many of the messages begin every conversation

    @property
    def offered(self) -> tuple[ToolSpec, ...]:
        """The tools that the model may call in reply."""
        return () if self.tool_choice == "none" else self.tools

    def followed_by(self, *messages: Message) -> "Request":
        return structs.replace(self, messages=(*self.messages, *messages))


class RawCall(Struct, frozen=True):
    """A native call as the server sent it. Only recovery makes a `ToolCall` of it."""

    id: str
    name: str
    arguments: str  # JSON text, if all went well


class Reply(Struct, frozen=True, omit_defaults=True):
    """All that the model said, before recovery."""

    text: str = ""
    reasoning: str = ""
    calls: tuple[RawCall, ...] = ()
    # `failed_call`: the server rejected its own model's call, and `text` is what it quoted.
    finish: Literal["stop", "length", "refusal", "failed_call"] = "stop"
    model: str = ""  # the one that answered, as `provider/NAME`
    usage: Usage = Usage()
    opaque: Json | None = None
    logprobs: tuple[dict[str, float], ...] = ()  # for each token, its likeliest alternatives


class ModelInfo(Struct, frozen=True):
    context: int  # the window in use, in tokens
    tools: bool = True
    vision: bool = False
    local: bool = False  # on the owner's hardware: worth keeping warm, and idle requests are free
    parameters: int = 0  # its size, where the server says
    is_unproven: bool = False  # its server shows no template, so only a trial tells if tools work


ModelEvent = Text | Retract | Recovered | Reply


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def has_fallback(self) -> bool: ...

    async def info(self) -> ModelInfo:
        """Cached, and never raises: a server that won't say gets cautious defaults."""
        ...

    def stream(self, request: Request) -> AsyncIterator[ModelEvent]:
        """Raw text as it arrives, then one `Reply`; or raise `ModelError`.

        An unstreamed request yields the same events. `Retract` voids the text before a retry.
        """
        ...

    async def aclose(self) -> None: ...


async def complete(model: Model, request: Request) -> Reply:
    """The whole reply, with no recovery."""
    replies = [event async for event in model.stream(request) if isinstance(event, Reply)]
    return replies[-1]
