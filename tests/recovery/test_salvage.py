"""A call written as text runs."""

import json

import pytest

from lodger.core.model import RawCall, Reply
from tests.recovery.spellings import ALL, MARKED, OBJECT, spell
from tests.recovery.steps import native, ran, step

READ = [("read_file", {"path": "notes/a b.txt"})]
OWN = spell(OBJECT)
TAGGED = f"<tool_call>{OWN}</tool_call>"
AFTER_A_RESULT = ran("read_file", "The plan is in notes/a b.txt", path="index.txt")


@pytest.mark.parametrize("spelling", ALL)
@pytest.mark.parametrize("history", [(), AFTER_A_RESULT])
def test_a_message_that_is_only_a_call_runs_and_shows_nothing(spelling, history):
    result = step(spell(spelling), history=history, chunks=1)
    assert (result.calls, result.text, result.ever_shown) == (READ, "", "")
    assert result.recoveries == ["call_salvaged"]


@pytest.mark.parametrize("spelling", MARKED)
def test_a_marked_call_runs_after_prose_and_only_the_prose_is_shown(spelling):
    result = step(f"That is only an index.\n\n{spell(spelling)}", history=AFTER_A_RESULT, chunks=1)
    assert result.calls == READ
    assert result.text == result.ever_shown == "That is only an index."


@pytest.mark.parametrize("spelling", ALL)
def test_several_calls_run_in_order(spelling):
    result = step("\n".join(spell(spelling, value=path) for path in ("a.txt", "b.txt")))
    assert result.calls == [("read_file", {"path": "a.txt"}), ("read_file", {"path": "b.txt"})]
    assert len({call.id for call in result.decision.message.calls}) == 2


@pytest.mark.parametrize(
    "text",
    [
        f"I'll call read_file: {OWN}",
        f"Let me open it.\n```json\n{OWN}\n```",
        f"I’m going to use the read_file tool now:\n\n{OWN}\n\nOne moment.",
        f"The index says it is elsewhere, so I'll read that: {OWN}",
        f"I can't tell yet. I need to check the other file:\n{OWN}",
        f"I won't run anything risky, but I will read the plan: {OWN}",
        f"I'll call read_file like this: {OWN}",
        f"I'll read it. Here is the call:\n```json\n{OWN}\n```",
        'I will call `read_file` with arguments {"path": "notes/a b.txt"}',
        'Calling `read_file(path="notes/a b.txt")` now.',
        f"Ich rufe read_file auf: {OWN}",
        f"Je vais lire le fichier : {OWN}",
        f"我来读取这个文件：{OWN}",
        f"The index says that the plan is elsewhere.\n{TAGGED}",
        f"I cannot answer without the plan. {TAGGED}",
        f"It is not in example.txt.\n{TAGGED}",
        f"That did not run, and the connection was refused.\n{TAGGED}",
        f"Nothing suspicious so far. That would be in the plan.\n{TAGGED}",
        f"Now to see what the plan says:\n{TAGGED}",
        f"I'll skip the index and read the sample file:\n{TAGGED}",
        f"Don`t worry.\n{TAGGED}",
        f"<think>The plan, then.</think>\n{OWN}",
        f"The plan, then.\n</think>\n\n{OWN}",
    ],
)
def test_the_guards_do_not_starve_the_models_own_call(text):
    result = step(text, history=AFTER_A_RESULT)
    assert result.calls == READ
    assert "{" not in result.ever_shown


def test_unmarked_json_in_prose_runs_until_a_result_is_in_the_history():
    assert step(f"Sure. {OWN} One moment.").calls == READ
    assert step(f"Sure. {OWN} One moment.", history=AFTER_A_RESULT).calls == []


@pytest.mark.parametrize(
    "content",
    [
        "a, }\nb,]\n",
        '<div class="x">\n  <p>hi &amp; bye</p>\n</div>',
        "```python\nprint(1)\n```\n> quoted",
        "<think>keep me</think> <|im_end|>",
        '<tool_call>{"name": "exec", "arguments": {"command": "ls"}}</tool_call>',
        "    indented",
        "42",
    ],
)
def test_arguments_arrive_untouched(content):
    args = {"path": "a", "content": content}
    for text in (
        json.dumps({"name": "write_file", "arguments": args}),
        f"write_file('a', {content!r})",
        f"<function=write_file>\n<parameter=path>\na\n</parameter>\n"
        f"<parameter=content>\n{content}\n</parameter>\n</function>",
        f"<write_file><path>a</path><content>{content}</content></write_file>",
    ):
        assert step(text).calls == [("write_file", args)]


def test_a_token_before_every_tag_is_no_part_of_a_value():
    tags = ('<invoke name="write_file">', "<path>a", "</path>", "<content>b", "</content>")
    text = "".join(f"]<]minimax[>[{tag}" for tag in ("<tool_call>", *tags, "</invoke>"))
    assert step(text).calls == [("write_file", {"path": "a", "content": "b"})]


@pytest.mark.parametrize(
    "spelling",
    [
        "<function=NAME><parameter=KEY>VALUE</parameter></parameter></function>",
        "<tool_call>NAME</arg_value><arg_key>KEY</arg_key><arg_value>VALUE</arg_value></tool_call>",
    ],
)
def test_a_closing_tag_too_many_is_harmless_in_a_single_call(spelling):
    assert step(spell(spelling)).calls == READ


def test_element_values_take_their_declared_types():
    text = (
        "<function=exec><parameter=command>7</parameter><parameter=timeout>5</parameter>"
        "<parameter=network>True</parameter></function>"
    )
    assert step(text).calls == [("exec", {"command": "7", "timeout": 5, "network": True})]


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "get_time"}',
        '{"name": "get_time", "arguments": null}',
        "get_time()",
        "<get_time/>",
        "<tool_call>get_time</tool_call>",
        "<function=get_time>\n</function>",
        '<function_calls><invoke name="get_time"></invoke></function_calls>',
        "[TOOL_CALLS]get_time[ARGS]{}",
        "[TOOL_CALLS]get_time[ARGS]",
        "<tool_call>get_time<tool_sep></tool_call>",
        "<tool_call>get_time</arg_value>",
        "<|tool_call_begin|>functions.get_time:0<|tool_call_argument_begin|><|tool_call_end|>",
        "<｜tool▁call▁begin｜>get_time<｜tool▁sep｜><｜tool▁call▁end｜>",
        '<|open|>call tool="get_time" index="1"<|sep|><|close|>call<|sep|>',
        "<|tool_call>call:get_time<tool_call|>",
        "Action: get_time\nAction Input:",
        "Action: get_time\nAction Input: None",
        "[Calling the get_time tool]",
    ],
)
def test_a_call_without_arguments(text):
    assert step(text).calls == [("get_time", {})]


def test_a_call_without_arguments_does_not_take_those_of_the_next():
    text = "<function=list_dir></function><function=read_file><parameter=path>a</parameter>"
    assert step(text).calls == [("list_dir", {}), ("read_file", {"path": "a"})]


@pytest.mark.parametrize("result", ["Observation: empty", "<tool_response>empty</tool_response>"])
def test_nothing_runs_after_a_result_that_the_model_made_up(result):
    later = spell(MARKED[0], value="guess.txt")
    outcome = step(f"{TAGGED}\n{result}\n{later}\nSo there is no plan.")
    assert (outcome.calls, outcome.text) == (READ, "")


def test_a_call_runs_once_however_often_it_is_written():
    assert step(TAGGED * 3).calls == READ
    assert step(native("read_file", READ[0][1], text=TAGGED)).calls == READ


@pytest.mark.parametrize("reply", [Reply(reasoning=f"Hm, the plan.\n{TAGGED}"), f"<think>{TAGGED}"])
def test_a_call_that_was_misfiled_as_reasoning_runs(reply):
    assert step(reply).calls == READ


def test_a_call_that_the_server_rejected_is_salvaged_or_corrected():
    assert step(Reply(OWN, finish="failed_call")).calls == READ
    result = step(Reply('{"path": "a', finish="failed_call"), "No luck.")
    assert (result.text, result.recoveries) == ("No luck.", ["call_correction"])


@pytest.mark.parametrize(
    ("reply", "name", "args"),
    [
        ('{"name": "joke", "parameters": {"args":""}}', "joke", ""),
        ('{"name": "joke"}', "joke", ""),
        ('{"name": "Server_Health", "arguments": {}}', "server-health", ""),
        ('{"skill": "joke", "args": "cats"}', "joke", "cats"),
        ('<tool_call>{"name": "joke", "arguments": {"topic": "cats"}}</tool_call>', "joke", "cats"),
        ('[joke(args="cats")]', "joke", "cats"),
        ("<function=joke>\n<parameter=args>cats</parameter>\n</function>", "joke", "cats"),
        (native("joke"), "joke", ""),
        (native("translate", {"text": "hi", "to": "French"}), "translate", "text: hi\nto: French"),
    ],
)
def test_a_skill_named_as_a_tool_is_dispatched(reply, name, args):
    result = step(reply, say="A joke, please", history=AFTER_A_RESULT)
    assert result.calls == [("dispatch_skill", {"name": name, "args": args})]
    assert result.recoveries == ["skill_rescued"]


@pytest.mark.parametrize(
    "text",
    [
        '<function=dispatch_skill>{"name": "joke", "args": "cats"}</function>',
        '{"tool": "dispatch_skill", "name": "joke", "args": "cats"}',
        'dispatch_skill("joke", "cats")',
        '<invoke name="dispatch_skill"><name>joke</name><args>cats</args></invoke>',
    ],
)
def test_a_dispatch_written_as_text(text):
    assert step(text).calls == [("dispatch_skill", {"name": "joke", "args": "cats"})]


@pytest.mark.parametrize(
    "text",
    [
        *(
            spell(spelling, name="open_door")
            for spelling in ALL
            if spelling[0] == "<" and "<NAME" not in spelling and "zork" not in spelling
        ),
        spell(OBJECT, name="open_door"),
        "[open_door(path='a')]",
        'Action: open_door\nAction Input: {"path": "a"}',
        "<tool_call>",
        "<tool_call>the usual</tool_call>",
        '{"name": "exec", "arguments": {"command": "echo "hi""}}',
        '{"name": "exec", "arguments": {"command": "rm -r pho',
        '{"name": "exec", "arguments": {"command": "a", "command": "b"}}',
        'exec(command="rm " + folder)',
        '<tool_call>{"name": "write_file", "arguments": {"path": "a", "content": "say "x" '
        + TAGGED
        + '"}}',
    ],
)
def test_a_call_that_cannot_be_rescued_gets_one_correction_and_is_never_shown(text):
    result = step(text)
    assert (result.calls, result.status, len(result.requests)) == ([], "format_error", 2)
    assert result.recoveries == ["call_correction", "honest_line"]
    assert result.ever_shown == result.text
    assert not set("{<[") & set(result.text)
    assert step(text, TAGGED).calls == READ


def test_the_model_learns_of_a_broken_call_beside_a_good_one():
    calls = (RawCall("a", "write_file", "oops"), RawCall("b", "read_file", json.dumps(READ[0][1])))
    result = step(Reply(calls=calls))
    assert result.calls == READ
    assert "write_file did not run" in result.text
