"""Schedules, their runs and their requests for approval."""

import pytest
from playwright.sync_api import expect

from tests.page.steps import button, say, thread
from tests.support import eventually
from tests.support.browser import DESKTOP, PHONE
from tests.support.model_server import call
from tests.support.server import Served

# Answers the first question, and presses again at the very moment that the next is in its place.
TWICE = """async (next) => {
  const approve = () => document.querySelector(".approval .primary");
  approve().click();
  while (!approve()?.closest(".approval").textContent.includes(next))
    await new Promise((resolve) => {
      new MutationObserver(resolve).observe(document.body, { childList: true, subtree: true });
    });
  approve().click();
}"""


@pytest.fixture(autouse=True)
def tidy(server):
    yield
    for schedule in server.get("/api/schedules"):
        server.http.delete(f"/api/schedules/{schedule['id']}")
    for approval in server.get("/api/approvals"):
        server.http.post(f"/api/conversations/{approval['sessionId']}/stop")
    eventually(lambda: not server.get("/api/approvals"))


def open_view(page, name):
    page.locator(".sidebar").wait_for(state="attached")
    page.evaluate("name => { location.hash = `#/${name}` }", name)
    return page.get_by_role("main")


def running(command):
    return lambda request: "All is well." if request.after_tool else call("exec", command=command)


def start_job(server, task):
    job = server.post("/api/schedules", when="every day at 7", task=task, kind="job")["id"]
    server.post(f"/api/schedules/{job}/run")
    eventually(lambda: any(each["job"] == job for each in server.get("/api/approvals")))
    return job


@pytest.mark.parametrize(
    ("command", "answer", "badge", "problem"),
    [
        ("exit 3", "Approve", "a step failed", "failed with exit code 3"),
        ("exit 0", "Deny", "not allowed", "did not run"),
    ],
)
def test_a_run_that_went_wrong_is_not_green(server, llm, page, command, answer, badge, problem):
    llm.play(running(command))
    job = start_job(server, f"back up ({answer})")
    main = open_view(page, "approvals")
    expect(main).to_contain_text(f"Asked by Job {job}: back up")
    button(main, answer).click()
    run = open_view(page, "schedules").get_by_role("listitem").filter(has_text="All is well.")
    expect(run).to_contain_text(problem)
    expect(run.locator(".badge")).to_have_text([badge, "delivered"])
    expect(run.locator("[data-tone=good]")).to_have_count(0)
    expect(main).to_contain_text(f"last run: {badge}")


class TestWithLittlePatience:
    @pytest.fixture
    def server(self, home, model):
        home.set(approval_timeout=1, sandbox="false")
        model.play(running("true"))
        with Served(home) as server:
            yield server

    def test_an_expired_approval_is_not_green(self, server, page):
        server.post("/api/schedules", when="every day at 7", task="back up", kind="job")
        main = open_view(page, "schedules")
        button(main, "Run now").click()
        run = main.get_by_role("listitem").filter(has_text="no answer in time")
        expect(run.locator(".badge")).to_have_text(["approval expired", "delivered"])


def test_a_removed_jobs_question_goes(server, llm, page):
    llm.play(running("touch removed"))
    job = start_job(server, "tidy up")
    [asked] = server.get("/api/approvals")
    expect(open_view(page, "schedules")).to_contain_text("waiting for approval")
    main = open_view(page, "approvals")
    expect(main).to_contain_text("touch removed")
    server.http.delete(f"/api/schedules/{job}")
    expect(main).to_contain_text("Nothing is waiting.")
    assert (
        server.http.post(f"/api/approvals/{asked['id']}", json={"answer": "once"}).status_code
        == 409
    )
    expect(open_view(page, "schedules").locator(".badge", has_text="withdrawn")).to_be_visible()
    assert not (server.home.workspace / "removed").exists()


def test_a_second_press_in_the_chat_answers_nothing(server, llm, page):
    llm.play([call("exec", command="touch one"), call("exec", command="touch two"), "Settled."])
    say(page, "Make both")
    expect(button(page, "Approve")).to_be_enabled()
    page.evaluate(TWICE, "touch two")
    button(page, "Deny").click()
    expect(thread(page)).to_contain_text("Settled.")
    assert [(server.home.workspace / name).exists() for name in ("one", "two")] == [True, False]


def test_a_second_press_where_rows_move_up_answers_nothing(server, llm, visit):
    llm.play(running("true"))
    start_job(server, "the upper one")
    lower = start_job(server, "the lower one")
    page = visit(device=PHONE)
    open_view(page, "approvals")
    expect(button(page, "Approve").first).to_be_enabled()
    page.evaluate(TWICE, "the lower one")
    expect(button(page, "Approve")).to_be_enabled()
    assert [each["job"] for each in server.get("/api/approvals")] == [lower]


def test_always_is_offered_only_where_it_stores_a_rule(server, llm, page):
    server.home.write("old.txt", "x")
    llm.play([call("delete_file", path="old.txt"), call("exec", command="echo ruled"), "Fine."])
    say(page, "Clear up")
    question = page.get_by_role("region", name="Approval")
    expect(question.get_by_role("button")).to_have_text(["Approve", "Deny"])
    button(question, "Deny").click()
    button(question, "Always allow").click()
    expect(thread(page)).to_contain_text("Fine.")
    assert "echo ruled" in [rule["target"] for rule in server.get("/api/rules")]


def test_a_rule_that_allows_anything_says_so(page):
    main = open_view(page, "approvals")
    button(page, "Grant a command").click()
    page.get_by_label("First words").fill("sh")
    button(page, "Grant").click()
    expect(main.get_by_role("listitem").filter(has_text="allows anything")).to_contain_text(
        "run anything with your rights"
    )


def test_the_form_shows_the_time_and_the_kind_and_saves_those(server, visit):
    page = visit(device=DESKTOP | {"timezone_id": "Asia/Tokyo", "locale": "en-GB"})
    open_view(page, "schedules")
    button(page, "New schedule").click()
    preview, when = page.get_by_role("group", name="Preview"), page.get_by_label("When")
    page.get_by_role("textbox", name="Task").fill("Get milk and check the oven?")
    when.fill("every day at 1600")
    expect(preview).to_contain_text("A reminder")
    expect(preview).to_contain_text("in UTC:")
    expect(preview.get_by_role("listitem")).to_contain_text(["16:00"] * 3)
    expect(preview.get_by_role("listitem")).to_contain_text(["1:00 for you"] * 3)
    when.fill("3pm EST")
    expect(preview).to_contain_text("Once, in America/New York time")
    page.get_by_label("Kind").select_option("job")
    expect(preview).to_contain_text("A job")
    page.get_by_label("Kind").select_option("reminder")
    expect(preview).to_contain_text("A reminder")
    assert server.get("/api/schedules") == []
    with page.expect_response("**/preview") as shown:
        when.fill("in 45")

    button(page, "Schedule").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    [saved] = server.get("/api/schedules")
    assert (saved["kind"], [saved["next"]]) == ("reminder", shown.value.json()["runs"])


def test_an_edit_that_did_nothing_says_so(server, page):
    server.post("/api/schedules", when="every day at 8am", task="stir")
    open_view(page, "schedules")
    button(page, "Edit").click()
    dialog = page.get_by_role("dialog")
    for words in ("every day at 8am", "daily at 0800"):
        page.get_by_label("When").fill(words)
        button(dialog, "Save").click()
        expect(dialog.get_by_role("alert")).to_contain_text("Nothing changed")
    page.get_by_label("When").fill("every hour on the hour")
    button(dialog, "Save").click()
    expect(dialog).to_have_count(0)
    assert server.get("/api/schedules")[0]["next"].endswith(":00:00+00:00")


def test_the_watch_form_shows_its_source_and_its_looks(server, page):
    server.home.write("b.log", "")
    main = open_view(page, "watches")
    button(page, "New watch").click()
    preview, dialog = page.get_by_role("group", name="Preview"), page.get_by_role("dialog")
    page.get_by_label("Source").fill("touch looked")
    expect(preview).to_contain_text("It runs, with your rights, touch looked")
    assert not (server.home.workspace / "looked").exists()
    page.get_by_label("Source").fill("b.log")
    page.get_by_label("Task").fill("tell me")
    page.get_by_label("Every").first.fill("hour on the hour")
    expect(preview.get_by_role("listitem")).to_contain_text([":00"] * 3)
    button(dialog, "Watch").click()
    expect(main).to_contain_text("b.log · every hour on the hour")
    button(page, "Edit").click()
    page.get_by_label("When").fill("5 minutes")
    button(dialog, "Save").click()
    expect(main).to_contain_text("b.log · every 5 minutes")
