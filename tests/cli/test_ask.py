import json
import os
import pty
import select
import signal
import socket
import subprocess
import threading

import pytest

from lodger import __version__
from tests.support import eventually, needs
from tests.support.model_server import Say, call

RECORD_KEYS = {
    "ts",
    "sessionId",
    "status",
    "model",
    "iteration",
    "userInput",
    "response",
    "logSummary",
    "toolCalls",
    "recoveries",
    "usage",
}


@pytest.mark.parametrize("flags", [(), ("--stream",), ("--no-stream",)])
def test_standard_output_holds_only_the_reply(home, model, flags):
    model.play([call("write_file", content="tea", path="list.txt"), "**Nothing** here."])
    done = home.run("ask", *flags, "What is here?")
    assert (done.returncode, done.stdout) == (0, "**Nothing** here.\n\n🧾 Created list.txt.\n")
    assert done.stderr == "→ write_file list.txt\n"
    assert model.requests[0].body.get("stream", False) == ("--no-stream" not in flags)


def test_stream_prints_before_the_model_has_finished(home, model):
    model.play([Say("Slowly but surely.", pause=threading.Event(), piece=8)])
    asking = home.start("ask", "--stream", "Go.")
    assert asking.stdout.read(6) == "Slowly"
    asking.send_signal(signal.SIGINT)
    assert "surely" not in asking.stdout.read()


def test_sessions_resume_across_processes_and_are_logged(home, model):
    model.play(["One.", "Two.", "Three."])
    [record] = home.lines("ask", "--session", "s", "First.")
    home.run("ask", "--session", "s", "Sum up:", stdin="\ufeffpiped\r\ntext\r\n")
    home.run("ask", "Elsewhere.")
    assert record.keys() >= RECORD_KEYS
    assert "One." in model.requests[1].text
    assert "One." not in model.requests[2].text
    assert [r["userInput"] for r in home.lines("log", "--session", "s")] == [
        "First.",
        "Sum up:\n\npiped\ntext",
    ]
    assert [(s["model"], s["turns"]) for s in home.lines("log", "--stats")] == [
        ("openai/scripted", 3)
    ]
    assert "lodger: Three." in home.run("log").stdout


def test_without_a_terminal_approvals_are_denied_unless_yes(home, model, tmp_path):
    target = tmp_path / "outside.txt"
    model.play(
        lambda r: "Fine." if r.after_tool else call("write_file", path=str(target), content="x")
    )
    assert home.lines("ask", "Write.")[0]["toolCalls"][0]["status"] == "denied"
    assert home.lines("ask", "--yes", "Write.")[0]["toolCalls"][0]["status"] == "ok"


def test_ctrl_c_stops_a_command_with_its_children_and_keeps_the_conversation(home, model):
    marker = f"61.{os.getpid()}"

    def sleeping():
        return subprocess.run(
            [needs("pgrep"), "-f", f"^sleep {marker}"], capture_output=True
        ).stdout

    model.play([call("exec", command=f"sleep {marker} & sleep {marker}"), "Still here."])
    asking = home.start("ask", "--yes", "--session", "s", "Sleep.")
    eventually(sleeping)
    asking.send_signal(signal.SIGINT)
    assert asking.communicate()[0].startswith(
        "Stopped.\n\n🧾 I was stopped as I began to run `sleep"
    )
    assert asking.returncode == 1
    eventually(lambda: not sleeping())
    assert home.run("ask", "--session", "s", "Hello?").stdout == "Still here.\n"
    assert "Sleep." in model.requests[1].text


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.mark.parametrize("fault", ["key", "model", "server"])
def test_a_failing_model_gives_one_clear_message(home, model, fault):
    home.set(api_key="wrong-key-12345")
    if fault == "key":
        model.key = "right-key-12345"
    elif fault == "model":
        model.models = ["other"]
    else:
        home.set(base_url=f"http://127.0.0.1:{closed_port()}/v1")
    done = home.run("ask", "Hello.")
    assert (done.returncode, done.stdout.count("\n"), done.stderr) == (1, 1, "")
    assert {"key": "401", "model": "scripted", "server": "127.0.0.1"}[fault] in done.stdout
    assert "wrong-key-12345" not in done.stdout


def test_wrong_usage_exits_with_2(home):
    home.write("../config.toml", 'modle = "local"')
    typo = home.run("ask", "Hello.")
    assert (typo.returncode, typo.stdout, typo.stderr.count("\n")) == (2, "", 1)
    assert "Did you mean 'model'?" in typo.stderr
    home.write("../config.toml", "")
    assert home.run("ask").returncode == 2
    assert (
        home.run("ask", "--schema", str(home.write("s.json", '{"type": 7}')), "Hi").returncode == 2
    )
    assert home.run("ask", "Hi", stdin="x" * 1_000_001).returncode == 2


def test_a_schema_reply_is_json_alone(home, model):
    schema = home.write("s.json", json.dumps({"type": "object", "required": ["city"]}))
    model.play(["```json\n{'city': 'Oslo',}\n```"])
    assert json.loads(home.run("ask", "--schema", str(schema), "Capital?").stdout) == {
        "city": "Oslo"
    }


def test_an_attached_file_is_named_and_taints(home, model, tmp_path):
    (tmp_path / "my notes.txt").write_text("notes")
    model.play([call("write_file", path="x.txt", content="x"), "No."])
    [record] = home.lines("ask", "--file", str(tmp_path / "my notes.txt"), "File this.")
    assert "uploads/my_notes.txt" in model.requests[0].last
    assert record["toolCalls"][0]["status"] == "denied"


@pytest.mark.parametrize(
    ("start", "size", "why"),
    [(b"", 25 * 2**20 + 1, "over 25 MiB"), (b"\xff\xd8\xff", 99, "damaged")],
    ids=["file", "image"],
)
def test_an_unfit_attachment_is_refused(home, tmp_path, start, size, why):
    (tmp_path / "big").write_bytes(start.ljust(size, b"x"))
    done = home.run("ask", "--file", str(tmp_path / "big"), "Look.")
    assert done.returncode == 2
    assert why in done.stderr


def test_version_and_completion(home):
    assert home.run("--version").stdout == f"lodger {__version__}\n"
    assert "_LODGER_COMPLETE" in home.run("completion", "bash").stdout
    home.env |= {
        "_LODGER_COMPLETE": "bash_complete",
        "COMP_WORDS": "lodger ask --se",
        "COMP_CWORD": "2",
    }
    assert home.run().stdout == "plain,--session\n"


def test_chat_on_a_terminal(home, model, tmp_path):
    target = tmp_path / "outside.txt"
    model.play([call("write_file", path=str(target), content="x"), "Wrote <b> \x1b]0;owned\a it."])
    home.env |= {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "COLUMNS": "200"}
    ours, theirs = pty.openpty()
    chat = home.start("chat", stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
    screen, seen = bytearray(), 0

    def expect(text):
        nonlocal seen
        while (at := screen.find(text.encode(), seen)) < 0:
            assert select.select([ours], [], [], 60)[0], screen.decode()
            screen.extend(os.read(ours, 65536))
        seen = at + len(text)

    ready = "\x1b[?2004h"  # the editor switches bracketed paste on
    for cue, keys in [
        (ready, "Two\x1b\rlines\r"),
        ("[N] no:", "y\n"),
        ("Wrote <b>", ""),
        (ready, "\x04"),
    ]:
        expect(cue)
        os.write(ours, keys.encode())
    expect("Resume with")
    assert chat.wait() == 0
    assert model.requests[0].last.startswith("Two\nlines")
    assert target.exists()
    assert b"\x1b]0;owned" not in screen
    assert "+lines" in (home.path / "chat-history").read_text()
    os.close(ours)
    os.close(theirs)
