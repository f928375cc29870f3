"""The web page, for the owner and for a member."""

from playwright.sync_api import expect

from tests.support.browser import DESKTOP, chromium
from tests.support.model_server import call

expect.set_options(timeout=30_000)


def test_the_owner_adds_a_member_who_signs_in_asks_and_is_removed(house):
    faults = []
    with chromium() as browser:
        own, hers = (browser.new_context(**DESKTOP).new_page() for _ in range(2))
        for page in (own, hers):
            page.on("pageerror", lambda error: faults.append(str(error)))
        own.goto(house.owner.post("/api/sign-in-links")["url"])
        own.get_by_role("link", name="People").click()
        own.get_by_role("button", name="Add a person").click()
        own.get_by_label("Name").fill("Ana")
        own.keyboard.press("Enter")
        hers.goto(own.get_by_text("#code=").inner_text())
        own.keyboard.press("Escape")

        views = hers.get_by_role("navigation", name="Views").get_by_role("link")
        names = "Inbox Today Schedules Watches Files Memory Skills Usage Status"
        expect(views).to_have_text(names.split())
        for view in views.all():
            view.click()
            expect(hers.get_by_text("Loading…")).to_have_count(0)
            expect(hers.locator(".panel .problem")).to_have_count(0)

        steps = call("write_file", path="a.txt", content="x"), call("delete_file", path="a.txt")
        hers.get_by_role("link", name="New chat").click()
        hers.get_by_role("textbox", name="Message").fill(f"Go {house.errands.ticket(*steps)}")
        hers.keyboard.press("Enter")
        expect(hers.get_by_role("log")).to_contain_text("needs the owner's approval")
        own.get_by_role("link", name="Approvals").click()
        expect(own.get_by_role("region", name="Approval")).to_contain_text("delete_file for Ana?")
        own.get_by_role("button", name="Approve").click()
        expect(hers.get_by_role("log")).to_contain_text("Deleted a.txt")

        own.get_by_role("link", name="People").click()
        own.get_by_role("button", name="Remove").click()
        own.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(hers.get_by_role("heading", name="Sign in to lodger")).to_be_visible()
    assert faults == []
