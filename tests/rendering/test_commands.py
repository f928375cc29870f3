"""Every command that prints other people's text, on a real terminal."""

import os
import pty
import re
from contextlib import suppress

from tests.rendering.replies import CONTROL, HOSTILE
from tests.support.model_server import call

OWN_CODES = re.compile(r"\x1b\[(?:(?!8m)[\d;]*m|\?25[hl]|[12][AK])|\r\n|\r(?=\x1b)")
SESSION = "s\x9b2J\u202e"


def on_a_terminal(home, *words, answer=b""):
    ours, theirs = pty.openpty()
    child = home.start(*words, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
    os.close(theirs)
    screen = b""
    with open(ours, "r+b", buffering=0) as terminal, suppress(OSError):
        while piece := terminal.read(65536):
            screen += piece
            if answer and b"[N] no:" in screen:
                terminal.write(answer)
                answer = b""
    child.wait()
    shown = OWN_CODES.sub("", screen.decode())
    assert not CONTROL.search(shown), (words, shown)
    return shown


def test_no_command_passes_a_control_code_on(home, model, tmp_path):
    home.env |= {"TERM": "xterm", "COLUMNS": "200"}
    outside = str(tmp_path / f"a{HOSTILE}")
    model.play(
        [
            call("write_file", path=outside, content=HOSTILE),
            call("read_file", path=HOSTILE),
            f"[NOTE]: __init__.py {HOSTILE}",
        ]
    )
    asked = on_a_terminal(home, "ask", "--session", SESSION, f"Note {HOSTILE}", answer=b"a\n")
    assert "Allow write_file?" in asked
    assert r"[NOTE]: __init__.py \x1b]52" in asked
    for words in [
        ("memory", "add", f"Note {HOSTILE}"),
        ("memory", "list"),
        ("memory", "export", "--json"),
        ("schedule", "add", "in 2 hours", f"Note {HOSTILE}"),
        ("schedule", "list"),
        ("rules", "list"),
        ("log",),
        ("log", "--json"),
        ("replay",),
        ("conversations", "list"),
        ("conversations", "search", "Note"),
        ("conversations", "export"),
        ("ask", "--file", f"missing{HOSTILE}", "Look"),
    ]:
        assert re.search(r"\\x1b|\\u001b", on_a_terminal(home, *words)), words
