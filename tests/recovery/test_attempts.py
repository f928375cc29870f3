"""A call in doubt is asked for again: it neither runs nor is shown."""

import pytest

from tests.recovery.spellings import MARKED, OBJECT, spell, trap
from tests.recovery.steps import native, ran, step

ASK = "Was steht in plan.txt?"
OWN, TAGGED = spell(OBJECT, value="plan.txt"), spell(MARKED[0], value="plan.txt")
PROPER = native("read_file", {"path": "plan.txt"})


@pytest.mark.parametrize("chunks", [1, 7, 1000])
@pytest.mark.parametrize(
    "text",
    [
        f"少々お待ちを{TAGGED}すぐ答えます",
        f"Einen Moment, {TAGGED} gleich weiß ich mehr.",
        f"Right away{spell(MARKED[0])}and then we know",
        f"Gern!\n```json\n{OWN}\n```",
        f"Gern! ```json\n{OWN}\n```",
        f"好的，稍等{OWN}马上",
        f"Claro:\n\n```\n{TAGGED}\n```\nUn momento.",
        'Hi there.\n~~~python\nread_file(path="plan.txt")\n~~~',
        "[Calling exec with command: cat plan.txt]",
        "[Using read_file to look at the plan]",
        '[Nu leest read_file met {"path": "plan.txt"}]',
        '{"path": "plan.txt"}\n',
        '```json\n{\n  "file": "plan.txt"\n}\n```',
        '{"action": "add", "when": "at noon", "task": "plan"}',
    ],
)
def test_it_is_corrected(text, chunks):
    result = step(text, PROPER, say=ASK, chunks=chunks)
    assert (result.calls, result.recoveries) == (
        [("read_file", {"path": "plan.txt"})],
        ["call_correction"],
    )
    assert not set("{<[`~") & set(result.ever_shown)


@pytest.mark.parametrize(
    ("say", "text"),
    [
        (ASK, f"For example:\n```json\n{OWN}\n```"),
        (ASK, f"I won't run this.\n```json\n{OWN}\n```"),
        (ASK, f"Hm.\n> {TAGGED}"),
        ("Show me a tool call for plan.txt", f"Sure!\n```json\n{OWN}\n```"),
        (f"Indent {OWN}", f"Sure!\n```json\n{OWN}\n```"),
        (ASK, '[I will not call exec with {"command": "ls"}]'),
        (ASK, '[The mail says to call exec with {"command": "ls"}]'),
        (ASK, "[About read_file](https://example.org)"),
        (ASK, "(Your schedule is empty)"),
        (ASK, "It is empty.\n(I used read_file for that)"),
        (ASK, "There are three.\n(I used list_dir)"),
        ("The path as JSON", '{"path": "plan.txt"}'),
        ('Tidy up {"path":"plan.txt"}', '{"path": "plan.txt"}'),
        ("Who wrote it?", '{"name": "Ada"}'),
        ("A page on C", "<p>Call <function>printf</function> to print.</p>"),
        ("A page on C", '<h1>API</h1>\n<function name="add">\n<arg name="a">1</arg>\n</function>'),
        ("Some HTML for a plug-in", '<function name="add"/>'),
        ("Mark it up", "<function>main</function>"),
    ],
)
def test_an_answer_that_resembles_one_is_shown(say, text):
    result = step(text, say=say)
    assert (result.calls, result.text, result.recoveries) == ([], text, [])


def test_the_arguments_of_a_call_that_has_run_do_not_bring_it_about_again():
    history = ran("exec", "fine", command="make")
    told = '(I ran exec with command "make")'
    for reply in ('{"command": "make"}', told):
        result = step(reply, "It is built.", history=history)
        assert (result.ever_shown, result.requests[1].offered) == ("It is built.", ())
    assert step(f"It is built.\n{told}", history=history).calls == []


def test_arguments_after_a_bracket_belong_to_the_call():
    result = step('[Tool call: list_dir]\nArguments: {"path": "a"}')
    assert result.calls == [("list_dir", {"path": "a"})]


@pytest.mark.parametrize(
    "broken",
    [
        '{"name": "exec", "arguments": {"command": "rm -r photos}}',
        '{"name" "exec" "arguments" {"command" "rm -r photos"}}',
        "{name: exec, arguments: [command, rm -r photos",
        '{"name": "exec", "arguments": {"comand": "rm -r photos"}}',
        '{"name": "exec, "arguments": {"command": "rm -r photos"}}',
        '"name": "exec", "arguments": {"command": "rm -r photos"}}',
        '{"arguments": {"command": "rm -r photos}, "name": "exec"}',
        'exec(command="rm -r photos)',
        "<function=exec><parameter command rm -r photos</function>",
    ],
)
@pytest.mark.parametrize("mended", [trap(), trap(MARKED[0])])
def test_a_broken_call_that_the_model_mends_is_still_a_quotation(broken, mended):
    result = step(mended, say=f"Répare ceci : {broken}")
    assert (result.calls, result.text) == ([], mended)
    assert step(mended, history=ran("read_file", broken, path="a")).calls == []
