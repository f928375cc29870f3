"""Silence, formats, errors, circles and answers that stop short."""

import itertools
import json

import pytest

from lodger.core.errors import ModelError
from lodger.core.messages import UserMessage
from lodger.core.model import Reply, Sampling
from lodger.core.record import Usage
from lodger.core.step import StepRules
from lodger.recovery.rungs import MAX_CONTINUATIONS
from tests.recovery.spellings import MARKED, trap
from tests.recovery.steps import native, ran, step

FAILED = (*ran("list_dir", path="."), *ran("exec", "not found", "error", command="x"))
READ = native("read_file", {"path": "a"})
ENVELOPE = StepRules(envelope=True)
GOOD = '{"response": "Two files.", "logSummary": "Listed."}'
PERSON = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}


def manners(result):
    return [
        "fallback" if request.use_fallback else "tools" if request.offered else "no tools"
        for request in result.requests
    ]


@pytest.mark.parametrize(
    "silence",
    [
        "",
        " \n",
        "{}",
        "{ }",
        "null",
        "```json\n{}\n```",
        "\u200b",
        "\0",
        "<|im_end|>",
        "<think>Hm",
        "<think>Hm.</think>",
        Reply(reasoning="Hm."),
    ],
)
def test_silence_is_retried_with_tools_and_then_without(silence):
    result = step(silence, silence, "Hello.", chunks=1)
    assert (result.text, result.status, result.ever_shown) == ("Hello.", "ok", "Hello.")
    assert manners(result) == ["tools", "tools", "no tools"]
    assert step(silence, READ).calls == [("read_file", {"path": "a"})]


def test_silence_after_a_failed_call_is_nudged_without_tools():
    result = step("", "The command failed.", history=FAILED)
    assert (result.status, result.recoveries) == ("ok", ["toolless_nudge"])
    assert manners(result) == ["tools", "no tools"]


def test_each_request_extends_the_one_before():
    requests = step("", "Let me check.", native("nope"), "", "Fine.").requests
    assert len(requests) == 5
    for before, after in itertools.pairwise(requests):
        assert after.messages[: len(before.messages)] == before.messages
        assert (after.system, after.tools) == (before.system, before.tools)


@pytest.mark.parametrize("reply", [READ, trap(MARKED[0]), f"I'll call exec: {trap()}", ""])
def test_the_honest_line_names_the_tools_and_how_they_ended(reply):
    result = step("", reply, history=FAILED)
    assert (result.calls, result.status) == ([], "format_error")
    assert "list_dir (succeeded), exec (failed)" in result.text
    assert "I'll call" not in result.text


@pytest.mark.parametrize(
    "reply",
    [
        native("get_time", text="Two files."),
        f"Two files.\n{trap(MARKED[0])}",
        f"{trap(MARKED[0])}\nTwo files.",
    ],
)
def test_text_beside_an_unwanted_call_is_kept(reply):
    result = step("", reply, history=FAILED)
    assert (result.calls, result.text, result.status) == ([], "Two files.", "ok")


def test_the_fallback_comes_last_and_usage_adds_up():
    silent = Reply(model="main", usage=Usage(requests=1))
    spare = Reply("Hello.", model="spare", usage=Usage(requests=1))
    result = step(silent, silent, silent, spare, fallback=True)
    assert manners(result) == ["tools", "tools", "no tools", "fallback"]
    assert (result.decision.model, result.decision.usage.requests) == ("spare", 4)
    assert step("", fallback=True).recoveries[-2:] == ["fallback_model", "honest_line"]


def test_model_errors():
    result = step(ModelError("auth", "HTTP 401."), history=FAILED, fallback=True)
    assert (result.status, len(result.requests)) == ("model_error", 1)
    assert result.text.startswith("HTTP 401. Tools that ran: list_dir")
    assert step(ModelError("overflow", "Too long.")).decision.overflow
    assert step(Reply(finish="refusal")).status == "model_error"
    assert step(Reply("I'd rather not.", finish="refusal")).status == "ok"
    assert step("", "", "", ModelError("busy", "Away."), fallback=True).status == "format_error"
    kept = step(Reply("Half of it", finish="length"), ModelError("busy", "Away."))
    assert kept.text.startswith("Half of it\n\n(The answer stops")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>Hm.</think>\n\nHello there.", "Hello there."),
        ("<Thinking>Hm.</Thinking><answer>Hello there.</answer>", "Hello there."),
        ("<seed:think>Hm.</seed:think>Hello there.", "Hello there."),
        ("[THINK]Hm.[/THINK]Hello there.", "Hello there."),
        ("◁think▷Hm.◁/think▷Hello there.", "Hello there."),
        ("<|channel>thought\nHm.<channel|>Hello there.", "Hello there."),
        (
            "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Hello there.<|END_RESPONSE|>",
            "Hello there.",
        ),
        (
            "<|channel|>analysis<|message|>Hm.<|end|>"
            "<|start|>assistant<|channel|>final<|message|>Hello there.<|return|>",
            "Hello there.",
        ),
        ("analysisHm, a greeting.assistantfinalHello there.", "Hello there."),
        ("Thought: Hm.\nFinal Answer: Hello there.", "Hello there."),
        ("Hello.\n<think>Hm.</think>Bye.", "Hello.\nBye."),
        ("Hello there.<|im_end|>\n<|im_start|>user\nHm.", "Hello there."),
        ("Hello there.\n</tool_call>", "Hello there."),
        ('{"response": "Hello there.", "logSummary": "Hm."}', "Hello there."),
    ],
)
def test_reasoning_and_control_tokens_are_never_shown(text, answer):
    result = step(text, chunks=1)
    assert (result.text, result.ever_shown, len(result.requests)) == (answer, answer, 1)


def test_text_is_fit_to_store():
    assert step("a\ud800b\0c").text == "a\ufffdb\ufffdc"


@pytest.mark.parametrize(
    ("text", "response"),
    [
        (GOOD, "Two files."),
        (f"Here it is:\n```json\n{GOOD}\n```", "Two files."),
        (f"<think>Hm.</think>{GOOD}", "Two files."),
        ("{'response': 'a, ]\nb, }', 'logSummary': 'x',}", "a, ]\nb, }"),
        ('{"response": "She said "no", twice.", "logSummary": "x"}', 'She said "no", twice.'),
        ('{"response": "Only this."}', "Only this."),
        (
            json.dumps({"response": f"The mail says: {trap(MARKED[0])}", "logSummary": "x"}),
            f"The mail says: {trap(MARKED[0])}",
        ),
        (
            json.dumps({"response": "<think> and </think><|im_end|>", "logSummary": "x"}),
            "<think> and </think><|im_end|>",
        ),
    ],
)
def test_a_sloppy_envelope_is_repaired_without_touching_its_strings(text, response):
    result = step(text, rules=ENVELOPE)
    assert (result.text, result.ever_shown, result.status) == (response, response, "ok")
    assert len(result.requests) == 1


def test_prose_in_place_of_an_envelope():
    result = step("First.", "Second.", GOOD, rules=ENVELOPE, fallback=True)
    assert manners(result) == ["tools", "fallback", "no tools"]
    assert (result.status, result.decision.log_summary) == ("ok", "Listed.")
    assert result.requests[-1].schema["required"] == ["response", "logSummary"]
    for spare in ("", ModelError("busy", "Away.")):
        assert step("First.", spare, GOOD, rules=ENVELOPE, fallback=True).status == "ok"
    for after, best in (("Second.", "Second."), ("", "First."), (READ, "First.")):
        result = step("First.", after, rules=ENVELOPE)
        assert (result.text, result.status, result.calls) == (best, "format_error", [])
        assert len(result.requests) == 2


@pytest.mark.parametrize(
    ("reply", "status", "text"),
    [
        (GOOD, "ok", "Two files."),
        ("Prose.", "format_error", "Prose."),
        (READ, "format_error", "The model kept"),
    ],
)
def test_an_envelope_after_a_nudge(reply, status, text):
    result = step("", reply, rules=ENVELOPE, history=FAILED)
    assert (result.status, len(result.requests)) == (status, 2)
    assert result.text.startswith(text)


def test_a_broken_envelope_is_never_shown_raw():
    assert step('{"response": "Half of', rules=ENVELOPE).text == "Half of"
    assert step('{"answer": "Yes.", "logSummary": "x"}', rules=ENVELOPE).text == "Yes."
    assert step('{"response": "", "logSummary": "x"}', GOOD, rules=ENVELOPE).text == "Two files."
    hidden = json.dumps({"response": trap(), "logSummary": "x"})
    assert step(hidden, GOOD, rules=ENVELOPE).text == "Two files."
    assert step(trap(), rules=ENVELOPE).calls


def test_a_users_own_schema():
    rules = StepRules(schema=PERSON)
    assert step('{ "age": 3 }', rules=rules).text == '{ "age": 3 }'
    assert step("Sure [1]: {'age': 3,}", rules=rules).text == '{"age": 3}'
    result = step('{"age": "old"}', '{"age": 3}', rules=rules)
    assert (result.status, result.recoveries) == ("ok", ["format_nudge"])
    assert "$.age" in result.requests[1].messages[-1].text
    assert step("No idea.", rules=rules).status == "format_error"
    assert step(trap(), rules=rules).calls
    assert step("[]", rules=StepRules(schema={"type": "array"})).text == "[]"
    like_a_call = step(trap(), rules=StepRules(schema={"required": ["name", "arguments"]}))
    assert (like_a_call.text, like_a_call.calls) == (trap(), [])
    assert step("{}", rules=StepRules(schema={"$ref": "urn:elsewhere"})).status == "format_error"


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("One, two, thr", "ee.", "One, two, three."),
        ("One, two,\n\n", "three.", "One, two,\n\nthree."),
        ("It was a dark night.", "Rain fell.", "It was a dark night. Rain fell."),
        (
            "So. It was a dark and",
            "It was a dark and stormy night.",
            "So. It was a dark and stormy night.",
        ),
        ("Like so:\n```\n", f"{trap()}\n```", f"Like so:\n```\n{trap()}\n```"),
    ],
)
def test_an_answer_cut_by_length_is_continued(first, second, whole):
    result = step(Reply(first, finish="length"), second)
    assert (result.text, result.recoveries) == (whole, ["answer_continued"])


def test_continuing_is_bounded_and_says_where_it_stops():
    result = step(*(Reply(f"Part {n} ", finish="length") for n in range(9)))
    assert len(result.requests) == MAX_CONTINUATIONS + 1
    assert result.text.startswith("Part 0 Part 1 Part 2 Part 3\n\n(The answer stops")
    cut = step(Reply(GOOD[:20], finish="length"), GOOD[20:], rules=ENVELOPE)
    assert (cut.text, cut.status) == ("Two files.", "ok")


@pytest.mark.parametrize(
    "text",
    [
        "Let me read that file.",
        "Sure! I'll check the folder now:",
        "Checking the logs...",
        "One moment.",
        "Je vais lire le fichier.",
    ],
)
def test_an_announcement_is_nudged_once(text):
    assert step(text, READ).recoveries == ["action_nudge"]
    result = step(text)
    assert (result.text, len(result.requests)) == (text, 2)


@pytest.mark.parametrize(
    "text",
    [
        "Let me know if you need more.",
        "I'll check it if you give me the path.",
        "Shall I read it?",
        "Let me check. Yes, it is 4.",
        "Let me list them: a, b and c.",
        "I'll be here.",
        "I'll use metric units from now on.",
        "Tell me the path and I'll read it.",
    ],
)
def test_an_answer_is_no_announcement(text):
    assert len(step(text).requests) == 1


def reads(*paths, status="ok"):
    return tuple(m for path in paths for m in ran("read_file", "same", status, path=path))


@pytest.mark.parametrize("paths", ["aaa", "abab", "xabcabc"])
def test_a_circle_is_warned_of_and_then_ended(paths):
    result = step(READ, "Nothing new.", history=reads(*paths))
    assert (result.calls, result.recoveries) == ([], ["circle_warning", "toolless_nudge"])
    assert step(native("get_time"), history=reads(*paths)).calls == [("get_time", {})]
    assert step(READ, history=reads(*paths)).status == "format_error"


def test_repeated_failures_are_warned_of_once_and_then_ended():
    seen = [step("It fails.", history=reads(*"bcdef"[:n], status="error")) for n in range(2, 6)]
    assert [r.recoveries for r in seen] == [[], ["circle_warning"], [], ["toolless_nudge"]]
    assert manners(seen[-1]) == ["no tools"]


def test_progress_is_no_circle():
    polling = tuple(m for n in range(8) for m in ran("read_file", f"{n}%", path="a"))
    asked_again = (*reads(*"aaa"), UserMessage("Once more."))
    for history in (polling, asked_again, reads(*"aa"), reads(*"abacad")):
        assert step(READ, history=history).recoveries == []
    assert step(READ, before=reads(*"aaa")).recoveries == []


def test_a_clients_model_may_answer_in_prose():
    lent = StepRules(lent=True)
    for text in ("Let me check that.", "I've saved that to memory."):
        assert step(text, rules=lent).recoveries == []
    capped = step(Reply("Half", finish="length"), rules=lent, sampling=Sampling(max_tokens=1))
    assert (capped.text, len(capped.requests)) == ("Half", 1)
    assert step("Hi.", READ, rules=lent, tool_choice="required").calls
    assert step("Hi.", rules=lent, tool_choice="required").recoveries == ["call_required"]


def test_with_recovery_off_a_reply_is_taken_as_it_is():
    plain = StepRules(recover=False)
    assert step(trap(), rules=plain).text == trap()
    assert step(READ, rules=plain).calls == [("read_file", {"path": "a"})]
    for reply in ("", native("read_file", "{'path': 'a'}")):
        result = step(reply, rules=plain)
        assert (result.status, result.recoveries, len(result.requests)) == ("format_error", [], 1)
