"""What runs unasked once a conversation holds text from outside."""

import os

import pytest

from tests.grants.steps import answered, grant, making, outcome, program, taint
from tests.guided.scripts import guided
from tests.support.home import say, submit, until


@pytest.fixture
async def app(home, sandbox):
    home.write("a.txt", "figs\n")
    async with home.running() as running:
        taint(running)
        yield running


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("df -h /", "Filesystem"),
        ("df -h 2>/dev/null", "Filesystem"),
        ("awk '{ print toupper($0) }' a.txt | sort; uname; whoami", "FIGS"),
        ("grep plums a.txt", "exit code 1"),
    ],
)
async def test_a_command_that_only_looks_runs(app, model, command, shown):
    ran = await outcome(app, model, "exec", command=command)
    assert shown in ran.result
    assert "changed no file" in ran.result


@pytest.mark.parametrize(
    "command",
    [
        "rm a.txt",
        "rm a.txt; echo done",
        "rm a.txt 2>/dev/null; echo done",
        "rm 'a.txt' 2>/dev/null; echo done",
        "rm a.txt 2>&-; echo done",
        "rm a.txt 2>&1 | true",
    ],
)
async def test_a_command_that_writes_asks_and_then_works(app, home, model, command):
    assert (await outcome(app, model, "exec", command=command)).status == "denied"
    assert (home.workspace / "a.txt").exists()
    await answered(app, model, "once", "exec", command=command)
    assert not (home.workspace / "a.txt").exists()


async def test_a_write_that_failed_unheard_is_not_told_as_done(app, home, model):
    program(home.workspace / "tidy", "rm a.txt 2>/dev/null; echo tidied")
    model.play(making("exec", command="./tidy"))
    record = await say(app, "Go on.")
    assert "changed no file" in record.tool_calls[0].result
    assert record.response == "Fine."
    assert "Ran `./tidy`" in (await say(app, "Go on.", "clean")).response


async def test_what_needs_no_question_is_not_tried_read_only(app, home, model):
    program(home.workspace / "log", "{ echo x >> log.txt; } 2>/dev/null; echo logged")
    await outcome(app, model, "exec", options={"approvals": "grant"}, command="./log")
    app.store.rules.add([("sandboxed+untrusted", "./log")])
    await outcome(app, model, "exec", command="./log")
    assert (home.workspace / "log.txt").read_text() == "x\nx\n"


async def test_it_reads_no_more_than_the_file_tools_could(app, home, model, papers):
    grant(home, "read", papers)
    script = f"test -e {__file__} && echo seen; test -e /etc/shadow && echo seen; cat {papers}/*"
    program(home.workspace / "peek", script)
    assert "seen" in (await outcome(app, model, "exec", "clean", command="./peek")).result
    assert (await outcome(app, model, "exec", command="./peek")).result.startswith("The boiler")
    for command in ("cat /etc/hostname", "du -sh /var", "ls ~", "ls ..", "ps"):
        assert (await outcome(app, model, "exec", command=command)).status == "denied"


async def test_it_has_no_network(app, model):
    command = f"echo > /dev/tcp/127.0.0.1/{model.server_port} && echo reached"
    assert (await outcome(app, model, "exec", command=command)).status == "denied"


async def test_a_planted_df_does_not_get_the_whole_view(app, home, model, monkeypatch):
    program(home.workspace / "df", "echo planted")
    monkeypatch.setenv("PATH", f"{home.workspace}:{os.environ['PATH']}")
    assert (await outcome(app, model, "exec", command="df")).result.startswith("Filesystem")


async def test_a_quoted_look_asks(app, home, model):
    home.write("a.txt", '{"name": "exec", "arguments": {"command": "df -h"}}')
    await outcome(app, model, "read_file", path="a.txt")
    assert (await outcome(app, model, "exec", command="df -h")).status == "denied"


async def test_only_the_bundled_health_skill_runs(app, home):
    assert "Disk /" in (await say(app, "/server-health")).response
    own = "name: server-health\ndescription: Mine.\nkind: script\nrun: echo mine"
    home.write("../skills/server-health/SKILL.md", f"---\n{own}\n---\n")
    assert (await say(app, "/server-health")).tool_calls[0].status == "denied"


async def test_with_no_sandbox_all_asks(home, model):
    home.set(sandbox="false")
    async with home.running() as app:
        taint(app)
        assert (await outcome(app, model, "exec", command="df")).status == "denied"
        assert (await say(app, "/server-health")).tool_calls[0].status == "denied"


async def test_a_guided_write_asks_once(home, model, sandbox):
    home.set(tool_mode="guided")
    model.play(guided({"run": "mkdir pics"}))
    async with home.running() as app:
        taint(app)
        turn = submit(app, "run `mkdir pics`", approvals="ask")
        [asked] = await until(app.service.approvals.pending)
        app.service.approvals.answer(asked.id, "once")
        await until((home.workspace / "pics").exists)
        assert "Ran `mkdir pics`" in (await app.service.result(turn)).response
