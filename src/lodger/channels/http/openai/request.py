"""A chat completion request, as clients really send it. Fields not named here are ignored."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from lodger.channels.http.schemas import check_schema
from lodger.core.errors import UsageError
from lodger.core.messages import Json
from lodger.core.model import Sampling, ToolSpec

MODELS = ("lodger", "guarded")
MAX_MESSAGES = 10_000
MAX_TOOLS = 512

Penalty = Annotated[float, Meta(ge=-2, le=2)]
Tokens = Annotated[int, Meta(ge=-1, le=2**31)]  # some clients say -1 or 0 for "no limit"


class ImageUrl(Struct):
    url: str


class ContentPart(Struct):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None
    image_url: ImageUrl | str | None = None


class CalledFunction(Struct):
    name: str | None = None
    arguments: Any = None


class ClientCall(Struct):
    function: CalledFunction
    id: str | int | None = None


class ClientMessage(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart | str] | Json | float | bool | None = None
    name: str | None = None
    tool_calls: list[ClientCall] | None = None
    function_call: CalledFunction | None = None
    tool_call_id: str | int | None = None
    reasoning_content: str | None = None

    @property
    def text(self) -> str:
        """Its first piece of text."""
        first = self.content[0] if isinstance(self.content, list) and self.content else self.content
        return (first.text or "") if isinstance(first, ContentPart) else str(first or "")


class Function(Struct):
    name: Annotated[str, Meta(min_length=1, max_length=256)]
    description: str | None = None
    parameters: Json | None = None


class ClientTool(Struct):
    function: Function


class NamedSchema(Struct):
    schema: Json | None = None


class ResponseFormat(Struct):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: NamedSchema | None = None


class StreamOptions(Struct):
    include_usage: bool | None = None


class CompletionRequest(Struct):
    model: Annotated[str, Meta(extra_json_schema={"enum": list(MODELS)})]  # any other is a 404
    messages: Annotated[list[ClientMessage], Meta(min_length=1, max_length=MAX_MESSAGES)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    tools: Annotated[list[ClientTool], Meta(max_length=MAX_TOOLS)] | None = None
    tool_choice: Literal["auto", "none", "required", "any"] | ClientTool | None = None
    parallel_tool_calls: bool | None = None
    response_format: ResponseFormat | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_tokens: Tokens | None = None
    max_completion_tokens: Tokens | None = None
    stop: str | list[str] | None = None
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | None = None
    frequency_penalty: Penalty | None = None
    presence_penalty: Penalty | None = None
    reasoning_effort: str | None = None
    n: Literal[1] | None = None
    user: str | None = None

    def sampling(self, temperature: float | None, think: bool | None) -> Sampling:
        """The client's settings, over the owner's two."""
        stop = [self.stop] if isinstance(self.stop, str) else self.stop or []
        return Sampling(
            temperature=temperature if self.temperature is None else self.temperature,
            top_p=self.top_p,
            max_tokens=max(self.max_completion_tokens or self.max_tokens or 0, 0) or None,
            stop=tuple(filter(None, stop)),
            seed=self.seed,
            frequency_penalty=self.frequency_penalty,
            presence_penalty=self.presence_penalty,
            think=self.reasoning_effort != "none" if self.reasoning_effort else think,
        )

    def reply_schema(self) -> Json | None:
        wanted = self.response_format
        if wanted is None or wanted.type == "text":
            return None
        return check_schema(
            (wanted.json_schema and wanted.json_schema.schema) or {"type": "object"}
        )

    def lent_tools(self) -> tuple[tuple[ToolSpec, ...], Literal["auto", "none", "required"]]:
        """A choice of one function is that function alone, required."""
        specs = {tool.function.name: _spec(tool.function) for tool in self.tools or ()}
        choice = self.tool_choice or "auto"
        if isinstance(choice, ClientTool):
            if choice.function.name not in specs:
                raise UsageError(f"tool_choice names {choice.function.name!r}. Add it to `tools`.")
            return (specs[choice.function.name],), "required"
        if choice == "auto" or choice == "none":
            return tuple(specs.values()), choice
        if not specs:
            raise UsageError("tool_choice requires a call, but `tools` is empty.")
        return tuple(specs.values()), "required"


def _spec(function: Function) -> ToolSpec:
    parameters = function.parameters or {"type": "object", "properties": {}}
    return ToolSpec(function.name, function.description or "", parameters)
