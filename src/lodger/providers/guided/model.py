"""A `Model` that answers a request with tools by way of small requests without any."""

import asyncio
import json
import re
from collections import OrderedDict
from collections.abc import AsyncGenerator
from contextlib import aclosing

import msgspec
from msgspec import structs

from lodger.core.events import Recovered, Retract, Text
from lodger.core.messages import AssistantMessage, Json, ToolResult, UserMessage
from lodger.core.model import ModelEvent, RawCall, Reply, Request
from lodger.providers.guided import referents, report
from lodger.providers.guided.consult import Consultation
from lodger.providers.guided.filling import Filler, Unfilled
from lodger.providers.guided.options import names_a_tool, options_of
from lodger.providers.guided.plan import Plan, Planner, Step
from lodger.providers.guided.rambling import until_it_loops
from lodger.providers.guided.router import Router
from lodger.providers.guided.scene import Turn
from lodger.providers.guided.transcript import user_side
from lodger.providers.layer import Layer

TEMPERATURE = 0.2  # unless the owner sets one; an answer from a tool's result is given at 0
LONGEST_ANSWER = 768  # tokens; a tiny model can ramble until its context is full
IN_WORDS = "Answer in plain sentences."
_FORMAT = re.compile(r"\bJSON\b|\breply with\b")  # an envelope, a schema, or a quiet watch job
_ROUTERS_KEPT = 8
_routers: OrderedDict[bytes, Router] = OrderedDict()  # by set of tools, whichever model uses it


class GuidedModel(Layer):
    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        if _involves_tools(request):
            source = self._guided(request)
        else:
            source = until_it_loops(self.inner, _tamed(request, TEMPERATURE))
        async with aclosing(source) as events:
            async for event in events:
                yield event

    async def _guided(self, request: Request) -> AsyncGenerator[ModelEvent]:
        consultation = Consultation(self.inner, request)
        plan, reply = Plan([]), None
        if request.offered:
            router, turn = await _router(request), _turn_in_hand(consultation)
            plan = await Planner(router, consultation, turn).plan()
            if step := plan.next:
                reply = await _call(router, consultation, turn, step)
        for recovery in consultation.recoveries:
            yield recovery
        told, complete = report.told(plan) if _wants_prose(consultation) else ("", False)
        if reply is None and complete:
            reply = Reply(told)
        if reply is None:
            async with aclosing(self._answer(consultation, told)) as events:
                async for event in events:
                    yield event
            return
        if reply.text:
            yield Text(reply.text)
        yield structs.replace(reply, model=self.name, usage=consultation.usage)

    async def _answer(self, consultation: Consultation, told: str) -> AsyncGenerator[ModelEvent]:
        """The model's own prose, streamed, between what code has told and the evidence."""
        turn = consultation.turn
        asked = [user_side(turn)] if turn.said or turn.events else []
        request = _tamed(consultation.following(*asked), 0 if turn.done else TEMPERATURE)
        before = f"{told}\n\n" if told else ""
        if before:
            yield Text(before)
        async with aclosing(self._prose(request, consultation)) as events:
            async for event in events:
                if isinstance(event, Reply):
                    text, quoted = before + event.text, _evidence(consultation, event)
                    if quoted and report.is_useless(event.text, turn.text):
                        text = before + quoted
                        yield Retract()
                        yield Text(text)
                    elif quoted:
                        text += f"\n\n{quoted}"
                        yield Text(f"\n\n{quoted}")
                    event = structs.replace(
                        event, text=text, usage=consultation.usage + event.usage
                    )
                yield event
                if before and isinstance(event, Retract):
                    yield Text(before)

    async def _prose(
        self, request: Request, consultation: Consultation
    ) -> AsyncGenerator[ModelEvent]:
        """A model trained on calls may invent a tool. Asked to correct that, it invents more."""
        async with aclosing(until_it_loops(self.inner, request)) as events:
            async for event in events:
                if isinstance(event, Reply) and _invents_a_tool(event, consultation.request):
                    consultation.usage += event.usage
                    break
                yield event
            else:
                return
        yield Recovered("invented_tool")
        yield Retract()
        again = request.followed_by(UserMessage(IN_WORDS))
        async with aclosing(until_it_loops(self.inner, again)) as events:
            async for event in events:
                yield event


def _invents_a_tool(reply: Reply, request: Request) -> bool:
    text = reply.text.lstrip()
    known = names_a_tool(text, request.tools) or any(s.name in text for s in request.skills)
    return text.startswith("<tool_call>") and not known


def _involves_tools(request: Request) -> bool:
    used = any(
        isinstance(message, ToolResult) or (isinstance(message, AssistantMessage) and message.calls)
        for message in request.messages
    )
    return bool(request.messages and (request.tools or used))


def _tamed(request: Request, temperature: float) -> Request:
    own = request.sampling
    sampling = structs.replace(
        own,
        temperature=temperature if own.temperature is None else own.temperature,
        max_tokens=own.max_tokens or LONGEST_ANSWER,
        think=bool(own.think),
    )
    return structs.replace(request, sampling=sampling)


async def _router(request: Request) -> Router:
    key = msgspec.json.encode((request.tools, request.skills))
    if key not in _routers:
        _routers[key] = await asyncio.to_thread(Router, options_of(request.tools, request.skills))
        if len(_routers) > _ROUTERS_KEPT:
            _routers.popitem(last=False)
    _routers.move_to_end(key)
    return _routers[key]


def _turn_in_hand(consultation: Consultation) -> Turn:
    """After a nudge about a reply, that is the turn which the reply tried to end."""
    turn, earlier = consultation.turn, consultation.earlier
    if turn.asked or not earlier or not turn.nudged:
        return turn
    return Turn(earlier[-1].said, [*earlier[-1].events, *turn.events])


async def _call(router: Router, consultation: Consultation, turn: Turn, step: Step) -> Reply | None:
    """The step as a call; None if it is better to speak."""
    try:
        args = (
            _repaired(step)
            if step.attempts
            else await Filler(router, consultation, turn, step).arguments()
        )
    except Unfilled as unfilled:
        return unfilled.reply
    serial = sum(len(each.done) for each in (*consultation.earlier, turn))
    return Reply(calls=(RawCall(f"call_{serial}", step.option.tool, json.dumps(args)),))


def _repaired(step: Step) -> Json:
    """A failed step is tried again only where the tool has named the path that was meant."""
    failed = step.attempts[-1]
    meant = referents.suggestion(failed.result.text)
    harmless = step.option.tool in ("read_file", "list_dir") and not step.groundwork
    if len(step.attempts) > 1 or not (meant and harmless and step.option.taught):
        raise Unfilled
    return failed.call.args | {"path": meant}


def _wants_prose(consultation: Consultation) -> bool:
    """Whether words that code writes may stand in the reply."""
    request, turn = consultation.request, consultation.turn
    has_format = _FORMAT.search("\n".join([request.system, *turn.notes]))
    return request.schema is None and not has_format and not turn.nudged


def _evidence(consultation: Consultation, reply: Reply) -> str:
    request, turn = consultation.request, consultation.turn
    own_tools = any(tool.examples for tool in request.tools)
    whole = reply.finish == "stop" and reply.text.strip() and not reply.calls
    if not (own_tools and whole and _wants_prose(consultation)):
        return ""
    if names_a_tool(reply.text, request.tools):
        return ""
    return report.evidence(reply.text, turn, consultation.earlier)
