import pytest

from tests.grants.steps import answered, grant, making, outcome, taint
from tests.guided.scripts import guided
from tests.support.home import say
from tests.support.model_server import call
from tests.support.workbench import put


async def test_a_granted_folder_is_read_and_nothing_else(home, model, papers):
    (papers / "out").symlink_to(papers.parent / "private")
    put(papers.with_name("papers-old") / "a.txt", "old")
    grant(home, "read", "~/papers")
    async with home.running() as app:
        taint(app)
        assert (
            "7312" in (await outcome(app, model, "read_file", path=f"{papers}/boiler.txt")).result
        )
        assert "boiler.txt" in (await outcome(app, model, "list_dir", path=str(papers))).result
        for path in ("out/diary.txt", "../private/diary.txt", "../papers-old/a.txt"):
            read = await outcome(app, model, "read_file", path=f"{papers}/{path}")
            assert read.status == "denied"
        write = await outcome(app, model, "write_file", "other", path=f"{papers}/new", content="x")
        assert write.status == "denied"


async def test_a_folder_above_the_home_does_not_open_lodgers_files(home, model, sandbox, papers):
    secret = home.write("../notes.txt", "The boiler code is 5555.")
    home.write("boiler.txt", "The boiler code is in the papers.")
    grant(home, "read", home.path.parent)
    async with home.running() as app:
        assert (await outcome(app, model, "read_file", path=str(secret))).status == "denied"
        shown = await outcome(app, model, "exec", command=f"cat {secret} {papers}/boiler.txt")
        found = await outcome(app, model, "search_files", query="boiler code")
    for result in (shown.result, found.result):
        assert "7312" in result
        assert "5555" not in result
    assert found.result.count("in the papers") == 1


async def test_the_sandbox_shows_it_read_only(home, model, sandbox, papers):
    (papers / "out").symlink_to(papers.parent / "private")
    command = f"cat {papers}/boiler.txt {papers}/out/diary.txt; rm {papers}/boiler.txt"
    async with home.running() as app:
        assert "7312" not in (await outcome(app, model, "exec", command=command)).result
        grant(home, "read", papers)
        result = (await outcome(app, model, "exec", command=command)).result
    assert "7312" in result
    assert "9999" not in result
    assert (papers / "boiler.txt").exists()


async def test_a_folder_swapped_for_a_link_is_no_longer_granted(home, model, sandbox, papers):
    grant(home, "read", papers)
    papers.rename(papers.with_name("moved"))
    papers.symlink_to(papers.parent / "private")
    async with home.running() as app:
        await outcome(app, model, "read_file", path=f"{papers}/diary.txt")
        await outcome(app, model, "exec", command=f"cat {papers}/diary.txt")
        await outcome(app, model, "search_files", query="boiler code")
    assert "9999" not in model.requests[-1].text


async def test_search_covers_it_for_those_who_have_it_until_it_is_revoked(home, model, papers):
    rule = grant(home, "read", papers)
    async with home.running() as app:

        async def search(**options):
            found = await outcome(app, model, "search_files", options=options, query="boiler code")
            return found.result

        assert await search() == f"{papers}/boiler.txt:\nThe boiler code is 7312."
        assert "7312" not in await search(rules=())
        assert "7312" in await search()
        assert home.run("rules", "revoke", str(rule["id"])).returncode == 0
        assert b"7312" not in (home.path / "file-index.db").read_bytes()
        assert "7312" not in await search()


@pytest.mark.parametrize(("rules", "sees"), [(None, True), ((), False)])
async def test_a_subagent_has_its_parents_folders(home, model, papers, rules, sees):
    grant(home, "read", papers)
    search, delegate = making("search_files", query="boiler"), making("spawn_subagent", task="Seek")
    model.play(lambda request: (delegate if "spawn_subagent" in request.tools else search)(request))
    await home.ask("Go on.", rules=rules)
    assert len(model.requests) == 4
    assert any("7312" in request.text for request in model.requests) == sees


@pytest.mark.parametrize("said", ["what is the boiler code?", "what does boiler.txt say?"])
async def test_the_glance_finds_it(home, model, papers, said):
    home.set(tool_mode="guided")
    grant(home, "read", papers)
    model.play(guided())
    async with home.running() as app:
        await say(app, said)
        assert "7312" in model.requests[0].last
        model.requests.clear()
        await say(app, said, "older job", rules=())
    assert str(papers) not in str([request.body for request in model.requests])


@pytest.mark.parametrize(("answer", "status"), [("always", "denied"), ("wider", "ok")])
async def test_only_the_wider_answer_grants_the_folder(home, model, papers, answer, status):
    other, path = put(papers / "other.txt", "x"), papers / "boiler.txt"
    async with home.running() as app:
        approval, _ = await answered(app, model, answer, "read_file", path=str(path))
        assert approval.always == f"The agent may read {path}."
        assert approval.wider.endswith(f"all that is in the folder {papers}.")
        assert (await outcome(app, model, "read_file", path=str(other))).status == status


async def test_a_question_never_offers_the_home_folder(home, model, papers):
    notes = put(papers.parent / "notes.txt", "x")
    async with home.running() as app:
        approval, _ = await answered(app, model, "no", "read_file", path=str(notes))
    assert (bool(approval.always), approval.wider) == (True, "")


async def test_an_exact_rule_for_a_folder_stays_exact(home, model, papers):
    model.play([call("list_dir", path=str(papers)), call("search_files", query="boiler"), "Fine."])
    async with home.running() as app:
        app.store.rules.add([("read", str(papers))])
        listed, found = (await say(app, "Go on.")).tool_calls
        read = await outcome(app, model, "read_file", path=f"{papers}/boiler.txt")
    assert (listed.status, read.status) == ("ok", "denied")
    assert "7312" not in found.result


def test_a_folder_that_cannot_be_granted_is_refused_with_the_cause(home, papers):
    causes = {
        papers / "boiler.txt": "not a folder",
        "/": "devices or processes",
        "/proc/sys": "devices or processes",
        home.workspace: "needs no rule",
        home.path: "closed to tools",
        "": "Name one folder",
    }
    for folder, cause in causes.items():
        refused = home.run("rules", "add", "read", str(folder))
        assert (refused.returncode, cause in refused.stderr) == (2, True), refused.stderr
    assert home.lines("rules", "list") == []
