"""Moving and deleting, and what asks first when the call is a guided model's."""

import asyncio
import copy
import os
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

from lodger.agent.setup import Agent, Host
from lodger.agent.toolbox import Toolbox
from lodger.agent.transcript import Transcript
from lodger.core.errors import ToolError
from lodger.core.journal import Saved, Window
from lodger.core.messages import AssistantMessage, ToolCall
from lodger.core.tools import ToolContext
from lodger.core.turn import Submission, Turn
from lodger.tools.moving import MOST_FILES
from tests.support import needs
from tests.support.workbench import Workbench, put


def fill(bench, *names):
    for name in names:
        put(bench.workspace / name, name)


def files(bench):
    found = (path for path in bench.workspace.rglob("*") if path.is_file())
    return {str(path.relative_to(bench.workspace)): path.read_text() for path in found}


@pytest.mark.parametrize(
    ("args", "receipt", "after"),
    [
        ({"path": "a.txt", "to": "b.txt"}, "Moved a.txt to b.txt.", ["b.txt", "d/c"]),
        ({"path": "a.txt", "to": "d"}, "Moved a.txt to d/.", ["d/a.txt", "d/c"]),
        ({"path": "a.txt", "to": "e/f/"}, "Moved a.txt to e/f/.", ["d/c", "e/f/a.txt"]),
        ({"path": "*.txt", "to": "e"}, "Moved a.txt to e/.", ["d/c", "e/a.txt"]),
        ({"path": "d/", "to": "e/"}, "Moved d to e.", ["a.txt", "e/c"]),
        ({"path": "d/c", "to": "."}, "Moved d/c to the workspace.", ["a.txt", "c"]),
        ({"path": "d/c", "to": "b", "copy": True}, "Copied d/c to b.", ["a.txt", "b", "d/c"]),
    ],
)
async def test_a_move_renames_or_goes_into_a_folder(bench, args, receipt, after):
    fill(bench, "a.txt", "d/c")
    assert await bench.verdict("move_file", **args) == "allow"
    assert await bench.text("move_file", **args) == receipt
    assert sorted(files(bench)) == after
    assert set(files(bench).values()) == {"a.txt", "d/c"}


@pytest.mark.parametrize(
    ("tool", "args", "words"),
    [
        ("move_file", {"path": "a.txt", "to": "b.txt"}, "already exists"),
        ("move_file", {"path": "a.txt", "to": "."}, "there already"),
        ("move_file", {"path": "*.txt", "to": "c.txt"}, "must be a folder"),
        ("move_file", {"path": "*.txt", "to": "*.md"}, "can't be a pattern"),
        ("move_file", {"path": "docs", "to": "docs/e"}, "inside itself"),
        ("move_file", {"path": "docs", "to": "e", "copy": True}, "is a folder"),
        ("delete_file", {"path": "doc"}, "Did you mean docs"),
        ("delete_file", {"path": "docs"}, "not empty"),
        ("delete_file", {"path": "*.md"}, "No file matches"),
        ("delete_file", {"path": "."}, "whole workspace"),
        ("delete_file", {"path": " "}, "empty"),
    ],
)
async def test_a_deed_that_would_fail_is_refused_before_it_asks(bench, tool, args, words):
    fill(bench, "a.txt", "b.txt", "docs/c")
    with pytest.raises(ToolError, match=words):
        await bench.prepare(tool, **args)


@pytest.mark.parametrize("is_copy", [False, True])
async def test_a_name_taken_after_the_verdict_is_not_overwritten(bench, is_copy):
    fill(bench, "a", "b")
    action = await bench.prepare("move_file", path="*", to="d/", copy=is_copy)
    fill(bench, "d/b")
    output = await action.run()
    assert output.failed
    assert " a to d/. Can't" in output.text
    assert files(bench) == {"b": "b", "d/a": "a", "d/b": "d/b"} | ({"a": "a"} if is_copy else {})


async def test_a_file_moves_to_another_file_system(bench):
    if not os.access("/dev/shm", os.W_OK):
        pytest.skip("no second file system")
    put(bench.workspace / "a", "text").chmod(0o750)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        await bench.call("move_file", path="a", to=folder)
        moved = Path(folder, "a")
        assert (moved.read_text(), moved.stat().st_mode & 0o777) == ("text", 0o750)
    assert files(bench) == {}


async def test_exactly_the_listed_files_are_deleted(bench):
    fill(bench, "a.tmp", "b.tmp", ".c.tmp", "d.tmp/e")
    action = await bench.prepare("delete_file", path="*.tmp")
    assert action.summary == f"delete {bench.workspace}/a.tmp\ndelete {bench.workspace}/b.tmp"
    fill(bench, "late.tmp")
    assert (await action.run()).text == "Deleted a.tmp and b.tmp."
    assert sorted(files(bench)) == [".c.tmp", "d.tmp/e", "late.tmp"]


async def test_a_pattern_is_bounded_and_an_existing_name_is_no_pattern(bench):
    fill(bench, "[1]", *map(str, range(MOST_FILES)))
    with pytest.raises(ToolError, match="narrower"):
        await bench.prepare("delete_file", path="*")
    assert await bench.text("delete_file", path="[1]") == "Deleted [1]."
    assert (await bench.text("delete_file", path="*")).endswith(" and 40 more.")
    (bench.workspace / "d").mkdir()
    await bench.call("delete_file", path="d/")
    assert os.listdir(bench.workspace) == []


async def test_a_link_is_handled_as_a_link(bench):
    kept = put(bench.root / "out/kept", "x")
    (bench.workspace / "a").symlink_to(kept)
    (bench.workspace / "d").symlink_to(kept.parent)
    await bench.call("move_file", path="a", to="b")
    await bench.call("move_file", path="b", to="c", copy=True)
    assert [(bench.workspace / name).readlink() for name in "bc"] == [kept, kept]
    assert await bench.verdict("move_file", path="d/kept", to="e") == "ask"
    await bench.call("delete_file", path="d/")
    await bench.call("delete_file", path="*")
    assert (os.listdir(bench.workspace), kept.read_text()) == ([], "x")


async def test_lodgers_own_files_stay_closed_and_skills_ask(tmp_path):
    bench = Workbench(tmp_path, home="work/deep/state")
    fill(bench, "a", "deep/state/notes")
    skill = bench.skill("haiku") / "SKILL.md"
    assert await bench.verdict("delete_file", path="deep/state/n*") == "deny"
    assert await bench.verdict("move_file", path="deep", to="open") == "deny"
    assert await bench.verdict("move_file", path="deep/state/notes", to="b", copy=True) == "deny"
    assert await bench.verdict("move_file", path="a", to="deep/state/tools/a.py") == "deny"
    assert await bench.verdict("move_file", path=str(skill), to="b") == "ask"


async def test_taking_a_strangers_file_out_of_uploads_taints(bench):
    fill(bench, "uploads/a", "b")
    assert (await bench.call("move_file", path="uploads/a", to="a")).untrusted
    assert not (await bench.call("move_file", path="b", to="c")).untrusted


class Unrecorded:
    def watching(self, *_):
        return nullcontext()

    async def interrupted(self, *_):
        return ()


class OneCall:
    """A call on its way through the toolbox, with the journal and the owner that it needs."""

    def __init__(self, bench, tool, origin="guided", **args):
        self.bench, self.questions, self.states = bench, [], [None]
        self.call = ToolCall("1", tool, args, origin)

    def load(self):
        asking = AssistantMessage("", calls=(self.call,))
        return Saved(
            Window(), False, self.states[-1], 0, [] if self.states[-1] is None else [asking]
        )

    def save(self, changes):
        self.states.append(copy.copy(changes.state))

    async def run(self, answer):
        async def ask(question):
            self.questions.append(question)
            return answer() if callable(answer) else answer

        bench, transcript = self.bench, Transcript(self)
        if not transcript.this_turn:
            transcript.add(AssistantMessage("", calls=(self.call,)))
        parts = bench.settings, None, bench.catalogue, bench.redact, time.time, None, None
        agent = Agent(*parts, recorder=Unrecorded)
        toolbox = Toolbox(agent, Host(lambda event: None, ask, tuple, None), transcript)
        await toolbox.run(await bench.catalogue.offer(()), context_for(bench))
        return transcript.last_results()[0]


def context_for(bench, careful=False):
    turn = Turn(1, Submission("test", "hello"), 0.0)
    return ToolContext(turn, bench.workspace, False, 4000, frozenset(), None, None, careful)


@pytest.fixture
def sandboxed(bench):
    needs("bwrap")
    fill(bench, "a")
    return bench


@pytest.mark.parametrize(
    ("tool", "args", "asks"),
    [
        ("delete_file", {"path": "a"}, ("guided", "native")),
        ("move_file", {"path": "a", "to": "b"}, ("guided",)),
        ("move_file", {"path": "a", "to": "b", "copy": True}, ()),
        ("write_file", {"path": "a", "content": "x"}, ("guided",)),
        ("write_file", {"path": "b", "content": "x"}, ()),
        ("edit_file", {"path": "a", "new": "x"}, ()),
    ],
)
@pytest.mark.parametrize("origin", ["guided", "native"])
async def test_what_destroys_asks(bench, tool, args, asks, origin):
    fill(bench, "a")
    result = await OneCall(bench, tool, origin, **args).run("denied")
    assert result.status == ("denied" if origin in asks else "ok")
    assert (files(bench) == {"a": "a"}) == (origin in asks)


async def test_a_delete_leaves_no_rule_and_the_automatic_setting_allows_it(tmp_path):
    outside = put(tmp_path / "outside", "x")
    asked = OneCall(Workbench(tmp_path), "delete_file", path=str(outside))
    await asked.run("denied")
    assert [question.rules for question in asked.questions] == [()]
    bench = Workbench(tmp_path, LODGER_APPROVALS="auto")
    await OneCall(bench, "delete_file", path=str(outside)).run("denied")
    assert not outside.exists()


async def test_a_file_filled_after_the_verdict_is_not_overwritten_unasked(bench):
    tool = (await bench.catalogue.offer(())).tools["write_file"]
    action = tool.prepare({"path": "a", "content": "x"}, context_for(bench, careful=True))
    fill(bench, "a")
    follow_up = (await action.run()).follow_up
    assert files(bench) == {"a": "a"}
    assert "destroy" in [effect.kind for effect in follow_up.effects]


@pytest.mark.parametrize("command", ["rm a", "rm a; echo done", "rm a 2>/dev/null"])
@pytest.mark.parametrize("answer", ["granted", "denied"])
async def test_a_guided_command_asks_before_it_changes_a_file(sandboxed, command, answer):
    call = OneCall(sandboxed, "exec", command=command)
    result = await call.run(answer)
    assert [question.summary for question in call.questions] == [command]
    assert (result.status, files(sandboxed)) == (
        ("ok", {}) if answer == "granted" else ("denied", {"a": "a"})
    )


async def test_a_command_that_only_looks_or_is_native_does_not_ask(sandboxed, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    look = OneCall(sandboxed, "exec", command='cat a; echo " $LC_ALL,$LC_MESSAGES,$LANG"')
    assert (await look.run("denied")).text == "a ,C,C.UTF-8"
    muted = OneCall(sandboxed, "exec", command="rm a 2>/dev/null || true")
    assert "changed no file" in (await muted.run("denied")).text
    assert (await OneCall(sandboxed, "exec", "native", command="rm a").run("denied")).status == "ok"


async def test_a_restart_asks_again_but_never_repeats_the_command(sandboxed):
    def stop():
        raise asyncio.CancelledError

    call = OneCall(sandboxed, "exec", command="echo -n b >> a")
    with pytest.raises(asyncio.CancelledError):
        await call.run(stop)
    assert (await call.run("granted")).status == "ok"
    call.states.pop()  # as if it died before the result was saved
    assert (await call.run("granted")).status == "unknown"
    assert files(sandboxed) == {"a": "ab"}
