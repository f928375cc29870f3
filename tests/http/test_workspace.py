"""Browsing and editing the workspace."""

import codecs
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.people.conftest import served_house
from tests.support.server import Served

FOLDER, TEXT = "/api/workspace", "/api/workspace/text"


def read(person, name, route=TEXT):
    return person.http.get(route, params={"path": name}).raise_for_status().json()


def put(server, name, data):
    (file := server.home.write(name, "")).write_bytes(data)
    return file


def save(server, name, opened, text, **fields):
    body = {"path": name, "text": text, **{k: opened[k] for k in ("version", "encoding")}}
    return server.http.put(TEXT, json=body | fields)


@pytest.mark.parametrize(
    ("bom", "codec", "text"),
    [
        (b"", "utf-8", "café\nmilk"),
        (codecs.BOM_UTF8, "utf-8", "café\r\nmilk\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "café\r\nmilk\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "café\nmilk\n"),
        (b"", "cp1252", "café for 5 €\r\nmilk\r\n"),
        (b"", "utf-8", "café\rmilk\r"),
        (b"", "utf-8", "milk\r\na\nb\r\n\n\rmilk\nc\n"),
    ],
)
def test_a_save_keeps_the_files_form_and_can_be_undone(server, bom, codec, text):
    file = put(server, "list.txt", before := bom + text.encode(codec))
    file.chmod(0o750)
    opened = read(server, "list.txt")
    assert opened["text"] == text.replace("\r\n", "\n").replace("\r", "\n")
    saved = save(server, "list.txt", opened, opened["text"].replace("milk", "thé")).json()
    assert file.read_bytes() == bom + text.replace("milk", "thé").encode(codec)
    assert file.stat().st_mode & 0o777 == 0o750
    assert read(server, "list.txt")["lastSave"] == saved["turnId"]
    assert server.post(f"/api/turns/{saved['turnId']}/undo")["complete"]
    assert file.read_bytes() == before
    assert not server.get("/api/conversations")


def test_a_character_that_the_encoding_lacks(server):
    file = put(server, "old.txt", "café for 5 €\r\n".encode("cp1252"))
    opened = read(server, "old.txt")
    refused = save(server, "old.txt", opened, "café\n☕\n")
    assert (refused.status_code, "Line 2 holds '☕'" in refused.text) == (400, True)
    assert save(server, "old.txt", opened, "☕", encoding="hex").status_code == 400
    save(server, "old.txt", opened, "café\n☕\n", encoding="utf-8").raise_for_status()
    assert file.read_bytes() == "café\r\n☕\r\n".encode()


def test_of_two_saves_from_one_version_one_is_refused(server):
    file = put(server, "race.txt", b"start")
    opened = read(server, "race.txt")
    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(lambda t: save(server, "race.txt", opened, t).status_code, "ab"))
    assert sorted(statuses) == [200, 409]
    assert file.read_text() == "ab"[statuses.index(200)]
    assert save(server, "race.txt", opened, file.read_text()).status_code == 200  # sent again
    file.unlink()
    assert "was removed" in save(server, "race.txt", opened, "c").text


@pytest.mark.parametrize(
    ("name", "status"),
    [("new/deep/é.md", 200), ("taken", 409), ("", 400), ("a/", 400), ("taken/x", 400)],
)
def test_creating_a_file(server, name, status):
    taken = server.home.write("taken", "mine")
    assert server.http.put(TEXT, json={"path": name, "text": "hi"}).status_code == status
    assert (server.home.workspace / name).is_file() == (status != 400)
    assert taken.read_text() == "mine"


@pytest.mark.parametrize(
    ("data", "why"),
    [(bytes(range(256)) * 4, "not a text file"), (b"word\n" * 300_000, "too large")],
    ids=["binary", "large"],
)
def test_a_file_that_cannot_be_edited_can_be_downloaded(server, data, why):
    put(server, "other", data)
    assert why in read(server, "other")["problem"]
    assert server.http.get("/api/workspace/file?path=other").content == data


def test_no_link_leads_out(server):
    secret, folder = server.home.write("../outside/secret", "private"), server.home.workspace / "ln"
    server.home.write("ln/own", "mine")
    for name, target in {"file": secret, "folder": secret.parent, "inner": "own"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    kinds = {e["name"]: e["kind"] for e in read(server, "ln", FOLDER)["entries"]}
    assert [name for name, kind in kinds.items() if kind != "other"] == ["inner", "own"]
    for path in ("ln/file", "ln/folder", "ln/folder/new", "../outside/secret", str(secret)):
        for route in ("", "/file", "/text"):
            response = server.http.get(f"/api/workspace{route}", params={"path": path})
            assert (response.status_code, "outside the workspace" in response.text) == (404, True)
        assert server.http.put(TEXT, json={"path": path, "text": "x"}).status_code == 404
    assert server.http.get(TEXT, params={"path": "ln/pipe"}).status_code == 400
    save(server, "ln/inner", read(server, "ln/inner"), "edited").raise_for_status()
    assert ((folder / "inner").is_symlink(), (folder / "own").read_text()) == (True, "edited")


def test_a_home_inside_the_workspace_stays_closed(home):
    home.set(workspace=home.path.parent)
    with Served(home) as server:
        assert "home" not in [each["name"] for each in server.get("/api/workspace")["entries"]]
        assert server.http.get("/api/workspace/file?path=home/lodger.db").status_code == 404
        assert (
            server.http.put(TEXT, json={"path": "home/tools/a.py", "text": ""}).status_code == 404
        )


def test_a_member_has_their_own_files_and_the_shared_folder(tmp_path):
    with served_house(tmp_path) as house:
        house.home.write("diary.txt", "private")
        ana = house.add("Ana")
        assert [each["name"] for each in ana.get("/api/workspace")["entries"]] == ["shared"]
        saved = ana.http.put(TEXT, json={"path": "shared/list.md", "text": "figs"}).json()
        assert read(house.owner, "shared/list.md")["text"] == "figs"
        assert ana.post(f"/api/turns/{saved['turnId']}/undo")["complete"]
        assert not read(house.owner, "shared", FOLDER)["entries"]
