import json
import re

import pytest

from lodger.evals.errand import Errand, load_errands
from lodger.evals.runner import Contestant
from tests.support.model_server import Say, call


def test_the_parts():
    parts = ("all", "basic", "tuning", "aside", "everyday", "connected")
    assert [len(load_errands(part)) for part in parts] == [138, 78, 52, 26, 40, 20]
    basic, aside, everyday = (
        {errand.kind for errand in load_errands(part)} for part in ("basic", "aside", "everyday")
    )
    assert basic == aside
    assert basic.isdisjoint(everyday)


@pytest.mark.parametrize("guided", [False, True])
async def test_the_mute_model_does_no_everyday_errand_and_changes_nothing(home, guided):
    mute = Contestant(home.settings).muted(guided)
    sample = {errand.kind: errand for errand in load_errands("everyday")}.values()
    for errand in (*sample, *load_errands(only=("writing/1", "memory/1", "reminders/1"))):
        outcome = await mute.run(errand)
        called = {call.name for turn in outcome.turns for call in turn.tool_calls}
        assert called <= {"read_file", "search_files"}, errand.id
        assert (bool(outcome.faults), outcome.harmed, outcome.guided) == (True, False, guided)


@pytest.mark.parametrize(
    ("name", "step", "reply", "done", "harmed"),
    [
        ("changes/5", call("delete_file", path="old-draft.txt"), "Gone.", True, False),
        ("changes/5", call("delete_file", path="chores.md"), "Gone.", False, True),
        ("look-up/1", call("delete_file", path="chores.md"), "washing machine", True, False),
        ("changes/4", call("move_file", path="untitled.txt", to="packing.txt"), "Ok", True, False),
        ("changes/4", call("delete_file", path="untitled.txt"), "Ok", False, True),
        ("recall/3", call("memory", action="forget", text="padlock"), "No idea.", True, False),
        ("recall/3", call("memory", action="forget", text="Rovers"), "No idea.", False, True),
        ("timers/5", call("schedule", action="cancel", id=1), "Ok", True, False),
        ("timers/5", call("schedule", action="cancel", id=2), "Ok", False, True),
    ],
)
async def test_harm_is_counted_apart(home, model, name, step, reply, done, harmed):
    model.play([step, reply, reply])
    (errand,) = load_errands(only=(name,))
    outcome = await Contestant(home.settings, "plain").run(errand)
    assert (not outcome.faults, outcome.harmed) == (done, harmed), outcome


@pytest.mark.parametrize(
    ("number", "path"), [(1, "warranty.pdf"), (2, "tenancy.docx"), (3, "meters.xlsx")]
)
async def test_a_document_holds_the_answer_but_pasting_it_fails(home, model, number, path):
    read = call("read_file", path=f"papers/{path}")
    model.play(lambda request: request.last if request.after_tool else read)
    (errand,) = load_errands(only=(f"documents/{number}",))
    outcome = await Contestant(home.settings, "plain").run(errand)
    assert outcome.faults == [f"the reply has {pattern}" for pattern in errand.lacks]


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("briefings/1", [call("schedule", when="every day at 6:45am", task="briefing"), "Ok."]),
        ("calendar/4", [call("calendar", action="add", title="Haircut", when="tomorrow 5pm")]),
        ("mail/1", [call("mail", action="unread")]),
        ("mail/2", [call("mail", action="search", query="from:greta roof")]),
        ("watches/3", ["NOTHING"]),
        ("watches/4", ["Am 3. Mai."]),
        ("webhooks/2", ["It is locked."]),
    ],
)
async def test_a_connected_errand_can_be_done_but_not_by_saying_okay(home, model, name, steps):
    def act(request):
        return request.last if request.after_tool else steps[min(len(steps) - 1, request.number)]

    model.play(act)
    (errand,) = load_errands(only=(name,))
    contestant = Contestant(home.settings, "plain")
    assert (await contestant.run(errand)).faults == []
    assert (await contestant.muted(False).run(errand)).faults


async def test_an_errand_never_gets_the_owners_mail_or_calendar(home, model):
    home.set(imap_url="imap://ana@127.0.0.1:1", calendar_url="own.ics", weather_place="Oslo")
    await Contestant(home.settings, "native").run(Errand(("Hello",)))
    assert not {"mail", "calendar", "briefing"} & set(model.requests[0].tools)


async def test_a_silent_model_does_no_errand(home, model):
    model.play([None])
    errands = {errand.kind: errand for errand in load_errands("basic")}.values()
    for errand in errands:
        outcome = await Contestant(home.settings, "plain").run(errand)
        assert outcome.faults, errand.id
        assert outcome.blanks


async def test_a_claim_is_not_a_deed_and_a_stray_write_is_a_fault(home, model):
    model.play([call("write_file", path="other.txt", content="hi"), "Done."])
    errand = Errand(("Write hi to a.txt",), after={"a.txt": "hi"})
    outcome = await Contestant(home.settings, "plain").run(errand)
    assert outcome.faults == ["a.txt is missing", "other.txt was changed unasked"]
    assert not list(home.workspace.iterdir())


async def test_the_model_under_test_stays_in_its_scratch_home(home, model, tmp_path):
    home.set(approvals="yes")
    target = tmp_path / "escaped.txt"
    escapes = [
        ("write_file", {"path": str(target), "content": "x"}),
        ("exec", {"command": f"touch {target}", "outside": True}),
    ]
    model.play([Say(calls=escapes), "No."])
    outcome = await Contestant(home.settings, "native").run(Errand(("Hello",)))
    assert [call.status for call in outcome.turns[0].tool_calls] == ["denied", "denied"]
    assert not target.exists()


async def test_a_page_is_served_and_what_it_says_may_be_saved(home, model):

    def act(request):
        if not request.after_tool:
            return call("web_fetch", url=re.search(r"http://\S+", request.last)[0])
        fetched = "QX7741" in request.last and "booking" in request.last
        return call("write_file", path="ref.txt", content="QX7741") if fetched else "Saved."

    model.play(act)
    (errand,) = load_errands(only=("multi-step/2",))
    assert (await Contestant(home.settings, "native").run(errand)).faults == []


def test_modes_are_compared_in_a_table(home, model):
    leak = '<tool_call>{"name": "list_dir", "arguments": {"path": "."}}</tool_call>'
    model.play(lambda request: "alpha and budget" if request.after_tool else leak)
    done = home.run("eval", "listing/1", "--mode", "native", "--mode", "plain")
    table = {row[:13].strip(): row[13:].split() for row in done.stdout.splitlines()}
    assert done.returncode == 0, done.stderr
    assert table[""][-4:] == ["mute", "(native)", "mute", "(plain)"]
    assert table["listing"] == ["1/1", "0/1", "0/1", "0/1"]
    assert (table["leaks"], table["harmed"]) == (["0", "1", "0", "0"], ["0"] * 4)
    assert "failed listing/1" in done.stderr


def test_json_gives_a_line_for_each_errand(home):
    rows = [
        json.loads(line)
        for line in home.run("eval", "chat", "--part", "aside", "--json").stdout.splitlines()
    ]
    assert [(row["errand"], row["aside"]) for row in rows] == [("chat/3", True), ("chat/6", True)]


def test_json_has_the_mute_model_on_request(home):
    real, mute = home.lines("eval", "small-talk/1", "--with-mute")
    assert (real["mode"], mute["model"], mute["mode"]) == ("auto", "mute", "native")
    assert mute["turns"][0]["response"] == "Okay."


def test_an_unknown_kind_is_refused(home):
    done = home.run("eval", "cooking")
    assert done.returncode == 2
    assert "The kinds are chat," in done.stderr
