"""A sent file stays as it was sent."""

import os

import pytest
from sqlalchemy import func, select

from lodger.core.errors import NotFoundError
from lodger.service.sent_copies import open_as_sent
from lodger.store.tables import sent_chunks
from tests.support import eventually
from tests.support.home import say
from tests.support.model_server import call
from tests.support.postgres import any_home, postgres, postgres_url  # noqa: F401


def fetch(server, record, **params):
    url = f"/api/conversations/{record['sessionId']}/file"
    return server.http.get(url, params={"path": record["files"][0], **params})


def test_each_turn_keeps_its_own_version(server, llm):
    records = []
    for text in ("first", "second"):
        file = server.home.write("plan.txt", text)
        llm.play([call("send_file", path="plan.txt"), "Here."])
        records.append(server.chat("Send it", "versions"))
    file.write_text("third")
    assert [fetch(server, r, turnId=r["turnId"]).text for r in records] == ["first", "second"]
    last, today = fetch(server, records[0]), fetch(server, records[0], today=True)
    assert (last.text, last.headers["Lodger-File-Version"]) == ("second", "as-sent")
    assert (today.text, today.headers["Lodger-File-Version"]) == ("third", "today")
    assert fetch(server, records[0], turnId=999).status_code == 404


def test_a_side_tasks_file(server, llm):
    file = server.home.write("side.txt", "as sent")
    task = call("spawn_subagent", task="Send side.txt")
    llm.play([task, call("send_file", path="side.txt"), "Sent.", "Here."])
    record = server.chat("Have it sent")
    file.unlink()
    assert fetch(server, record).text == "as sent"


def test_a_jobs_file_outlasts_the_jobs_own_conversation(server, llm):
    file = server.home.write("report.txt", "as sent")
    llm.play([call("send_file", path="report.txt"), "Here."])
    job = server.post("/api/schedules", when="in 3 hours", task="Send the report", kind="job")
    server.post(f"/api/schedules/{job['id']}/run")
    [run] = eventually(lambda: [f for f in server.get("/api/firings") if f["finished"]])
    file.unlink()
    server.http.delete(f"/api/conversations/{run['jobSessionId']}").raise_for_status()
    notice = server.get(f"/api/conversations/{run['sessionId']}")["records"][-1]
    assert fetch(server, notice, turnId=notice["filesOf"]).text == "as sent"


def chunks_in(store):
    return store.db.rows(select(func.count()).select_from(sent_chunks))[0][0]


async def test_copies_are_in_a_backup_and_go_with_their_conversation(any_home, model, tmp_path):  # noqa: F811
    home, data = any_home, os.urandom(300_000)
    (file := home.workspace / "data.bin").write_bytes(data)
    model.play([call("send_file", path="data.bin"), "Here."])
    record = await home.ask("Send it")
    file.unlink()
    assert home.run("backup", str(tmp_path / "b.tar.gz")).returncode == 0
    assert home.run("conversations", "delete", "test").returncode == 0
    async with home.running() as app:
        assert chunks_in(app.store) == 0
    assert home.run("restore", "--yes", str(tmp_path / "b.tar.gz")).returncode == 0
    async with home.running() as app:
        with open_as_sent(app.store, app.settings, record.turn_id, record.files[0]) as copy:
            assert copy.read() == data


async def test_the_oldest_copies_make_way(home, model):
    home.set(sent_mib=50)
    with (home.workspace / "film").open("wb") as file:
        file.truncate(26 * 2**20)
    async with home.running() as app:
        records = []
        for _ in range(2):
            model.play([call("send_file", path="film"), "Here."])
            records.append(await say(app, "Send it"))
        old, new = ((app.store, app.settings, r.turn_id, r.files[0]) for r in records)
        with pytest.raises(NotFoundError, match="made way"):
            open_as_sent(*old)
        open_as_sent(*new).close()
        assert chunks_in(app.store) == 26 * 8
