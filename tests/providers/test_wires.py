"""What each wire sends, and what it makes of a well-formed reply."""

import asyncio
import threading

import pytest
from pydantic import TypeAdapter

from lodger.core.errors import ModelError, UsageError
from lodger.core.events import Text
from lodger.core.messages import AssistantMessage, Image, ToolCall, ToolResult, UserMessage
from lodger.core.model import Request, Sampling, ToolSpec
from tests.providers.helpers import LOOK, WIRES, asking, hear
from tests.support.model_server import Say

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
HISTORY = (
    UserMessage("Look twice.", note="(Now: noon)", images=(Image("image/png", b"\x89PNG"),)),
    AssistantMessage("", (ToolCall("a.1", "look", {"at": "x"}), ToolCall("b", "look", {}))),
    ToolResult("a.1", "look", ""),
    ToolResult("b", "look", "No such thing.", "error"),
    UserMessage("Well?"),
)
every_wire = pytest.mark.parametrize("wire", WIRES)
both_modes = pytest.mark.parametrize("stream", [True, False])


@every_wire
@both_modes
async def test_a_reply_is_the_same_on_every_wire(connect, model, wire, stream):
    text = "Größe \u2028 𝄞\n\ndata: two"
    model.play(Say(text, "Hm.", [("look", {"at": "é"}), ("look", {"at": "b"})]))
    reply = (await hear(await connect(wire), asking(tools=(LOOK,), stream=stream))).reply
    assert (reply.text, reply.reasoning, reply.finish) == (text, "Hm.", "stop")
    assert [call.name for call in reply.calls] == ["look", "look"]
    assert reply.calls[1].arguments.replace(" ", "") == '{"at":"b"}'
    assert (reply.model, reply.usage.requests) == (f"{wire}/scripted", 1)
    assert reply.usage.input_tokens == model.requests[0].tokens
    assert model.requests[0].body["stream"] is (stream or wire == "ollama")  # to see a loop


@every_wire
@both_modes
async def test_the_length_limit_is_reported(connect, model, wire, stream):
    model.play(Say("One, tw", finish="length"))
    assert (await hear(await connect(wire), asking(stream=stream))).reply.finish == "length"


@every_wire
async def test_text_arrives_before_the_reply_ends(connect, model, wire):
    model.play(Say("Slow words", pause=(go_on := threading.Event())))
    events = (await connect(wire)).stream(asking())
    assert await anext(events) == Text("Slow")
    go_on.set()
    assert [event async for event in events][-1].text == "Slow words"


@every_wire
async def test_each_request_extends_the_one_before(connect, model, wire):
    built = await connect(wire)
    first = asking(tools=(LOOK,))
    await hear(built, first)
    await hear(built, first.followed_by(*HISTORY[1:4]))
    before, after = (request.body for request in model.requests)
    assert after["messages"][: len(before["messages"])] == before["messages"]
    assert after | {"messages": None} == before | {"messages": None}


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
async def test_a_request_fits_the_official_types(connect, model, wire):
    if wire == "openai":
        from openai.types.chat.completion_create_params import (
            CompletionCreateParamsStreaming as Params,
        )
    else:
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Params

    def walked(value):  # the SDKs' lists are validated only as they are read
        if isinstance(value, dict):
            return {key: walked(item) for key, item in value.items()}
        return (
            [walked(v) for v in value]
            if hasattr(value, "__next__") or isinstance(value, list)
            else value
        )

    sampling = Sampling(temperature=0, max_tokens=9, stop=("END",), think=True)
    built = await connect(wire)
    await hear(built, Request("S", HISTORY, (LOOK,), (), "none", SCHEMA, sampling))
    body = model.requests[0].body
    adapter = TypeAdapter(Params)
    assert walked(adapter.validate_python(body)) == body


@every_wire
async def test_a_schema_is_sent_only_when_no_tool_is_on_offer(connect, model, wire):
    built = await connect(wire)
    await hear(built, asking(tools=(LOOK,), schema=SCHEMA))
    await hear(built, asking(tools=(LOOK,), schema=SCHEMA, tool_choice="none"))
    field = {"openai": "response_format", "ollama": "format", "anthropic": "output_config"}[wire]
    assert [(field in r.body, r.tools) for r in model.requests] == [(False, ["look"]), (True, [])]


@every_wire
async def test_overflow_is_an_error_and_is_not_retried(connect, model, wire):
    model.context = 2048
    with pytest.raises(ModelError) as raised:
        await hear(await connect(wire), asking("word " * 3000))
    assert (raised.value.fault, model.overflows) == ("overflow", 1)


@pytest.mark.parametrize("wire", ["openai", "ollama"])
@both_modes
async def test_logprobs_and_prefill(connect, model, wire, stream):
    model.play(Say("yes", logprobs=[{"yes": -0.1, "no": -2.5}]))
    request = asking(sampling=Sampling(top_logprobs=50), stream=stream)
    heard = await hear(await connect(wire), request.followed_by(AssistantMessage("Answer:")))
    assert heard.reply.logprobs == ({"yes": -0.1, "no": -2.5},)
    assert model.requests[0].body["top_logprobs"] == 20
    assert model.requests[0].messages[-1] == {"role": "assistant", "content": "Answer:"}


async def test_an_echoed_prefill_is_not_part_of_the_reply(connect, model):
    model.play(["Once upon a time", "Once more"])
    built, request = await connect(), asking().followed_by(AssistantMessage("Once upon"))
    assert [(await hear(built, request)).text for _ in "12"] == [" a time", "Once more"]


@pytest.mark.parametrize(
    ("trained", "setting", "pinned"), [(32768, None, 8192), (2048, None, 2048), (9000, 16384, 9000)]
)
async def test_every_ollama_request_has_the_same_load_options(
    connect, model, trained, setting, pinned
):
    model.context = trained
    built = await connect("ollama", num_ctx=setting, keep_alive="-1")
    requests = [Request("", ()), asking(tools=(LOOK,)), asking(sampling=Sampling(max_tokens=1))]
    await asyncio.gather(*(hear(built, request) for request in requests))
    bodies = [request.body for request in model.requests]
    options = {
        (b["options"]["num_ctx"], b["keep_alive"], b["truncate"], b["shift"]) for b in bodies
    }
    assert options == {(pinned, -1, False, False)}
    assert ((await built.info()).context, model.paths.count("/api/show")) == (pinned, 1)


async def test_num_ctx_stays_put_when_the_facts_come_late(connect, model):
    model.context = 4096
    model.routes["/api/show"] = lambda _: Say(status=500, body={"error": "not now"})
    built = await connect("ollama")
    await hear(built)
    del model.routes["/api/show"]
    await asyncio.sleep(0.15)
    await hear(built)
    assert len({request.body["options"]["num_ctx"] for request in model.requests}) == 1


@pytest.mark.parametrize(("temperature", "penalty"), [(0, 1), (0.3, 1), (0.8, None), (None, None)])
async def test_a_low_temperature_lets_ollama_repeat_text(connect, model, temperature, penalty):
    await hear(await connect("ollama"), asking(sampling=Sampling(temperature=temperature)))
    assert model.requests[0].body["options"].get("repeat_penalty") == penalty


async def test_a_bad_keep_alive_names_the_setting(connect):
    with pytest.raises(UsageError, match="LODGER_KEEP_ALIVE"):
        await connect("ollama", keep_alive="soon")


@pytest.mark.parametrize("able", [True, False])
async def test_ollama_is_asked_to_think_only_if_it_can(connect, model, able):
    model.capabilities = ["tools", "thinking"] if able else ["tools"]
    await hear(await connect("ollama", think=True))
    assert model.requests[0].body["think"] is able


async def test_ollama_gets_a_schema_in_the_keywords_that_it_keeps(connect, model):
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}
    properties = {
        "size": {"type": "integer", "description": "Rows.", "minimum": 0, "default": 5},
        "mode": {"oneOf": [{"const": "a"}, {"type": "null"}]},
        "tree": {"allOf": [{"$ref": "#/$defs/Node"}], "description": "A tree."},
        "any": True,
    }
    tool = ToolSpec(
        "t", "T.", {"type": "object", "properties": properties, "$defs": {"Node": node}}
    )
    await hear(await connect("ollama"), asking(tools=(tool,)))
    assert model.requests[0].body["tools"][0]["function"]["parameters"]["properties"] == {
        "size": {"type": "integer", "description": "Rows. (default 5, min 0)"},
        "mode": {"anyOf": [{"enum": ["a"]}, {"type": "null"}]},
        "tree": {
            "type": "object",
            "description": "A tree.",
            "properties": {"next": {"type": "object"}},
        },
        "any": {},
    }


async def test_anthropic_caches_the_prefix_and_counts_cached_tokens(connect, model):
    usage = {"input_tokens": 3, "cache_creation_input_tokens": 40, "cache_read_input_tokens": 500}
    model.play(
        Say(body={"type": "message", "content": [], "stop_reason": "refusal", "usage": usage})
    )
    reply = (await hear(await connect("anthropic", temperature=0.5))).reply
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.finish) == (
        543,
        500,
        "refusal",
    )
    sent = model.requests[0]
    assert sent.body["cache_control"] == sent.body["system"][-1]["cache_control"]
    assert (sent.headers["x-api-key"], "authorization" in sent.headers) == (
        "scripted-key-0001",
        False,
    )


@both_modes
async def test_anthropic_gets_its_thinking_back_signed(connect, model, stream):
    model.play(Say("Looking.", "I should look.", [("look", {"at": "x"})]))
    built, request = await connect("anthropic"), asking(tools=(LOOK,), stream=stream)
    reply = (await hear(built, request)).reply
    said = AssistantMessage(reply.text, (ToolCall("c", "look", {}),), reply.reasoning, reply.opaque)
    await hear(built, request.followed_by(said, ToolResult("c", "look", "ok")))
    blocks = model.requests[1].messages[1]["content"]
    assert blocks[0] == {"type": "thinking", "thinking": "I should look.", "signature": "signed"}
    assert [block["type"] for block in blocks] == ["thinking", "text", "tool_use"]


@both_modes
async def test_a_failed_schema_enforcement_runs_no_call(connect, model, stream):
    model.play(Say("Half", calls=[("look", {"at": "x"})], finish="schema_enforcement_failed"))
    reply = (await hear(await connect("anthropic"), asking(tools=(LOOK,), stream=stream))).reply
    assert (reply.text, reply.calls) == ("", ())


async def test_a_model_that_takes_no_prefill_is_asked_in_words(connect, model):
    refusal = Say(status=400, error="This model does not support assistant message prefill.")
    model.play(lambda sent: refusal if sent.messages[-1]["role"] == "assistant" else " end.")
    request = asking().followed_by(AssistantMessage("The "))
    assert (await hear(await connect("anthropic"), request)).text == " end."


async def test_openrouter_gets_its_reasoning_details_back(connect, model):
    details = [
        {"type": "reasoning.encrypted", "data": "x1"},
        {"type": "reasoning.text", "text": "y"},
    ]
    message = {"content": "Hi.", "reasoning_details": details}
    model.play(Say(body={"choices": [{"message": message}]}))
    built = await connect("openrouter")
    said = AssistantMessage("Hi.", opaque=(await hear(built)).reply.opaque)
    follow_up = asking(schema=SCHEMA).followed_by(said, UserMessage("More."))
    await hear(built, follow_up)
    await hear(await connect("openai"), follow_up)
    own, other = (request.body for request in model.requests[1:])
    assert own["messages"][2]["reasoning_details"] == details
    assert own["provider"] == {"require_parameters": True}
    assert own["response_format"]["json_schema"]["strict"] is True
    assert "reasoning_details" not in other["messages"][2]


async def test_a_compatible_server_is_local_only_if_it_says_what_it_is(connect, model):
    assert not (await (await connect()).info()).local
    model.routes["/v1/models"] = lambda _: Say(body={"data": [{"id": "x", "owned_by": "llamacpp"}]})
    model.routes["/props"] = lambda _: Say(body={"default_generation_settings": {"n_ctx": 3000}})
    info = await (await connect()).info()
    assert (info.local, info.context, info.vision) == (True, 3000, False)
