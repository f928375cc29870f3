"""The routes under /api. Every response is also checked against the OpenAPI description."""

import json
import re
import sys
import threading
from pathlib import Path

import jsonschema
import pytest
from starlette.routing import compile_path

from lodger.channels.http.routes.turns import MAX_ATTACHMENTS
from tests.support import eventually
from tests.support.images import image
from tests.support.model_server import Say, call

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.fixture(scope="module", autouse=True)
def description(shared):
    server = shared[0]
    document = server.get("/openapi.json")

    def check(response):
        asked = response.request
        paths = (p for p in document["paths"] if compile_path(p)[0].match(asked.url.path))
        responses = document["paths"][next(paths)][asked.method.lower()]["responses"]
        declared = responses["default" if response.is_error else str(response.status_code)]
        media = response.headers.get("Content-Type", "").partition(";")[0]
        if schema := media and declared["content"][media].get("schema"):
            fits(json.loads(response.read()), schema, document)

    server.http.event_hooks["response"].append(check)
    return document


def fits(value, schema, document):
    jsonschema.Draft202012Validator({**schema, "components": document["components"]}).validate(
        value
    )


def events(response):
    return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))


def record_of(server, turn):
    return eventually(lambda: server.get(f"/api/turns/{turn['turnId']}")["record"])


def test_the_manual_lists_every_route(description):
    listed = set(re.findall(r"`((?:GET|POST|PUT|PATCH|DELETE) /[^`?]*)", MANUAL.read_text()))
    paths = description["paths"]
    assert listed == {f"{method.upper()} {path}" for path in paths for method in paths[path]}


def test_a_session_remembers_and_a_command_needs_no_model(server, llm):
    session = server.chat("The gate code is 4417")["sessionId"]
    assert server.chat("What was it?", session)["status"] == "ok"
    assert "4417" in llm.requests[-1].text
    assert server.chat("/usage", session)["response"].startswith("Turns: 2.")
    assert server.post("/api/turns", message="/new", sessionId=session)["sessionId"] != session
    assert len(llm.requests) == 2


def test_an_idempotency_key(server, llm):
    def send(**body):
        return server.http.post("/api/chat", json=body, headers={"Idempotency-Key": "k1"})

    assert send(message="Once").json() == send(message="Once").json()
    assert len(llm.requests) == 1
    assert send(message="Another").status_code == 409
    assert send(message="Once", sessionId="elsewhere").status_code == 409


def test_streamed_events(server, llm, description):
    llm.play([call("list_dir", path="."), "All listed."])
    with server.http.stream("POST", "/api/chat", json={"message": "List", "stream": True}) as reply:
        heard = list(events(reply))
    for event in heard:
        fits(event, {"$ref": "#/components/schemas/TurnEvent"}, description)
    kinds = [event["event"]["type"] for event in heard]
    assert kinds.index("calling") < kinds.index("called") < kinds.index("done") == len(kinds) - 1
    assert "".join(event["event"].get("text", "") for event in heard) == "All listed."
    with server.http.stream("GET", f"/api/turns/{heard[0]['turnId']}/events") as late:
        assert list(events(late))[-1] == heard[-1]


def test_a_turn_outlives_its_client(server, llm):
    go = threading.Event()
    llm.play(Say("Still here.", hold=go))
    with server.http.stream("POST", "/api/chat", json={"message": "Hi", "stream": True}) as reply:
        turn = next(events(reply))
    go.set()
    assert record_of(server, turn)["response"] == "Still here."


@pytest.mark.parametrize(("approvals", "status"), [(None, "denied"), ("grant", "ok")])
def test_a_waiting_client_never_hangs_on_a_question(server, llm, approvals, status):
    llm.play([call("exec", command="echo hi"), "Over."])
    assert server.chat("Run it", approvals=approvals)["toolCalls"][0]["status"] == status


def test_an_approval_is_answered_once_and_may_leave_a_rule(server, llm):
    llm.play([call("exec", command="echo approved"), "Ran."])
    turn = server.post("/api/turns", message="Run it")
    [question] = eventually(lambda: server.get("/api/approvals"))
    view = server.get(f"/api/conversations/{turn['sessionId']}")
    assert (view["busy"], view["unfinished"], view["approvals"]) == (True, [turn], [question])
    url = f"/api/approvals/{question['id']}"
    server.post(url, answer="always")
    assert server.http.post(url, json={"answer": "no"}).status_code == 409
    assert "approved" in record_of(server, turn)["toolCalls"][0]["result"]
    [rule] = server.get("/api/rules")
    server.http.delete(f"/api/rules/{rule['id']}")
    assert server.get("/api/rules") == []


def test_stop_and_delete_mid_turn(server, llm):
    never = threading.Event()
    llm.play(Say("Late.", hold=never))
    turn = server.post("/api/turns", message="Think", sessionId="doomed")
    llm.wait_for(1)
    assert server.get("/api/status")["unfinishedTurns"] == 1
    assert server.post("/api/conversations/doomed/stop") == {"turns": 1}
    assert record_of(server, turn)["status"] == "aborted"
    server.post("/api/turns", message="Think again", sessionId="doomed")
    llm.wait_for(2)
    assert server.http.delete("/api/conversations/doomed").status_code == 204
    assert server.http.get("/api/conversations/doomed").status_code == 404
    never.set()


def test_list_search_and_export(server):
    server.chat("Where do quinces grow?", "fruit ü")
    assert server.get("/api/conversations", limit=1)[0]["title"] == "Where do quinces grow?"
    assert [hit["sessionId"] for hit in server.get("/api/search", q="quinces")] == ["fruit ü"]
    assert "Hello." in server.http.get("/api/conversations/fruit ü/export").text
    assert len(server.get("/api/conversations/fruit ü/export", form="json")["messages"]) == 2


def test_uploads_reach_the_model_and_come_back(server, llm):
    raw = server.http.post("/api/uploads?name=../../a.html", content=b"<script>").json()["path"]
    form = server.http.post("/api/uploads", files={"file": ("p.png", image("PNG"))}).json()["path"]
    assert (raw, form) == ("uploads/a.html", "uploads/p.png")
    record = server.chat("See these", "files", uploads=[raw, form])
    assert "uploads/a.html" in llm.requests[0].text
    assert "data:image/png" in json.dumps(llm.requests[0].body)
    assert server.get("/api/conversations/files")["uploads"] == {str(record["turnId"]): [raw, form]}
    back = server.http.get(f"/api/{raw}")
    assert (back.content, back.headers["Content-Type"]) == (b"<script>", "application/octet-stream")
    too_many = {"message": "See", "uploads": [raw] * (MAX_ATTACHMENTS + 1)}
    assert server.http.post("/api/chat", json=too_many).status_code == 400


@pytest.mark.parametrize("path", ["../lodger.db", "uploads/../../lodger.db", "uploads/link", "x"])
def test_only_an_upload_can_be_attached(server, path):
    link = server.home.write("uploads/other", "").with_name("link")
    link.unlink(missing_ok=True)
    link.symlink_to(server.home.path / "lodger.db")
    assert (
        server.http.post("/api/chat", json={"message": "a", "uploads": [path]}).status_code == 404
    )


def test_only_a_sent_file_can_be_downloaded(server, llm):
    report, unsent = server.home.write("réport.txt", "figures"), server.home.write("unsent", "no")
    llm.play([call("send_file", path="réport.txt"), "Sent."])
    assert server.chat("Send it", "out")["files"] == [str(report)]

    def fetch(path):
        return server.http.get("/api/conversations/out/file", params={"path": str(path)})

    assert fetch(report).text == "figures"
    assert fetch(report).headers["Content-Disposition"].endswith("r%C3%A9port.txt")
    assert fetch(unsent).status_code == 404
    report.unlink()
    report.symlink_to(unsent)
    assert fetch(report).text == "figures"
    today = {"path": str(report), "today": True}
    assert server.http.get("/api/conversations/out/file", params=today).status_code == 404


def test_memory(server):
    fact = server.post("/api/memory", text="The cat is called Pim")
    server.http.put(f"/api/memory/{fact['id']}", json={"text": "The cat is called Pom"})
    assert [found["id"] for found in server.get("/api/memory", q="cat")] == [fact["id"]]
    assert server.http.get("/api/memory/export").text == "- The cat is called Pom\n"
    server.http.delete(f"/api/memory/{fact['id']}")
    assert server.get("/api/memory") == []


def test_schedules(server):
    made = server.post("/api/schedules", when="every day at 8am", task="Stretch", kind="reminder")
    url = f"/api/schedules/{made['id']}"
    assert "T09:00" in server.http.patch(url, json={"when": "every day at 9am"}).json()["next"]
    assert server.post(f"{url}/pause")["state"] == "paused"
    assert server.post(f"{url}/resume")["state"] == "active"
    server.post(f"{url}/run")
    assert [f["outcome"] for f in server.get("/api/firings", scheduleId=made["id"])] == [
        "delivered"
    ]
    server.http.delete(url)
    assert server.get("/api/schedules") == []
    assert server.http.post("/api/schedules", json={"when": "soonish", "task": "x"}).is_client_error


def test_the_server_fires_a_reminder_into_the_event_stream(server):
    with server.http.stream("GET", "/api/events?sessionId=tea") as stream:
        server.post(
            "/api/schedules", when="in 1 second", task="Tea", kind="reminder", sessionId="tea"
        )
        notice = next(events(stream))
    assert (notice["turnId"], notice["event"]["record"]["response"]) == (0, "Reminder: Tea")


def test_skills_commands_and_a_dead_mcp_server(server):
    dead = {"command": sys.executable, "args": ["-c", "pass"]}
    config = server.home.write("../mcp.json", json.dumps({"mcpServers": {"dead": dead}}))
    server.home.write("../skills/broken/SKILL.md", "---\nname: [\n---\n")
    skills = server.get("/api/skills")
    assert "joke" in [skill["name"] for skill in skills["skills"]]
    assert "broken" in skills["problems"][0]
    assert {"help", "joke"} <= {command["name"] for command in server.get("/api/commands")}
    assert [(s["name"], s["state"]) for s in server.get("/api/mcp")] == [("dead", "failed")]
    config.write_text("{")
    assert "mcp.json" in " ".join(server.get("/api/status")["problems"])
    config.unlink()


def test_what_is_no_recording_is_refused_clearly(server):
    response = server.http.post("/api/transcriptions", content=b"not audio")
    assert response.status_code == 400
    assert re.search("recording|audio|voice", response.json()["error"]["message"])
