"""Ollama's native wire. Every request carries the same load options, so none reloads the model."""

import asyncio
import base64
import os
import re
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from pathlib import Path

from msgspec import structs

from lodger.config import Settings
from lodger.core.errors import ModelError, UsageError
from lodger.core.messages import Json, Message, ToolResult, UserMessage
from lodger.core.model import ModelEvent, ModelInfo, RawCall, Reply, Request
from lodger.core.ports import State
from lodger.core.record import Usage
from lodger.core.secrets import Redactor
from lodger.core.text import storable
from lodger.providers.chat_template import ChatTemplate, template_of
from lodger.providers.endpoint import Endpoint
from lodger.providers.faults import WireError
from lodger.providers.fields import alternatives, arguments_text, count, present
from lodger.providers.http import LOOKUP_SECONDS
from lodger.providers.keep_alive import ollama_duration
from lodger.providers.ollama_schema import simplify
from lodger.providers.openai import MAX_TOP_LOGPROBS, function_tool
from lodger.providers.template_check import go_template_carries_tools
from lodger.providers.tool_schema import one_object
from lodger.providers.wire import DEFAULT_CONTEXT, ReplyReader, ServerOffer, Wire

# A low temperature asks for exact words, which Ollama's default penalty on repeats would garble.
EXACT_BELOW = 0.5
READS_TEMPLATES = (0, 30)  # the first version that applies a GGUF file's own
STAYS_SECONDS = 10  # a model that answered so lately is taken to be loaded still


class OllamaWire(Wire):
    """Ollama before 0.30 ignores most models' own templates. Then the prompt is written here."""

    path = "/api/chat"
    optional = {"think": (), "format": ("schema",), "logprobs": ()}

    def __init__(
        self, endpoint: Endpoint, settings: Settings, state: State, redact: Redactor
    ) -> None:
        super().__init__(endpoint, settings, state, redact)
        self._keep_alive = ollama_duration(settings.keep_alive)
        self._thinks = True
        self._answered = -float("inf")
        self._template: ChatTemplate | UsageError | None = None

    def build(self, request: Request, info: ModelInfo) -> Json | None:
        """With no messages, the request only loads the model."""
        if not request.messages and self._keep_alive == 0:
            return None
        sampling = self.sampling(request)
        exact = sampling.temperature is not None and sampling.temperature < EXACT_BELOW
        has_system = request.system and request.messages
        system = [{"role": "system", "content": request.system}] if has_system else []
        messages = system + [_message(message) for message in request.messages]
        tools = [
            function_tool(tool, simplify(one_object(tool.parameters))) for tool in request.offered
        ]
        if self._template is None:
            asked = {"messages": messages} | present(tools=tools)
        else:
            asked = self._written_out(self._template, messages, bool(sampling.think))
        return asked | present(
            model=self.endpoint.model,
            format=None if request.offered else request.schema,  # a format suppresses calls
            stream=request.stream,
            think=sampling.think and self._thinks,
            logprobs=bool(sampling.top_logprobs) or None,
            top_logprobs=min(sampling.top_logprobs, MAX_TOP_LOGPROBS) or None,
            keep_alive=self._keep_alive,
            truncate=False,  # by default, Ollama drops what does not fit without a word
            shift=False,
            options=present(
                num_ctx=info.context,
                temperature=sampling.temperature,
                repeat_penalty=1.0 if exact else None,
                top_p=sampling.top_p,
                num_predict=sampling.max_tokens,
                stop=sampling.stop,
                seed=sampling.seed,
                frequency_penalty=sampling.frequency_penalty,
                presence_penalty=sampling.presence_penalty,
            ),
        )

    def _written_out(
        self, template: ChatTemplate | UsageError, messages: list[Json], think: bool
    ) -> Json:
        try:
            if isinstance(template, UsageError):
                raise template
            return {"prompt": template.render(messages, think), "raw": True} if messages else {}
        except UsageError as error:
            raise WireError("refused", f"Can't use {self.name}. {error}") from None

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        """Ollama gives no counters for a load, so one that was needed is timed here."""
        loads = not request.messages and await self.loaded() is None
        self.pace.is_unloaded = loads or (bool(request.messages) and await self._is_unloaded())
        async with aclosing(super().stream(request)) as events:
            async for event in events:
                if loads and isinstance(event, Reply):
                    usage = structs.replace(event.usage, load_seconds=event.usage.model_seconds)
                    event = structs.replace(event, usage=usage)
                yield event
        self._answered = time.monotonic()

    async def _is_unloaded(self) -> bool:
        """Asked first, since Ollama lists a model from the moment that it begins to load it."""
        is_lately = self._keep_alive != 0 and time.monotonic() < self._answered + STAYS_SECONDS
        if is_lately or not self.runs_nearby:
            return False
        with suppress(ModelError), self._explained():
            return await self._in_memory(wait=1) is None
        return False

    async def loaded(self) -> Json | None:
        """What the server says of this model's place in its memory, if it has one."""
        with suppress(ModelError), self._explained():
            return await self._in_memory(LOOKUP_SECONDS)
        return None

    async def _in_memory(self, wait: float) -> Json | None:
        names = (self.endpoint.model.lower(), f"{self.endpoint.model.lower()}:latest")
        rows = (await self.client.fetch("/api/ps", wait=wait))["models"]
        return next((row for row in rows if row["name"].lower() in names), None)

    def do_without(self, body: Json, field: str) -> None:
        del body[field]
        if field == "logprobs":
            del body["top_logprobs"]

    def reader(self, request: Request) -> ReplyReader:
        return OllamaReader()

    def assume(self) -> ModelInfo:
        endpoint = self.endpoint
        cloud = endpoint.model.endswith((":cloud", "-cloud")) or endpoint.host == "ollama.com"
        return ModelInfo(self.settings.num_ctx or DEFAULT_CONTEXT, local=not cloud)

    async def describe(self) -> ModelInfo:
        shown = await self.client.fetch("/api/show", {"model": self.endpoint.model})
        facts, assumed = shown.get("model_info") or {}, self.assume()
        trained = count(facts.get(f"{facts.get('general.architecture')}.context_length"))
        capabilities = shown.get("capabilities") or ["tools", "thinking"]
        self._thinks = "thinking" in capabilities
        if await self._has_bare_template(shown):
            self._template, self.path = await self._own_template(shown), "/api/generate"
        has_tools = "tools" in capabilities and self._template is None
        return ModelInfo(
            context=min(assumed.context, trained or assumed.context),
            tools=has_tools and go_template_carries_tools(shown.get("template") or ""),
            vision="vision" in capabilities,
            local=assumed.local and not shown.get("remote_host"),
            parameters=count(facts.get("general.parameter_count")),
        )

    async def _has_bare_template(self, shown: Json) -> bool:
        is_bare = "".join((shown.get("template") or "").split()) == "{{.Prompt}}"
        if not is_bare or shown.get("remote_host") or "\nRENDERER " in shown.get("modelfile", ""):
            return False
        version = re.findall(r"[0-9]+", (await self.client.fetch("/api/version"))["version"])
        return tuple(map(int, version)) < READS_TEMPLATES

    async def _own_template(self, shown: Json) -> ChatTemplate | UsageError:
        """It stands in the model's file, which Ollama names."""
        named = re.search(r"^FROM (/.+)$", shown.get("modelfile", ""), re.MULTILINE)
        if not (named and self.endpoint.loopback and os.access(named[1], os.R_OK)):
            return UsageError(
                "Ollama has no chat template for it, so it would get no roles and no system "
                "prompt. Update Ollama, add a TEMPLATE to its Modelfile, or name its file as "
                "local/PATH.gguf."
            )
        try:
            return await asyncio.to_thread(template_of, Path(named[1]))
        except UsageError as error:
            return error

    async def catalogue(self) -> ServerOffer:
        rows = (await self.client.fetch("/api/tags")).get("models") or []
        return ServerOffer([str(row["name"]) for row in rows])


class OllamaReader(ReplyReader):
    def __init__(self) -> None:
        self._thinking: list[str] = []
        self._calls: list[RawCall] = []
        self._logprobs: list[dict[str, float]] = []
        self._last: Json = {}

    def feed(self, item: Json) -> str:
        message = item.get("message") or item | {"content": item.get("response")}
        self._thinking.append(message.get("thinking") or "")
        self._logprobs += alternatives(item.get("logprobs"))
        for call in message.get("tool_calls") or ():
            function = call.get("function") or call
            parts = (call.get("id"), function.get("name"), function.get("arguments"))
            self._calls.append(RawCall(*(storable(arguments_text(part)) for part in parts)))
        if item.get("done"):
            self.finished, self._last = True, item
        return arguments_text(message.get("content"))

    def reply(self, text: str) -> Reply:
        last = self._last
        return Reply(
            text,
            reasoning=storable("".join(self._thinking)),
            calls=tuple(self._calls),
            finish="length" if last.get("done_reason") == "length" else "stop",
            usage=Usage(
                input_tokens=count(last.get("prompt_eval_count")),
                output_tokens=count(last.get("eval_count")),
                cached_tokens=count(last.get("prompt_eval_cached_count")),
                prompt_seconds=round(count(last.get("prompt_eval_duration")) / 1e9, 3),
                load_seconds=round(count(last.get("load_duration")) / 1e9, 3),
            ),
            logprobs=tuple(self._logprobs),
        )


def _message(message: Message) -> Json:
    if isinstance(message, UserMessage):
        images = [base64.b64encode(image.data).decode() for image in message.images]
        return {"role": "user", "content": message.content} | present(images=images)
    if isinstance(message, ToolResult):
        named = {"tool_name": message.name, "tool_call_id": message.call_id}
        return {"role": "tool", "content": message.text} | named
    calls = [
        {"id": call.id, "function": {"index": index, "name": call.name, "arguments": call.args}}
        for index, call in enumerate(message.calls)
    ]
    extras = present(thinking=message.reasoning, tool_calls=calls)
    return {"role": "assistant", "content": message.text} | extras
