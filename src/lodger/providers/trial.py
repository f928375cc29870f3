"""Tries a model with a tool, as a turn would. A server may answer a greeting and fail at this."""

from typing import Literal

from lodger.core.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from lodger.core.model import Model, Request, Sampling, ToolSpec, complete

TrialResult = Literal["works", "no_call", "repeats"]

_LOCKER = {"type": "object", "properties": {"locker": {"type": "integer"}}, "required": ["locker"]}
_TOOL = ToolSpec("look_in_locker", "Say what a locker holds.", _LOCKER)
_ASKING = Request(
    "Use the tool, then answer in a few words.",
    (UserMessage("What is in locker 7?"),),
    (_TOOL,),
    sampling=Sampling(max_tokens=200),
)


async def try_tools(model: Model) -> TrialResult:
    """Two small requests at most. A refusal raises `ModelError`."""
    reply = await complete(model, _ASKING)
    if not reply.calls:
        return "no_call"
    call = ToolCall(reply.calls[0].id or "call00001", _TOOL.name, {"locker": 7})
    said = AssistantMessage(reply.text, (call,), reply.reasoning, opaque=reply.opaque)
    again = await complete(
        model, _ASKING.followed_by(said, ToolResult(call.id, call.name, "A hat."))
    )
    return "repeats" if again.calls else "works"


async def say_hello(model: Model) -> None:
    """The cheapest proof that the address, the key and the name are right. It loads the model."""
    is_local = (await model.info()).local
    sampling = Sampling(max_tokens=1 if is_local else 16, think=False)
    system = "Answer with one word. " * 12 * is_local  # enough to time its reading
    await complete(model, Request(system, (UserMessage("Hello"),), sampling=sampling))
