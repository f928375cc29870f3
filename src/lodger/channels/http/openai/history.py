"""Makes a client's messages into a history that every provider accepts.

Clients trim, merge and replay their histories, so calls lose their results and results their calls.
"""

import base64
import json
import re
import secrets
from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec import Struct, structs

from lodger.channels.http.openai.request import ClientCall, ClientMessage, ContentPart, ImageUrl
from lodger.channels.photos import MAX_IMAGE_BYTES, photo_for_model
from lodger.core.errors import TooLargeError, UsageError
from lodger.core.messages import (
    AssistantMessage,
    CallStatus,
    Image,
    Json,
    Message,
    ToolCall,
    ToolResult,
    UserMessage,
)
from lodger.core.secrets import Redactor
from lodger.core.text import storable

OPENING = UserMessage("(The conversation begins.)", origin="lodger")
NO_RESULT = "(The client gave no result for this call.)"
_DATA_URL = re.compile(r"data:(image/[\w.+-]+)(?:;[\w=.-]+)*?;base64,", re.IGNORECASE)


class ClientHistory(Struct, frozen=True):
    system: str
    messages: tuple[Message, ...]


def read_history(sent: Sequence[ClientMessage], redact: Redactor) -> ClientHistory:
    system, tidy = [], _Tidy()
    for message in sent:
        text, images = _content(message)
        text = redact(storable(text))
        if message.role in ("system", "developer"):
            system.append(text)
        elif message.role == "user":
            tidy.user(text, images)
        elif message.role == "assistant":
            legacy = [ClientCall(message.function_call)] if message.function_call else []
            tidy.assistant(text, message.tool_calls or legacy, message.reasoning_content or "")
        else:
            tidy.result(str(message.tool_call_id or ""), message.name or "", text)
    return ClientHistory("\n\n".join(filter(None, system)), tidy.finished())


def unused_id(wanted: str, taken: Collection[str]) -> str:
    """Nine letters and digits is the one form of id that every server accepts."""
    return wanted if wanted and wanted not in taken else f"c{secrets.token_hex(4)}"


class _Tidy:
    def __init__(self) -> None:
        self._messages: list[Message] = []
        self._ids: set[str] = set()
        self._open: list[tuple[str, ToolCall]] = []  # unanswered calls, with the client's ids

    def user(self, text: str, images: tuple[Image, ...]) -> None:
        if not (text.strip() or images):
            return
        self._close_calls()
        if self._messages and isinstance(last := self._messages[-1], UserMessage):
            self._messages[-1] = UserMessage(f"{last.text}\n\n{text}", images=last.images + images)
        else:
            self._messages.append(UserMessage(text if text.strip() else "(No text.)", "", images))

    def assistant(self, text: str, sent: Sequence[ClientCall], reasoning: str = "") -> None:
        named = [call for call in sent if call.function.name]
        if not (text.strip() or named):
            return
        self._close_calls()
        for call in named:
            self._open_call(str(call.id or ""), call.function.name or "", call.function.arguments)
        self._say(text, reasoning)

    def result(self, client_id: str, name: str, text: str) -> None:
        if not self._open:
            self._open_call(client_id, name or "tool", {})
            self._say("")
        likeness = [(bool(sent) and sent == client_id, c.name == name) for sent, c in self._open]
        _, call = self._open.pop(likeness.index(max(likeness)))
        self._messages.append(ToolResult(call.id, call.name, text or "(No output.)", _status(text)))

    def finished(self) -> tuple[Message, ...]:
        self._close_calls()
        opens_well = self._messages and isinstance(self._messages[0], UserMessage)
        return tuple(self._messages) if opens_well else (OPENING, *self._messages)

    def _open_call(self, client_id: str, name: str, arguments: object) -> None:
        call = ToolCall(unused_id(client_id, self._ids), name, _arguments(arguments))
        self._ids.add(call.id)
        self._open.append((client_id, call))

    def _say(self, text: str, reasoning: str = "") -> None:
        message = AssistantMessage(text, tuple(call for _, call in self._open), reasoning)
        if self._messages and isinstance(last := self._messages[-1], AssistantMessage):
            self._messages[-1] = structs.replace(message, text=f"{last.text}\n\n{text}".strip())
        else:
            self._messages.append(message)

    def _close_calls(self) -> None:
        self._messages += [ToolResult(c.id, c.name, NO_RESULT, "aborted") for _, c in self._open]
        self._open = []


def _status(result: str) -> CallStatus:
    """The API has no field for a failure, so clients put one in the result's JSON."""
    with suppress(ValueError, RecursionError, AttributeError):
        return "error" if json.loads(result).get("error") else "ok"
    return "ok"


def _content(message: ClientMessage) -> tuple[str, tuple[Image, ...]]:
    content = message.content
    if content is None or isinstance(content, str):
        return content or "", ()
    if not isinstance(content, list):
        return json.dumps(content, ensure_ascii=False), ()
    parts = [ContentPart(text=part) if isinstance(part, str) else part for part in content]
    if other := next((p for p in parts if p.type in ("file", "input_audio")), None):
        raise UsageError(f"Content of type {other.type!r} is not supported. Send text or images.")
    text = "\n".join(filter(None, (part.text or part.refusal for part in parts)))
    return text, tuple(_image(part.image_url) for part in parts if part.image_url)


def _image(source: ImageUrl | str) -> Image:
    url = source if isinstance(source, str) else source.url
    head = _DATA_URL.match(url[:200])
    if head is None:
        raise UsageError("lodger fetches no image for a client. Send it as a base64 data: URL.")
    try:
        data = base64.b64decode(url[head.end() :] + "==")
    except ValueError:
        raise UsageError("An image is not valid base64. Encode it again.") from None
    if len(data) <= MAX_IMAGE_BYTES:  # the client has chosen its size
        return Image(head[1].lower(), data)
    if scaled := photo_for_model("in the request", data):
        return scaled
    raise TooLargeError(
        f"An image is over {MAX_IMAGE_BYTES >> 20} MiB, and is not of a kind that lodger can "
        "scale. Send it as JPEG, PNG, WebP or GIF."
    )


def _arguments(arguments: object) -> Json:
    """Those of a past call, which will never run again; what can't be read is kept as text."""
    if isinstance(arguments, str) and arguments.strip():
        try:
            arguments = json.loads(storable(json.dumps(json.loads(arguments), ensure_ascii=False)))
        except (ValueError, RecursionError):
            return {"arguments": arguments}
    return arguments if isinstance(arguments, dict) else {}
