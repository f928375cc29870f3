"""Retry and edit through the API."""

import pytest

from tests.support import eventually
from tests.support.model_server import call


def resend(server, turn, verb, key="", **body):
    headers = {"Idempotency-Key": key} if key else {}
    return server.http.post(f"/api/turns/{turn['turnId']}/{verb}", json=body, headers=headers)


def ended(server, response):
    url = f"/api/turns/{response.raise_for_status().json()['turnId']}"
    return eventually(lambda: server.get(url)["record"])


def test_editing_an_earlier_message_leaves_later_deeds_and_says_so(server, llm):
    first = server.chat("Plan a picnic.")
    llm.play([call("write_file", path="picnic.txt", content="figs"), "Saved."])
    server.chat("Save it.", first["sessionId"])
    preview = server.get(f"/api/turns/{first['turnId']}/retry")
    assert preview == {"later": 1, "changes": ["the file “picnic.txt” was created"], "lasting": []}

    llm.play("A walk, then.")
    sent = [resend(server, first, "edit", "walk", message="Plan a walk.") for _ in range(2)]
    record = ended(server, sent[0])
    assert ended(server, sent[1]) == record
    assert "still stands: the file `picnic.txt`" in record["response"]
    assert "picnic" not in llm.requests[-1].text
    assert (server.home.workspace / "picnic.txt").exists()
    assert resend(server, first, "edit", "walk", message="Plan a swim.").status_code == 409
    assert "newer version" in resend(server, first, "retry").text


@pytest.mark.parametrize("message", [" ", "/new"])
def test_a_refused_edit_takes_nothing_back(server, llm, message):
    name = f"kept{len(message)}.txt"
    llm.play([call("write_file", path=name, content="figs"), "Saved."])
    assert resend(server, server.chat("Save it."), "edit", message=message).status_code == 400
    assert (server.home.workspace / name).exists()


def test_a_retry_never_overwrites_later_work(server, llm):
    llm.play([call("write_file", path="mine.txt", content="figs"), "Saved."])
    turn = server.chat("Save it.")
    mine = server.home.write("mine.txt", "my own words")
    refusal = resend(server, turn, "retry")
    assert refusal.status_code == 409
    assert "mine.txt" in refusal.text
    llm.play("Fine.")
    assert "still stands" in ended(server, resend(server, turn, "retry", undo=False))["response"]
    assert mine.read_text() == "my own words"


def test_a_message_whose_upload_was_deleted_can_still_be_retried(server):
    path = server.http.post("/api/uploads?name=gone.txt", content="figs").json()["path"]
    turn = server.chat("Read it.", uploads=[path])
    (server.home.workspace / path).unlink()
    assert resend(server, turn, "edit", message="Again.", uploads=[path]).json()["uploads"] == [
        path
    ]
