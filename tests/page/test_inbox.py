"""The inbox, its notice and toasts, in a real browser."""

import threading

import pytest
from playwright.sync_api import expect

from tests.page.steps import box, button, say, thread
from tests.support import eventually
from tests.support.browser import DESKTOP, PHONE
from tests.support.model_server import Say, call

SMALL_PHONE = PHONE | {"viewport": {"width": 320, "height": 480}}
TOAST = "([text, tone]) => import('./static/js/toast.js').then((m) => m.toast(text, { tone }))"
# The controls that share any area with a toast, as far as their scrolling ancestors show both.
COVERED = """() => {
  const visible = (element) => {
    let { left, top, right, bottom } = element.getBoundingClientRect();
    for (let up = element.parentElement; up; up = up.parentElement) {
      if (getComputedStyle(up).overflowY === "visible") continue;
      const frame = up.getBoundingClientRect();
      [top, bottom] = [Math.max(top, frame.top), Math.min(bottom, frame.bottom)];
      if (up.matches("dialog, .sidebar")) break;
    }
    return { left, top, right, bottom };
  };
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.5;
  const layer = document.querySelector("dialog[open], .drawer-open .sidebar") ?? document;
  const toasts = [...layer.querySelectorAll(".toast:not([hidden])")];
  const controls = [...layer.querySelectorAll("a, button, input, textarea, select, summary")]
    .filter((control) => control.checkVisibility({ visibilityProperty: true }));
  if (!toasts.length || !controls.length) throw new Error("nothing to compare");
  return controls
    .filter((c) => toasts.some((t) => !t.contains(c) && overlap(visible(t), visible(c))))
    .map((control) => control.outerHTML);
}"""


@pytest.fixture(autouse=True)
def nothing_unread(server):
    server.http.post("/api/inbox/read", json={}).raise_for_status()


def run(server, task, kind="reminder"):
    made = server.post("/api/schedules", when="in 3 hours", task=task, kind=kind)
    server.post(f"/api/schedules/{made['id']}/run")


def notice(page):
    return page.get_by_role("status", name="Unread")


def unread(server):
    return server.get("/api/inbox")["unread"]


def test_what_came_while_closed_is_announced_and_read_on_every_device_at_once(server, visit):
    run(server, "feed the **hens** <img src=x>")
    desktop, phone = visit(), visit(device=PHONE)
    for page in (desktop, phone):
        expect(notice(page).locator(".markdown strong")).to_have_text("hens")
        expect(notice(page)).to_contain_text("<img src=x>")
        expect(page).to_have_title("(1) New chat · lodger")
    expect(button(phone, "Menu")).to_have_text("1")
    expect(desktop.get_by_role("img", name="unread")).to_have_count(1)
    expect(desktop.get_by_role("link", name="Inbox")).to_contain_text("1")
    desktop.evaluate("() => { navigator.setAppBadge = async (count) => (window.badge = count) }")
    eventually(lambda: desktop.evaluate("window.badge") == 1)

    notice(phone).get_by_role("link", name="Open").tap()
    expect(thread(phone)).to_contain_text("feed the hens")
    expect(button(phone, "Menu")).to_have_text("")
    expect(desktop).to_have_title("New chat · lodger")
    expect(notice(desktop)).to_be_hidden()
    expect(desktop.get_by_role("img", name="unread")).to_have_count(0)
    assert desktop.evaluate("window.badge") == 0


def test_twenty_reminders_are_one_notice_and_the_inbox_has_them_all(server, page):
    expect(box(page)).to_be_visible()
    for number in range(20):
        run(server, f"pill {number}")
    expect(notice(page)).to_contain_text("20 reminders")
    expect(page.locator(".toast:visible")).to_have_count(1)
    button(notice(page), "Dismiss").click()
    page.reload()
    expect(page).to_have_title("(20) New chat · lodger")
    expect(notice(page)).to_be_hidden()
    run(server, "one more")
    notice(page).get_by_role("link", name="Open inbox").click()
    waiting = page.locator(".inbox-item[data-unread]")
    expect(waiting).to_have_count(21)
    button(waiting.first, "Mark as read").click()
    expect(page).to_have_title("(20) Inbox · lodger")
    button(page, "Mark all as read").click()
    expect(waiting).to_have_count(0)
    expect(page.locator(".inbox-item").first).to_contain_text("one more")
    assert unread(server) == 0


def test_a_question_leads_to_its_answer_and_a_failed_job_looks_failed(server, llm, page):
    llm.play([call("exec", command="sh -c 'exit 3'"), "All done."])
    run(server, "back up the photos", "job")
    expect(notice(page)).to_contain_text("Approval needed")
    expect(notice(page)).to_contain_text("back up the photos")
    notice(page).get_by_role("link", name="Open").click()
    button(page, "Approve").click()
    expect(notice(page).locator(".badge[data-tone=bad]")).to_have_text("Failed")
    page.get_by_role("link", name="Inbox").click()
    expect(page.locator(".inbox-item").first.locator(".badge[data-tone=bad]")).to_have_text(
        "Failed"
    )
    expect(page.get_by_role("main")).not_to_contain_text("Approval needed")


def test_a_reply_is_unread_only_if_nobody_looked(server, llm, page):
    gone = threading.Event()
    llm.play(["Seen at once.", Say("Finished later.", hold=gone)])
    say(page, "First")
    expect(thread(page)).to_contain_text("Seen at once.")
    eventually(lambda: "Seen at once." not in str(server.get("/api/inbox")))
    say(page, "Second")
    page.get_by_role("link", name="New chat").click()
    expect(page.get_by_role("heading", name="New chat")).to_be_visible()
    gone.set()
    expect(notice(page)).to_contain_text("Finished later.")
    assert unread(server) == 1


@pytest.mark.parametrize("device", [DESKTOP, PHONE, SMALL_PHONE])
def test_no_notice_or_toast_covers_a_control(server, visit, device):
    server.chat("Tell me of quinces " * 60, "long")
    for number in range(3):
        run(server, f"a long errand {number}, " * 40)
    page = visit(device=device)
    expect(notice(page)).to_be_visible()

    def fail(text):
        page.evaluate(TOAST, [text, "bad"])
        expect(page.get_by_role("alert").filter(has_text=text).first).to_be_in_viewport()
        assert page.evaluate(COVERED) == []

    for place, sign in {"#/": "I do for you", "#/chat/long": "quinces", "#/memory": "fact"}.items():
        page.evaluate("(place) => (location.hash = place)", place)
        expect(page.get_by_role("main")).to_contain_text(sign)
        assert page.evaluate(COVERED) == []
        for number in range(5):
            fail(f"Failure {number} at {place}, " + "with a long explanation " * 6)
        assert page.locator(".toast:visible").count() <= 3
        for control in page.locator(".composer button:visible, .bar button:visible").all():
            expect(control).to_be_in_viewport(ratio=0.99)
    if device is not DESKTOP:
        button(page, "Menu").tap()
        fail("Behind the drawer")
        page.keyboard.press("Escape")
    button(page, "Add a fact").click()
    fail("Behind the dialog")


def test_a_removed_member_is_sent_to_the_owner(server, visit):
    token = server.post("/api/people", name="Ana")["token"]
    page = visit(server.url)
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(box(page)).to_be_visible()
    server.http.delete("/api/people/Ana").raise_for_status()
    expect(page.get_by_role("alert")).to_contain_text("You were signed out")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Ask the owner")
    expect(page.get_by_role("main")).not_to_contain_text("LODGER_TOKEN")
