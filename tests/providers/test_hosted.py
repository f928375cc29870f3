"""How today's hosted providers refuse and stream. Each fault is spelt as its provider spells it."""

import json
import time

import pytest
from msgspec import structs

from lodger.core.errors import ModelError
from lodger.core.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from lodger.core.model import Sampling, ToolSpec
from lodger.core.providers import PROVIDERS
from lodger.providers.factory import MemoryState
from tests.providers.helpers import LOOK, asking, events_body, hear
from tests.support.model_server import Say, call, fail

STALE = "messages.1.content.0: Invalid `signature` in `thinking` block"


def deltas(*parts, **last):
    chunks = [{"choices": [{"delta": part}]} for part in parts]
    chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}], **last})
    return events_body(*(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), "data: [DONE]\n\n")


def gemini_limit(quota, delay):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    error = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    return Say(status=429, body=[{"error": error | {"status": "RESOURCE_EXHAUSTED"}}])


def openrouter_limit(seconds):
    headers = {"X-RateLimit-Reset": str(int((time.time() + seconds) * 1000))}
    message = "Rate limit exceeded: free-models-per-day."
    error = {"code": 429, "message": message, "metadata": {"headers": headers}}
    return Say(status=429, body={"error": error})


GROQ_LIMIT = fail(429, "Rate limit reached on tokens per day (TPD).", retry_after=900)


@pytest.mark.parametrize(
    ("provider", "listed", "taken"),
    [
        ("openai", ["gpt-5-mini", "gpt-5.4-mini", "gpt-6-mini"], "gpt-5.4-mini"),
        ("openai", ["babbage-002", "gpt-5.6-mini", "gpt-6-mini", "gpt-7-image-mini"], "gpt-6-mini"),
        ("anthropic", ["claude-opus-5-5", "claude-haiku-5-20261001"], "claude-haiku-5-20261001"),
        ("gemini", ["models/gemini-3-flash", "models/gemini-3.5-flash"], "gemini-3.5-flash"),
        ("groq", ["whisper-large-v3", "openai/gpt-oss-120b"], "openai/gpt-oss-120b"),
    ],
)
def test_a_key_alone_gets_a_model_that_its_provider_still_lists(
    home, model, provider, listed, taken
):
    row = PROVIDERS[provider]
    model.routes["/v1/models"] = lambda _: Say(body={"data": [{"id": name} for name in listed]})
    del home.env["LODGER_MODEL"], home.env["LODGER_BASE_URL"]
    home.env |= {row.key_variable: "a-key-of-mine", row.url_variables[0]: f"{model.url}/v1"}
    assert home.lines("ask", "hi")[0]["model"] == f"{provider}/{taken}"
    assert "a-key-of-mine" in str(model.requests[0].headers)


async def test_stale_signatures_are_dropped_and_fresh_ones_kept(connect, model):
    def signed(signature):
        block = {"type": "thinking", "thinking": "Hm.", "signature": signature}
        return AssistantMessage("Yes.", opaque={"anthropic": [block, {"type": "text"}]})

    model.play(lambda sent: fail(400, STALE) if "before-summary" in str(sent.body) else "Fine.")
    built = await connect("anthropic", think=True)
    request = asking().followed_by(signed("before-summary"), UserMessage("And?"))
    assert (await hear(built, request)).recoveries == ["thinking_dropped"]
    assert (
        await hear(built, request.followed_by(signed("new"), UserMessage("So?")))
    ).recoveries == []
    assert "'signature': 'new'" in str(model.requests[-1].body)
    assert "thinking" in model.requests[-1].body


async def test_a_new_skill_does_not_wedge_a_conversation_with_claude(home, model):
    def bound(sent):
        is_changed = model.requests[0].body["tools"] != sent.body["tools"]
        is_stale = is_changed and "signed" in str(sent.messages)
        return fail(400, STALE) if is_stale else Say("Hello.", reasoning="Greet.")

    model.play(bound)
    home.env |= model.env("anthropic")
    await home.ask("Hi")
    home.write("../skills/tides/SKILL.md", "---\ndescription: Give tides.\n---\nLook them up.")
    for _ in range(2):
        record = await home.ask("Hi again")
        assert (record.status, record.response) == ("ok", "Hello.")


@pytest.mark.parametrize("wire", ["anthropic", "openrouter"])
async def test_unasked_thinking_gets_room_beside_a_short_answer(connect, model, wire):
    def thinker(sent):
        is_cramped = sent.body["max_tokens"] < 2000
        return Say("A sum" if is_cramped else "A summary.", "Hm.", finish="length" * is_cramped)

    model.play(thinker)
    built = await connect(wire)
    for requests in (2, 1):
        heard = await hear(built, asking(sampling=Sampling(max_tokens=200)))
        assert (heard.text, heard.reply.usage.requests) == ("A summary.", requests)


@pytest.mark.parametrize(
    "refusal",
    [
        'tool_choice: type "tool" and "any" are not supported for this model.',
        "Thinking may not be enabled when tool_choice forces tool use.",
    ],
)
async def test_a_refused_forced_choice_leaves_the_model_its_tools(connect, model, refusal):
    model.play(
        lambda sent: fail(400, refusal) if "tool_choice" in sent.body else call("look", at="x")
    )
    built = await connect("anthropic")
    heard = await hear(built, asking(tools=(LOOK,), tool_choice="required"))
    assert ([c.name for c in heard.reply.calls], (await built.info()).tools) == (["look"], True)


@pytest.mark.parametrize("wire", ["anthropic", "openai"])
async def test_a_choice_at_the_top_of_a_schema_becomes_one_object(connect, model, wire):
    by_id = {"properties": {"id": {"type": "integer"}, "deep": {}}, "required": ["id", "deep"]}
    by_name = {"properties": {"name": {"type": "string"}}, "required": ["name", "deep"]}
    schema = {"anyOf": [{"$ref": "#/$defs/id"}, by_name], "$defs": {"id": by_id}}
    await hear(await connect(wire), asking(tools=(ToolSpec("find", "Find.", schema),)))
    [tool] = model.requests[0].body["tools"]
    sent = tool.get("input_schema") or tool["function"]["parameters"]
    assert (sent["type"], sent["required"], "anyOf" in sent) == ("object", ["deep"], False)
    assert list(sent["properties"]) == ["id", "deep", "name"]
    assert sent["description"] == "Give one of: id and deep; name and deep."


async def test_fragments_of_reasoning_go_back_merged(connect, model):
    text, sealed = (
        {"type": "reasoning.text", "index": 0},
        {"type": "reasoning.encrypted", "index": 0},
    )
    fragments = [
        *(text | {"text": "Let me ", "signature": ""}, text | {"text": "see."}),
        *(text | {"signature": "sig"}, sealed | {"data": "one"}, sealed | {"data": "two"}),
    ]
    model.play(
        [deltas(*({"reasoning_details": [f]} for f in fragments), {"content": "Hi."}), "Ok."]
    )
    built = await connect("openrouter")
    said = AssistantMessage("Hi.", opaque=(await hear(built)).reply.opaque)
    await hear(built, asking().followed_by(said, UserMessage("And?")))
    merged = text | {"text": "Let me see.", "signature": "sig"}
    assert model.requests[1].messages[2]["reasoning_details"] == [merged, *fragments[3:]]


async def test_geminis_delay_is_read_from_the_body(connect, model):
    model.play(gemini_limit("GenerateRequestsPerMinutePerProjectPerModel-FreeTier", "75.5s"))
    with pytest.raises(ModelError, match="Try again in 76 s") as raised:
        await hear(await connect("gemini"))
    assert (raised.value.retry_after, len(model.requests)) == (75.5, 1)


async def test_gemini_takes_over_another_models_calls(connect, model):
    called = AssistantMessage(calls=(ToolCall("c1", "look", {"at": "x"}),))
    request = asking(tools=(LOOK,)).followed_by(called, ToolResult("c1", "look", "A cat."))
    await hear(await connect("gemini"), request)
    [sent] = model.requests[0].messages[2]["tool_calls"]
    assert sent["extra_content"]["google"]["thought_signature"]


async def test_fallbacks_are_walked_as_daily_limits_run_out(connect, model):
    limits = {
        "scripted": openrouter_limit(5 * 3600),
        "flash": gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "3s"),
        "llama": GROQ_LIMIT,
    }
    spent, state = set(), MemoryState()
    model.play(lambda sent: limits[sent.model] if sent.model in spent else "Here.")
    urls = {"GEMINI_BASE_URL": model.url, "GROQ_BASE_URL": model.url}

    async def answerer():
        built = await connect("openrouter", urls, state, fallback_model="gemini/flash, groq/llama")
        return (await hear(built)).reply.model.partition("/")[2]

    for name in limits:
        assert [await answerer(), await answerer()] == [name, name]
        spent.add(name)
    asked = [request.model for request in model.requests]
    assert asked == [*["scripted"] * 3, *["flash"] * 3, *["llama"] * 2]
    assert float(state["cool_down:openrouter/scripted"]) > time.time() + 4 * 3600
    with pytest.raises(ModelError, match=r"(used up its daily limit.*){3}"):
        await answerer()


def test_a_list_of_fallbacks_may_be_a_toml_array(home):
    home.write("../config.toml", 'fallback_model = ["Groq/a", "local"]')
    assert home.settings.fallback_models == ["groq/a", "local"]


def test_cost_is_shown_where_it_is_reported(home, model):
    assert "Cost" not in home.run("ask", "/usage").stdout
    model.play(deltas({"content": "Hi."}, usage={"prompt_tokens": 9, "cost": 0.00021}))
    for _ in range(2):
        home.run("ask", "--session", "s", "hi")
    assert "Cost: $0.00042." in home.run("ask", "--session", "s", "/usage").stdout
    assert "$0.00042" in home.run("log", "--stats").stdout
    assert home.lines("log", "--stats")[0]["cost"] == 0.00042


@pytest.mark.parametrize("wire", ["ollama", "openai"])
async def test_an_address_may_end_in_ollamas_route(connect, model, wire):
    built = await connect(wire, base_url=f"{model.url}/api/chat")
    assert (await hear(built, structs.replace(asking(), stream=False))).text == "Hello."


@pytest.mark.parametrize("command", [("doctor", "--quick"), ("setup", "--model", "openai/x")])
def test_a_model_that_greets_but_fails_with_tools_is_found_out(home, model, command):
    model.play(lambda sent: fail(400, "Organization not verified") if sent.tools else "Hello.")
    done = home.run(*command)
    assert (done.returncode, "not verified" in done.stdout + done.stderr) == (1, True)
