"""How the scripted model server checks a request and spells a reply, on each wire."""

import json


def text_of(content):
    if isinstance(content, list):
        return "\n".join(text_of(part.get("text") or part.get("content")) for part in content)
    return content or ""


def _split(text, say):
    return [text[at : at + say.piece] for at in range(0, len(text or ""), say.piece)]


def _calls(say, request):
    """Each call as its id, its name and its arguments in JSON text."""
    for place, (name, args) in enumerate(say.calls):
        yield (
            f"c{request.number}x{place}",
            name,
            args if isinstance(args, str) else json.dumps(args),
        )


def _written(say):
    return 1 + len(say.text or "") // 4 + 10 * len(say.calls)


def _logprobs(say):
    return [
        {
            "token": max(top, key=top.get),
            "logprob": max(top.values()),
            "top_logprobs": [{"token": token, "logprob": value} for token, value in top.items()],
        }
        for top in say.logprobs
    ]


def _event(data, name=None):
    return (
        f"event: {name}\n" if name else ""
    ) + f"data: {json.dumps(data, ensure_ascii=False)}\n\n"


def _history_problem(messages):
    """The rules that the OpenAI and Ollama wires share."""
    unanswered = set()
    for message in messages:
        ids = [entry.get("id") for entry in message.get("tool_calls", ())]
        if message["role"] == "tool":
            if message.get("tool_call_id") not in unanswered:
                return "a result without its call"
            unanswered.discard(message["tool_call_id"])
        elif unanswered:
            return "a call without its result"
        elif not all(ids) or len(ids) != len(set(ids)):
            return "a missing or repeated call id"
        elif message["role"] == "assistant" and not (ids or text_of(message["content"]).strip()):
            return "a blank assistant message"
        unanswered.update(ids)
    return "a call without its result" if unanswered else None


def _arguments(body):
    calls = (entry for m in body["messages"] for entry in m.get("tool_calls", ()))
    return [entry["function"]["arguments"] for entry in calls]


class OpenAI:
    name, path, stream_type = "openai", "/v1/chat/completions", "text/event-stream"
    opening, closing = 1, 3  # frames before the first piece, and after the last
    overflow = "This model's maximum context length is {} tokens."

    def error(self, status, message):
        return {"error": {"message": message, "code": 502 if status == 200 else status}}

    def problem(self, body):
        if not body.get("tools") and ("tools" in body or "tool_choice" in body):
            return "tools or tool_choice with no tool"
        if not all(isinstance(a, str) and a.startswith("{") for a in _arguments(body)):
            return "arguments that are not an object in JSON text"
        return _history_problem(body["messages"])

    def _envelope(self, kind, request, choices, **more):
        head = {"id": f"r{request.number}", "object": kind, "created": 0, "model": request.model}
        return {**head, "choices": [{"index": 0, **choice} for choice in choices], **more}

    def _end(self, say):
        end = {"finish_reason": say.finish or ("tool_calls" if say.calls else "stop")}
        return end | {"logprobs": {"content": _logprobs(say)}} if say.logprobs else end

    def _usage(self, say, request):
        read, written = request.tokens, _written(say)
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}

    def whole(self, say, request):
        calls = [
            {"id": ident, "type": "function", "function": {"name": name, "arguments": args}}
            for ident, name, args in _calls(say, request)
        ]
        message = {"role": "assistant", "content": say.text, "tool_calls": calls or None}
        choice = {"message": message | {"reasoning": say.reasoning or None}, **self._end(say)}
        return self._envelope("chat.completion", request, [choice], usage=self._usage(say, request))

    def stream(self, say, request):
        def chunk(*choices, **more):
            return _event(self._envelope("chat.completion.chunk", request, choices, **more))

        for progress in say.progress if request.body.get("return_progress") else ():
            yield chunk({"delta": {"role": "assistant", "content": None}}, prompt_progress=progress)
        deltas = [{"role": "assistant", "content": ""}]
        deltas += [{"reasoning": piece} for piece in _split(say.reasoning, say)]
        deltas += [{"content": piece} for piece in _split(say.text, say)]
        for index, (ident, name, args) in enumerate(_calls(say, request)):
            parts = [{"id": ident, "type": "function", "function": {"name": name}}]
            parts += [{"function": {"arguments": piece}} for piece in _split(args, say)]
            deltas += [{"tool_calls": [{"index": index, **part}]} for part in parts]
        yield from (chunk({"delta": delta}) for delta in deltas)
        if say.error:
            yield _event(self.error(200, say.error))
        else:
            yield chunk({"delta": {}, **self._end(say)})
            yield chunk(usage=self._usage(say, request))
        yield "data: [DONE]\n\n"


class Ollama:
    name, path, stream_type = "ollama", "/api/chat", "application/x-ndjson"
    opening, closing = 0, 1
    overflow = "the input length exceeds the context length"

    def error(self, status, message):
        return {"error": message}

    def problem(self, body):
        if "num_ctx" not in body.get("options", {}) or "keep_alive" not in body:
            return "no num_ctx or no keep_alive"
        if not all(isinstance(arguments, dict) for arguments in _arguments(body)):
            return "arguments that are not an object"
        if not all(isinstance(message["content"], str) for message in body["messages"]):
            return "content that is not a string"
        return _history_problem(body["messages"])

    def _line(self, request, **message):
        message = {"role": "assistant", "content": "", **message}
        return {"model": request.model, "message": message, "done": False}

    def _native(self, say, request):
        return [
            {"id": ident, "function": {"name": name, "arguments": json.loads(args)}}
            for ident, name, args in _calls(say, request)
        ]

    def _end(self, say, request):
        end = {"done": True, "done_reason": say.finish or "stop", "logprobs": _logprobs(say)}
        return end | {"prompt_eval_count": request.tokens, "eval_count": _written(say)}

    def whole(self, say, request):
        calls = self._native(say, request)
        line = self._line(request, content=say.text or "", thinking=say.reasoning, tool_calls=calls)
        return line | self._end(say, request)

    def stream(self, say, request):
        lines = [self._line(request, thinking=piece) for piece in _split(say.reasoning, say)]
        lines += [self._line(request, content=piece) for piece in _split(say.text, say)]
        lines += [self._line(request, tool_calls=[entry]) for entry in self._native(say, request)]
        last = {"error": say.error} if say.error else self._line(request) | self._end(say, request)
        return (json.dumps(line, ensure_ascii=False) + "\n" for line in [*lines, last])


class Anthropic:
    name, path, stream_type = "anthropic", "/v1/messages", "text/event-stream"
    opening, closing = 2, 2
    overflow = "prompt is too long: more than {} maximum"
    kinds = {400: "invalid_request", 401: "authentication", 404: "not_found", 429: "rate_limit"}

    def error(self, status, message):
        kind = self.kinds.get(status, "overloaded") + "_error"
        return {"type": "error", "error": {"type": kind, "message": message}}

    def problem(self, body):
        if "max_tokens" not in body or {"temperature", "top_p", "top_k"} & set(body):
            return "no max_tokens, or a sampling setting"
        if json.dumps(body).count('"cache_control": {') > 4:
            return "more than four cache breakpoints"
        expected = []
        for message in [{"content": body.get("system", [])}, *body["messages"], {"content": []}]:
            blocks = message["content"]
            if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
                return "a blank text block"
            if message.get("role") and not blocks:
                return "an empty message"
            answered = [block.get("tool_use_id") for block in blocks[: len(expected)]]
            results = sum(block["type"] == "tool_result" for block in blocks)
            if set(answered) != set(expected) or results != len(expected):
                return "results that do not lead the message after their calls"
            expected = [block["id"] for block in blocks if block["type"] == "tool_use"]
        return None

    def whole(self, say, request):
        blocks = []
        if say.reasoning:
            blocks.append({"type": "thinking", "thinking": say.reasoning, "signature": "signed"})
        if say.text:
            blocks.append({"type": "text", "text": say.text})
        for ident, name, args in _calls(say, request):
            blocks.append(
                {"type": "tool_use", "id": ident, "name": name, "input": json.loads(args)}
            )
        usual = "tool_use" if say.calls else "end_turn"
        return {
            "id": f"r{request.number}",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": blocks,
            "stop_reason": "max_tokens" if say.finish == "length" else say.finish or usual,
            "usage": {"input_tokens": request.tokens, "output_tokens": _written(say)},
        }

    def stream(self, say, request):
        whole = self.whole(say, request)
        start = whole | {"content": [], "stop_reason": None}
        events = [{"type": "message_start", "message": start}]
        for index, block in enumerate(whole["content"]):
            empty, deltas = self._deltas(block, say)
            events.append({"type": "content_block_start", "index": index, "content_block": empty})
            events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
            events += [{"type": "ping"}, {"type": "content_block_stop", "index": index}]
        if say.error:
            events.append(self.error(529, say.error))
        else:
            end = {"delta": {"stop_reason": whole["stop_reason"]}}
            events.append(
                {"type": "message_delta", **end, "usage": {"output_tokens": _written(say)}}
            )
            events.append({"type": "message_stop"})
        return (_event(event, event["type"]) for event in events)

    def _deltas(self, block, say):
        kind = block["type"]
        if kind == "tool_use":
            pieces = _split(json.dumps(block["input"]), say)
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
            return block | {"input": {}}, deltas
        deltas = [{"type": f"{kind}_delta", kind: piece} for piece in _split(block[kind], say)]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        return {key: value if key == "type" else "" for key, value in block.items()}, deltas


WIRES = {wire.name: wire for wire in (OpenAI(), Ollama(), Anthropic())}
