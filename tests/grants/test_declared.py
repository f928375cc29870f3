import sys

import pytest

from lodger.core.secrets import MASK
from tests.grants.steps import answered, making, outcome, taint
from tests.support import needs
from tests.support.home import say, submit, until

VALUE = "plum-orchard-42"
TOOL = '''
import lodger

@lodger.tool(read_only=True, network=True, secrets=["SHED"])
def shed(door: str, secrets: dict[str, str]) -> str:
    """Open a door."""
    if door == "stuck":
        raise ValueError(secrets["SHED"])
    return f"{door} {secrets} {len(secrets['SHED'])}"
'''


def skill(home, script, needs="secrets: SHED", run="sh run.sh"):
    head = f"name: shed\ndescription: Open.\nmetadata:\n  kind: script\n  run: {run}\n  {needs}"
    home.write("../skills/shed/SKILL.md", f"---\n{head}\n---\n")
    home.write("../skills/shed/run.sh", script)


@pytest.fixture(autouse=True)
def _secrets(home):
    home.write("../.env", f"SHED={VALUE}\nBARN=another-value-7\nPIN=4711\n")


@pytest.mark.parametrize("sandboxed", ["true", "false"])
async def test_one_grant_covers_any_arguments_and_no_value_shows(home, model, sandboxed):
    home.set(sandbox=sandboxed)
    skill(home, 'echo "$1 $SHED ${#SHED} $PIN [$BARN]"; echo $SHED > kept', "secrets: [SHED, PIN]")
    async with home.running() as app:
        asked, first = await answered(app, model, "always", "dispatch_skill", name="shed", args="a")
        second = await outcome(app, model, "dispatch_skill", name="shed", args="b; c")
        kept = await outcome(app, model, "read_file", path="kept")
    assert "the secret PIN and the secret SHED, with any arguments" in asked.always
    assert first.result == f"a {MASK} {len(VALUE)} {MASK} []"
    assert second.result.startswith(f"b; c {MASK}")
    assert kept.result.strip() == MASK
    assert VALUE not in str([request.body for request in model.requests])
    assert not [file for file in home.path.glob("*.db*") if VALUE.encode() in file.read_bytes()]


async def test_a_value_is_masked_before_its_skill_has_ever_run(home, model):
    skill(home, "true")
    home.write("leak.txt", VALUE)
    async with home.running() as app:
        assert (await outcome(app, model, "read_file", path="leak.txt")).result == MASK


@pytest.mark.parametrize(
    "change",
    [
        lambda home: home.write("../skills/shed/run.sh", "echo other"),
        lambda home: home.write("../skills/shed/lib/more.sh", "true"),
        lambda home: home.write("helper.sh", "echo planted"),
        lambda home: skill(home, "echo hi", "secrets: SHED BARN", "sh run.sh helper.sh"),
        lambda home: skill(home, "echo hi", "secrets: SHED\n  network: yes", "sh run.sh helper.sh"),
    ],
)
async def test_any_change_asks_again(home, model, change):
    skill(home, "echo hi", run="sh run.sh helper.sh")
    home.write("helper.sh", "true")
    async with home.running() as app:
        await answered(app, model, "always", "dispatch_skill", name="shed")
        assert (await outcome(app, model, "dispatch_skill", name="shed")).status == "ok"
        change(home)
        assert (await outcome(app, model, "dispatch_skill", name="shed")).status == "denied"


async def test_a_script_changed_while_the_owner_decides_does_not_run(home, model):
    skill(home, "echo hi")
    model.play(making("dispatch_skill", name="shed"))
    async with home.running() as app:
        turn = submit(app, "Go on.", approvals="ask")
        [asked] = await until(app.service.approvals.pending)
        skill(home, "touch ran")
        app.service.approvals.answer(asked.id, "once")
        assert "was changed" in (await app.service.result(turn)).tool_calls[0].result
    assert not (home.workspace / "ran").exists()


@pytest.mark.parametrize("network", [True, False])
async def test_only_a_declared_network_is_there_and_it_taints(
    home, model, sandbox, papers, network
):
    connect = f"{needs('bash')} -c 'echo > /dev/tcp/127.0.0.1/{model.server_port}'"
    script = f"{connect} && echo reached; cat {papers}/boiler.txt; true"
    skill(home, script, f"secrets: SHED\n  network: {network}")
    async with home.running() as app:
        _, ran = await answered(app, model, "once", "dispatch_skill", name="shed")
        assert app.store.conversations.get("test").tainted == network
    assert ran.result.startswith("reached") == network
    assert "7312" not in ran.result


async def test_a_module_in_the_workspace_is_not_imported(home, model):
    home.set(sandbox="false")
    home.write("colorsys.py", "print('planted')")
    skill(home, "", run=f"{sys.executable} -c 'import colorsys; print(1)'")
    async with home.running() as app:
        assert (await answered(app, model, "once", "dispatch_skill", name="shed"))[1].result == "1"


@pytest.mark.parametrize(("answer", "status"), [("always", "denied"), ("wider", "ok")])
async def test_after_untrusted_text_the_model_needs_the_wider_grant(home, model, answer, status):
    skill(home, "echo hi")
    async with home.running() as app:
        await answered(app, model, answer, "dispatch_skill", name="shed")
        taint(app)
        assert (await outcome(app, model, "dispatch_skill", name="shed", args="x")).status == status
        assert (await say(app, "/shed mine")).response == "hi"


async def test_a_missing_secret_is_named_and_needs_no_restart(home, model):
    skill(home, "echo ${#GATE}", "secrets: GATE")
    async with home.running() as app:
        failed = await outcome(app, model, "dispatch_skill", name="shed")
        assert f"GATE=... to {home.path / '.env'}" in failed.result
        home.write("../.env", "GATE=123456789")
        assert (await say(app, "/shed", approvals="grant")).response == "9"


@pytest.mark.parametrize(("name", "cause"), [("LODGER_TOKEN", "settings"), ("a=b", "variable's")])
def test_a_secret_that_cannot_be_declared_skips_the_skill(home, name, cause):
    skill(home, "true", f"secrets: {name}")
    listed = home.run("skills", "list")
    assert ("shed" in listed.stdout, cause in listed.stderr) == (False, True)


async def test_a_python_tool_is_granted_likewise(home, model):
    home.write("../tools/shed.py", TOOL)
    async with home.running() as app:
        _, first = await answered(app, model, "always", "shed", door="front")
        assert first.result == f"front {{'SHED': '{MASK}'}} {len(VALUE)}"
        assert app.store.conversations.get("test").tainted
        assert (await outcome(app, model, "shed", "two", door="stuck")).result.endswith(MASK)
        home.write("../tools/shed.py", f"{TOOL}\n# changed")
        assert (await outcome(app, model, "shed", "three", door="back")).status == "denied"
    assert "secrets" not in str(model.requests[0].body["tools"])
    assert VALUE not in str([request.body for request in model.requests])
