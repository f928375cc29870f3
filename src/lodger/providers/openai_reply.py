"""Reads a chat completion, whole or in deltas, however the server numbers and splits its calls."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

from lodger.core.messages import Json
from lodger.core.model import RawCall, Reply
from lodger.core.record import Usage
from lodger.core.text import storable, to_json
from lodger.providers.faults import ServerError
from lodger.providers.fields import alternatives, arguments_text, count, present
from lodger.providers.http import DONE, decode
from lodger.providers.wire import ReplyReader

_FINISHES: dict[str, Literal["length", "refusal"]] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refusal",
}


@dataclass
class _PartialCall:
    index: object = None
    id: str = ""
    name: str = ""
    fragments: list[str] = field(default_factory=list)
    maybe_echo: bool = False  # only the last call's name again, unless arguments follow
    extra: Any = None  # Gemini signs its calls, and wants the signature back

    @property
    def arguments(self) -> str:
        """Some servers send all that they have so far, and not what is new."""
        joined, parts = "".join(self.fragments), [part for part in self.fragments if part]
        growing = len(parts) > 1 and all(b.startswith(a) for a, b in pairwise(parts))
        return parts[-1] if growing and _is_object(parts[-1]) and not _is_object(joined) else joined

    @property
    def whole(self) -> bool:
        return _is_object(self.arguments)


def _is_object(text: str) -> bool:
    return text.rstrip().endswith("}") and isinstance(decode(storable(text).encode()), dict)


class OpenAIReader(ReplyReader):
    def __init__(self, provider: str, prefill: str = "") -> None:
        self.started = False
        self._provider = provider
        self._prefill = prefill
        self._held = ""
        self._finish = ""
        self._calls: list[_PartialCall] = []
        self._reasoning: list[str] = []
        self._wants_reasoning = False
        self._details: list[Json] = []
        self._logprobs: list[dict[str, float]] = []
        self._usage: Json = {}
        self._timings: Json = {}

    def feed(self, item: Json) -> str:
        if item is DONE:
            self.finished = self.started
            return self._without_echo("")
        self._usage = item.get("usage") or (item.get("x_groq") or {}).get("usage") or self._usage
        self._timings = item.get("timings") or self._timings
        if not item.get("choices"):
            return ""
        choice = item["choices"][0]
        if choice.get("error") or choice.get("finish_reason") == "error":
            raise ServerError(choice.get("error") or "the model failed mid-reply")
        streamed = choice.get("delta") is not None
        part = choice["delta"] if streamed else choice.get("message") or {}
        self.started = True
        self._finish = self._finish or choice.get("finish_reason") or ""
        self.finished = bool(self._finish) or (not streamed and "message" in choice)
        self._logprobs += alternatives((choice.get("logprobs") or {}).get("content"))
        for fragment in part.get("reasoning_details") or ():
            self._add_detail(fragment, streamed)
        self._reasoning.append(part.get("reasoning_content") or part.get("reasoning") or "")
        self._wants_reasoning |= bool(part.get("reasoning_content"))
        entries = part.get("tool_calls") or []
        if part.get("function_call") and not entries:
            entries = {"function": part["function_call"]}
        for entry in [entries] if isinstance(entries, dict) else entries:
            self._add(entry, streamed)
        if part.get("refusal"):
            self._finish = "content_filter"
            self.finished = not streamed
        return self._without_echo(self._text(part.get("content")) + (part.get("refusal") or ""))

    def reply(self, text: str) -> Reply:
        calls = [
            call for call in self._calls if call.arguments or (call.name and not call.maybe_echo)
        ]
        extras = [call.extra for call in calls]
        kept = present(
            reasoning_details=decode(to_json(self._details).encode()),
            extra_content=extras if any(extras) else None,
            wants_reasoning=True if calls and self._wants_reasoning else None,
        )
        usage = self._usage
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        cost = usage.get("cost")
        return Reply(
            text,
            reasoning=storable("".join(self._reasoning)),
            calls=tuple(RawCall(*map(storable, (c.id, c.name, c.arguments))) for c in calls),
            finish=_FINISHES.get(self._finish.lower(), "stop"),
            usage=Usage(
                input_tokens=count(usage.get("prompt_tokens")),
                output_tokens=count(usage.get("completion_tokens")),
                cached_tokens=count(cached or self._timings.get("cache_n")),
                prompt_seconds=round((self._timings.get("prompt_ms") or 0) / 1000, 3),
                cost=cost if isinstance(cost, int | float) and 0 < cost < math.inf else 0,
            ),
            opaque={self._provider: kept} if kept else None,
            logprobs=tuple(self._logprobs),
        )

    def _add_detail(self, fragment: Json, streamed: bool) -> None:
        """A thought comes in pieces of one type and index, its signature last."""
        key = fragment.get("type"), fragment.get("index")
        kin = [each for each in self._details if (each.get("type"), each.get("index")) == key]
        words = [field for field in ("text", "summary") if fragment.get(field)]
        is_sealed = kin and (kin[-1].get("data") or (kin[-1].get("signature") and words))
        if not (streamed and kin) or is_sealed:
            self._details.append(dict(fragment))
            return
        joined = {field: (kin[-1].get(field) or "") + fragment[field] for field in words}
        kin[-1] |= present(**fragment) | joined

    def _text(self, content: Any) -> str:
        if not isinstance(content, list):
            return arguments_text(content)
        parts = [part if isinstance(part, dict) else {"text": part} for part in content]
        self._reasoning += [self._text(part["thinking"]) for part in parts if "thinking" in part]
        return "".join(part.get("text") or "" for part in parts)

    def _without_echo(self, text: str) -> str:
        """Some servers say the prefill again before they continue it."""
        if not self._prefill:
            return text
        self._held += text
        if self._held.startswith(self._prefill):
            self._held = self._held.removeprefix(self._prefill)
        elif self._prefill.startswith(self._held) and not self.finished:
            return ""
        self._prefill = ""
        return self._held

    def _add(self, entry: Json, streamed: bool) -> None:
        function = entry.get("function") or entry
        piece = _PartialCall(
            entry.get("index"), str(entry.get("id") or ""), function.get("name") or ""
        )
        piece.fragments.append(arguments_text(function.get("arguments")))
        call = self._continued(piece) if streamed else None
        if call is None:
            call = piece
            self._calls.append(call)
        else:
            call.id = call.id or piece.id
            if piece.name != call.name:  # otherwise the server repeats it in every delta
                call.name += piece.name
            if piece.arguments[:1] == "{" and call.arguments == "{}":  # a placeholder came first
                call.fragments.clear()
            if piece.arguments and not (piece.arguments[0] == "{" and call.whole):
                call.fragments += piece.fragments
        call.extra = entry.get("extra_content") or call.extra

    def _continued(self, piece: _PartialCall) -> _PartialCall | None:
        """The call that a delta belongs to, or None if it starts one."""
        earlier = self._calls[::-1]
        by_id = [call for call in earlier if piece.id and call.id == piece.id]
        by_index = [call for call in by_id or earlier if piece.index in (None, call.index)]
        if not piece.name:
            # Arguments go on with some call, even under an index or id that is new.
            stray = [] if piece.id and not piece.arguments else by_id or earlier[:1]
            call = next(iter(by_index or stray), None)
            if call and piece.arguments[:1] == "{" and call.whole and call.arguments != "{}":
                return self._another(call, piece)
            return call
        if not by_index:
            return None
        call = by_index[0]
        if not call.name:
            return call
        if piece.id and call.id and piece.id != call.id:
            continues = piece.name == call.name and piece.arguments[:1] not in ("", "{")
            return call if continues else None
        if piece.name != call.name:
            return None if call.arguments or piece.id or piece.index is None else call
        if piece.arguments[:1] in ("", "{") and call.whole:
            return self._another(call, piece)
        return call

    def _another(self, call: _PartialCall, piece: _PartialCall) -> _PartialCall | None:
        """After whole arguments come the same again, a placeholder, or a new call's."""
        placeholder = "{}" in (piece.arguments, call.arguments)
        if piece.arguments == call.arguments or (placeholder and piece.index is not None):
            return call
        if piece.name and not piece.arguments:
            piece.maybe_echo = True
        piece.name = piece.name or call.name
        return None
