"""An export holds all that its conversation showed, and the files."""

import json
import threading
import zipfile

from lodger.channels.uploads import save_upload
from lodger.core.messages import Image
from lodger.core.turn import Submission
from lodger.store.export import as_markdown, exported
from tests.support.home import say, submit, until
from tests.support.model_server import call


def in_order(text, *pieces):
    places = [text.index(piece) for piece in pieces]
    return places == sorted(places)


async def test_a_message_sent_mid_turn_stands_where_it_came(any_home, model):
    any_home.write("first.txt", "alpha")
    any_home.write("second.txt", "omega")
    sent = threading.Event()
    steps = iter([call("read_file", path="first.txt"), call("read_file", path="second.txt")])
    model.play(lambda _: sent.wait(60) and next(steps, "Both are read."))
    async with any_home.running() as app:
        turn = submit(app, "Read the first")
        await until(lambda: model.requests)
        submit(app, "And the second")
        running = as_markdown(exported(app.store, app.store.conversations.get("test")))
        sent.set()
        await app.service.result(turn)
        app.service.notify("test", "", "Reminder: tea")
    assert running.count("(not answered yet)") == 2
    text = any_home.run("conversations", "export").stdout
    assert in_order(text, "\nRead the first", "alpha", "And the second", "omega", "Both", "tea")
    assert in_order(text, "Both", "(notice)", "Reminder: tea")
    [whole] = any_home.lines("conversations", "export")
    kinds = ["message", "call", "message", "call", "reply", "notice"]
    assert [entry["kind"] for entry in whole["timeline"]] == kinds


async def test_an_archive_holds_each_file_as_it_was_sent(any_home, model, tmp_path):
    async with any_home.running() as app:
        upload = save_upload(any_home.workspace, "plan.txt", b"as attached")
        await app.service.result(app.service.submit(Submission("..", "", uploads=(upload,))))
        photo = Submission("..", "", images=(Image("image/png", b"pixels"),))
        await app.service.result(app.service.submit(photo))
        for version in ("one", "two"):
            any_home.write("report.txt", version)
            model.play([call("send_file", path="report.txt"), "Here it is."])
            await say(app, "Send me report.txt", "..")
    (any_home.workspace / upload).unlink()
    (any_home.workspace / "report.txt").unlink()
    plain = any_home.run("conversations", "export").stdout
    assert in_order(plain, "Attached: `uploads/plan.txt`", "Attached: `photo-1.png`", "Sent: ")

    file = tmp_path / "all.zip"
    assert "Files: 4" in any_home.run("conversations", "export", "--zip", str(file)).stdout
    with zipfile.ZipFile(file) as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    text, whole = held.pop("_/conversation.md").decode(), held.pop("_/conversation.json")
    assert held == {
        "_/files/plan.txt": b"as attached",
        "_/files/photo-1.png": b"pixels",
        "_/files/report.txt": b"one",
        "_/files/report-2.txt": b"two",
    }
    assert in_order(text, "](files/plan.txt)", "](files/report.txt)", "](files/report-2.txt)")
    assert json.loads(whole)["timeline"][0]["files"][0]["savedAs"] == "files/plan.txt"
    again = any_home.run("conversations", "export", "--zip", str(file))
    assert (again.returncode, "exists already" in again.stderr) == (2, True)


async def test_an_archive_says_which_files_are_not_as_they_were_sent(home, model, tmp_path):
    async with home.running() as app:
        uploads = tuple(save_upload(home.workspace, name, b"old") for name in ("a.txt", "b.txt"))
        await app.service.result(app.service.submit(Submission("s", "Look", uploads=uploads)))
        app.store.db.run("DELETE FROM sent_files")  # as in a conversation of an earlier release
    home.write("uploads/a.txt", "new")
    (home.workspace / "uploads/b.txt").unlink()
    done = home.run("conversations", "export", "s", "--zip", str(tmp_path / "s.zip"))
    assert in_order(done.stderr, "a.txt is as it is today", "b.txt is gone")
    with zipfile.ZipFile(tmp_path / "s.zip") as archive:
        assert archive.read("s/files/a.txt") == b"new"
        text = archive.read("s/conversation.md").decode()
    assert in_order(text, "a.txt) (as it is today", "b.txt` (not included")
