"""The OpenAI chat completions wire: OpenAI, OpenRouter, llama.cpp, vLLM, LM Studio and the like."""

import base64
from contextlib import aclosing, suppress
from typing import Any

from msgspec import structs

from lodger.core.errors import ModelError
from lodger.core.messages import Image, Json, Message, ToolResult, UserMessage
from lodger.core.model import ModelInfo, Request, ToolSpec
from lodger.core.text import to_json
from lodger.providers.faults import ServerError, WireError
from lodger.providers.fields import count, prefill, present
from lodger.providers.http import LOOKUP_SECONDS, ModelClient
from lodger.providers.openai_reply import OpenAIReader
from lodger.providers.template_check import carries_tools
from lodger.providers.tool_schema import one_object
from lodger.providers.wire import DEFAULT_CONTEXT, ReplyReader, ServerOffer, Wire

HOSTED_CONTEXT = 32768
ROOMY_CONTEXT = 128000
MAX_TOP_LOGPROBS = 20
_CONTEXT_FIELDS = ("loaded_context_length", "context_length", "context_window", "max_model_len")
# Servers tell who they are by the owner that they give their models.
LLAMA_CPP, VLLM, LM_STUDIO, OLLAMA = "llamacpp", "vllm", "organization_owner", "library"
_TEMPLATED = (LLAMA_CPP, VLLM, "sglang", "llama-swap", "koboldcpp")  # the template decides thinking
_ONE_MODEL = (LLAMA_CPP, "koboldcpp")
# Gemini refuses a call that it did not sign, such as another model's, unless it is marked so.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class OpenAIWire(Wire):
    path = "/chat/completions"
    optional = {
        "response_format": ("json_schema", "grammar", "requested parameters"),
        "logprobs": (),
        "reasoning": ("Reasoning",),
        **dict.fromkeys(("stream_options", "max_tokens", "temperature", "top_p", "stop"), ()),
        **dict.fromkeys(("seed", "frequency_penalty", "presence_penalty", "cache_control"), ()),
        **dict.fromkeys(("reasoning_effort", "chat_template_kwargs", "tool_choice"), ()),
        "return_progress": (),
    }
    _server = ""

    @property
    def _dialect(self) -> str:
        return self.endpoint.provider.dialect

    @property
    def runs_nearby(self) -> bool:
        return super().runs_nearby or (self._server in _TEMPLATED and self.endpoint.private)

    def build(self, request: Request, info: ModelInfo) -> Json | None:
        if not request.messages:
            return None
        sampling = self.sampling(request)
        system = [{"role": "system", "content": request.system}] if request.system else []
        body = present(
            model=self.endpoint.model,
            messages=system + [self._message(message) for message in request.messages],
            stream=request.stream,
            stream_options={"include_usage": True} if request.stream else None,
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            max_tokens=sampling.max_tokens,
            stop=sampling.stop,
            seed=sampling.seed,
            frequency_penalty=sampling.frequency_penalty,
            presence_penalty=sampling.presence_penalty,
        )
        # Forbidden tools stay in the prompt for its cache, unless the server can't forbid them.
        if tools := request.offered if self._server == OLLAMA else request.tools:
            body["tools"] = [function_tool(tool, one_object(tool.parameters)) for tool in tools]
            if request.tool_choice != "auto":
                body["tool_choice"] = request.tool_choice
        if request.schema is not None and not request.offered:  # a grammar would rule calls out
            body |= self._constrain(request.schema)
        if sampling.top_logprobs:
            body |= {"logprobs": True, "top_logprobs": min(sampling.top_logprobs, MAX_TOP_LOGPROBS)}
        if sampling.think is not None:
            body |= self._thinking_fields(sampling.think)
        if self._server == LLAMA_CPP and request.stream:
            body["return_progress"] = True
        if self._server == VLLM and prefill(request):
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if self._dialect == "openrouter" and self.endpoint.model.startswith("anthropic/"):
            body["cache_control"] = {"type": "ephemeral"}
        return body

    def do_without(self, body: Json, field: str) -> None:
        if field == "max_tokens":
            body["max_completion_tokens"] = body[field]
        elif field == "logprobs":
            del body["top_logprobs"]
        elif field == "response_format":
            body.pop("provider", None)
        super().do_without(body, field)

    def reader(self, request: Request) -> ReplyReader:
        return OpenAIReader(self.endpoint.provider.name, prefill(request))

    def unfinished(self, reader: ReplyReader) -> WireError:
        if self._server == LM_STUDIO and isinstance(reader, OpenAIReader) and not reader.started:
            fix = "Load the model with a larger context."
            return WireError("overflow", f"{self.name} sent nothing, as it does when full. {fix}")
        return super().unfinished(reader)

    def assume(self) -> ModelInfo:
        """Images are worth a try: a server that can't see says so."""
        endpoint = self.endpoint
        is_roomy = endpoint.host == "api.openai.com" or self._dialect == "gemini"
        hosted = ROOMY_CONTEXT if is_roomy else HOSTED_CONTEXT
        context = self.settings.num_ctx or (DEFAULT_CONTEXT if endpoint.private else hosted)
        return ModelInfo(context, vision=True)

    async def describe(self) -> ModelInfo:
        rows = (await self.client.fetch("/models"))["data"]
        names = (self.endpoint.model, self.endpoint.model.partition(":")[0])
        named = [row for name in names for row in rows if row["id"] == name]
        only = [row for row in rows if row.get("owned_by") == LLAMA_CPP]  # takes any name
        row: Json = (named or only or [{}])[0]
        self._server = row.get("owned_by") or ""
        if self._server in (LLAMA_CPP, LM_STUDIO):
            row |= await self._loaded_facts()
        sizes = (count(row.get(field)) for field in _CONTEXT_FIELDS)
        modalities = (row.get("architecture") or {}).get("input_modalities")
        return ModelInfo(
            context=next(filter(None, sizes), self.assume().context),
            tools="tools" in (row.get("supported_parameters") or ["tools"]),
            vision="image" in (modalities or ["image"]),
            # Any other server may be a proxy to a model that bills, whatever its address.
            local=self._server in (LLAMA_CPP, LM_STUDIO, OLLAMA) and self.endpoint.private,
            parameters=count((row.get("meta") or {}).get("n_params")),
            is_unproven=self._server in (VLLM, LM_STUDIO, OLLAMA) and self.endpoint.private,
        )

    async def catalogue(self) -> ServerOffer:
        rows = (await self.client.fetch("/models"))["data"]
        names = [str(row["id"]) for row in rows]
        if self._dialect == "gemini":
            names = [name.removeprefix("models/") for name in names]
        # As a router of several models, llama-server gives each a status, and goes by the name.
        is_alone = len(rows) == 1 and "status" not in rows[0]
        return ServerOffer(names, is_alone and rows[0].get("owned_by") in _ONE_MODEL)

    async def check_key(self, offer: ServerOffer) -> None:
        """OpenRouter, and some builds of llama-server, list their models for anybody."""
        with self._explained():
            try:
                if self._dialect == "openrouter":
                    await self.client.fetch("/key")
                elif offer.takes_any_name:
                    await self.at_root("/props")
            except ServerError as error:
                if error.status == 401:
                    raise

    async def at_root(
        self, path: str, body: Json | None = None, wait: float = LOOKUP_SECONDS
    ) -> Json:
        """For what a server offers outside `/v1`."""
        root = ModelClient(
            structs.replace(self.endpoint, url=self.endpoint.url.removesuffix("/v1")), {}
        )
        async with aclosing(root):
            return await root.fetch(path, body, wait)

    async def _loaded_facts(self) -> Json:
        """In the shape of a catalogue's row."""
        with suppress(ModelError, ServerError, LookupError):
            if self._server == LM_STUDIO:
                return await self.at_root(f"/api/v0/models/{self.endpoint.model}")
            facts = await self.at_root("/props")
            can = facts.get("chat_template_caps") or {}
            has_tools = can.get("supports_tools", True) and await self._template_carries_tools()
            sees = (facts.get("modalities") or {}).get("vision")
            return {
                "context_length": facts["default_generation_settings"]["n_ctx"],
                "supported_parameters": ["tools" if has_tools else ""],
                "architecture": {"input_modalities": ["image" if sees else "text"]},
            }
        return {}

    async def _template_carries_tools(self) -> bool:
        async def render(body: Json) -> str:
            return str((await self.at_root("/apply-template", body))["prompt"])

        try:
            return await carries_tools(render)
        except ServerError as error:
            return error.status == 404  # an old build; any other has failed on the tools

    def _constrain(self, schema: Json) -> Json:
        wanted: Json = {"name": "reply", "schema": schema}
        fields: Json = {"response_format": {"type": "json_schema", "json_schema": wanted}}
        if self._dialect == "openrouter":
            wanted["strict"] = True
            fields["provider"] = {"require_parameters": True}
        return fields

    def _thinking_fields(self, think: bool) -> Json:
        if self._dialect == "openrouter":
            return {"reasoning": {"enabled": think}}
        if self._server in _TEMPLATED:
            return {"chat_template_kwargs": {"enable_thinking": think}}
        return {"reasoning_effort": "medium" if think else "none"}

    def _message(self, message: Message) -> Json:
        if isinstance(message, UserMessage):
            content: Any = message.content
            if message.images:
                text = [{"type": "text", "text": content}] if content else []
                content = text + [
                    {"type": "image_url", "image_url": {"url": data_url(image)}}
                    for image in message.images
                ]
            return {"role": "user", "content": content}
        if isinstance(message, ToolResult):
            return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
        kept = (message.opaque or {}).get(self.endpoint.provider.name, {})
        calls: list[Json] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": to_json(call.args)},
            }
            for call in message.calls
        ]
        unsigned = [_UNSIGNED] if self._dialect == "gemini" else []
        for call, extra in zip(calls, kept.get("extra_content", unsigned), strict=False):
            call |= present(extra_content=extra)
        return {"role": "assistant", "content": message.text or None} | present(
            tool_calls=calls,
            reasoning_details=kept.get("reasoning_details"),
            reasoning_content=message.reasoning if kept.get("wants_reasoning") else None,
        )


def function_tool(tool: ToolSpec, parameters: Json) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"
