"""Searching, opening a hit, and exporting."""

import threading
import zipfile

import pytest
from playwright.sync_api import expect

from tests.page.steps import button, thread
from tests.support.browser import PHONE
from tests.support.model_server import call

MARKED = """() => {
  const { top, bottom } = document.querySelector("main .scroller").getBoundingClientRect();
  return [...(CSS.highlights.get("found") ?? [])]
    .filter((range) => {
      const box = range.getBoundingClientRect();
      return box.height && box.top >= top && box.bottom <= bottom;
    })
    .map(String);
}"""


def search(page, words):
    page.get_by_role("searchbox", name="Search conversations").fill(words)
    return page.get_by_role("navigation", name="Conversations")


def expect_marked_in_sight(page, word):
    """Polled from here, since the page's policy forbids `wait_for_function`."""
    for _ in range(300):
        if word in page.evaluate(MARKED):
            return
        page.wait_for_timeout(100)
    pytest.fail(f"{word!r} is not marked in sight")


def test_hits_open_at_their_messages_and_hide_no_conversation(server, page):
    server.chat("The boiler man is called Ivo", "older")
    server.chat("A plumbing question", "long")
    for number in range(56):
        server.chat(f"Boiler reading {number}", "long")
    server.chat("The plumber came", "long")

    found = search(page, "boile")
    expect(found).to_contain_text("man is called Ivo")
    expect(found.locator(".hit")).to_have_count(4)
    button(found, "More in this conversation").click()
    expect(found.locator(".hit")).to_have_count(21)

    search(page, "plumb")
    found.locator(".hit", has_text="question").click()
    expect_marked_in_sight(page, "plumbing")
    expect(thread(page).locator(".found")).to_contain_text("A plumbing question")
    found.locator(".hit", has_text="came").click()
    expect_marked_in_sight(page, "plumber")
    expect(thread(page).locator(".found")).to_contain_text("The plumber came")
    page.locator("main .scroller").evaluate("box => box.scrollTop = 0")
    found.locator(".hit", has_text="came").click()
    expect_marked_in_sight(page, "plumber")


def test_a_hit_deep_in_a_tool_result_is_unfolded(server, llm, page):
    server.home.write("stock.txt", "turnips\n" * 150 + "<b>salsify</b>\n" + "turnips\n" * 50)
    llm.play([call("read_file", path="stock.txt"), "Mostly turnips."])
    server.chat("Read stock.txt", "stock")
    hit = search(page, "salsi").locator(".hit")
    expect(hit).to_contain_text("<b>salsify</b>")
    hit.click()
    expect_marked_in_sight(page, "salsify")


def test_more_conversations_are_a_click_away(server, page):
    for number in range(22):
        server.chat(f"Quince {number}", f"quince-{number}")
    found = search(page, "quince")
    expect(found.locator(".hit")).to_have_count(20)
    button(found, "Show more").click()
    expect(found.locator(".hit")).to_have_count(22)


def test_a_reminder_a_title_and_a_cancelled_message_are_found(server, llm, page):
    stopped = threading.Event()
    llm.play(lambda _: stopped.wait(60) and "Late.")
    server.post("/api/turns", message="Take your time", sessionId="queue")
    llm.wait_for(1)
    server.post("/api/turns", message="Order marzipan", sessionId="queue")
    server.post("/api/conversations/queue/stop")
    stopped.set()
    job = server.post(
        "/api/schedules", when="every day at 7am", task="Remind me to feed the geckos"
    )
    server.post(f"/api/schedules/{job['id']}/run")
    assert server.home.run("conversations", "rename", "queue", "Confectionery").returncode == 0

    search(page, "marzip").locator(".hit", has_text="marzipan").click()
    expect_marked_in_sight(page, "marzipan")
    search(page, "gecko").locator(".hit", has_text="Notice").click()
    expect_marked_in_sight(page, "geckos")
    search(page, "confect").locator(".hit", has_text="Confectionery").click()
    expect(page.get_by_role("heading", name="Confectionery")).to_be_visible()


def test_a_conversation_deleted_elsewhere_leaves_the_results(server, page):
    server.chat("Where is the theodolite?", "survey")
    found = search(page, "theodol")
    expect(found.locator(".hit")).to_have_count(1)
    assert server.home.run("conversations", "delete", "survey").returncode == 0
    expect(found).to_have_text("Nothing matches.")


def test_memory_is_searched_as_one_types(server, page):
    for text in ("I go running on Sundays", "My bank is in Leeds"):
        server.post("/api/memory", text=text)
    page.get_by_role("link", name="Memory").click()
    expect(page.get_by_role("main").get_by_role("listitem")).to_have_count(2)
    page.get_by_role("searchbox", name="Search facts").fill("runni")
    expect(page.get_by_role("main").get_by_role("listitem")).to_contain_text(["running"])
    expect(page.get_by_text("Leeds")).to_be_hidden()


@pytest.mark.parametrize("device", [PHONE, {"viewport": {"width": 1100, "height": 480}}])
def test_the_conversations_keep_room_beside_the_views(visit, device):
    page = visit(device=device)
    if device is PHONE:
        button(page, "Menu").tap()
    expect(page.get_by_role("link", name="Status")).to_be_in_viewport(ratio=1)
    listed = page.get_by_role("navigation", name="Conversations").bounding_box()
    assert listed["height"] > device["viewport"]["height"] * 0.45


def test_an_export_names_an_attachment_and_an_archive_holds_it(server, page):
    upload = server.http.post("/api/uploads?name=deed.txt", content=b"the deed").json()["path"]
    server.chat("", "papers", uploads=[upload])
    page.get_by_role("navigation", name="Conversations").locator("[href$=papers]").click()
    with page.expect_download() as plain:
        button(page, "Export conversation").click()
    assert "Attached: `uploads/deed.txt`" in plain.value.path().read_text()
    with page.expect_download() as packed:
        button(page, "Download with its files").click()
    with zipfile.ZipFile(packed.value.path()) as archive:
        assert archive.read("papers/files/deed.txt") == b"the deed"
