"""Replies that bend the wire's rules, and calls that come inside an error."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lodger.core.errors import ModelError
from lodger.providers.http import MAX_REPLY_BYTES, Splitter
from tests.providers.helpers import LOOK, WIRES, asking, events_body, hear
from tests.support.model_server import Say

A, B = '{"at": "a"}', '{"at": "b"}'
LEAK = "{'name': 'look', 'arguments': {'at': \"it's\"}}"


def delta(**fields):
    return f"data: {json.dumps({'choices': [{'delta': fields}]})}\n\n"


def part(index=None, ident=None, name=None, arguments=None):
    return {"index": index, "id": ident, "function": {"name": name, "arguments": arguments}}


STREAMS = {
    "interleaved": (
        [part(0, "x", "look"), part(1, "y", "see"), part(0, arguments=A), part(1, arguments=B)],
        [("look", A), ("see", B)],
    ),
    "one index for all": (
        [part(0, "x", "look", A), part(0, "y", "look", B[:3]), part(0, arguments=B[3:])],
        [("look", A), ("look", B)],
    ),
    "no index and no id": (
        [part(name="look"), part(arguments=A), part(name="look"), part(arguments=B)],
        [("look", A), ("look", B)],
    ),
    "no index and one id": (
        [part(None, "x", "look", A), part(None, "x", "look", B)],
        [("look", A), ("look", B)],
    ),
    "the name in every delta": (
        [part(0, "x", "look", A[:4]), part(0, "x", "look", A[4:]), part(0, "x", "look", "")],
        [("look", A)],
    ),
    "a new id for every delta": (
        [part(0, "x", "look", A[:4]), part(0, "y", "look", A[4:7]), part(0, "z", None, A[7:])],
        [("look", A)],
    ),
    "a new index for every delta": (
        [part(0, "x", "look"), part(1, arguments=A[:4]), part(2, arguments=A[4:])],
        [("look", A)],
    ),
    "the name in pieces": ([part(0, "x", "lo"), part(0, None, "ok", A)], [("look", A)]),
    "the name last": ([part(0, "x", None, A), part(0, None, "look")], [("look", A)]),
    "the whole call again at the end": (
        [part(0, "x", "look", A[:4]), part(0, arguments=A[4:]), part(0, "x", "look", A)],
        [("look", A)],
    ),
    "empty arguments first": ([part(0, "x", "look", {}), part(0, arguments=A)], [("look", A)]),
    "empty arguments last": ([part(0, "x", "look", A), part(0, arguments="{}")], [("look", A)]),
    "growing arguments": (
        [part(0, "x", "look", A[:4]), part(0, arguments=A[:8]), part(0, arguments=A)],
        [("look", A)],
    ),
    "a nested object on its own": (
        [part(0, "x", "look", '{"at": '), part(0, arguments='{"at": '), part(0, arguments="1}}")],
        [("look", '{"at": {"at": 1}}')],
    ),
    "an object": ([part(7, None, "look", {"at": "a"})], [("look", '{"at":"a"}')]),
    "the same call twice": (
        [part(0, "x", "look", A), part(1, "y", "look", A)],
        [("look", A), ("look", A)],
    ),
}


@pytest.mark.parametrize("case", STREAMS)
async def test_streamed_calls_are_put_together(connect, model, case):
    parts, expected = STREAMS[case]
    model.play(events_body(*(delta(tool_calls=[entry]) for entry in parts), "data: [DONE]\n\n"))
    reply = (await hear(await connect(), asking(tools=(LOOK,)))).reply
    assert [(call.name, call.arguments) for call in reply.calls] == expected


WHOLE = {"choices": [{"message": {"content": "Hi 😀"}}]}
END = 'data: {"choices": [{"delta": {}, "finish_reason": "brand_new"}]}'
SPELLINGS = {
    "JSON to a streamed request": json.dumps(WHOLE, indent=2),
    "CRLF and comments": ":\r\n\r\n" + delta(content="Hi 😀").replace("\n", "\r\n") + "data:[DONE]",
    "no DONE": delta(content="Hi 😀") + END,
    "a split surrogate pair": delta(content="Hi \ud83d") + delta(content="\ude00") + END,
    "content in parts": delta(content=[{"type": "text", "text": "Hi 😀"}]) + END,
    "data over several lines": 'data: {"choices":\ndata: [{"delta": {"content": "Hi 😀"}}]}\n\n'
    + END,
}


@pytest.mark.parametrize("case", SPELLINGS)
async def test_odd_spellings_of_a_good_reply_are_read(connect, model, case):
    model.play(events_body(SPELLINGS[case]))
    heard = await hear(await connect())
    assert (heard.text, heard.recoveries) == ("Hi 😀", [])


async def test_a_finished_reply_survives_a_cut_before_the_counts(connect, model):
    model.play(Say(body=f"{delta(content='Kept')}{END}\n\ndata: {{  ", cut=True))
    assert (await hear(await connect())).text == "Kept"
    assert len(model.requests) == 1


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(list(SPELLINGS.values())), st.lists(st.integers(0, 200), max_size=8))
def test_where_the_network_splits_a_reply_changes_nothing(text, cuts):
    def read(chunks):
        splitter = Splitter()
        return [item for chunk in chunks for item in splitter.feed(chunk)] + list(splitter.close())

    data, edges = text.encode(), [0, *sorted(cuts), 10**6]
    assert read(data[a:b] for a, b in pairwise(edges)) == read([data])


GROQ = {"error": {"message": "Failed.", "code": "tool_use_failed", "failed_generation": LEAK}}
OLLAMA = f"error parsing tool call: raw='{LEAK}', err=invalid character"
IN_ERRORS = {
    "Groq": ("openai", Say(status=400, body=GROQ)),
    "Groq mid-stream": (
        "openai",
        events_body(delta(content="So"), f"data: {json.dumps(GROQ)}\n\n"),
    ),
    "through OpenRouter": (
        "openrouter",
        Say(status=400, body={"error": {"message": "x", "metadata": {"raw": json.dumps(GROQ)}}}),
    ),
    "llama.cpp": ("openai", Say(status=500, error=f"Failed to parse input at pos 4: {LEAK}")),
    "Ollama": ("ollama", Say(status=500, error=OLLAMA)),
    "Ollama mid-stream": ("ollama", Say("So", error=OLLAMA)),
}


@pytest.mark.parametrize("case", IN_ERRORS)
async def test_a_call_inside_an_error_is_a_reply(connect, model, case):
    wire, say = IN_ERRORS[case]
    model.play(say)
    reply = (await hear(await connect(wire), asking(tools=(LOOK,)))).reply
    assert (reply.finish, reply.text, len(model.requests)) == ("failed_call", LEAK, 1)


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    "body", ["", "<html>Sign in</html>", [1], {"choices": "x", "message": 3, "type": "message"}]
)
async def test_nonsense_is_retried(connect, model, wire, body):
    model.play([Say(body=body), "Fine."])
    assert (await hear(await connect(wire))).text == "Fine."


@pytest.mark.parametrize("wire", WIRES)
async def test_half_a_surrogate_pair_can_be_sent(connect, model, wire):
    await hear(await connect(wire), asking("bad \udc80 name"))
    assert model.requests[0].last == "bad \ufffd name"


async def test_a_reply_past_the_limit_is_refused(connect, model):
    model.play(Say(body=" " * (MAX_REPLY_BYTES + 1)))
    with pytest.raises(ModelError, match="over 64 MiB"):
        await hear(await connect())
