"""OpenAI's Responses wire, for the models that take tools nowhere else. Nothing is stored there."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Literal

from msgspec import structs

from lodger.config import Settings
from lodger.core.messages import Json, Message, ToolResult, UserMessage
from lodger.core.model import ModelEvent, ModelInfo, RawCall, Reply, Request
from lodger.core.ports import State
from lodger.core.record import Usage
from lodger.core.secrets import Redactor
from lodger.core.text import storable, to_json
from lodger.providers.endpoint import Endpoint
from lodger.providers.faults import ServerError, WireError
from lodger.providers.fields import arguments_text, asked_to_go_on, count, present
from lodger.providers.openai import OpenAIWire, data_url
from lodger.providers.tool_schema import one_object
from lodger.providers.wire import ReplyReader

FEWEST_TOKENS = 16  # that the API takes as a limit
_ENDS = ("response.completed", "response.incomplete", "response.failed")
_FINISHES: dict[str, Literal["length", "refusal"]] = {
    "max_output_tokens": "length",
    "content_filter": "refusal",
}


class ResponsesWire(OpenAIWire):
    path = "/responses"
    optional = {
        "text": ("json_schema",),
        "include": ("Encrypted content is not supported",),
        **dict.fromkeys(("reasoning", "temperature", "top_p", "tool_choice"), ()),
    }

    def build(self, request: Request, info: ModelInfo) -> Json | None:
        if not request.messages:
            return None
        sampling, most = self.sampling(request), request.sampling.max_tokens
        tools = [
            {"type": "function", "name": tool.name, "description": tool.description}
            # Strict is the default here, and would make every optional argument a needed one.
            | {"parameters": one_object(tool.parameters), "strict": False}
            for tool in request.tools
        ]
        wanted = {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": False}
        effort = {"effort": "medium" if sampling.think else "low"}  # some refuse `none`
        return present(
            model=self.endpoint.model,
            instructions=request.system,
            input=[item for each in asked_to_go_on(request).messages for item in _items(each)],
            tools=tools,
            tool_choice=request.tool_choice if tools and request.tool_choice != "auto" else None,
            text={"format": wanted} if request.schema is not None and not request.offered else None,
            reasoning=None if sampling.think is None else effort,
            max_output_tokens=most and max(most, FEWEST_TOKENS),
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            stream=request.stream,
            store=False,
            include=["reasoning.encrypted_content"],
        )

    def reader(self, request: Request) -> ReplyReader:
        return ResponsesReader()


class EitherWire(OpenAIWire):
    """Chat completions, until the server says that this model can't have tools there.

    Then Responses; and where a proxy lacks that too, chat completions with no reasoning.
    """

    def __init__(
        self, endpoint: Endpoint, settings: Settings, state: State, redact: Redactor
    ) -> None:
        super().__init__(endpoint, settings, state, redact)
        self._responses = ResponsesWire(endpoint, settings, state, redact)
        self._key = f"wire:{endpoint.identity}"
        self._way: str | None = None

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        if self._way is None:
            self._way = self._state.get(self._key) or "chat"
        tried = set()
        while True:
            tried.add(way := self._way)
            try:
                async with aclosing(self._stream_by(way, request)) as events:
                    async for event in events:
                        yield event
                return
            except WireError as error:
                if (other := _way_round(way, error)) in (None, *tried):
                    raise
                assert other
                self._way = other
                self._state.set(self._key, other)

    async def aclose(self) -> None:
        await self._responses.aclose()
        await super().aclose()

    def _stream_by(self, way: str, request: Request) -> AsyncGenerator[ModelEvent]:
        if way == "responses":
            return self._responses.stream(request)
        if way == "unreasoning" and request.tools:
            sampling = structs.replace(request.sampling, think=False)
            request = structs.replace(request, sampling=sampling)
        return super().stream(request)


def _way_round(way: str, error: WireError) -> str | None:
    if way == "responses":
        return "unreasoning" if error.status in (404, 405, 501) else None
    said = error.said.lower()
    is_pointed_on = "/responses" in said or "responses api" in said
    return "responses" if is_pointed_on or ("reasoning_effort" in said and "tool" in said) else None


class ResponsesReader(ReplyReader):
    def __init__(self) -> None:
        self._items: dict[int, Json] = {}
        self._response: Json = {}
        self._has_spoken = False

    def feed(self, item: Json) -> str:
        kind = item.get("type")
        if kind == "error":
            raise ServerError(item)
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            self._has_spoken = True
            return str(item["delta"])
        if kind == "response.output_item.done":
            self._items[item.get("output_index", len(self._items))] = item["item"]
        elif kind in _ENDS or (kind is None and "output" in item):
            self._response = item["response"] if kind else item
            if self._response.get("error") or self._response.get("status") == "failed":
                raise ServerError(self._response.get("error") or "the model failed mid-reply")
            self._items = dict(enumerate(self._response.get("output") or ())) or self._items
            self.finished = True
            parts = () if self._has_spoken else self._parts("message", "content")
            return "".join(part.get("text") or part.get("refusal") or "" for part in parts)
        return ""

    def reply(self, text: str) -> Reply:
        usage = self._response.get("usage") or {}
        why = (self._response.get("incomplete_details") or {}).get("reason", "")
        refuses = any(part.get("refusal") for part in self._parts("message", "content"))
        thoughts = [
            {
                key: item[key]
                for key in ("type", "id", "summary", "encrypted_content")
                if key in item
            }
            for item in self._of("reasoning")
            if item.get("encrypted_content")
        ]
        fields = ("call_id", "name", "arguments")
        return Reply(
            text,
            reasoning=storable("".join(p["text"] for p in self._parts("reasoning", "summary"))),
            calls=tuple(
                RawCall(*(storable(arguments_text(call.get(field))) for field in fields))
                for call in self._of("function_call")
            ),
            finish="refusal" if refuses else _FINISHES.get(why, "stop"),
            usage=Usage(
                input_tokens=count(usage.get("input_tokens")),
                output_tokens=count(usage.get("output_tokens")),
                cached_tokens=count((usage.get("input_tokens_details") or {}).get("cached_tokens")),
            ),
            opaque={"responses": thoughts} if thoughts else None,
        )

    def _of(self, kind: str) -> list[Json]:
        return [item for item in self._items.values() if item.get("type") == kind]

    def _parts(self, kind: str, field: str) -> list[Json]:
        return [part for item in self._of(kind) for part in item.get(field) or ()]


def _items(message: Message) -> list[Json]:
    if isinstance(message, UserMessage):
        parts: list[Json] = [{"type": "input_text", "text": message.content}]
        parts += [
            {"type": "input_image", "image_url": data_url(image), "detail": "auto"}
            for image in message.images
        ]
        return [{"role": "user", "content": parts if message.images else message.content}]
    if isinstance(message, ToolResult):
        result = {"call_id": message.call_id, "output": message.text}
        return [{"type": "function_call_output", **result}]
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name}
        | {"arguments": to_json(call.args)}
        for call in message.calls
    ]
    words = [{"role": "assistant", "content": message.text}] if message.text else []
    return [*(message.opaque or {}).get("responses", ()), *words, *calls]
