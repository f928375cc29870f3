"""A schema that would take hours ends its own request, and the server carries on."""

import json

import pytest

from lodger.providers.ollama_schema import simplify
from lodger.tools.schema import compact_schema

WORDS = "^([a-z]+ ?)+$"
ALMOST = "a" * 70 + "!"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def fanning_out(levels, width, around):
    """Each definition uses the one before it `width` times."""
    defs = {"d0": {"type": "object"}}
    for level in range(levels):
        defs[f"d{level + 1}"] = around([{"$ref": f"#/$defs/d{level}"}] * width)
    return {"$defs": defs, "$ref": f"#/$defs/d{levels}"}


def ask(server, llm, schema, *replies):
    llm.play([json.dumps(reply) for reply in replies])
    return server.http.post("/api/chat", json={"message": "Go", "schema": schema})


@pytest.mark.parametrize(
    ("schema", "wrong", "right"),
    [
        ({"properties": {"a": {"pattern": WORDS}}}, {"a": ALMOST}, {"a": "two words"}),
        ({"patternProperties": {WORDS: {}}, "additionalProperties": False}, {ALMOST: 1}, {"a": 1}),
        ({"patternProperties": {WORDS: {}}, "unevaluatedProperties": False}, {ALMOST: 1}, {"a": 1}),
        ({"$schema": DRAFT_7, "propertyNames": {"pattern": WORDS}}, {ALMOST: 1}, {"a": 1}),
        ({"items": {"pattern": "^(a|aa)+$"}}, [ALMOST], ["aaa"]),
        ({"items": {"pattern": r"^\p{Lu}\p{L}{1,255}$"}}, ["R2"], ["Żaneta"]),
        ({"items": {"pattern": r"^(?!\.)(?<name>[\w-.]+)$"}}, [".rc"], ["a-b.c"]),
        ({"items": {"pattern": "^/{id}$"}}, ["/7"], ["/{id}"]),
    ],
)
def test_a_reply_is_held_to_any_pattern(server, llm, schema, wrong, right):
    record = ask(server, llm, schema, wrong, right).json()
    assert (record["status"], json.loads(record["response"])) == ("ok", right)


@pytest.mark.parametrize(
    "schema",
    [fanning_out(50, 2, lambda refs: {"allOf": refs}), {"allOf": [{"$ref": "#"}]}],
    ids=["fans out", "loops"],
)
def test_references_without_end_fail_only_their_turn(server, llm, schema):
    assert ask(server, llm, schema, {}).json()["status"] == "format_error"
    assert ask(server, llm, {"type": "object"}, {}).json()["status"] == "ok"


def test_a_pattern_too_large_to_compile_is_refused(server, llm):
    refused = ask(server, llm, {"pattern": "(a{3000}){3000}"}, "a")
    assert (refused.status_code, "can't be used" in refused.text) == (400, True)


@pytest.mark.parametrize("shrink", [compact_schema, simplify])
@pytest.mark.parametrize(("levels", "width"), [(8, 200), (3000, 1)], ids=["wide", "deep"])
def test_inlined_references_stay_small(shrink, levels, width):
    schema = fanning_out(levels, width, lambda refs: {"properties": dict(enumerate(refs))})
    assert len(json.dumps(shrink(schema))) < 500_000
