import asyncio
import json
import threading

import pytest

from lodger.core.events import Calling, Done, Retract, Text
from tests.support.home import Clock, say, submit, until
from tests.support.model_server import Say, call, fail

WIRES = ["openai", "ollama", "anthropic"]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("wire", WIRES)
async def test_a_tool_result_reaches_the_model_and_the_record(home, model, wire, stream):
    home.env |= model.env(wire)
    home.write("wifi.txt", "quince-77")
    model.play([call("read_file", path="wifi.txt"), "It is quince-77."])
    record = await home.ask("What is the wifi password?", stream=stream)
    assert (record.status, record.response, record.iteration) == ("ok", "It is quince-77.", 2)
    assert [(c.name, c.status, c.result) for c in record.tool_calls] == [
        ("read_file", "ok", "quince-77")
    ]
    assert "quince-77" in model.requests[1].last
    assert record.model == f"{wire}/scripted"
    assert record.usage.requests == 2


async def test_each_request_extends_the_one_before_as_time_passes(home, model):
    clock = Clock()
    model.play([call("list_dir", path="."), "Empty.", "Yes."])
    for text in ("What is here?", "Sure?"):
        async with home.running(clock) as app:
            await say(app, text)
        clock.now += 86_400
    first, second, third = model.requests
    assert second.messages[: len(first.messages)] == first.messages
    assert third.messages[: len(second.messages)] == second.messages
    assert first.body["tools"] == third.body["tools"]
    assert "2027-01-16 08:00 UTC" in third.last
    assert "2027" not in third.system


async def test_identity_sets_the_persona(home, model):
    (home.path / "identity.md").write_bytes("You are Brünhild.\r\nBe terse.".encode("utf-16"))
    await home.ask("Who are you?")
    assert model.requests[0].system.startswith("You are Brünhild.\nBe terse.")


async def test_side_effects_run_in_order_and_later_reads_see_them(home, model):
    calls = [
        ("write_file", {"path": "n.txt", "content": "one"}),
        ("read_file", {"path": "n.txt"}),
        ("write_file", {"path": "n.txt", "content": "two"}),
        ("read_file", {"path": "n.txt"}),
    ]
    model.play([Say(calls=calls), "Done."])
    record = await home.ask("Go.")
    assert [c.result for c in record.tool_calls if c.name == "read_file"] == ["one", "two"]


async def test_independent_reads_run_side_by_side(home, model):
    home.write(
        "../tools/meet.py",
        "import threading, lodger\n"
        "both = threading.Barrier(2)\n"
        "@lodger.tool(read_only=True)\n"
        "def meet(who: str) -> str:\n"
        "    'Wait for the other.'\n"
        "    both.wait(20)\n"
        "    return who\n",
    )
    model.play([Say(calls=[("meet", {"who": "a"}), ("meet", {"who": "b"})]), "Met."])
    record = await home.ask("Go.")
    assert [(c.status, c.result) for c in record.tool_calls] == [("ok", "a"), ("ok", "b")]


async def test_bad_arguments_go_back_to_the_model(home, model):
    model.play([call("write_file", path="a.txt"), "Sorry."])
    await home.ask("Write it.")
    assert "content" in model.requests[1].last
    assert not (home.workspace / "a.txt").exists()


async def test_a_long_result_is_cut_and_the_rest_can_be_read(home, model):
    home.set(num_ctx=4096)
    model.play([call("exec", command="seq 1 5000"), "Counted."])
    record = await home.ask("Count.", approvals="grant")
    [saved] = (home.workspace / ".results").glob("*.txt")
    result = record.tool_calls[0].result
    assert f".results/{saved.name}" in result
    assert len(result) < 3000
    assert "2500" in saved.read_text().split()


async def test_a_planted_link_does_not_lead_a_saved_result_out_of_the_workspace(
    home, model, tmp_path
):
    (tmp_path / "elsewhere").mkdir()
    (home.workspace / ".results").symlink_to(tmp_path / "elsewhere")
    model.play([call("exec", command="seq 1 20000"), "Counted."])
    record = await home.ask("Count.", approvals="grant")
    assert "could not be saved" in record.tool_calls[0].result
    assert not list((tmp_path / "elsewhere").iterdir())


async def test_streamed_text_adds_up_to_the_reply(home, model):
    model.play(
        [
            Say("Looking around.", calls=[("list_dir", {"path": "."})]),
            Say("Hal", cut=True),
            "All clear.",
        ]
    )
    shown, kinds = "", set()
    async with home.running() as app:
        async for event in app.service.follow(submit(app, "Look.")):
            kinds.add(type(event))
            shown = (
                ""
                if isinstance(event, Retract)
                else shown + (event.text if isinstance(event, Text) else "")
            )
    assert shown == event.record.response == "All clear."
    assert {Calling, Retract, Done} <= kinds


async def test_secrets_reach_no_prompt_reply_or_archive(home, model):
    key = "sk-live-4815162342abcdef"
    home.set(api_key=key)
    home.write("old.env", f"KEY={key}")
    model.play([call("read_file", path="old.env"), Say(f"It is {key}.", piece=3)])
    async with home.running() as app:
        events = [event async for event in app.service.follow(submit(app, f"Is {key} in old.env?"))]
        archived = app.store.archive.steps(events[-1].record.turn_id)
    streamed = "".join(event.text for event in events if isinstance(event, Text))
    assert streamed == "It is [secret]."
    assert len(archived) == 2
    for seen in (repr(events), repr(archived), json.dumps([r.body for r in model.requests])):
        assert key not in seen


async def test_the_archive_is_bounded(home):
    home.set(archive_steps=3)
    async with home.running() as app:
        turns = [(await say(app, f"Hello {n}")).turn_id for n in range(9)]
        assert [bool(app.store.archive.steps(turn)) for turn in turns] == [False] * 6 + [True] * 3


async def test_a_failed_turn_leaves_a_conversation_that_goes_on(home, model):
    model.play([fail(401, "bad key"), "Back."])
    assert (await home.ask("Hello?")).status == "model_error"
    assert (await home.ask("Again?")).response == "Back."
    assert [m["role"] for m in model.requests[-1].messages] == [
        "system",
        "user",
        "assistant",
        "user",
    ]
    assert "401" not in model.requests[-1].text


async def test_text_that_no_database_takes_is_still_answered(home, model):
    model.play(["Odd \ud83d and \0."])
    record = await home.ask("Half \udc80 a \0 pair", stream=False)
    assert record.response == "Odd \ufffd and \ufffd."
    assert record.user_input == "Half \ufffd a \ufffd pair"


async def test_a_message_sent_mid_turn_reaches_the_next_step(home, model):
    hold = threading.Event()
    model.play([Say(calls=[("list_dir", {"path": "."})], hold=hold), "Both done."])
    async with home.running() as app:
        first = submit(app, "List the files.", route="phone:1")
        await until(lambda: model.requests)
        second = submit(app, "In capitals, please.", route="phone:1")
        hold.set()
        one, two = await asyncio.gather(app.service.result(first), app.service.result(second))
        assert app.store.parcels.count() == 1
    assert model.requests[1].last.startswith("In capitals")
    assert len(model.requests) == 2
    assert (two.response, two.answered_with) == (one.response, one.turn_id)


async def test_a_message_with_other_authority_keeps_its_own_turn(home, model):
    hold = threading.Event()
    model.play([Say(calls=[("list_dir", {"path": "."})], hold=hold), "One.", "Two."])
    async with home.running() as app:
        submit(app, "List the files.", approvals="grant")
        await until(lambda: model.requests)
        second = submit(app, "Delete them.")
        hold.set()
        assert (await app.service.result(second)).response == "Two."
    assert "Delete" not in model.requests[1].text
