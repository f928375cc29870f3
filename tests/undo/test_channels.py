"""Through the real command, the server and Telegram."""

import os
import pty

import pytest

from tests.support import eventually, needs
from tests.support.server import Served
from tests.telegram.bot_api import BotApi
from tests.undo.turns import names, remember, script, sh, write


@pytest.mark.parametrize("owner_edits", [False, True])
def test_a_command_cut_short_by_a_kill_is_undone_and_never_resumed(home, model, owner_edits):
    needs("bwrap")
    note = home.write("note", "one")
    home.write("gone", "x")
    model.play(script(sh("rm gone; echo two > note; touch begun; sleep 60"), write("next", "x")))
    child = home.start("ask", "--session", "s", "Go on.")
    eventually((home.workspace / "begun").exists)
    child.kill()
    child.wait()
    eventually(lambda: all(p.read_text().endswith("\n") for p in home.path.glob("undo/running/*")))
    if owner_edits:
        eventually(lambda: note.write_text("mine") and note.stat().st_ctime > killed_at(home))
        refused = home.run("undo")
        assert (refused.returncode, note.read_text()) == (1, "mine")
        assert "--keep" in refused.stdout
    assert home.run("undo", *["--keep"] * owner_edits).returncode == 0
    model.play(["Hello."])
    assert home.run("ask", "--session", "s", "Hi").returncode == 0
    assert (names(home), note.read_text()) == (["gone", "note"], "mine" if owner_edits else "one")


def killed_at(home):
    return max(path.stat().st_mtime for path in home.path.glob("undo/running/*"))


def test_a_resumed_turn_lists_what_its_killed_command_changed(home, model):
    needs("bwrap")
    home.write("gone", "x")
    model.play(script(sh("rm gone; sleep 60")))
    child = home.start("ask", "--session", "s", "Go on.")
    eventually(lambda: not names(home))
    child.kill()
    home.run("ask", "--session", "s", "Hi")
    assert home.lines("log")[0]["changes"] == [
        {"kind": "file", "action": "deleted", "name": "gone"}
    ]


@pytest.mark.parametrize(("typed", "left"), [("y", "one"), ("k", "mine"), ("", "mine")])
def test_a_terminal_asks(home, model, typed, left):
    note = home.write("note", "one")
    model.play(script(write("note", "two")))
    home.run("ask", "Go on.")
    note.write_text("mine")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    child = home.start("undo", stdin=terminal)
    assert '"note" was changed after' in child.communicate()[0]
    assert (child.returncode, note.read_text()) == (0 if typed else 1, left)
    os.close(keyboard)
    os.close(terminal)


def test_the_server_and_telegram_undo_and_a_deleted_conversation_leaves_no_copy(home, model):
    note = home.write("note", "a private line")
    with BotApi() as bot:
        home.env |= bot.env()
        with Served(home) as server:
            model.play(script(write("note", "from the phone")))
            bot.write("Go on.")
            eventually(bot.texts)
            bot.write("/undo")
            eventually(lambda: any("Took back" in text for text in bot.texts()))
            assert note.read_text() == "a private line"

            home.write("diary", "a secret line")
            model.play(script(write("diary", "blank")))
            server.chat("Go on.", "web")
            assert b"a secret line" in (home.path / "undo/copies.db").read_bytes()
            server.http.delete("/api/conversations/web").raise_for_status()
            assert b"a secret line" not in (home.path / "undo/copies.db").read_bytes()


def test_a_backup_holds_no_copies_and_undo_says_so_after_a_restore(home, model, tmp_path):
    home.write("note", "one")
    model.play(script(write("note", "two"), remember("I keep bees.")))
    home.run("ask", "Go on.")
    home.run("backup", str(tmp_path / "b.tar.gz")).check_returncode()
    home.set(home=tmp_path / "new")
    home.run("restore", str(tmp_path / "b.tar.gz")).check_returncode()
    said = home.run("undo").stdout
    assert 'Removed the fact "I keep bees."' in said
    assert "their copies are not in" in said
    assert (tmp_path / "new/workspace/note").read_text() == "two"
