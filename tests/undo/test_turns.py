"""Whose change it is, facts and schedules, and what the model is told."""

from tests.support.home import Clock, submit, until
from tests.support.model_server import call
from tests.undo.turns import Chat, listed, names, remember, script, sh, write


def obey(request):
    """Runs the message as a command."""
    return (
        "That is all." if request.after_tool else call("exec", command=request.last.split("\n")[0])
    )


async def begin_waiting(chat, home, command):
    """A turn of the conversation `slow`, whose command goes on once the file `go` is there."""
    chat.model.play(obey)
    home.write(".results/x", "")
    wait = "touch .results/begun; until [ -e .results/go ]; do sleep 0.02; done"
    turn = submit(chat.app, f"{command}; {wait}", "slow")
    await until((home.workspace / ".results/begun").exists)
    return turn


async def finish(chat, home, turn):
    chat.model.play(obey)
    home.write(".results/go", "")
    return await chat.app.service.result(turn)


async def test_facts_and_schedules_come_back_under_their_numbers(any_home, model):
    async with any_home.running() as app:
        chat, store = Chat(app, model), app.store
        store.facts.add("The shed key is under the blue pot.")
        store.facts.add("My dentist is Dr Okafor.")
        await app.planner.add("every day at 8am", "Water the ferns", "reminder")
        await app.planner.add("every day at 9am", "Stretch", "reminder")

        def stored():
            return [(f.id, f.text, f.created) for f in store.facts.all()], store.schedules.all()

        model.play(["Hello."])
        await chat.send("The shed key is under the blue pot.")
        await chat.send("I keep bees.")
        before = stored()
        record = await chat.turn(
            ("memory", {"action": "forget", "text": "shed key"}),
            remember("My dentist is Dr Lund.", old="2"),
            remember("I keep bees."),
            ("schedule", {"action": "remove", "id": 1}),
            ("schedule", {"action": "pause", "id": 2}),
            ("schedule", {"when": "in 3 hours", "task": "Call Ines", "kind": "reminder"}),
        )
        actions = [(change.kind, change.action) for change in record.changes]
        assert actions == [
            *(("fact", action) for action in ("deleted", "replaced", "created")),
            *(("schedule", action) for action in ("deleted", "changed", "created")),
        ]
        after = stored()
        assert not store.search.for_model("blue pot")
        await chat.undo()
        assert stored() == before
        assert store.search.for_model("blue pot")
        assert not store.search.for_model("keep bees")
        await chat.send("/redo")
        assert stored() == after


async def test_a_fact_that_the_owner_forgot_since_does_not_return_unasked(chat):
    facts = chat.app.store.facts
    facts.add("My gym is Ironworks.")
    await chat.turn(remember("My gym is Pulse.", old="1"))
    facts.forget(1)
    assert "was deleted after" in await chat.undo()
    assert facts.all() == []


async def test_a_reminder_that_has_fired_is_said_to_have_and_does_not_fire_again(home, model):
    clock = Clock()
    async with home.running(clock) as app:
        chat = Chat(app, model)
        await app.planner.add("in 5 minutes", "Tea", "reminder")
        await chat.turn(("schedule", {"action": "change", "id": 1, "task": "Coffee"}))
        clock.now += 600
        app.scheduler.fire_due()
        assert "has sent" in await chat.undo()
        app.scheduler.fire_due()
        assert len(app.planner.history()) == 1


async def test_a_subagents_changes_are_its_parents(chat, home, model):
    side = [call("write_file", path="side", content="x"), call("memory", text="I keep bees.")]
    model.play([call("spawn_subagent", task="Do it."), *side, "That is all."])
    assert listed(await chat.send("Go on.")) == [("created", "I keep bees."), ("created", "side")]
    await chat.undo()
    assert (names(home), chat.app.store.facts.all()) == ([], [])


async def test_turns_at_the_same_time_keep_their_own_work(chat, home):
    home.write("old", "x")
    await chat.turn(sh("rm old"), session="third")
    slow = await begin_waiting(chat, home, "echo a > a; (sleep 0.1; echo a > late) & :")
    quick = await chat.turn(write("b", "b"), sh("sleep 0.2; echo c > c"))
    await chat.undo(session="third")
    home.write("uploads/photo", "sent meanwhile")
    assert "still running" in await chat.undo(session="slow")
    assert listed(await finish(chat, home, slow)) == [("created", "a"), ("created", "late")]
    assert listed(quick) == [("created", "b"), ("created", "c")]
    await chat.undo(session="slow")
    assert names(home) == ["b", "c", "old", "uploads"]


async def test_a_change_that_either_of_two_commands_may_have_made_asks(chat, home):
    slow = await begin_waiting(chat, home, "true")
    await chat.turn(sh("echo x > $((6 * 7))"))
    await finish(chat, home, slow)
    assert "another conversation was working" in await chat.undo(session="slow")
    assert names(home) == ["42"]


async def test_a_running_turn_is_stopped_first_and_lists_what_it_had_changed(chat, home):
    await chat.turn(write("earlier", "x"), session="slow")
    slow = await begin_waiting(chat, home, "echo a > a")
    assert "still running" in await chat.undo(session="slow")
    chat.app.service.stop("slow")
    assert listed(await chat.app.service.result(slow)) == [("created", "a")]
    await chat.undo(session="slow")
    assert names(home) == ["earlier"]


async def test_the_model_is_told_of_an_undo_once(chat, model):
    await chat.turn(write("plan.txt", "x"), text="Write a plan.")
    await chat.undo()
    model.play(["Yes."])
    for _ in range(2):
        await chat.send("Is it there?")
    assert model.requests[-1].text.count('undid your changes for "Write a plan."') == 1


async def test_a_message_sent_twice_takes_back_one_turn(chat, home):
    for name in "ab":
        await chat.turn(write(name, "x"))
    assert await chat.undo(key="k") == await chat.undo(key="k")
    assert names(home) == ["a"]


async def test_another_conversations_turn_is_undone_only_by_name(chat, home):
    await chat.turn(write("a", "x"), session="job")
    assert "`/undo job`" in await chat.undo()
    assert "job" not in await chat.undo(route="telegram:9")
    assert "no conversation" in await chat.undo("job", route="telegram:9")
    await chat.undo("job")
    assert names(home) == []


async def test_retry_does_not_make_a_change_twice(chat, home, model):
    note = home.write("note", "one\n")
    await chat.turn(("edit_file", {"path": "note", "new": "tow"}), text="Add two.")
    model.play(script(("edit_file", {"path": "note", "new": "two"})))
    records = [await chat.send("/retry", key="k") for _ in range(2)]
    assert [record.user_input for record in records] == ["Add two."] * 2
    assert note.read_text() == "one\ntwo\n"
    note.write_text("mine")
    assert "Nothing was changed" in (await chat.send("/retry")).response
