"""Whatever an OpenAI client sends, the provider gets a valid request and the client no 500."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.model_server import ModelServer, Say, call

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)

words = st.sampled_from([None, "", " ", "Hi", "\x00"])
ids = st.sampled_from([None, "", "a", "b", 7])
functions = st.fixed_dictionaries(
    {
        "name": st.sampled_from([None, "look", "other"]),
        "arguments": st.sampled_from([None, "", "{}", "[1]", "{", '{"a": "\\ud800"}', {"a": 1}]),
    }
)
messages = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["system", "user", "assistant", "tool", "function"]),
        "content": words,
    },
    optional={
        "tool_call_id": ids,
        "tool_calls": st.lists(st.fixed_dictionaries({"id": ids, "function": functions})),
    },
)
keywords = st.sampled_from(
    ["type", "properties", "required", "items", "enum", "anyOf", "$ref", "pattern", "a"]
)
leaves = st.sampled_from([None, True, 3, "string", "object", "a", "(", "#", "#/missing"])
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keywords, inner),
    max_leaves=6,
)
schemas = st.dictionaries(keywords, values, max_size=3)


def complete(server, **fields):
    body = {"model": "guarded", "messages": [{"role": "user", "content": "Go"}], **fields}
    return server.http.post("/v1/chat/completions", json=body)


def wanting(schema):
    return {"type": "json_schema", "json_schema": {"schema": schema}}


@seeded
@given(st.lists(messages, min_size=1, max_size=8))
def test_any_history(shared, history):
    server, model = shared
    model.play("Hello.")
    assert complete(server, messages=history).status_code == 200
    assert not model.malformed


@seeded
@given(schemas)
def test_any_schema(shared, schema):
    server, model = shared
    model.play([call("look", a="1"), Say('look(a="1")'), '{"a": "1"}'])
    tools = [{"function": {"name": "look", "parameters": schema}}]
    assert complete(server, tools=tools).status_code == 200
    assert complete(server, tools=tools).status_code == 200
    model.play('{"a": "1"}')
    assert complete(server, response_format=wanting(schema)).status_code in (200, 400)


@pytest.mark.parametrize("name", ["lodger", "guarded"])
def test_a_schema_never_makes_lodger_fetch_anything(server, llm, name):
    llm.play('{"a": 1}')
    with ModelServer() as elsewhere:
        schema = {"properties": {"a": {"$ref": f"{elsewhere.url}/schema"}}}
        assert complete(server, model=name, response_format=wanting(schema)).status_code < 500
        assert elsewhere.paths == []
