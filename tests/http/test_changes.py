"""What a turn changed, and undo by turn."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from lodger.core.secrets import Redactor
from lodger.undo.diffs import MOST_SHOWN, file_diff
from lodger.undo.review import ChangeReview
from tests.support.home import Clock, say
from tests.support.model_server import call


def turn(server, llm, *calls, session=None):
    llm.play([*calls, "Done."])
    return f"/api/turns/{server.chat('Go on', session, approvals='grant')['turnId']}"


def test_every_kind_of_change(server, llm):
    for name in ("edited", "moved", "removed"):
        server.home.write(f"kinds/{name}", f"{name}\r\nsame\r\n")
    steps = "sed -i s/edited/better/ edited; mv moved there; rm removed; echo hi > made"
    steps += r"; printf '\0\1\2\3\4\5\0' > binary; seq 200000 > huge; ln -s /etc link; mkdir empty"
    url = turn(
        server,
        llm,
        call("exec", command=f"cd kinds; {steps}"),
        call("memory", action="add", text="My gym is Pulse."),
        call("schedule", action="add", when="in 3 hours", task="Water the figs"),
    )
    found = server.get(f"{url}/changes")
    shown = {
        each["change"]["name"].removeprefix("kinds/"): (
            each["change"]["action"],
            each["lines"] or each["note"] or each["change"].get("to"),
        )
        for each in found["changes"]
    }
    assert found["state"] == "applied"
    assert shown.pop("Water the figs")[1][0].startswith("+Water the figs (")
    assert shown == {
        "edited": ("changed", ["-edited", "+better", " same"]),
        "moved": ("moved", "kinds/there"),
        "removed": ("deleted", ["-removed", "-same"]),
        "made": ("created", ["+hi"]),
        "binary": ("created", "Not a text file."),
        "huge": ("created", "Too large to compare (1 MiB)."),
        "link": ("created", "A link."),
        "empty/": ("created", None),
        "My gym is Pulse.": ("created", ["+My gym is Pulse."]),
    }
    assert "outside the sandbox" in found["remarks"][0]


def test_an_undo_that_is_repeated_takes_back_no_other_turn(server, llm):
    turn(server, llm, call("write_file", path="one", content="1"), session="twice")
    url = turn(server, llm, call("write_file", path="two", content="2"), session="twice")
    with ThreadPoolExecutor() as pool:
        outcomes = pool.map(lambda _: server.post(f"{url}/undo")["outcome"], range(3))
    assert sorted(outcomes) == ["done", "unchanged", "unchanged"]
    assert [(server.home.workspace / name).exists() for name in ("one", "two")] == [True, False]
    assert server.get(f"{url}/changes")["state"] == "undone"
    assert server.post(f"{url}/redo")["complete"]
    assert (server.home.workspace / "two").read_text() == "2"


async def test_an_old_turn_cannot_be_undone(home, model):
    model.play([call("write_file", path="a", content="1"), "Done."])
    async with home.running(clock := Clock()) as app:
        turn = app.store.turns.find((await say(app, "Write it")).turn_id)
        clock.now += 15 * 86400
        found = ChangeReview(app.store, app.settings, app.redact).of(turn, with_lines=True)
    assert (found.state, "14 days" in found.remarks[0]) == ("unavailable", True)


def test_without_its_copies_a_turn_cannot_be_undone(server, llm):
    url = turn(server, llm, call("write_file", path="three", content="3"))
    shutil.rmtree(server.home.path / "undo")
    found = server.get(f"{url}/changes")
    assert (found["state"], "copies" in found["remarks"][0]) == ("unavailable", True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes", "see hunter2-known here"),
        ("notes", "Password: hunter2"),
        ("app.json", '{"user": "me", "api_key": "hunter2"}'),
        ("run.sh", "export DB_TOKEN=hunter2"),
        ("notes", "postgres://me:hunter2@db/x"),
        ("app/.env", "ANYTHING=hunter2"),
        ("id", "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n"),
    ],
)
def test_no_secret_is_shown(name, text):
    data, redact = text.encode(), Redactor(["hunter2-known"])
    for old, new in ((b"", data), (data, b""), (data + b"\na", data + b"\nb")):
        shown = str(file_diff(name, old, new, redact))
        assert "hunter2" not in shown
        assert "secret" in shown


def test_a_long_file_shows_where_it_changed_and_a_long_diff_is_cut():
    old = "".join(f"line {number}\n" for number in range(1, 20_000)).encode()
    lines, _ = file_diff("a", old, old.replace(b"line 9000\n", b"new\n"), Redactor())
    assert (lines[0], lines[4:6], len(lines)) == ("@8997", ["-line 9000", "+new"], 9)
    lines, note = file_diff("a", b"", old, Redactor())
    assert (len(lines), note) == (MOST_SHOWN, "19,699 more lines are not shown.")
