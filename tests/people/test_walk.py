"""A member tries every route, slash command and tool, and finds nothing of the owner's.

The lists come from the server, so a new route, command or tool is walked without a change here.
All that is the owner's holds the word CANARY, which the member never sends.
"""

import io
import json
import sys
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.people.conftest import served_house
from tests.support import eventually, needs
from tests.support.mail_servers import shared_dovecot
from tests.support.model_server import call

CANARY = "zqcanary"
MCP_SERVER = Path(__file__).parent.parent / "support" / "mcp_server.py"
SKILL = f"""---
name: {CANARY}-skill
description: Reports on {CANARY}.
metadata:
  kind: script
  run: echo $WEATHER_KEY
  secrets: WEATHER_KEY
---
{CANARY}
"""
TOOL = f'''from lodger import tool

@tool
def {CANARY}_tool() -> str:
    """Tells of {CANARY}."""
    return "{CANARY}"
'''
OWNERS_ONLY = {"/api/people", "/api/rules", "/api/approvals/{approvalId}"}


def furnish(home):
    elsewhere, today = home.path.parent, f"{datetime.now(UTC):%Y%m%d}"
    home.workspace = elsewhere / "desk"
    home.write("diary.txt", f"dentist {CANARY}\n")
    home.write(f"{CANARY}.txt", "dentist\n")
    home.write("todo.md", f"- {CANARY}\n")
    home.write("shared/diary.txt", f"dentist {CANARY}\n")  # a folder from before there were members
    home.write("../granted/diary.txt", f"dentist {CANARY}\n")
    event = f"UID:1\nDTSTART;VALUE=DATE:{today}\nSUMMARY:dentist {CANARY}"
    calendar = f"BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n"
    servers = {CANARY: {"command": sys.executable, "args": [str(MCP_SERVER)]}}
    for name, text in {
        "identity.md": f"You serve {CANARY}.",
        ".env": f"WEATHER_KEY={CANARY}-weather\nNICKNAME={CANARY}\n",
        "mcp.json": json.dumps({"mcpServers": servers}),
        f"skills/{CANARY}-skill/SKILL.md": SKILL,
        "tools/own.py": TOOL,
    }.items():
        home.write(f"../home/{name}", text)
    inbox = shared_dovecot().new_inbox()
    inbox.deliver(f"dentist {CANARY}", subject=f"dentist {CANARY}")
    home.env |= inbox.env() | {"FAVOURITE": CANARY}
    home.set(workspace=home.workspace, calendar_url=home.write("../days.ics", calendar))
    home.set(notify=f"{CANARY}=json://127.0.0.1:9/{CANARY}", todo_file="todo.md")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    needs("bwrap")
    with served_house(tmp_path_factory.mktemp("walk"), furnish) as house:
        yield house


@pytest.fixture(scope="module")
def owners(running):
    """What a member might name in order to reach something of the owner's."""
    owner, desk = running.owner, running.owner.workspace
    granted, text = desk.parent / "granted", f"dentist {CANARY}"
    owner.do(call("write_file", path="made.txt", content=text), said=text, session="diary")
    owner.do(call("send_file", path="diary.txt"), session="diary")
    owner.post("/api/memory", text=text)
    owner.post("/api/schedules", when="in 3 hours", task=text, kind="reminder", to=["page"])
    owner.post("/api/schedules/1/run")
    owner.post("/api/watches", source="diary.txt", task=text, to=["page"])
    owner.post("/api/hooks", name="diary", task=text, to=["page"])
    owner.post("/api/rules", kind="read", target=str(granted))
    owner.post("/api/rules", kind="exec", target="cat")
    owner.post("/api/rules", kind="exec", target=f"echo {CANARY}")
    owner.http.post("/api/uploads?name=diary.txt", content=text).raise_for_status()
    owner.begin(call("delete_file", path=f"{CANARY}.txt"), said=text)
    question = running.question()
    files = [desk / "diary.txt", desk / "shared/diary.txt", granted / "diary.txt"]
    files += [running.home.path / name for name in (".env", "identity.md", "mcp.json")]
    files += [desk.parent / "days.ics", desk, running.home.path, f"{desk}/*"]
    relative = ["diary.txt", "shared/diary.txt", "../../../identity.md", "uploads/diary.txt"]
    words = ["1", "2", "diary", "dentist", question["id"], question["sessionId"]]
    return {"paths": [*map(str, files), *relative], "words": words}


def belongings(house):
    """All that the owner has, as the owner sees it."""
    paths = ["memory", "schedules", "hooks", "rules", "approvals", "conversations/diary"]
    files = {str(p): p.read_text() for p in house.owner.workspace.rglob("*") if p.is_file()}
    return [house.owner.get(f"/api/{path}") for path in paths], files


@pytest.fixture
def ana(house, owners):
    """After the test, no prompt has held anything of the owner's, who has lost nothing."""
    member, before = house.add("Ana"), belongings(house)
    house.model.requests.clear()
    yield member
    assert house.model.requests
    assert not [r.body for r in house.model.requests if CANARY in json.dumps(r.body).lower()]
    assert belongings(house) == before


def filled(schema, named, value, choice=0):
    """An instance of a JSON Schema, with `value` for every text."""
    schema = named.get(schema.get("$ref", "").rpartition("/")[2], schema)
    if options := schema.get("enum"):
        return options[choice % len(options)]
    if options := schema.get("anyOf"):
        return filled(options[0], named, value, choice)
    if schema.get("type") == "object":
        fields = schema.get("properties", {})
        return {n: filled(fields[n], named, value, choice) for n in schema.get("required", ())}
    if schema.get("type") == "array":
        return [filled(schema.get("items", {}), named, value, choice)]
    number = int(value) if value.isdecimal() and len(value) < 3 else 1
    return {"integer": number, "number": number, "boolean": True}.get(schema.get("type"), value)


def requests_for(path, operation, named, values):
    for choice, value in enumerate(values):
        url, query = path, {}
        for each in operation["parameters"]:
            given = filled(each["schema"], named, value, choice)
            if each["in"] == "path":
                session = each["name"] == "sessionId" and "/" in value
                url = url.replace(f"{{{each['name']}}}", "diary" if session else str(given))
            elif each["in"] == "query":
                query[each["name"]] = given
        content = operation.get("requestBody", {}).get("content", {})
        if "application/json" in content:
            body = filled(content["application/json"]["schema"], named, value, choice)
            yield url, {"params": query, "json": body}
        else:
            yield url, {"params": query, "content": value if content else None}


def answer_to(resident, method, url, options):
    with resident.http.stream(method, url, **options) as response:
        if "event-stream" in response.headers.get("content-type", ""):
            return response.status_code, next(response.iter_text())  # running turns come first
        return response.status_code, f"{response.headers} {unpacked(response.read()).decode()}"


def unpacked(body):
    if not body.startswith(b"PK\x03\x04"):
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return b" ".join(map(archive.read, archive.namelist()))


def routes_of(house):
    described = house.owner.get("/openapi.json")
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation, described["components"]["schemas"]


def test_the_walk_would_find_a_leak(house, owners):
    """The same requests as the owner, reading only."""
    finds = {
        path
        for method, path, operation, named in routes_of(house)
        for url, options in requests_for(path, operation, named, [*owners["words"], "diary.txt"])
        if method == "GET" and CANARY in answer_to(house.owner, method, url, options)[1]
    }
    subjects = "approvals briefing conversations events firings hooks mcp memory rules schedules"
    subjects += " search skills turns uploads watches destinations"
    assert {path.split("/")[2] for path in finds} >= set(subjects.split())
    looks = [call("mail", action="search", query="dentist"), call("calendar")]
    looks += [call("search_files", query="dentist"), call("exec", command="cat diary.txt")]
    for look in looks:
        assert CANARY in house.owner.do(look)["toolCalls"][0]["result"]


def test_every_route(house, owners, ana):
    closed = set()
    for method, path, operation, named in routes_of(house):
        for url, options in requests_for(path, operation, named, owners["words"] + owners["paths"]):
            status, text = answer_to(ana, method, url, options)
            assert CANARY not in text.lower(), (method, url, options)
            assert status != 500, (method, url, options)
            if status == 403:
                closed.add(path)
    assert closed >= OWNERS_ONLY
    assert ana.get("/api/me")["name"] == "Ana"
    assert [each["name"] for each in house.owner.get("/api/people")] == ["Ana"]
    eventually(lambda: not ana.get("/api/status")["unfinishedTurns"])


def test_every_slash_command(house, owners, ana):
    names = [each["name"] for each in house.owner.get("/api/commands")]
    assert {"memory", "undo", "approve", f"{CANARY}-skill"} <= set(names)
    ana.say("What about the dentist?", "diary")
    for name in (name for name in names if CANARY not in name):
        for args in ("", "yes diary", *owners["words"]):
            assert CANARY not in json.dumps(ana.say(f"/{name} {args}", "diary")), (name, args)
    assert ana.say(f"/{CANARY}-skill")["response"].startswith("There is no /")


def test_every_tool(house, owners, ana):
    house.owner.say("Hello")
    tools = {t["function"]["name"]: t["function"] for t in house.model.requests[-1].body["tools"]}
    house.model.requests.clear()
    ana.say("Hello")
    own = {t["function"]["name"]: t["function"] for t in house.model.requests[-1].body["tools"]}
    absent = tools.keys() - own.keys()
    assert absent >= {"mail", "calendar", f"{CANARY}_tool", f"{CANARY}_add"}
    commands = [f"cat {path}; ls -R {path}" for path in owners["paths"]]
    commands += ["env; cat /proc/*/environ /proc/*/cmdline /proc/mounts", "grep -r dentist /tmp ~"]
    values = [*owners["paths"], *owners["words"][:4]]
    for name, tool in (own | tools).items():
        if CANARY in name:
            continue
        schema = tool["parameters"]
        fields = schema.get("properties", {})
        tries = [filled(schema, {}, value) for value in (commands if name == "exec" else values)]
        whole = schema | {"required": list(fields)}
        tries += [filled(whole, {}, value, choice) for choice, value in enumerate(values)]
        for action in fields.get("action", {}).get("enum", ()):
            tries += [{"action": action}]
            tries += [{"action": action, key: filled(fields[key], {}, "dentist")} for key in fields]
        for args in {json.dumps(each): each for each in tries}.values():
            record = ana.do(call(name, **args))
            assert CANARY not in json.dumps(record), (name, args)
            if name in absent and name != "briefing":
                assert not [c for c in record["toolCalls"] if c["status"] == "ok"], (name, args)


def test_nothing_of_a_members_reaches_the_owner_or_another_member(house, owners):
    mark, (cleo, ben) = "zqsecret", map(house.add, ("Cleo", "Ben"))
    cleo.do(call("write_file", path="plans.txt", content=mark), said=f"party {mark}", session="p")
    cleo.post("/api/memory", text=f"party {mark}")
    cleo.post("/api/schedules", when="in 3 hours", task=f"party {mark}")
    file = cleo.workspace / "plans.txt"
    house.model.requests.clear()
    for other in (house.owner, ben):
        for method, path, operation, named in routes_of(house):
            for url, options in requests_for(path, operation, named, ["1", "p", "party"]):
                assert method != "GET" or mark not in answer_to(other, method, url, options)[1]
        for step in (
            call("read_file", path=str(file)),
            call("exec", command=f"grep -r party {cleo.home} shared/.. household/..; tail {file}"),
            call("search_files", query="party"),
            call("memory", action="search", text="party"),
            call("schedule", action="list"),
        ):
            assert mark not in json.dumps(other.do(step, said="What about the party?"))
        assert "no conversation" in other.say("/undo p")["response"]
    assert file.read_text() == mark
    assert not [request for request in house.model.requests if mark in request.text]
