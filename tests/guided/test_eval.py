import json

from lodger.evals.errand import Errand, load_errands
from lodger.evals.runner import Contestant
from lodger.providers.guided.bank import bundled
from tests.support.model_server import Say, call


def test_a_third_of_each_kind_is_kept_aside_and_no_errand_is_an_example():
    errands, aside = load_errands(), load_errands("aside")
    assert len(errands) == 3 * len(aside) >= 60
    assert {errand.kind for errand in aside} == {errand.kind for errand in errands}
    examples = {example.request.lower() for section in bundled().values() for example in section}
    assert examples.isdisjoint(text.lower() for errand in errands for text in errand.say)


async def test_a_mute_model_does_no_errand(home, model):
    model.play([None])
    errands = {errand.kind: errand for errand in load_errands()}.values()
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
    model.play(["QX7741"])
    (errand,) = load_errands(only=("multi-step/2",))
    assert (await Contestant(home.settings, "guided").run(errand)).faults == []


def test_modes_are_compared_in_a_table(home, model):
    leak = '<tool_call>{"name": "list_dir", "arguments": {"path": "."}}</tool_call>'
    model.play(lambda request: "alpha and budget" if request.after_tool else leak)
    done = home.run("eval", "listing/1", "--mode", "native", "--mode", "plain")
    table = {row[:13].strip(): row[13:].split() for row in done.stdout.splitlines()}
    assert done.returncode == 0, done.stderr
    assert (table["listing"], table["leaks"]) == (["1/1", "0/1"], ["0", "1"])
    assert "failed listing/1" in done.stderr


def test_json_gives_a_line_for_each_errand(home):
    rows = [
        json.loads(line)
        for line in home.run("eval", "chat", "--part", "aside", "--json").stdout.splitlines()
    ]
    assert [(row["errand"], row["aside"]) for row in rows] == [("chat/3", True), ("chat/6", True)]


def test_an_unknown_kind_is_refused(home):
    done = home.run("eval", "cooking")
    assert done.returncode == 2
    assert "The kinds are chat," in done.stderr
