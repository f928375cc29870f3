"""An answer that is given twice answers one question. And how questions and rules are worded."""

import os
import pty
import select

import pytest

from lodger.channels.chat.command_marks import as_typed_there
from lodger.channels.chat.markup import plain
from lodger.channels.chat.questions import outcome_of, pose
from lodger.channels.matrix.transport import Matrix
from lodger.core.delivery import Delivery
from lodger.core.events import Approval
from lodger.core.open_prefixes import prefix_warning
from lodger.core.receipt import with_receipt
from lodger.core.turn import Submission
from lodger.service.commands import dispatch
from tests.support.home import Clock, submit, until
from tests.support.model_server import call


@pytest.fixture
def files(tmp_path, model):
    paths = [tmp_path / "first.txt", tmp_path / "second.txt"]
    model.play([*(call("write_file", path=str(path), content="x") for path in paths), "Fine."])
    return paths


@pytest.mark.parametrize("route", ["", "phone:1"])
async def test_a_bare_approve_sent_twice(home, files, route):
    async def approve():
        return (await dispatch(app.service, Submission("test", "/approve", route))).response

    clock = Clock()
    async with home.running(clock) as app:
        submit(app, "Go on.", route=route, approvals="ask")
        await until(app.service.approvals.pending)
        assert (await approve()).startswith("Approved")
        [second] = await until(app.service.approvals.pending)
        assert f"Send /approve {second.id}" in await approve()
        clock.now += 10
        # On a route, the question is still in the outbox, so nobody can have read it.
        assert (await approve()).startswith("Approved") == (not route)


def test_a_y_typed_twice_in_the_terminal(home, files):
    ours, theirs = pty.openpty()
    ask = home.start("ask", "Go on.", stdin=theirs, stderr=theirs, start_new_session=True)
    screen = b""

    def sees(text, times=1):
        nonlocal screen
        while screen.count(text) < times:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 65536)

    sees(b"[N] no:")
    os.write(ours, b"y\ny\n")
    sees(b"[N] no:", 2)
    os.write(ours, b"n\n")
    assert ask.wait() == 0
    os.close(ours)
    os.close(theirs)
    assert [path.exists() for path in files] == [True, False]


def test_a_question_on_matrix():
    asked = Approval("ab12", "s", 1, "exec", {}, "cat /approve", "Why.", 0, job_title="Job 3: tidy")
    spans, choices = pose(asked, Matrix.limits)
    assert plain(spans).endswith("Or send: !approve ab12, !deny ab12")
    assert "Asked by Job 3: tidy\ncat /approve" in plain(spans)
    assert [choice.label for choice in choices] == ["Approve", "Deny"]
    assert "Only this once" in outcome_of("always", asked)


def test_commands_are_named_as_matrix_takes_them():
    answer = Delivery("", "`ls /new` in /new/x, /tmp. /approvals lists them. Try /help.")
    spelt = "`ls /new` in /new/x, /tmp. !approvals lists them. Try !help."
    assert as_typed_there(answer, Matrix.limits) == spelt
    reply = Delivery("s", with_receipt("Open /help now.", ["Deleted a. /undo takes it back."]))
    assert as_typed_there(reply, Matrix.limits) == reply.text.replace("/undo", "!undo")


@pytest.mark.parametrize(
    ("prefixes", "warns"),
    [
        (
            "sh|/bin/bash -c|python3.12|env A=1|sudo|sudo -u ana sh|docker run|git|find",
            True,
        ),
        (
            "systemctl status|sudo systemctl status|sh /opt/a.sh|docker logs|git status|uptime",
            False,
        ),
    ],
)
def test_a_prefix_that_allows_anything(prefixes, warns):
    assert [p for p in prefixes.split("|") if bool(prefix_warning("exec-prefix", p)) != warns] == []


def test_the_terminal_warns_of_it(home):
    assert "run anything" in home.run("rules", "add", "exec", "sh").stderr
    assert "allows anything" in home.run("rules", "list").stdout
