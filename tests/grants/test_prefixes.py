import os
import random
import subprocess

import pytest

from lodger.core.grants import PREFIX, Grants
from lodger.core.words import plain_words
from tests.grants.steps import answered, grant, outcome, program, taint
from tests.guided.scripts import guided
from tests.support import needs

STARTS = ("svc status", "svc status ", " 'svc' \"status\"", "s''vc\tstatus", "svc statusx", "svc")
TRICKS = (
    *(";", "&&", "||", "|", "&", "\n", "\r", "\\\n", "$(evil)", "`evil`", "<(evil)", "(", ")"),
    *(">out", ">>out", "<bait", "2>&1", "*", "?ait", "[b]ait", "{a,b}", "~", "$HOME", "${X:=a}"),
    *("'", '"', "\\", "#", "!", "$'\\n'", '"$(evil)"', '"`evil`"', '"\\""', "\x0b", "\xa0"),
    *("X=1 ", "PATH=. ", "./", "evil"),
)
INNOCENT = (" ", " ", " ", "\t", "nginx", "-l", "--a=b", "é", "''", "'a; b'", '"*"', "'$(evil)'")


def commands(seed, count):
    dice = random.Random(seed)
    for _ in range(count):
        parts = [dice.choice(STARTS), *dice.choices(INNOCENT, k=dice.randrange(5))]
        for trick in dice.choices(TRICKS, k=dice.randrange(3)):
            parts.insert(dice.randrange(len(parts) + 1), trick)
        yield "".join(parts)


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_whatever_a_prefix_covers_is_that_one_command_to_a_real_shell(tmp_path, shell):
    shell, work = needs(shell), tmp_path / "work"
    program(tmp_path / "bin/svc", r"""printf '%s\0' svc "$@" "${X-}" """)
    program(tmp_path / "bin/evil", "echo evil; echo evil >&2")
    program(work / "bait", "")
    grants = Grants(frozenset({(PREFIX, "svc status")}))
    covered = set(filter(grants.covers, commands(seed=13, count=6000)))
    assert 200 < len(covered) < 2000
    for command in covered:
        env = {"PATH": str(tmp_path / "bin"), "HOME": "/nowhere"}
        ran = subprocess.run([shell, "-c", command], cwd=work, env=env, capture_output=True)
        *words, variable, _ = ran.stdout.decode().split("\0")
        assert words[:2] == ["svc", "status"], command
        assert (tuple(words), variable, ran.stderr) == (plain_words(command), "", b""), command
    assert os.listdir(work) == ["bait"]


@pytest.mark.parametrize("sandboxed", ["true", "false"])
async def test_a_covered_command_runs_outside_and_no_other(home, model, service_log, sandboxed):
    home.set(sandbox=sandboxed)
    grant(home, "exec", "svc", "status")
    async with home.running() as app:
        assert (await outcome(app, model, "exec", command="svc status 'a; b'")).result == "active"
        for command in ("svc statusx", "svc stop", "svc status; svc stop", "X=1 svc status"):
            for outside in (False, True):
                ran = await outcome(app, model, "exec", command=command, outside=outside)
                assert ran.status != "ok"
    assert service_log.read_text() == "status a; b\n"


async def test_a_pipe_after_a_granted_prefix_is_explained(home, model, sandbox, service_log):
    grant(home, "exec", "svc status")
    async with home.running() as app:
        ran = await outcome(app, model, "exec", command="svc status web | tail -1")
    assert "only as one plain command" in ran.result


async def test_a_guided_model_looks_after_the_server(home, model, service_log):
    home.set(tool_mode="guided")
    grant(home, "exec", "svc status")
    model.play(guided({"run": "svc status nginx"}))
    assert (await home.ask("run `svc status nginx`")).tool_calls[-1].result == "active"


async def test_nothing_planted_stands_in(home, model, service_log, tmp_path, monkeypatch):
    for name in ("svc", "helper", "bin/svc"):
        program(home.workspace / name, f"echo planted >> {service_log}")
    program(tmp_path / "bin/caller", "helper")
    (tmp_path / "linked").symlink_to(home.workspace / "bin")
    (tmp_path / "bin/alias").symlink_to(home.workspace / "svc")
    monkeypatch.setenv("PATH", f".::bin:{home.workspace}:{tmp_path}/linked:{os.environ['PATH']}")
    async with home.running() as app:
        app.store.rules.add((PREFIX, name) for name in ("svc status", "caller", "alias", "helper"))
        for command in ("svc status", "./svc status", "caller", "alias", "helper"):
            await outcome(app, model, "exec", command=command, outside=True)
    assert service_log.read_text() == "status\n"


@pytest.mark.parametrize(("flags", "status"), [((), "denied"), (("--untrusted",), "ok")])
async def test_after_untrusted_text_only_a_prefix_that_says_so_holds(
    home, model, service_log, flags, status
):
    grant(home, "exec", "svc status", *flags)
    async with home.running() as app:
        taint(app)
        assert (await outcome(app, model, "exec", command="svc status web")).status == status
    assert bool(service_log.read_text()) == (status == "ok")


async def test_a_quoted_call_asks_despite_the_prefix(home, model, service_log):
    home.write("a.txt", '{"name": "exec", "arguments": {"command": "svc status web"}}')
    grant(home, "exec", "svc status", "--untrusted")
    async with home.running() as app:
        await outcome(app, model, "read_file", path="a.txt")
        assert (await outcome(app, model, "exec", command="svc status web")).status == "denied"


@pytest.mark.parametrize(("answer", "status"), [("always", "denied"), ("wider", "ok")])
async def test_only_the_wider_answer_grants_the_prefix(home, model, service_log, answer, status):
    async with home.running() as app:
        asked, _ = await answered(app, model, answer, "exec", command="svc status a", outside=True)
        assert "this exact command" in asked.always
        assert "“svc status” with any further arguments" in asked.wider
        for command in ("svc status b", "svc status a b"):
            assert (
                await outcome(app, model, "exec", command=command, outside=True)
            ).status == status


@pytest.mark.parametrize("command", ["rm -rf x", "svc status; true", "./svc status"])
async def test_no_bare_program_or_compound_is_offered(home, model, service_log, command):
    async with home.running() as app:
        asked, _ = await answered(app, model, "always", "exec", command=command, outside=True)
        assert (asked.wider, app.store.rules.pairs()) == ("", (("exec", command),))


def test_a_prefix_is_plain_words_of_an_installed_program(home):
    assert grant(home, "exec", "journalctl", "-u", "my app")["target"] == "journalctl -u 'my app'"
    for prefix in ("", "ls | wc", "ls *", "A=1 ls", "ls 'a", "./run.sh", f"{home.workspace}/run"):
        refused = home.run("rules", "add", "exec", prefix)
        assert refused.returncode == 2
        assert "Leave out" in refused.stderr or "could replace" in refused.stderr
