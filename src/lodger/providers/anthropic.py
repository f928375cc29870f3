"""Anthropic's Messages wire, with prompt caching."""

import base64
import re
from typing import Literal
from urllib.parse import quote

from lodger.core.messages import AssistantMessage, Json, Message, ToolResult, UserMessage
from lodger.core.model import ModelInfo, RawCall, Reply, Request
from lodger.core.record import Usage
from lodger.core.text import storable
from lodger.providers.faults import WireError
from lodger.providers.fields import arguments_text, asked_to_go_on, count, prefill, present
from lodger.providers.tool_schema import one_object
from lodger.providers.wire import ReplyReader, ServerOffer, Wire

CONTEXT = 200000
MAX_TOKENS = 8192
CACHED = {"type": "ephemeral"}
_THOUGHTS = ("thinking", "redacted_thinking")
_CHOICES = {"none": {"type": "none"}, "required": {"type": "any"}}
_FINISHES: dict[str, Literal["length", "refusal"]] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class AnthropicWire(Wire):
    path = "/v1/messages"
    optional = {
        "output_config": ("schema", "output format"),
        "tool_choice": ("forced tool", "Forced tool"),
        **dict.fromkeys(("thinking", "cache_control"), ()),
    }
    _prefills = True

    def build(self, request: Request, info: ModelInfo) -> Json | None:
        """No temperature or top_p: recent models refuse them."""
        if not request.messages:
            return None
        sampling = self.sampling(request)
        if not self._prefills:
            request = asked_to_go_on(request)
        tools: list[Json] = [
            {"name": tool.name, "description": tool.description}
            | {"input_schema": one_object(tool.parameters)}
            for tool in request.tools
        ]
        system = _text(request.system)
        # One breakpoint ends the prefix that all conversations share; the top-level one follows
        # the end of this conversation.
        if shared := system or tools:
            shared[-1]["cache_control"] = CACHED
        constrained = request.schema is not None and not request.offered and not prefill(request)
        wanted = {"format": {"type": "json_schema", "schema": request.schema}}
        thinks = sampling.think and request.tool_choice != "required" and not prefill(request)
        return present(
            model=self.endpoint.model,
            max_tokens=sampling.max_tokens or MAX_TOKENS,
            tools=tools,
            tool_choice=_CHOICES.get(request.tool_choice) if tools else None,
            system=system,
            messages=_turns(request.messages),
            cache_control=CACHED,
            stream=request.stream,
            stop_sequences=[stop for stop in sampling.stop if stop.strip()],
            output_config=wanted if constrained else None,
            thinking={"type": "adaptive"} if thinks else None,
        )

    def gets_round(self, error: WireError, sent: Request) -> bool:
        if is_refused := bool(self._prefills and prefill(sent) and "prefill" in error.said.lower()):
            self._prefills = False
        return is_refused

    def reader(self, request: Request) -> ReplyReader:
        return AnthropicReader()

    def assume(self) -> ModelInfo:
        return ModelInfo(self.settings.num_ctx or CONTEXT, vision=True)

    async def describe(self) -> ModelInfo:
        facts = await self.client.fetch(f"/v1/models/{quote(self.endpoint.model, safe='')}")
        return ModelInfo(count(facts.get("max_input_tokens")) or CONTEXT, vision=True)

    async def catalogue(self) -> ServerOffer:
        rows = (await self.client.fetch("/v1/models?limit=1000"))["data"]
        return ServerOffer([str(row["id"]) for row in rows])


class AnthropicReader(ReplyReader):
    def __init__(self) -> None:
        self._blocks: dict[int, Json] = {}
        self._inputs: dict[int, list[str]] = {}
        self._usage: Json = {}
        self._stop = ""

    def feed(self, item: Json) -> str:
        kind, delta = item.get("type"), item.get("delta") or {}
        usage = (item.get("message") or item).get("usage") or {}
        self._usage |= {name: value for name, value in usage.items() if value is not None}
        self._stop = delta.get("stop_reason") or item.get("stop_reason") or self._stop
        self.finished |= bool(self._stop) or kind in ("message", "message_stop")
        if kind == "message":
            self._blocks = dict(enumerate(item["content"]))
            return "".join(block["text"] for block in item["content"] if block["type"] == "text")
        if kind == "content_block_start":
            block = self._blocks[item["index"]] = item["content_block"]
            return block.get("text") or ""
        if kind == "content_block_delta":
            block = self._blocks[item["index"]]
            for name in delta.keys() & {"thinking", "signature"}:
                block[name] = block.get(name, "") + delta[name]
            self._inputs.setdefault(item["index"], []).append(delta.get("partial_json") or "")
            return delta.get("text") or ""
        return ""

    def reply(self, text: str) -> Reply:
        cached = count(self._usage.get("cache_read_input_tokens"))
        fresh = (count(self._usage.get(f"{kind}input_tokens")) for kind in ("", "cache_creation_"))
        usage = Usage(cached + sum(fresh), count(self._usage.get("output_tokens")), cached)
        if self._stop == "schema_enforcement_failed":
            return Reply(usage=usage)
        blocks = self._blocks.values()
        calls = tuple(
            RawCall(block.get("id") or "", block["name"], storable(self._input(index, block)))
            for index, block in self._blocks.items()
            if block["type"] == "tool_use" and self._stop != "refusal"
        )
        # Thinking must go back as it was and where it was, so the other blocks leave a mark.
        layout = [b if b["type"] in _THOUGHTS else {"type": b["type"]} for b in blocks]
        signed = any(block.get("signature") or block.get("data") for block in layout)
        paused = self._stop == "pause_turn" and not calls  # recovery sends it back to continue
        return Reply(
            text,
            reasoning=storable("".join(block.get("thinking", "") for block in blocks)),
            calls=calls,
            finish="length" if paused else _FINISHES.get(self._stop, "stop"),
            usage=usage,
            opaque={"anthropic": layout} if signed else None,
        )

    def _input(self, index: int, block: Json) -> str:
        return "".join(self._inputs.get(index, ())) or arguments_text(block.get("input"))


def _turns(messages: tuple[Message, ...]) -> list[Json]:
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if isinstance(message, AssistantMessage) else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += _blocks(message)
        else:
            turns.append({"role": role, "content": _blocks(message)})
    for turn in turns:
        turn["content"].sort(key=lambda block: block["type"] != "tool_result")
        turn["content"] = turn["content"] or _text("(empty)")
    if turns[-1]["role"] == "assistant" and "text" in (last := turns[-1]["content"][-1]):
        last["text"] = last["text"].rstrip()  # a prefill may not end in white space
    return turns


def _blocks(message: Message) -> list[Json]:
    if isinstance(message, UserMessage):
        sources = (
            {
                "type": "base64",
                "media_type": i.media_type,
                "data": base64.b64encode(i.data).decode(),
            }
            for i in message.images
        )
        return [{"type": "image", "source": source} for source in sources] + _text(message.content)
    if isinstance(message, ToolResult):
        result = {"type": "tool_result", "tool_use_id": _id(message.call_id)}
        content = message.text if message.text.strip() else "(no output)"
        return [result | present(content=content, is_error=message.status != "ok" or None)]
    unplaced = {
        "text": _text(message.text),
        "tool_use": [
            {"type": "tool_use", "id": _id(call.id), "name": call.name, "input": call.args}
            for call in message.calls
        ],
    }
    blocks = []
    for block in (message.opaque or {}).get("anthropic", ()):
        if block["type"] in _THOUGHTS:
            blocks.append(block)
        elif unplaced.get(block["type"]):
            blocks.append(unplaced[block["type"]].pop(0))
    return blocks + unplaced["text"] + unplaced["tool_use"]


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _id(call_id: str) -> str:
    """Another provider's ids may hold characters that this one refuses."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda found: f"_{ord(found[0]):x}", call_id)
