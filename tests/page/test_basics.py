"""The web page, in a real browser."""

import base64
import threading

import pytest
from playwright.sync_api import expect

from tests.page.steps import box, button, say, thread
from tests.support.browser import PHONE
from tests.support.model_server import ModelServer, Say, call

PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
OPENING = "Here is the **first part** of a reply that takes a while, "


def test_signing_in_with_the_token_by_keyboard_and_out_again(server, visit):
    page = visit(server.url)
    expect(page.get_by_label("Token")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_contain_text("That token is wrong")
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    expect(box(page)).to_be_focused()
    page.keyboard.type("/vers")
    expect(page.get_by_role("option")).to_contain_text("/version")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(thread(page)).to_contain_text("lodger 0.")
    assert server.token not in page.evaluate("JSON.stringify(localStorage)")
    button(page, "Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_the_printed_link_works_once(server, visit):
    link = next(word for word in server.log.split() if "#code=" in word)
    page = visit(link)
    expect(box(page)).to_be_visible()
    assert "code" not in page.url
    expect(visit(link).get_by_role("alert")).to_contain_text("used or expired")


def test_a_reply_streams_and_survives_a_reload(server, llm, page):
    rest = threading.Event()
    server.home.write("list.txt", "milk and figs")
    reply = Say(OPENING + "and the end.", piece=len(OPENING), pause=rest)
    llm.play([call("read_file", path="list.txt"), reply])
    say(page, "Read my list")
    expect(thread(page).locator(".markdown strong")).to_have_text("first part")
    box(page).fill("an unsent draft")

    page.reload()
    expect(thread(page).locator(".markdown strong")).to_have_text("first part")
    expect(thread(page).get_by_text("Read my list")).to_be_visible()
    expect(box(page)).to_have_value("an unsent draft")
    expect(thread(page)).not_to_contain_text("the end")
    expect(page.get_by_text("milk and figs")).to_be_hidden()
    thread(page).get_by_text("read_file").click()

    rest.set()
    expect(thread(page).locator(".markdown")).to_have_text(reply.text.replace("*", ""))
    expect(button(page, "Stop")).to_be_hidden()
    expect(page.get_by_text("milk and figs")).to_be_visible()
    assert len(llm.requests) == 2


@pytest.mark.parametrize(("answer", "runs"), [("Approve", True), ("Deny", False)])
def test_an_approval_waits_through_a_reload(server, llm, page, answer, runs):
    llm.play([call("exec", command=f"touch {answer} # \u202eevil"), "That is settled."])
    say(page, "Make the file")
    question = page.get_by_role("region", name="Approval")
    expect(question).to_contain_text(f"touch {answer} # \\u202eevil")
    page.reload()
    assert not (server.home.workspace / answer).exists()
    button(question, answer).press("Enter")
    expect(thread(page)).to_contain_text("That is settled.")
    expect(question).to_be_hidden()
    assert (server.home.workspace / answer).exists() == runs


def test_a_hostile_reply_stays_text(server, llm, page):
    with ModelServer() as stranger:
        markup = f'<img src="{stranger.url}/a" onerror="window.owned=1"><script>owned=1</script>'
        lines = [
            markup,
            f"![secret]({stranger.url}/b?leak=1) ![own](/health) ![ref][r]",
            f"[r]: {stranger.url}/c",
            "[one](javascript:owned=1) [two](JaVaScRiPt&colon;owned=1) [three](data:text/html,x)",
            f"[four](#/memory) <style>@import '{stranger.url}/d'</style><iframe src=/></iframe>",
            '```"><svg onload=owned=1>\n</code><b>bold</b>\n```',
            "The last line.",
        ]
        server.home.write("hostile.txt", markup)
        llm.play([call("read_file", path="hostile.txt"), "\n\n".join(lines)])
        say(page, markup)
        expect(button(page, "Copy reply")).to_be_visible()
        expect(thread(page).locator(".markdown")).to_contain_text("<script>owned=1</script>")
        expect(page.get_by_role("navigation", name="Conversations")).to_contain_text("<img src=")
        assert page.locator("main, nav").locator("img, script, style, iframe, b").count() == 0
        links = thread(page).locator("a").evaluate_all("all => all.map(a => a.href)")
        assert links
        assert all(link.startswith(stranger.url) for link in links)
        assert page.evaluate("window.owned") is None
        assert stranger.paths == []


def test_stop_and_the_inspector(llm, page):
    never = threading.Event()
    llm.play([Say("Late.", hold=never), None, "Recovered."])
    say(page, "Think hard")
    llm.wait_for(1)
    button(page, "Stop").click()
    expect(thread(page)).to_contain_text("Stopped.")
    never.set()
    say(page, "Try again")
    page.get_by_role("button", name="1 recovery").click()
    for heading in ("Recoveries", "Tokens", "Timings", "openai/scripted"):
        expect(page.get_by_role("dialog")).to_contain_text(heading)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_files_go_in_and_come_out(server, llm, page):
    llm.play([call("send_file", path="uploads/plan.txt"), "Here it is."])
    plan = {"name": "plan.txt", "mimeType": "text/plain", "buffer": b"dig"}
    photo = {"name": "dot.gif", "mimeType": "image/gif", "buffer": PIXEL}
    page.locator("input[type=file]").set_input_files([plan, photo])
    expect(page.get_by_role("button", name="Remove")).to_have_count(2)
    say(page, "Send the plan back")
    expect(thread(page)).to_contain_text("Here it is.")
    expect(thread(page).get_by_alt_text("dot.gif")).to_be_visible()
    with page.expect_download() as download:
        button(thread(page), "plan.txt").last.click()
    assert download.value.path().read_bytes() == b"dig"


def test_a_recording_is_sent_for_transcription_and_echoed(page):
    page.route(
        "**/api/transcriptions", lambda route: route.fulfill(json={"text": "Water the figs"})
    )
    record = button(page, "Record a voice message")
    record.click()
    expect(record).to_have_attribute("aria-pressed", "true")
    record.click()
    expect(box(page)).to_have_value("Water the figs")


def test_search_and_delete_on_a_phone(server, visit):
    server.chat("Tell me of medlars", "orchard")
    page = visit(device=PHONE)
    button(page, "Menu").tap()
    page.get_by_role("searchbox").fill("medlars")
    page.locator(".hit").tap()
    expect(thread(page)).to_contain_text("Tell me of medlars")
    expect(page.get_by_role("searchbox")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    button(page, "Delete conversation").tap()
    button(page, "Delete").tap()
    expect(page.get_by_role("heading", name="New chat")).to_be_visible()
    assert server.get("/api/search", q="medlars") == []


def test_a_reminder_appears_whatever_is_open(server, page):
    server.http.post("/api/inbox/read", json={})  # what other tests left unread
    page.get_by_role("link", name="Schedules").click()
    button(page, "New schedule").click()
    page.get_by_role("textbox", name="Task").fill("Remind me to feed the hens")
    page.get_by_label("When").fill("whenever")
    button(page, "Schedule").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).not_to_be_empty()
    page.get_by_label("When").fill("every day at 7am")
    button(page, "Schedule").click()
    button(page, "Pause").click()
    button(page, "Resume").click()
    button(page, "Run now").click()
    notice = page.get_by_role("status", name="Unread").filter(has_text="feed the hens")
    notice.get_by_role("link", name="Open", exact=True).click()
    expect(thread(page)).to_contain_text("feed the hens")


def test_the_other_views(server, page):
    page.get_by_role("link", name="Memory").click()
    button(page, "Add a fact").click()
    page.get_by_role("textbox", name="Fact", exact=True).fill("The bins go out on Monday")
    button(page, "Save").click()
    button(page, "Edit").click()
    page.get_by_role("textbox", name="Fact", exact=True).fill("The bins go out on Friday")
    button(page, "Save").click()
    expect(page.get_by_role("listitem")).to_contain_text("Friday")
    assert [fact["text"] for fact in server.get("/api/memory")] == ["The bins go out on Friday"]
    shown = {"Skills": "/joke", "MCP": "No MCP", "Approvals": "Nothing is", "Status": "scripted"}
    for view, text in shown.items():
        page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
        expect(page.get_by_role("main")).to_contain_text(text)


def test_the_page_rides_out_a_crash_of_the_server(server, llm, page):
    never = threading.Event()
    llm.play([Say("Lost.", hold=never), "Back again."])
    say(page, "Are you there?")
    llm.wait_for(1)
    server.kill()
    expect(page.get_by_text("Trying again")).to_be_visible()
    server.start()
    expect(thread(page)).to_contain_text("Back again.")
    expect(page.get_by_text("Trying again")).to_be_hidden()
    never.set()


def test_today_shows_the_briefing_and_what_is_connected(server, page):
    server.home.write("todo.txt", "oil <b>the</b> lock\n")
    page.get_by_role("link", name="Today").click()
    expect(page.get_by_role("main")).to_contain_text("oil <b>the</b> lock")
    expect(page.get_by_role("main")).to_contain_text("Run lodger setup mail to add it.")
    button(page, "Send it every day").click()
    button(page.get_by_role("dialog"), "Schedule").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert server.get("/api/schedules")[-1]["kind"] == "briefing"


def test_a_watch_and_a_webhook_are_added_and_a_failing_watch_says_so(server, page):
    log, main, dialog = (
        server.home.write("a.log", ""),
        page.get_by_role("main"),
        page.get_by_role("dialog"),
    )
    page.get_by_role("link", name="Watches").click()
    button(page, "New watch").click()
    page.get_by_label("Source").fill("mail")
    page.get_by_label("Task").fill("tell me")
    button(dialog, "Watch").click()
    expect(dialog.get_by_role("alert")).to_contain_text("No mailbox is set up")
    page.get_by_label("Source").fill("a.log")
    button(dialog, "Watch").click()
    expect(main).to_contain_text("a.log · every 15 minutes")
    log.unlink()
    button(page, "Look now").click()
    expect(main).to_contain_text("a.log no longer exists")

    button(page, "New webhook").click()
    page.get_by_label("Name").fill("door")
    page.get_by_label("Task").fill("tell me")
    button(dialog, "Add").click()
    address = dialog.locator("code").inner_text()
    assert server.http.post(address, headers={"Authorization": ""}).status_code == 202
    expect(main).to_contain_text("POST /hooks/door")
