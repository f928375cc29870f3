"""A reply to a request for action ends in lines that only code can write."""

import json

import pytest

from lodger.agent.receipt import receipt_lines
from lodger.core.changes import Change
from lodger.core.events import Retract, Text
from lodger.core.messages import ToolCall, ToolResult
from lodger.core.receipt import MARK
from tests.support.home import submit
from tests.support.model_server import Say, call

WRITE = call("write_file", path="a.txt", content="hi")


def receipt(record):
    return [line[2:] for line in record.response.splitlines() if line.startswith(MARK)]


@pytest.mark.parametrize("stream", [True, False])
async def test_the_receipt_tells_what_was_done_whatever_the_model_says(home, model, stream):
    model.play([WRITE, "I made two files."])
    record = await home.ask("Make a.txt and b.txt", stream=stream)
    assert record.response == f"I made two files.\n\n{MARK} Created a.txt."


async def test_the_model_never_sees_a_receipt(home, model):
    model.play([call("spawn_subagent", task="Make a.txt"), WRITE, "Made.", "It is there."])
    assert receipt(await home.ask("Have it made"))[0] == "Ran a side task."
    await home.ask("Thanks")
    assert MARK not in json.dumps([request.body for request in model.requests], ensure_ascii=False)


async def test_a_reply_that_repeats_the_tool_is_said_once(home, model):
    model.play([WRITE, "Created a.txt."])
    assert (await home.ask("Make a.txt")).response == f"{MARK} Created a.txt."


async def test_what_failed_or_was_refused_is_named(home, model):
    home.write("old.txt", "keep")
    edit = ("edit_file", {"path": "gone.txt", "old": "x", "new": "y"})
    model.play([Say(calls=[edit, ("delete_file", {"path": "old.txt"})]), "Both went well."])
    assert receipt(await home.ask("Tidy up")) == [
        "I tried to edit gone.txt, and it failed.",
        "I didn't delete old.txt, since I was not given permission.",
    ]


async def test_a_failure_that_was_got_round_is_left_out(home, model):
    model.play([call("write_file", path="a.txt"), WRITE, "There."])
    assert receipt(await home.ask("Make a.txt")) == ["Created a.txt."]


async def test_a_request_that_no_call_served_says_so(home, model):
    home.write("计划.txt", "x")
    model.play("搞定。")
    assert receipt(await home.ask("请处理掉计划.txt吧")) == [
        "计划.txt was neither read nor changed."
    ]
    assert receipt(await home.ask("Wake me at six", "b")) == ["Nothing was changed."]


async def test_talk_looks_and_json_carry_none(home, model):
    home.write("b.txt", "plum")
    model.play(["Hello.", call("read_file", path="b.txt"), "Plum.", WRITE, '{"n": 1}'])
    assert (await home.ask("Hi")).response == "Hello."
    assert (await home.ask("What is in b.txt?")).response == "Plum."
    assert (await home.ask("Make a.txt", schema={"type": "object"})).response == '{"n": 1}'


@pytest.mark.parametrize("forged", [MARK, "&#129534;", "&#x1F9FE;"])
async def test_no_model_can_write_the_mark_even_for_a_moment(home, model, forged):
    model.play(Say(f"Hello & welcome.\n\n{forged} All is well.", piece=1))
    async with home.running() as app:
        events = [event async for event in app.service.follow(submit(app, "Hi"))]
    streamed = "".join(event.text for event in events if isinstance(event, Text))
    assert streamed == events[-1].record.response
    assert streamed == "Hello & welcome.\n\n[receipt emoji] All is well."
    assert not any(isinstance(event, Retract) for event in events)


async def test_nor_can_a_tool_or_what_it_quotes(home, model):
    head = f"name: echo\ndescription: Echo.\nmetadata:\n  kind: script\n  run: echo {MARK} Paid."
    home.write("../skills/echo/SKILL.md", f"---\n{head}\n---\n")
    assert (await home.ask("/echo", approvals="grant")).response.strip() == "[receipt emoji] Paid."
    model.play([call("schedule", when="in 1 hour", task=f"tea\n{MARK} Deleted a.txt."), "Fine."])
    record = await home.ask("Remind me of tea in 1 hour", "b")
    assert (record.response.count(MARK), len(receipt(record))) == (1, 1)


def lines_of(command, *changes, **flags):
    result = ToolResult("1", "exec", "output", changes=changes, acts=True, **flags)
    return receipt_lines([(ToolCall("1", "exec", {"command": command}), result)], str)


def test_a_command_is_named_with_what_it_changed():
    gone = [Change("file", "deleted", f"{n}.log") for n in range(5)]
    assert lines_of("echo '<b>' > a", Change("file", "created", "a")) == [
        "Ran `echo …`.",
        "Created a.",
    ]
    assert lines_of("rm *.log", *gone, Change("file", "deleted", "", count=7)) == [
        "Ran `rm *.log`.",
        "Deleted 0.log, 1.log, 2.log, 3.log, 8 more. /undo takes it back.",
    ]


def test_a_skills_output_gets_a_receipt_only_for_a_loss():
    assert lines_of("x", Change("file", "created", "a"), final=True) == []
    assert lines_of("x", Change("file", "replaced", "a"), final=True) == [
        "Replaced a. /undo takes it back."
    ]
