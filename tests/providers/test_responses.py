"""OpenAI's models that take no tools on chat completions. The SDK's types check both sides."""

import json

import pytest
from openai.types import responses
from openai.types.responses.response_create_params import ResponseCreateParamsBase
from pydantic import TypeAdapter

from lodger.core.errors import ModelError
from lodger.core.messages import Image, UserMessage
from lodger.core.model import Sampling
from tests.providers.helpers import LOOK, asking, events_body, hear
from tests.support.model_server import Say, call, fail

NO_TOOLS = fail(
    400,
    "Function tools with reasoning_effort are not supported for gpt-6 in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
)
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
CALL = {
    "type": "function_call",
    "call_id": "c1",
    "name": "read_file",
    "arguments": '{"path": "a.txt"}',
}


def message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "status": "completed",
        "content": content,
    }


def answer(body, *output, **fields):
    for item in output:
        TypeAdapter(responses.ResponseOutputItem).validate_python(item)
    usage = {"input_tokens": 30, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 20}}
    whole = {
        "object": "response",
        "status": "completed",
        "output": output,
        "usage": usage,
        **fields,
    }
    if not body["stream"]:
        return Say(body=whole)
    texts = [part["text"] for item in output for part in item.get("content", ())]
    events = [{"type": "response.output_text.delta", "delta": c} for c in "".join(texts)]
    events.append({"type": f"response.{whole['status']}", "response": whole})
    return events_body(*(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))


@pytest.fixture
def serve(model):
    """Takes a script for `/v1/responses`, and returns the list of what is sent there."""

    def serve(script):
        def route(body):
            assert body.keys() <= {"stream", *ResponseCreateParamsBase.__annotations__}
            TypeAdapter(responses.ResponseInputParam).validate_python(body["input"])
            TypeAdapter(list[responses.FunctionToolParam]).validate_python(body.get("tools", []))
            sent.append(body)
            return script(body)

        sent = []
        model.play(NO_TOOLS)
        model.routes["/v1/responses"] = route
        return sent

    return serve


async def test_a_turn_moves_to_responses_and_stays_there(home, model, serve):
    def script(body):
        is_read = body["input"][-1].get("type") == "function_call_output"
        return answer(body, *([message("It says plums.")] if is_read else [THOUGHT, CALL]))

    sent = serve(script)
    home.write("a.txt", "plums")
    for session in ("one", "two"):
        record = await home.ask("What does a.txt say?", session)
        assert (record.status, record.response) == ("ok", "It says plums.")
    assert (len(model.requests), record.usage.cached_tokens) == (1, 40)
    _, thought, called, result = sent[-1]["input"]
    assert (thought, result["call_id"], "plums" in result["output"]) == (
        THOUGHT,
        called["call_id"],
        True,
    )
    assert (sent[-1]["store"], sent[-1]["tools"][0]["strict"]) == (False, False)


async def test_without_responses_the_reasoning_is_switched_off(connect, model):
    model.play(
        lambda s: call("look", at="x") if s.body.get("reasoning_effort") == "none" else NO_TOOLS
    )
    heard = await hear(await connect(), asking(tools=(LOOK,)))
    assert [each.name for each in heard.reply.calls] == ["look"]


async def test_with_no_way_round_the_servers_words_are_shown(connect, model):
    model.play(NO_TOOLS)
    with pytest.raises(ModelError, match="Function tools with"):
        await hear(await connect(), asking(tools=(LOOK,)))


@pytest.mark.parametrize("stream", [False, True])
async def test_images_schemas_and_limits_are_carried(connect, serve, stream):
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    sent = serve(lambda body: answer(body, message('{"a'), **cut))
    photo = UserMessage("And this?", images=(Image("image/png", b"pixels"),))
    request = asking(schema={"type": "object"}, sampling=Sampling(max_tokens=3), stream=stream)
    heard = await hear(await connect(), request.followed_by(photo))
    assert (heard.text, heard.reply.finish) == ('{"a', "length")
    assert (sent[0]["max_output_tokens"], sent[0]["text"]["format"]["type"]) == (16, "json_schema")
    assert sent[0]["input"][1]["content"][1]["image_url"].endswith("cGl4ZWxz")


async def test_a_response_that_failed_is_an_error(connect, serve):
    error = {"code": "context_length_exceeded", "message": "Your input exceeds the context window."}
    serve(lambda body: answer(body, status="failed", error=error))
    with pytest.raises(ModelError) as raised:
        await hear(await connect())
    assert raised.value.fault == "overflow"
