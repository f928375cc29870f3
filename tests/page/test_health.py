"""Status, fresh panels, the model picker, usage, and the wait for a slow model."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.page.steps import box, button, say, thread
from tests.providers.test_waits import READING, as_llama
from tests.support.model_server import Say, fail

MCP_SERVER = Path(__file__).parent.parent / "support" / "mcp_server.py"


@pytest.fixture(autouse=True)
def usual_server(llm):
    yield
    llm.routes.clear()
    llm.key, llm.models = "", None


def go_to(page, view):
    expect(box(page)).to_be_visible()
    page.evaluate("(view) => (location.hash = `#/${view}`)", view)
    return page.locator(".panel")


def test_an_open_status_follows_the_model(page, llm, server):
    panel = go_to(page, "status")
    row = panel.get_by_role("listitem")
    expect(row).to_contain_text("ready")
    llm.models = ["other"]
    expect(row).to_contain_text("does not list scripted. It lists other.")
    llm.key = "a-key-0123456789"
    expect(row).to_contain_text("key refused")
    llm.key = ""
    llm.routes["/v1/models"] = lambda _: Say(status=502, body="Bad gateway")
    expect(row.locator(".badge")).to_have_text("down")
    assert not llm.requests
    assert "Problem:   openai/scripted: " in server.home.run("status").stdout
    llm.models = None
    llm.play(fail(400, "out of memory"))
    server.chat("Hello.")
    expect(panel).to_contain_text("Choose a smaller model")


def test_a_hanging_mcp_server_hides_no_other_and_a_dead_one_is_not_green(page, server, tmp_path):
    pid = tmp_path / "pid"
    once = f'[ ! -e "{pid}" ] && echo $$ > "{pid}" && exec "{sys.executable}" "{MCP_SERVER}"'
    servers = {
        "deaf": {"command": "sleep", "args": ["300"]},
        "frail": {"command": "sh", "args": ["-c", once]},
    }
    config = server.home.write("../mcp.json", json.dumps({"mcpServers": servers}))
    rows = go_to(page, "mcp").get_by_role("listitem")
    deaf, frail = rows.first, rows.last
    expect(deaf).to_contain_text("connecting")
    expect(frail).to_contain_text("connected")
    os.kill(int(pid.read_text()), signal.SIGSTOP)
    expect(frail).to_contain_text("stopped answering")
    os.kill(int(pid.read_text()), signal.SIGKILL)
    expect(frail).to_contain_text("Check its command")
    assert "MCP server frail" in " ".join(server.get("/api/status")["problems"])
    config.unlink()
    expect(page.locator(".panel")).to_contain_text("No MCP servers")


def test_a_panel_stays_fresh_and_keeps_focus_selection_and_typing(page, server):
    def skill(name, description):
        text = f"---\nname: {name}\ndescription: {description}\n---\nDo it."
        server.home.write(f"../skills/{name}/SKILL.md", text)

    skill("tides", "Tells the tides.")
    panel = go_to(page, "skills")
    button(panel, "Read tides").focus()
    skill("tides", "Tells the high tides.")
    expect(panel).to_contain_text("high tides")
    expect(button(panel, "Read tides")).to_be_focused()
    panel.get_by_text("Tells the high tides.").select_text()
    skill("anchors", "Weighs anchors.")
    expect(panel).to_contain_text("Weighs anchors.")
    skill("tides", "Tells the low tides.")
    expect(panel).to_contain_text("held still")
    assert page.evaluate("`${getSelection()}`") == "Tells the high tides."
    page.evaluate("getSelection().removeAllRanges()")
    expect(panel).to_contain_text("low tides")

    page.evaluate("location.hash = '#/people'")
    button(page, "Add a person").click()
    page.get_by_label("Name").fill("Be")
    server.post("/api/people", name="Ana")
    expect(panel).to_contain_text("Ana")
    expect(page.get_by_label("Name")).to_have_value("Be")
    expect(page.get_by_label("Name")).to_be_focused()


def test_the_picker_lists_the_providers_models_and_changes_one_conversation(page, llm):
    box(page).fill("Half a thought")
    button(page, "Model: openai/scripted").click()
    choices = page.get_by_role("dialog").locator(".model-choice")
    expect(choices).to_have_text(["scripteddefault", "spare"])
    choices.last.click()
    expect(button(page, "Model: openai/spare")).to_be_visible()
    expect(box(page)).to_have_value("Half a thought")
    say(page, "/model openai/spair")
    expect(thread(page)).to_contain_text("Did you mean openai/spare?")
    say(page, "Who is there?")
    expect(thread(page)).to_contain_text("Hello.")
    assert [request.model for request in llm.requests] == ["spare"]
    page.reload()
    expect(button(page, "Model: openai/spare")).to_be_visible()


def test_usage_shows_a_cost_only_where_one_is_reported(page, llm, server):
    llm.models = ["scripted", "dear", "free"]
    used = {"prompt_tokens": 1200, "completion_tokens": 34}
    for name, cost in (("dear", 0.0125), ("free", None)):
        reply = {"choices": [{"message": {"content": "Hi."}}], "usage": used | {"cost": cost}}
        llm.play(Say(body=reply))
        server.chat(f"/model openai/{name}", name)
        server.chat("Hello.", name)
    server.http.delete("/api/conversations/dear").raise_for_status()
    rows = go_to(page, "usage").get_by_role("listitem")
    expect(rows.filter(has_text="openai/dear")).to_contain_text("1 turn1,200 tokens in34 out")
    expect(rows.filter(has_text="openai/dear")).to_contain_text("$0.0125")
    expect(rows.filter(has_text="openai/free")).not_to_contain_text("$")


def test_a_slow_read_shows_its_time_also_after_a_reload(page, llm, server):
    as_llama(llm)
    go = threading.Event()
    llm.play(Say("At last.", progress=READING, pause=go))
    say(page, "/model openai/slow anyway")  # a model that is new to the server, which asks anew
    expect(thread(page)).to_contain_text("now uses")
    say(page, "Take your time.")
    expect(thread(page)).to_contain_text("Reading the conversation, about 6 min left")
    page.clock.install()
    page.reload()
    expect(thread(page)).to_contain_text(", about ")
    page.clock.set_system_time(page.evaluate("Date.now() / 1000") + 400)
    expect(page.locator(".working")).to_have_text("Reading the conversation")
    with server.http.stream("GET", "/api/events") as old_client:
        go.set()
        lines = (line for line in old_client.iter_lines() if line.startswith("data: "))
        while (kind := json.loads(next(lines)[6:])["event"]["type"]) != "done":
            assert kind != "waiting"
    expect(thread(page)).to_contain_text("At last.")
    expect(page.locator(".working")).to_have_count(0)


def test_a_panel_says_that_it_is_stale_while_the_server_is_away(page, server):
    panel = go_to(page, "status")
    expect(panel).to_contain_text("Version")
    server.stop()
    try:
        expect(panel).to_contain_text("may be out of date")
        expect(panel).to_contain_text("Version")
    finally:
        server.start()
    expect(panel).not_to_contain_text("may be out of date")
