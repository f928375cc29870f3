"""Runs `take_step` against a model that follows a script."""

import json
from dataclasses import dataclass

from lodger.agent.step import take_step
from lodger.core.errors import ModelError
from lodger.core.events import Recovered, Retract, Text
from lodger.core.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from lodger.core.model import RawCall, Reply, Request, SkillSpec, ToolSpec
from lodger.core.step import Decision, StepRules


def spec(tool, required, /, **types):
    properties = {k: v if isinstance(v, dict) else {"type": v} for k, v in types.items()}
    return ToolSpec(tool, "", {"type": "object", "properties": properties, "required": required})


TOOLS = (
    spec("read_file", ["path"], path="string", offset="integer"),
    spec("write_file", ["path", "content"], path="string", content="string"),
    spec("list_dir", [], path="string"),
    spec("exec", ["command"], command="string", timeout="number", network="boolean"),
    spec("dispatch_skill", ["name"], name="string", args="string"),
    spec(
        "memory", ["action"], action={"type": "string", "enum": ["save", "search"]}, text="string"
    ),
    spec("schedule", ["action"], action="string", when="string", task="string"),
    spec("tag_photo", ["tags"], tags={"type": "array", "items": {"type": "string"}}),
    spec("get_time", []),
)
SKILLS = (SkillSpec("joke", ""), SkillSpec("server-health", ""), SkillSpec("translate", ""))


class Script:
    """Gives its replies in order, and the last one for ever."""

    name = "test/model"

    def __init__(self, replies, chunks=3, has_fallback=False):
        self.replies, self.chunks, self.has_fallback = replies, chunks, has_fallback
        self.requests = []

    async def stream(self, request):
        reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
        self.requests.append(request)
        if isinstance(reply, ModelError):
            raise reply
        reply = Reply(reply) if isinstance(reply, str) else reply
        for piece in split(reply.text, self.chunks):
            yield Text(piece)
        yield reply


def split(text, chunks):
    """`chunks` is a size, or the places to cut at."""
    cuts = range(0, len(text), chunks) if isinstance(chunks, int) else sorted({0, *chunks})
    return [text[a:b] for a, b in zip(cuts, [*cuts[1:], len(text)], strict=False) if text[a:b]]


@dataclass
class Result:
    decision: Decision
    events: list
    requests: list

    @property
    def text(self):
        return self.decision.message.text

    @property
    def remarks(self):
        return self.decision.shown.remarks if self.decision.shown else ()

    @property
    def status(self):
        return self.decision.status

    @property
    def calls(self):
        return [(call.name, call.args) for call in self.decision.message.calls]

    @property
    def recoveries(self):
        return [event.name for event in self.events if isinstance(event, Recovered)]

    @property
    def ever_shown(self):
        return "".join(event.text for event in self.events if isinstance(event, Text))

    @property
    def on_screen(self):
        shown = ""
        for event in self.events:
            if isinstance(event, Text | Retract):
                shown = shown + event.text if isinstance(event, Text) else ""
        return shown


def request_of(say="Help me with this.", history=(), before=(), **fields):
    fields = {"tools": TOOLS, "skills": SKILLS} | fields
    return Request("Be brief.", (*before, UserMessage(say), *history), **fields)


def step(*replies, chunks=3, fallback=False, rules=None, **request):
    """The script never waits, so the step runs to its end without an event loop."""
    model, events = Script(replies, chunks, fallback), []
    rules = rules or StepRules(turn_start=len(request.get("before", ())))
    try:
        take_step(model, request_of(**request), rules, events.append).send(None)
    except StopIteration as stop:
        result = Result(stop.value, events, model.requests)
    shown = result.decision.shown
    assert result.on_screen == ("" if result.calls else shown.words if shown else result.text)
    assert result.calls or result.text.strip()
    return result


def native(tool, arguments="{}", /, **fields):
    raw = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Reply(calls=(RawCall("id1", tool, raw),), **fields)


def ran(tool, result="fine", status="ok", /, **args):
    """A call and its result, for a history."""
    call = ToolCall("earlier", tool, args)
    return AssistantMessage(calls=(call,)), ToolResult("earlier", tool, result, status)
