"""Drafts, retries, edits, titles and search hits in the chat view."""

import threading

import pytest
from playwright.sync_api import expect

from tests.page.steps import box, button, say, thread
from tests.support import eventually
from tests.support.browser import DESKTOP, PHONE
from tests.support.model_server import Say, call

NOTE = {"name": "note.txt", "mimeType": "text/plain", "buffer": b"figs"}


@pytest.fixture
def page(visit):
    """Under a service worker, a request may slip past `page.route`."""
    return visit(device=DESKTOP | {"service_workers": "block"})


def go(page, address):
    expect(box(page)).to_be_visible()
    left = box(page).element_handle()
    page.evaluate("address => { location.hash = address }", address)
    left.wait_for_element_state("hidden")


def records(server, session):
    return server.get(f"/api/conversations/{session}")["records"]


def lose_the_answer(page, text):
    def lose(route):
        route.fetch()
        route.abort()

    page.route("**/api/turns", lose, times=1)
    box(page).fill(text)
    box(page).press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Can't reach lodger")


@pytest.mark.parametrize("returned", [False, True])
def test_an_upload_lands_in_the_draft_where_it_began(server, page, returned):
    held, composer = [], page.locator(".composer")
    page.route("**/api/uploads?*", lambda route: held.append(route))
    go(page, "#/chat/here")
    box(page).fill("first words")
    page.locator("input[type=file]").set_input_files(NOTE)
    go(page, "#/chat/there")
    box(page).fill("other words")
    if returned:
        go(page, "#/chat/here")
        expect(composer).to_contain_text("note.txt")
        expect(button(page, "Send")).to_be_disabled()
        box(page).fill("newer words")
    with page.expect_response("**/api/uploads?*"):
        held[0].continue_()
    if not returned:
        expect(composer).not_to_contain_text("note")
        go(page, "#/chat/here")
    expect(composer.get_by_role("button", name="Remove note")).to_be_visible()

    page.reload()
    expect(box(page)).to_have_value("newer words" if returned else "first words")
    expect(composer.get_by_role("button", name="Remove note")).to_be_visible()
    go(page, "#/chat/there")
    expect(box(page)).to_have_value("other words")
    expect(composer).not_to_contain_text("note")


def test_a_first_message_resent_after_a_reload_runs_once(server, llm, page):
    lose_the_answer(page, "Order the medlars")
    page.reload()
    expect(box(page)).to_have_value("Order the medlars")
    box(page).press("Enter")
    expect(thread(page)).to_contain_text("Hello.")
    assert [c["title"] for c in server.get("/api/conversations")].count("Order the medlars") == 1
    assert len(llm.requests) == 1
    say(page, "Order the medlars")
    expect(thread(page).locator(".markdown")).to_have_count(2)
    go(page, "#/")
    expect(box(page)).to_have_value("")


def test_a_command_resent_after_a_reload_acts_once(server, page):
    server.chat("Hi", "twice")
    go(page, "#/chat/twice")
    lose_the_answer(page, "/rename Lost")
    server.chat("/rename Newer", "twice")
    page.reload()
    expect(box(page)).to_have_value("/rename Lost")
    box(page).press("Enter")
    expect(thread(page)).to_contain_text("now called Lost")
    assert server.get("/api/conversations/twice")["title"] == "Newer"


def test_a_waiting_message_that_is_stopped_stays_and_can_be_run(server, llm, page):
    never = threading.Event()
    llm.play([Say("Slow.", hold=never), "Ordered."])
    go(page, "#/chat/queue")
    say(page, "Think hard")
    llm.wait_for(1)
    say(page, "Order the quinces")
    button(page, "Stop").click()
    cancelled = thread(page).locator("article", has_text="Order the quinces")
    expect(cancelled).to_contain_text("Not run")
    never.set()
    assert [hit["sessionId"] for hit in server.get("/api/search", q="quinces")] == ["queue"]
    assert "Order the quinces" in server.http.get("/api/conversations/queue/export").text
    button(cancelled, "Retry").click()
    expect(thread(page)).to_contain_text("Ordered.")


def test_a_retry_runs_once_and_keeps_the_earlier_version(server, llm, page):
    llm.play(["Sloes.", "Damsons."])
    go(page, "#/chat/fruit")
    say(page, "Name a fruit")
    button(page, "Retry").dblclick()
    expect(thread(page).get_by_text("Damsons.")).to_be_visible()
    page.reload()
    expect(thread(page).get_by_text("Damsons.")).to_be_visible()
    expect(thread(page).get_by_text("Sloes.")).to_be_hidden()
    thread(page).get_by_text("Earlier version").click()
    expect(thread(page).get_by_text("Sloes.")).to_be_visible()
    assert len(records(server, "fruit")) == 2


@pytest.mark.parametrize("undo", [False, True])
def test_editing_an_earlier_message_tells_what_stands(server, llm, visit, undo):
    session, name = f"plans-{undo}", f"plan-{undo}.txt"
    upload = server.http.post("/api/uploads?name=map.txt", content="north").json()["path"]
    server.chat("Plan a picnic", session, uploads=[upload])
    llm.play([call("write_file", path=name, content="figs"), "Saved."])
    server.chat("Save it", session, approvals="grant")
    llm.play("A walk, then.")
    page = visit(device=PHONE)
    go(page, f"#/chat/{session}")
    button(page, "Edit and resend").first.tap()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("1 later message")
    expect(dialog).to_contain_text(name)
    dialog.get_by_role("textbox").fill("Plan a walk")
    dialog.get_by_label("Take these changes back").set_checked(undo)
    button(dialog, "Resend").tap()

    newest = thread(page).locator("> article").last
    expect(newest).to_contain_text("A walk, then.")
    expect(newest).to_contain_text(upload.removeprefix("uploads/"))
    assert ("still stands" in newest.inner_text()) != undo
    assert (server.home.workspace / name).exists() != undo
    assert "picnic" not in llm.requests[-1].text
    expect(thread(page).locator(".version > summary")).to_contain_text("2 messages")


def test_renaming_leaves_a_conversation_where_it_is(server, page):
    server.chat("An old one", "old")
    server.chat("A new one", "new")
    before = server.get("/api/conversations")
    go(page, "#/chat/old")
    page.get_by_title("Rename conversation").click()
    page.keyboard.type("<b>Lisbon</b>\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Lisbon</b>")
    expect(page.locator(".sidebar")).to_contain_text("<b>Lisbon</b>")
    after = server.get("/api/conversations")
    assert [(c["id"], c["updated"]) for c in after] == [(c["id"], c["updated"]) for c in before]


def test_a_hit_opens_at_its_message_even_in_an_old_and_replaced_one(server, llm, page):
    server.chat("Hi", "long")
    old = server.chat("Where is the samovar?", "long")
    server.post(f"/api/turns/{old['turnId']}/edit", message="Where is the kettle?")
    eventually(lambda: len(records(server, "long")) == 3)
    for number in range(55):
        server.chat(f"Filler {number}", "long")
    go(page, f"#/chat/long/{old['turnId']}/user%20samovar")
    expect(thread(page).locator(".found").get_by_text("samovar")).to_be_in_viewport()
    expect(thread(page)).not_to_contain_text("Filler 54")
    button(page, "Go to the end").click()
    expect(thread(page).get_by_text("Filler 54")).to_be_in_viewport()
    button(page, "Show earlier").click()
    expect(thread(page)).to_contain_text("kettle")
