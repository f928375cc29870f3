"""Garbled native calls run where their meaning is certain, and never on a guess."""

import pytest

from lodger.core.model import RawCall, Reply
from tests.recovery.steps import native, spec, step

READ = [("read_file", {"path": "a.txt"})]


@pytest.mark.parametrize(
    "arguments",
    [
        '{"path": "a.txt",}',
        "{'path': 'a.txt'}",
        '{path: "a.txt"}',
        '{"path": "a.txt"',
        '{"path": "a.txt"}}',
        '{"path": "a.txt" // the file\n}',
        '\ufeff{"path": "a.txt"}<|call|>',
        '"{\\"path\\": \\"a.txt\\"}"',
        '{\\"path\\": \\"a.txt\\"}',
        '```json\n{"path": "a.txt"}\n```',
        '[{"path": "a.txt"}]',
        '{}{"path": "a.txt"}',
        '{"path": "a.txt"}{"path": "a.txt"}',
        'path="a.txt"',
        '{"path": "a.txt"}\n\nThat should hold the "plan". Note: I\'ll sum it up next.',
        '{"path": "a.txt"}</tool_call>我先看看。',
        '{"parameters": {"path": "a.txt"}}',
        '{"arguments": "{\\"path\\": \\"a.txt\\"}"}',
        '{"name": "read_file", "arguments": {"path": "a.txt"}}',
        '{"Path": "a.txt"}',
        '{"file_path": "a.txt"}',
        '{"path": {"type": "string", "value": "a.txt"}}',
        '{"path": "a.txt", "offset": null}',
    ],
)
def test_arguments_are_repaired(arguments):
    result = step(native("read_file", arguments))
    assert (result.calls, result.recoveries) == (READ, ["call_repaired"])


@pytest.mark.parametrize(
    "name",
    [
        "functions.read_file",
        "functions.read_file:0",
        "default_api:read_file",
        "ReadFile",
        "read-file",
        " read_file\n",
        "read_file()",
        "read_fileread_file",
        "read_file<|channel|>commentary",
        "<|channel|>read_file",
        "[TOOL_CALLS]read_file",
    ],
)
def test_names_are_repaired(name):
    assert step(native(name, {"path": "a.txt"})).calls == READ


def test_a_whole_call_in_one_field():
    assert step(native('read_file(path="a.txt")')).calls == READ
    assert step(native("", {"name": "read_file", "arguments": {"path": "a.txt"}})).calls == READ


@pytest.mark.parametrize(
    ("tool", "sent", "meant"),
    [
        ("read_file", {"path": 2024, "offset": "5"}, {"path": "2024", "offset": 5}),
        ("read_file", {"path": "007", "offset": 5.0}, {"path": "007", "offset": 5}),
        ("read_file", {"path": "a", "offset": "soon"}, {"path": "a", "offset": "soon"}),
        ("read_file", {"path": "a", "offset": 1.5}, {"path": "a", "offset": 1.5}),
        ("read_file", {"path": "a", "file": "b"}, {"path": "a", "file": "b"}),
        ("exec", {"command": "true", "network": "false"}, {"command": "true", "network": False}),
        ("memory", {"action": "Save"}, {"action": "save"}),
        ("tag_photo", {"tags": '["a", "b"]'}, {"tags": ["a", "b"]}),
        ("tag_photo", {"tags": "a"}, {"tags": ["a"]}),
        ("tag_photo", {"tags": "a, b"}, {"tags": "a, b"}),
        ("get_time", "", {}),
        ("read_file", r'{"path": "C:\Users\me"}', {"path": r"C:\Users\me"}),
        ("read_file", r'{"path": "\ud83d\ude42 \ud800 \u0000"}', {"path": "🙂 \ufffd \ufffd"}),
        (
            "write_file",
            '{"path": "a", "content": "x, }\ny,]",}',
            {"path": "a", "content": "x, }\ny,]"},
        ),
    ],
)
def test_values_change_only_where_nothing_is_lost(tool, sent, meant):
    assert step(native(tool, sent)).calls == [(tool, meant)]


def test_a_parameter_that_is_called_arguments_is_not_unwrapped():
    sent = {"arguments": {"x": 1}}
    tools = (spec("relay", ["arguments"], arguments="object"),)
    result = step(native("relay", sent), tools=tools)
    assert (result.calls, result.recoveries) == ([("relay", sent)], [])


@pytest.mark.parametrize(
    "reply",
    [
        native("list_dir", "the usual place"),
        native("list_dir", '{"path": "pho'),
        native("list_dir", '{"path": }'),
        native("list_dir", '{"path": "a",'),
        native("list_dir", '{"path": "a"}{"path": "b"}'),
        native("list_dir", '["a", "b"]'),
        native("list_dir", '{"path": "a"} or rather {"path": "b"}'),
        native("list_dir", '{"path": "a "} b"}'),
        native("read_file", '{"path": "a"}, "offset": 9'),
        native("list_dir", "", finish="length"),
        native("list_dir", '{"path": "a"', finish="length"),
        native("read_file", '{"path": "a", "offset": 1'),
        native("read_files", {"path": "a"}),
        native("github.read_file", {"path": "a"}),
    ],
)
def test_what_is_in_doubt_is_put_to_the_model(reply):
    result = step(reply, native("read_file", {"path": "a.txt"}))
    assert (result.calls, result.recoveries) == (READ, ["call_correction"])
    assert "did not run" in result.requests[1].messages[-1].text


def test_missing_and_repeated_ids_are_replaced():
    ids = ("x", "x", "")
    calls = tuple(RawCall(id_, "read_file", f'{{"path": "{n}"}}') for n, id_ in enumerate(ids))
    made = [call.id for call in step(Reply(calls=calls)).decision.message.calls]
    assert made[0] == "x"
    assert len(set(filter(None, made))) == 3


def test_what_a_provider_wants_back_is_kept():
    reply = native("get_time", reasoning="Hm.", opaque={"wire": [1]})
    message = step(reply).decision.message
    assert (message.reasoning, message.opaque) == ("Hm.", {"wire": [1]})
