"""`lodger replay`, and the fixtures that it exports."""

from pathlib import Path

import msgspec
import pytest

from lodger.recovery.replay import FixtureStep, replay
from tests.recovery.steps import native, ran, step
from tests.support.model_server import Say

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("*.json"))
WRITE = '<tool_call>{"name": "write_file", "arguments": {"path": "a.txt", "content": "hi"}}'


def check_fixture(path):
    cases = msgspec.json.decode(path.read_bytes(), type=list[FixtureStep])
    assert cases
    for case in cases:
        assert replay(case.step).verdict == case.expect


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_an_exported_turn_still_comes_out_as_it_did(path):
    check_fixture(path)


async def test_replay_explains_a_turn_with_no_model_and_no_side_effects(home, model, tmp_path):
    model.play([Say(WRITE), Say(""), Say("It is \x1b[2Jthere.")])
    record = await home.ask("Greet me in a.txt")
    assert record.recoveries == ("call_salvaged", "empty_retry")
    (home.workspace / "a.txt").unlink()
    fixture = tmp_path / "turn.json"

    done = home.run("replay", "--export", str(fixture))

    assert done.returncode == 0, done.stderr
    for line in ("write_file: accepted", "would run write_file", "silence", "empty_retry", "=> ok"):
        assert line in done.stdout
    assert "\x1b" not in done.stdout
    assert len(model.requests) == 3
    assert not (home.workspace / "a.txt").exists()
    check_fixture(fixture)
    steps = home.lines("replay", str(record.turn_id))
    assert [each["verdict"]["recoveries"] for each in steps] == [["call_salvaged"], ["empty_retry"]]
    again = home.run("replay", "--export", str(fixture))
    assert (again.returncode, "File exists" in again.stderr) == (2, True)


def test_an_unknown_turn_is_one_clear_line(home):
    done = home.run("replay", "7")
    assert (done.returncode, "no such turn" in done.stderr) == (2, True)


def test_replay_says_when_the_archive_cannot_answer():
    log = step("", "Hello.").decision.log
    replayed = replay(msgspec.structs.replace(log, exchanges=log.exchanges[:1]))
    assert (replayed.verdict.status, replayed.verdict.recoveries) == (None, ("empty_retry",))


@pytest.mark.parametrize(("status", "paths"), [("ok", "aaa"), ("error", "bcdef")])
def test_a_step_that_opened_with_a_warning_replays_the_same(status, paths):
    history = tuple(m for path in paths for m in ran("read_file", "same", status, path=path))
    result = step(native("read_file", {"path": "a"}), "Enough.", history=history)
    verdict = replay(result.decision.log).verdict
    assert (verdict.text, list(verdict.recoveries)) == (result.text, result.recoveries)
