"""Guided mode on a whole home's tools, with the prompt that Home Assistant sends."""

import json
from pathlib import Path

import msgspec
import pytest

from lodger.app import App
from lodger.channels.http.openai.guarded import Guarded
from lodger.channels.http.openai.request import CompletionRequest
from tests.guided.scripts import guided, verbs

SENT = json.loads((Path(__file__).parents[1] / "http/recorded/home_assistant.json").read_text())
NAMESAKES = "".join(
    f"- names: Side Gate\n  domain: {kind}\n  areas: Porch\n" for kind in ("cover", "lock")
)


async def ask(home, said, *later, **fields):
    system = SENT["sentence"]["messages"][0]["content"].replace("- names", f"{NAMESAKES}- names", 1)
    messages = [{"role": "system", "content": system}, {"role": "user", "content": said}, *later]
    body = msgspec.convert(SENT["sentence"] | {"messages": messages} | fields, CompletionRequest)
    async with App(home.settings) as app:
        message = (await Guarded(app, body).answer(lambda _: None)).message
    return [(call.name.rpartition("Hass")[2], call.args) for call in message.calls] or message.text


async def test_every_tool_is_explained_once_in_a_prefix_that_stays(home, model):
    model.play(guided({"turn_on": {"name": "Kettle"}}, {"start_vacuum": {"name": "Dusty"}}))
    assert await ask(home, "Tea time") == [("TurnOn", {"name": "Kettle"})]
    assert await ask(home, "Crumbs!") == [("VacuumStart", {"name": "Dusty"})]
    first, second = model.requests
    assert (first.messages[:-1], second.last) == (second.messages[:-1], "Crumbs!")
    assert ("Use turn_on to lock" in first.system, "intent__" in first.system) == (True, False)
    assert {"set_position", "list_add_item", "reply"} <= set(verbs(first))


@pytest.mark.parametrize(
    ("said", "written", "sent"),
    [
        ("Kettle on", {"name": "Kettle", "floor": "1", "domain": []}, {"name": "Kettle"}),
        (
            "Open the orchard valve",
            {"name": "Drip Line", "domain": ["Orchard"]},
            {"name": "Drip Line"},
        ),
        (
            "Open the drapes' door",
            {"name": "Bay Window Drapes", "device_class": ["door"]},
            {"name": "Bay Window Drapes"},
        ),
        ("Study on", {"name": "Kettle", "area": "Study"}, {"area": "Study"}),
        (
            "Snug toaster on",
            {"name": "Toaster", "area": "Snug"},
            {"name": "Toaster", "area": "Snug"},
        ),
        (
            "Porch lights on",
            {"area": "Porch", "domain": ["light"]},
            {"area": "Porch", "domain": ["light"]},
        ),
        ("Lock the side gate", {"name": "Side Gate"}, {"name": "Side Gate", "domain": ["lock"]}),
    ],
)
async def test_arguments_are_fitted_to_the_things_in_the_prompt(home, model, said, written, sent):
    model.play(guided({"turn_on": written}))
    assert await ask(home, said) == [("TurnOn", sent)]


async def test_the_model_chooses_between_namesakes(home, model):
    chosen = {"name": "Side Gate", "domain": ["cover"]}
    model.play(guided({"turn_on": {"name": "Side Gate"}}, {"turn_on": chosen}))
    assert await ask(home, "Open the side gate") == [("TurnOn", chosen)]
    assert "'enum': [['cover'], ['lock']]" in str(model.requests[1].body["response_format"])


async def test_a_tool_for_another_kind_of_thing_is_not_called(home, model):
    drapes = {"name": "Bay Window Drapes"}
    wrong, right = drapes | {"temperature": 40}, drapes | {"position": 40}
    model.play(guided({"set_temperature_climate": wrong}, {"set_position": right}))
    assert await ask(home, "Drapes to 40") == [("SetPosition", right)]


async def test_the_one_thing_of_a_kind_in_a_room_needs_no_exact_name(home, model):
    model.play(guided({"start_vacuum": {"name": "Snug robot"}}))
    assert await ask(home, "Start the snug robot") == [("VacuumStart", {"name": "Dusty"})]


@pytest.mark.parametrize("error", [False, True])
async def test_a_call_is_not_made_twice(home, model, error):
    function = {"name": "intent__HassTurnOn", "arguments": '{"name": "Kettle"}'}
    called = {"role": "assistant", "tool_calls": [{"id": "a", "function": function}]}
    result = {"role": "tool", "tool_call_id": "a", "content": json.dumps({"error": error})}
    model.play(guided({"turn_on": {"name": "Kettle", "floor": "1"}}, words="There."))
    assert await ask(home, "Kettle on", called, result) == "There."
    assert model.requests[0].last.startswith("[Failed" if error else "[Result")
    assert model.requests[0].messages[-2]["content"] == '{"turn_on": {"name": "Kettle"}}'


async def test_a_client_may_demand_any_call(home, model):
    model.play(guided({"get_date_time": {}}))
    assert await ask(home, "Hm", tool_choice="required") == [("llm__GetDateTime", {})]
    assert "reply" not in verbs(model.requests[0])


async def test_few_tools_come_with_an_example_of_a_call_which_cannot_be_made(home, model):
    model.play(guided({"reply": True}))
    lamp = {"type": "function", "function": {"name": "light_lamp", "parameters": {}}}
    assert await ask(home, "Good evening", tools=[lamp]) == "Hello."
    first = model.requests[0]
    written = [json.loads(m["content"]) for m in first.messages if m["content"].startswith("{")]
    [example] = {verb for move in written for verb in move} - {"reply"}
    assert (example in verbs(first), "light_lamp" in verbs(first)) == (False, True)
