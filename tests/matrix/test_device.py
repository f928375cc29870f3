"""The device, its keys and its place in the rooms, through restarts and worse."""

import json
import shutil

from tests.matrix.person import Person
from tests.matrix.synapse import PASSWORD
from tests.support import eventually
from tests.support.home import Home
from tests.support.model_server import call
from tests.support.server import Served


def login_file(home):
    return next(home.path.glob("matrix/*/login.json"))


def test_an_encrypted_room_goes_on_through_a_stop_and_a_kill(home, model, chat, server):
    chat.say("the first secret")
    chat.wait_for(1)
    devices = chat.ana.devices_of(chat.bot)
    assert server.stop() == 0
    chat.say("the second secret")  # under the key that lodger has
    server.start()
    chat.wait_for(2)
    server.kill()
    chat.ana.hold_keys(chat.direct)
    chat.say("the third secret")  # under a new one
    chat.ana.release_keys()
    server.start()

    assert chat.wait_for(3) == [f"Re: the {nth} secret" for nth in ("first", "second", "third")]
    assert "the first secret" in model.requests[-1].text
    assert chat.ana.devices_of(chat.bot) == devices
    assert len(devices) == 1
    stored = [{**event, "clear": None} for event in chat.ana.events(chat.direct, decrypt=False)]
    assert "secret" not in json.dumps(stored)
    for secret in (PASSWORD, json.loads(login_file(home).read_text())["token"]):
        assert secret not in server.log + json.dumps(server.get("/api/status"))
    assert "Traceback" not in server.log
    server.stop()
    kept = (home.path / "matrix").rglob("*")
    assert {path.stat().st_mode & 0o077 for path in kept} == {0}


def test_tools_and_backups_do_not_get_the_keys(home, model, chat, server, tmp_path):
    path = login_file(home)
    model.play([call("read_file", path=str(path)), "Done."])
    record = server.chat("Read it")
    assert record["toolCalls"][0]["status"] != "ok"
    assert json.loads(path.read_text())["token"] not in model.requests[-1].text
    assert home.run("backup", str(tmp_path / "backup.tar.gz")).returncode == 0
    shutil.unpack_archive(tmp_path / "backup.tar.gz", tmp_path / "backup", filter="data")
    assert list((tmp_path / "backup").rglob("lodger.db"))
    assert not list((tmp_path / "backup").rglob("matrix"))


def test_the_first_start_answers_no_history(home, model, chat):
    model.play(["Only this."])
    joined, invited = (chat.ana.create_room(chat.bot, encrypted=False) for _ in range(2))
    earlier = Person(chat.synapse, "", chat.bot)
    earlier.request("POST", "join", joined)
    earlier.close()
    for room in (joined, invited):
        chat.ana.say(room, "old news")
    chat.configure(home)
    with Served(home):
        eventually(lambda: chat.ana.membership(invited, chat.bot) == "join")
        for room in (joined, invited):
            chat.ana.say(room, "fresh")
            assert chat.wait_for(1, room) == ["Only this."]
    assert not any("old news" in request.text for request in model.requests)


def test_a_restored_backup_runs_no_order_again(home, model, chat, server, tmp_path):
    room, backup = chat.invite(encrypted=False), str(tmp_path / "backup.tar.gz")
    assert home.run("backup", backup).returncode == 0
    chat.ana.say(room, "pay the bill")
    chat.wait_for(1, room)
    server.stop()
    elsewhere = Home(tmp_path / "elsewhere", **model.env())
    chat.configure(elsewhere)
    for count, each in enumerate((home, elsewhere), 2):  # with the device, and without
        restored = each.run("restore", "--yes", backup)
        assert restored.returncode == 0, restored.stderr
        chat.ana.say(room, f"message {count}")
        with Served(each):
            assert chat.wait_for(count, room)[count - 1 :] == [f"Re: message {count}"]
    elsewhere.close()
    assert sum("pay the bill" in request.last for request in model.requests) == 1


def test_a_device_that_was_signed_out_is_replaced(chat, server):
    chat.say("one")
    chat.wait_for(1)
    before = chat.ana.devices_of(chat.bot)
    other_app = Person(chat.synapse, "", chat.bot)
    other_app.request("POST", "logout", "all")
    other_app.close()
    chat.ana.request("PUT", "rooms", chat.direct, "state", "m.room.topic", topic="Ends the poll")
    eventually(lambda: chat.ana.devices_of(chat.bot).keys() - before.keys())
    chat.say("two")
    assert chat.wait_for(2) == ["Re: one", "Re: two"]


def test_a_wrong_password_is_explained(home, chat):
    chat.configure(home)
    home.set(matrix_password="not-the-password")
    with Served(home) as server:
        eventually(lambda: "LODGER_MATRIX_PASSWORD" in json.dumps(chat.status(server)))
        assert "not-the-password" not in server.log
