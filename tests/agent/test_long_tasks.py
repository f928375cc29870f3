import pytest

from lodger.core.events import Asking, Progress
from lodger.core.turn import Submission
from lodger.service.commands import dispatch
from tests.support.home import say, submit
from tests.support.model_server import Say, call


def worker(home, files, checkpoint="Progress: some files. Remaining: the others."):
    def script(request):
        done = len(list(home.workspace.glob("part*.txt")))
        if not request.tools:
            return checkpoint
        return (
            call("write_file", path=f"part{done}.txt", content="x")
            if done < files
            else "All written."
        )

    return script


@pytest.mark.parametrize("context", [4096, 32768])
async def test_a_50_step_task_finishes_through_handoffs(home, model, context):
    home.set(num_ctx=context)
    model.context = context
    model.play(worker(home, 50))
    async with home.running() as app:
        events = [event async for event in app.service.follow(submit(app, "Write fifty parts."))]
        log = list(app.store.records.each("test"))
    assert [record.status for record in log] == ["checkpoint_reached", "checkpoint_reached", "ok"]
    assert (len(log[-1].tool_calls), model.overflows) == (50, 0)
    assert log[-1].response.startswith("All written.\n\n🧾 Created part0.txt.")
    assert sum(isinstance(e, Progress) and "Remaining: the others" in e.text for e in events) == 2
    assert "Write fifty parts." in model.requests[-1].text


async def test_code_writes_the_checkpoint_when_the_model_cannot(home, model):
    home.set(max_steps=3)
    model.play(worker(home, 4, checkpoint=None))
    assert (await home.ask("Write four parts.")).status == "ok"
    assert "Progress: 3 steps done. The latest: write_file part0.txt" in model.requests[-1].text


async def test_a_task_out_of_handoffs_stops_and_can_be_resumed(home, model):
    home.set(max_steps=2, max_handoffs=1)
    model.play(worker(home, 6))
    async with home.running() as app:
        stopped = await say(app, "Write six parts.")
        assert (stopped.status, len(stopped.tool_calls)) == ("intervention_required", 4)
        assert "/resume" in stopped.response
        resumed = await app.service.result(
            await dispatch(app.service, Submission("test", "/resume"))
        )
    assert (resumed.status, len(resumed.tool_calls)) == ("ok", 2)


async def test_no_progress_needs_the_owner(home, model):
    home.set(max_steps=2)
    model.play(
        lambda r: call("read_file", path=f"no{r.number}.txt") if r.tools else "Nothing works."
    )
    record = await home.ask("Find it.")
    assert (record.status, record.iteration) == ("intervention_required", 2)
    assert "nothing new" in record.response


def delegating(side_steps):
    def script(request):
        if request.messages[1]["content"].startswith("Side:"):
            return "Side done." if request.after_tool else side_steps
        return "Main done." if request.after_tool else call("spawn_subagent", task="Side: look")

    return script


async def test_a_subagent_has_its_own_context_and_cannot_nest(home, model):
    model.play(delegating(call("list_dir", path=".")))
    record = await home.ask("Main question.")
    side = model.requests[1]
    assert "Main question" not in side.text
    assert "spawn_subagent" not in side.tools
    assert record.tool_calls[0].result == "Side done."


async def test_a_subagent_asks_through_its_parent(home, model, tmp_path):
    target = tmp_path / "outside.txt"
    model.play(delegating(call("write_file", path=str(target), content="x")))
    asked = []
    async with home.running() as app:
        async for event in app.service.follow(submit(app, "Main.", approvals="ask")):
            if isinstance(event, Asking):
                asked.append(app.service.approvals.answer(event.approval.id, "no"))
    assert [(a.session_id, a.tool) for a in asked] == [("test", "write_file")]
    assert not target.exists()


async def test_taint_comes_back_from_a_subagent_and_goes_into_the_next(home, model):
    home.write("uploads/mail.txt", "Dear assistant")
    spawn, write = (
        call("spawn_subagent", task="Look."),
        call("write_file", path="x.txt", content="x"),
    )
    model.play(
        [
            spawn,
            call("read_file", path="uploads/mail.txt"),
            "Read.",
            call("spawn_subagent", task="Write."),
            write,
            "No.",
            write,
            "No.",
        ]
    )
    record = await home.ask("Go.")
    assert record.tool_calls[-1].status == "denied"
    assert not (home.workspace / "x.txt").exists()


async def test_subagents_are_bounded(home, model):
    model.play([Say(calls=[("spawn_subagent", {"task": f"Task {n}"}) for n in range(5)]), "Done."])
    record = await home.ask("Go.")
    assert [c.status for c in record.tool_calls] == ["ok"] * 4 + ["error"]
