"""Guided mode on a client's tools, which come with no examples."""

import pytest

from lodger.agent.step import take_any_step
from lodger.app import App
from lodger.core.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from lodger.core.model import Request, ToolSpec
from lodger.core.step import StepRules
from lodger.guided.lent import lent_repertoire
from tests.guided.scripts import guided, options, verbs


def tool(name, description, required, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": required}
    return ToolSpec(name, description, schema)


TOOLS = (
    tool("book_table", "Book a restaurant table.", ["guests"], guests="integer", area="string"),
    tool("trackParcel", "Say where a parcel is.", ["code"], code="string"),
)
TRACK = {"trackParcel": {"code": "AB12"}}


async def ask(home, *messages, tools=TOOLS, **fields):
    messages = tuple(UserMessage(m) if isinstance(m, str) else m for m in messages)
    request, rules = Request("", messages, tools, **fields), StepRules(lent=True)
    async with App(home.settings) as app:
        decision = await take_any_step(
            app.agent,
            app.model,
            request,
            rules,
            lambda: lent_repertoire(tools, 8192),
            lambda _: None,
        )
    return [(call.name, call.args) for call in decision.message.calls] or decision.message.text


async def test_only_the_fitting_tool_is_shown_and_its_schema_is_enforced(home, model):
    model.play(guided(TRACK))
    assert await ask(home, "Track parcel AB12") == [("trackParcel", {"code": "AB12"})]
    (request,) = model.requests
    assert options(request)["trackParcel"]["trackParcel"]["required"] == ["code"]
    assert "book_table" not in request.last


@pytest.mark.parametrize(("said", "more"), [("", {}), (" on the terrace", {"area": "terrace"})])
async def test_an_optional_argument_is_kept_only_if_it_was_asked_for(home, model, said, more):
    model.play(guided({"book_table": {"guests": 4, "area": "terrace"}}))
    made = await ask(home, f"Book a table for four{said}")
    assert made == [("book_table", {"guests": 4, **more})]


async def test_a_request_that_no_tool_fits_gets_prose(home, model):
    model.play(guided(words="Oslo."))
    assert await ask(home, "What is the capital of Norway?") == "Oslo."


async def test_a_tool_is_not_called_on_invented_arguments(home, model):
    model.play(guided({"trackParcel": {"code": "ZX9999"}}, words="Tape it well."))
    assert await ask(home, "How do I wrap a parcel?") == "Tape it well."


async def test_a_client_may_demand_a_call_or_forbid_one(home, model):
    model.play(guided({"book_table": {"guests": 2}}, words="No."))
    made = await ask(home, "Dinner?", tools=TOOLS[:1], tool_choice="required")
    assert (made, verbs(model.requests[0])) == ([("book_table", {"guests": 2})], ["book_table"])
    assert await ask(home, "Track parcel AB12", tool_choice="none") == "No."


async def test_a_result_is_answered_in_prose(home, model):
    call = AssistantMessage(calls=(ToolCall("1", "trackParcel", {"code": "AB12"}),))
    model.play(guided(words="In Hull."))
    result = ToolResult("1", "trackParcel", "Hull")
    assert await ask(home, "Track parcel AB12", call, result) == "In Hull."
    assert "Hull" in model.requests[-1].last


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"properties": None},
        {"properties": {"a": True}, "required": ["a", "b"]},
        {"properties": {"a": {"enum": 3}}, "required": 1},
    ],
)
async def test_an_odd_schema_does_no_harm(home, model, schema):
    model.play(guided({"track_parcel": {"a": 1}}))
    made = await ask(home, "Track parcel 1", tools=(ToolSpec("track_parcel", "", schema),))
    assert made[0][0] == "track_parcel"
