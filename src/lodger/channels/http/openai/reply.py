"""An answer in OpenAI's shapes, whole or in chunks."""

import secrets
from collections.abc import Awaitable, Callable
from typing import Literal

from msgspec import Struct

from lodger.channels.append_only import AppendOnly
from lodger.channels.http.outlet import Outlet
from lodger.core.events import Emit, Event, Retract, Text, catch_up
from lodger.core.messages import AssistantMessage, Json, ToolCall
from lodger.core.record import Status, Usage
from lodger.core.text import to_json

FinishReason = Literal["stop", "length", "tool_calls"]


class Details(Struct, rename="camel", omit_defaults=True):
    """What OpenAI's shape has no place for."""

    status: Status
    model: str
    recoveries: tuple[str, ...]
    session_id: str = ""
    turn_id: int = 0


class ClientAnswer(Struct):
    message: AssistantMessage
    finish: FinishReason
    usage: Usage
    details: Details


class CompletionChoice(Struct):
    message: Json
    finish_reason: FinishReason
    index: int = 0
    logprobs: None = None


class Completion(Struct):
    id: str
    created: int
    model: str
    choices: list[CompletionChoice]
    usage: Json
    lodger: Details
    object: str = "chat.completion"


def completion(model: str, created: int, answer: ClientAnswer) -> Completion:
    said = answer.message
    message: Json = {"role": "assistant", "content": said.text or None, "refusal": None}
    if said.calls:
        message["tool_calls"] = [_call(call) for call in said.calls]
    if said.reasoning:
        message["reasoning_content"] = said.reasoning
    choices = [CompletionChoice(message, answer.finish)]
    return Completion(_new_id(), created, model, choices, _usage(answer.usage), answer.details)


class Chunks:
    """Writes one answer as `chat.completion.chunk` events."""

    def __init__(self, model: str, created: int, outlet: Outlet) -> None:
        kind = "chat.completion.chunk"
        self._head = {"id": _new_id(), "object": kind, "created": created, "model": model}
        self._outlet, self._write = outlet, outlet.write
        self._held: list[str] = []  # text for a client that is behind, to go as one chunk
        self._text = AppendOnly(self._send_text)
        self._draft = ""
        self._begun = self._over = False
        self.sent = ""

    async def relay(self, produce: Callable[[Emit], Awaitable[ClientAnswer]]) -> ClientAnswer:
        """Send the answer's text as it comes."""
        try:
            answer = await produce(self._hear)
            for event in catch_up(self._draft, answer.message.text):
                self._hear(event)
            self._over = not answer.message.text
        except BaseException:
            self._over = True
            raise
        finally:
            self._text.close()
        return answer

    def finish(self, answer: ClientAnswer, include_usage: bool) -> None:
        if answer.message.reasoning:
            self._send({"reasoning_content": answer.message.reasoning})
        for index, call in enumerate(answer.message.calls):
            self._send({"tool_calls": [{"index": index, **_call(call)}]})
        self._send({}, answer.finish, lodger=answer.details)
        if include_usage:
            self._write({**self._head, "choices": [], "usage": _usage(answer.usage)})
        self._write("[DONE]")

    def _hear(self, event: Event) -> None:
        if isinstance(event, Text | Retract):
            self._draft = self._draft + event.text if isinstance(event, Text) else ""
            self._text.feed(event)

    def _send_text(self, text: str) -> None:
        if self._over:
            return
        self.sent += text
        if self._held:
            self._held.append(text)
        elif self._outlet.is_behind:
            self._held = [text]
            self._outlet.write_later(self._release)
        else:
            self._send({"content": text})

    def _release(self) -> list[Json]:
        text, self._held = "".join(self._held), []
        return [self._chunk({"content": text})]

    def _send(self, delta: Json, finish: FinishReason | None = None, **more: object) -> None:
        if not self._begun:
            self._begun = True
            self._send({"role": "assistant", "content": ""})
        self._write(self._chunk(delta, finish) | more)

    def _chunk(self, delta: Json, finish: FinishReason | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
        return {**self._head, "choices": [choice]}


def _new_id() -> str:
    return f"chatcmpl-{secrets.token_hex(12)}"


def _call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": to_json(call.args)}
    return {"id": call.id, "type": "function", "function": function}


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
