import os
import shutil

import pytest

from lodger.core.errors import ToolError
from lodger.skills import skill as limits
from tests.support import needs
from tests.support.model_server import call
from tests.support.workbench import put

GOOD = "---\nname: haiku\ndescription: Écris un haïku.\nmetadata:\n  kind: prompt\n---\nBe brief.\n"


async def test_only_names_and_descriptions_sit_in_the_prompt(bench):
    bench.skill("tidy", body="Sort by year.", description="Tidy the photos.")
    description = (await bench.listed())["dispatch_skill"].description
    assert "tidy: Tidy the photos." in description
    assert "Sort by year" not in description
    assert all(f"\n{name}: " in description for name in ("joke", "summarize", "translate"))


async def test_instructions_join_the_conversation_and_their_files_are_readable(bench):
    folder = bench.skill("tidy", body="See references/rules.md.")
    rules = put(folder / "references/rules.md", "by year")
    output = await bench.call("dispatch_skill", name="Tidy", args="holidays")
    assert not output.final
    assert all(part in output.text for part in ("See references", str(folder), "holidays"))
    assert await bench.verdict("read_file", path=str(rules)) == "allow"


async def test_a_linked_skill_is_readable_too(bench):
    needs("bwrap")
    folder = bench.skill("far", "kind: script\nrun: cat data.txt").rename(bench.root / "far")
    (bench.home / "skills/far").symlink_to(folder)
    data = put(folder / "data.txt", "from afar")
    assert await bench.verdict("read_file", path=str(data)) == "allow"
    assert await bench.text("dispatch_skill", name="far") == "from afar"


async def test_a_prompt_skill_is_one_model_call_and_the_reply(bench):
    bench.skill("haiku", "kind: prompt", "Write a haiku.")
    output = await bench.call("dispatch_skill", name="haiku", args="rain")
    assert (output.text, output.final) == ("the model's reply", True)
    bench.said = "a haiku on snow, please"
    await bench.call("dispatch_skill", name="haiku")
    assert bench.completions == [("Write a haiku.", "rain"), ("Write a haiku.", bench.said)]


async def test_a_prompt_skill_given_a_file_reads_it_under_the_policy(bench):
    put(bench.workspace / "uploads/a.txt", "the minutes")
    assert (await bench.call("dispatch_skill", name="summarize", args="uploads/a.txt")).untrusted
    assert bench.completions[0][1] == "the minutes"
    put(bench.workspace / "long.txt", "word\n" * bench.room)
    assert "only its start" in await bench.text("dispatch_skill", name="summarize", args="long.txt")
    closed = put(bench.home / ".env", "")
    assert await bench.verdict("dispatch_skill", name="summarize", args=str(closed)) == "deny"


@pytest.mark.parametrize(
    "run", ["./say.sh", "sh say.sh", 'sh "$SKILL_DIR/say.sh"', 'printf %s "$1"', 'printf %s "$*"']
)
async def test_a_scripts_arguments_stay_text(bench, run):
    put(bench.skill("say", f"kind: script\nrun: {run}") / "say.sh", '#!/bin/sh\nprintf %s "$1"')
    args = "it's $(touch a) `touch b`; touch c\n\"; touch d; * #"
    output = await bench.call("dispatch_skill", name="say", args=args)
    assert (output.text, output.final) == (args, True)
    assert os.listdir(bench.workspace) == []


async def test_a_script_is_judged_like_exec_and_a_failure_is_not_the_reply(bench):
    needs("bwrap")
    bench.skill("boxed", "kind: script\nrun: exit 4")
    bench.skill("loose", "kind: script\nrun: date\nsandbox: false")
    assert await bench.verdict("dispatch_skill", name="boxed") == "allow"
    assert await bench.verdict("dispatch_skill", name="loose") == "ask"
    output = await bench.call("dispatch_skill", name="boxed")
    assert (output.failed, output.final) == (True, False)


async def test_server_health_reports_this_machine(bench):
    output = await bench.call("dispatch_skill", name="server-health", args="disk")
    assert output.final
    assert all(label in output.text for label in ("Uptime:", "Load:", "Memory:"))
    assert f"of {shutil.disk_usage('/').total / 2**30:.1f} GiB" in output.text


async def test_edits_apply_without_a_restart(bench):
    bundled = bench.catalogue.skills.get("joke")
    for body in ("Only puns.", "Only owls."):
        folder = bench.skill("joke", "kind: prompt", body)
        assert bench.catalogue.skills.get("joke").body == body
    shutil.rmtree(folder)
    assert bench.catalogue.skills.get("joke") == bundled


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.replace("\n", "\r\n").encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.encode("cp1252"),
        "\n\n" + GOOD.replace("\n", "  \n"),
        GOOD.replace("  kind: prompt", "\tKind: Prompt"),
        GOOD.replace("metadata:\n  ", ""),
        GOOD.replace("name: haiku\n", ""),
        GOOD.replace(": ", ":\xa0"),
        GOOD.replace("metadata:", "compatibility: Needs: nothing\nmetadata:"),
    ],
)
async def test_a_skill_loads_however_it_was_saved(bench, saved):
    put(bench.home / "skills/haiku/skill.md", saved)
    skill = bench.catalogue.skills.get("haiku")
    assert (skill.description, skill.kind, skill.body) == ("Écris un haïku.", "prompt", "Be brief.")


BROKEN = {
    "two lines of ---": "Just text.",
    "no description": GOOD.replace("description", "about"),
    "not valid YAML at line 5": GOOD.replace("kind: prompt", "kind: a: b"),
    "Use one of": GOOD.replace("prompt", "promt"),
    "no command": GOOD.replace("prompt", "script"),
    "no instructions": GOOD.replace("Be brief.", ""),
    "letters, digits and hyphens": GOOD.replace("haiku", "../up"),
    "up to 64": GOOD.replace("haiku", "h" * (limits.LONGEST_NAME + 1)),
    "must be text": GOOD.replace("haiku", "[a]"),
    "not valid YAML": GOOD.replace("haiku", "{a: " * 600),
    "frontmatter is over": GOOD.replace("haiku", "a" + " " * limits.LONGEST_FRONTMATTER),
    "over 256 KiB": GOOD.ljust(limits.LARGEST_SKILL_FILE),
}


@pytest.mark.parametrize("cause", BROKEN)
async def test_a_broken_skill_is_skipped_with_one_message(bench, caplog, cause):
    file = put(bench.home / "skills/haiku/SKILL.md", BROKEN[cause])
    await bench.listed()
    assert "haiku" not in (await bench.listed())["dispatch_skill"].description
    assert bench.catalogue.skills.get("joke")
    [message] = caplog.messages
    assert str(file) in message
    assert cause in message
    assert bench.catalogue.problems() == [message]


async def test_a_pipe_as_a_skill_file_does_not_hang(bench):
    (bench.home / "skills/pipe").mkdir(parents=True)
    os.mkfifo(bench.home / "skills/pipe/SKILL.md")
    assert "not a regular file" in bench.catalogue.problems()[0]


@pytest.mark.parametrize(
    ("name", "words"), [("jokes", "mean joke"), ("exec", "is a tool"), ("../x", "no skill named")]
)
async def test_an_unknown_skill_gets_a_correction(bench, name, words):
    with pytest.raises(ToolError, match=words):
        await bench.call("dispatch_skill", name=name)


async def test_the_agent_writes_a_skill_that_the_owner_sees_whole(bench):
    path = "$LODGER_HOME/skills/NAME/SKILL.md"
    assert path in await bench.text("dispatch_skill", name="new-skill")
    args = {"path": path.replace("NAME", "haiku"), "content": GOOD + "More. " * 500}
    assert await bench.verdict("write_file", **args) == "ask"
    action = await bench.prepare("write_file", **args)
    assert args["content"] in action.summary
    await action.run()
    with pytest.raises(ToolError, match="not saved"):
        await bench.call("edit_file", path=args["path"], old="description", new="about")
    with pytest.raises(ToolError, match="not saved"):
        await bench.prepare("write_file", path=args["path"], content="Be brief.")
    assert bench.catalogue.skills.get("haiku").kind == "prompt"


@pytest.mark.parametrize(
    ("said", "after"), [("the tide times", ""), ("tide times, then list my files", "\n\nNo files.")]
)
async def test_a_script_ends_the_turn_only_if_nothing_else_was_asked(home, model, said, after):
    head = "description: Give tide times.\nmetadata:\n  kind: script\n  run: echo High at noon."
    home.write("../skills/tides/SKILL.md", f"---\n{head}\n---\n")
    model.play([call("dispatch_skill", name="tides"), call("list_dir"), "No files."])
    assert (await home.ask(said, approvals="grant")).response == f"High at noon.{after}"


async def test_an_overlong_description_is_cut(bench):
    bench.skill("wordy", description="Plan a trip. " * 200)
    assert len(bench.catalogue.skills.get("wordy").description) == limits.LONGEST_DESCRIPTION


@pytest.mark.parametrize("mode", ["native", "guided"])
async def test_a_skill_may_be_for_the_owner_alone(home, model, mode):
    head = "description: Ship it.\ndisable-model-invocation: true\nmetadata:\n  kind: prompt"
    home.write("../skills/deploy/SKILL.md", f"---\n{head}\n---\nSay that it is shipped.")
    home.set(tool_mode=mode)
    model.play([call("dispatch_skill", name="deploy"), "No."])
    record = await home.ask("Ship it")
    assert "deploy" not in str(model.requests[0].body)
    assert not any(
        each.status == "ok" for each in record.tool_calls if each.name == "dispatch_skill"
    )
    model.play("Shipped.")
    assert (await home.ask("/deploy")).tool_calls[0].status == "ok"
