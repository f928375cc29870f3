"""Guided mode on a client's tools, which come with no examples."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lodger.app import App
from lodger.core.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from lodger.core.model import Reply, Request, ToolSpec, complete
from lodger.providers.guided import GuidedModel


def tool(name, description, required, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": required}
    return ToolSpec(name, description, schema)


TOOLS = (
    tool("book_table", "Book a restaurant table.", ["guests"], guests="integer", area="string"),
    tool("trackParcel", "Say where a parcel is.", ["code"], code="string"),
)


class Saying:
    name, has_fallback = "test/model", False

    def __init__(self, *texts):
        self.texts, self.requests = texts, []

    async def stream(self, request):
        self.requests.append(request)
        yield Reply(self.texts[min(len(self.requests), len(self.texts)) - 1])


async def ask(inner, *messages, tools=TOOLS, **fields):
    messages = tuple(UserMessage(m) if isinstance(m, str) else m for m in messages)
    return await complete(GuidedModel(inner), Request("", messages, tools, **fields))


def made(reply):
    return [(call.name, json.loads(call.arguments)) for call in reply.calls]


async def test_only_the_fitting_tool_is_shown_and_its_schema_is_enforced():
    inner = Saying('{"code": "AB12"}')
    assert made(await ask(inner, "Track parcel AB12")) == [("trackParcel", {"code": "AB12"})]
    (request,) = inner.requests
    assert request.schema["required"] == ["code"]
    assert not request.tools
    assert "book_table" not in request.messages[-1].text


@pytest.mark.parametrize(("said", "more"), [("", {}), (" on the terrace", {"area": "terrace"})])
async def test_an_optional_argument_is_kept_only_if_it_was_asked_for(said, more):
    reply = await ask(Saying('{"guests": 4, "area": "terrace"}'), f"Book a table for four{said}")
    assert made(reply) == [("book_table", {"guests": 4, **more})]


async def test_a_request_that_no_tool_fits_gets_prose():
    reply = await ask(Saying("Oslo."), "What is the capital of Norway?")
    assert (reply.text, reply.calls) == ("Oslo.", ())


async def test_a_call_to_an_invented_tool_gives_way_to_prose():
    invented = '<tool_call>[{"name": "get_capital", "arguments": {}}]</tool_call>'
    reply = await ask(Saying(invented, "Oslo."), "What is the capital of Norway?")
    assert (reply.text, reply.calls) == ("Oslo.", ())


async def test_a_loose_fit_is_not_called_on_invented_arguments():
    reply = await ask(Saying('{"code": "ZX9999"}', "Tape it well."), "How do I wrap a parcel?")
    assert (reply.text, reply.calls) == ("Tape it well.", ())


async def test_a_client_may_demand_a_call_or_forbid_one():
    assert (
        await ask(Saying('{"guests": 2}'), "Dinner?", tools=TOOLS[:1], tool_choice="required")
    ).calls
    assert not (await ask(Saying("No."), "Track parcel AB12", tool_choice="none")).calls


async def test_a_result_is_answered_in_prose():
    call = AssistantMessage(calls=(ToolCall("1", "trackParcel", {"code": "AB12"}),))
    inner = Saying("In Hull.")
    reply = await ask(inner, "Track parcel AB12", call, ToolResult("1", "trackParcel", "Hull"))
    assert (reply.text, reply.calls) == ("In Hull.", ())
    assert "Hull" in inner.requests[0].messages[-1].text


async def test_a_call_in_another_form_is_left_for_salvage():
    written = '<tool_call>{"name": "trackParcel", "arguments": {"code": "AB12"}}</tool_call>'
    assert (await ask(Saying(written), "Track parcel AB12")).text == written


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"properties": None},
        {"properties": {"a": True}, "required": ["a", "b"]},
        {"properties": {"a": {}}, "required": 1},
    ],
)
async def test_an_odd_schema_does_no_harm(schema):
    tools = (ToolSpec("track_parcel", "", schema),)
    assert (await ask(Saying('{"a": 1}'), "Track parcel 1", tools=tools)).calls


WORDS = "write read it to a.txt b/ and then : ' \" ` remind me in 5pm change run . \n http://x.test"


def test_no_message_makes_guided_mode_raise(home):
    async def prefix():
        async with App(home.settings) as app:
            return await app.prefix()

    base, model = asyncio.run(prefix()), GuidedModel(Saying('{"path": 3}', "Words."))

    @settings(max_examples=300, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=4), max_size=12))
    def check(words):
        reply = asyncio.run(complete(model, base.followed_by(UserMessage(" ".join(words)))))
        assert reply.text or reply.calls

    check()
