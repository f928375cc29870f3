import pytest
from playwright.sync_api import expect

from lodger.app import App
from lodger.config_edit import save_setting
from lodger.core.errors import UsageError
from lodger.core.secrets import Redactor
from lodger.store.schedules import ScheduleOrigin
from tests.notify.ntfy import free_port
from tests.support.browser import chromium
from tests.support.server import Served

TWO = "phone=ntfy://127.0.0.1:1/topic1abc json://127.0.0.1:1/"
EVERYWHERE = {"telegram:7", "discord:8", "notify:phone", "notify:json"}


@pytest.mark.parametrize(
    ("made_in", "to", "routes"),
    [
        ("", [], EVERYWHERE),
        ("", ["default"], EVERYWHERE),
        ("telegram:-5", [], {"telegram:-5"}),
        ("telegram:-5", ["page"], set()),
        ("", ["Discord"], {"discord:8"}),
        ("", ["notify"], {"notify:phone", "notify:json"}),
        ("", ["phone, telegram", "notify:phone"], {"telegram:7", "notify:phone"}),
    ],
)
async def test_where_a_reminder_goes(home, made_in, to, routes):
    home.set(notify=TWO, telegram_token="1:abc", telegram_users="7 9")
    home.set(discord_token="abc", discord_users="8")
    async with App(home.settings) as app:  # no outbox runs, so nothing is sent
        origin = ScheduleOrigin("reminders", made_in, app.destinations.chosen(to))
        app.scheduler.run_now((await app.planner.add("in 1 hour", "tea", origin=origin)).id)
        assert {parcel.route for parcel in app.store.parcels.heads()} == routes
        assert app.store.parcels.count() == len(routes)
        assert [each.response for each in app.store.records.each()] == ["Reminder: tea"]


async def test_someone_who_pairs_later_is_reached_without_a_restart(home):
    home.set(discord_token="abc")
    async with App(home.settings) as app:
        assert app.destinations.everywhere() == []
        save_setting(home.path, "discord_users", [8])
        assert app.destinations.everywhere() == ["discord:8"]


def test_commands_choose_and_doctor_sees_a_place_that_is_gone(home):
    home.set(notify=TWO)
    added = home.run("schedule", "add", "in 1 hour", "tea", "--to", "phone")
    assert "It delivers to notify:phone." in added.stdout
    assert home.lines("schedule", "change", "1", "--to", "default")[0]["to"] == []
    assert home.lines("hook", "add", "door", "tell me", "--to", "page")[0]["to"] == ["page"]
    assert home.lines("briefing", "--every", "day", "--to", "json")[0]["to"] == ["notify:json"]
    refused = home.run("watch", "add", "a.log", "tell me", "--to", "ntfy://127.0.0.1:1/hush")
    assert refused.returncode == 2
    assert "Choose from page, notify, notify:phone, notify:json" in refused.stderr
    assert "hush" not in refused.stderr
    home.set(notify="")
    assert (
        "Schedule 3 delivers to notify:json, which is gone" in home.run("doctor", "--quick").stdout
    )


def test_the_api_and_the_form_choose(home, phone):
    with Served(home) as server, chromium() as browser:
        wrong = server.http.post("/api/schedules", json={"when": "at 9", "task": "x", "to": ["y"]})
        assert wrong.status_code == 400
        page = browser.new_page()
        page.goto(server.post("/api/sign-in-links")["url"])
        page.get_by_role("link", name="Schedules").click()
        page.get_by_role("button", name="New schedule").click()
        page.get_by_role("textbox", name="Task").fill("tea")
        page.get_by_role("textbox", name="When").fill("in 2 hours")
        page.get_by_label("Deliver to").select_option(label="phone")
        page.get_by_role("button", name="Schedule", exact=True).click()
        expect(page.get_by_text("· phone")).to_be_visible()
        assert server.get("/api/schedules")[0]["to"] == ["notify:phone"]
        page.get_by_role("button", name="Edit").click()
        page.get_by_label("Deliver to").select_option(label="Only this page")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("· Only this page")).to_be_visible()
        assert server.get("/api/schedules")[0]["to"] == ["page"]


def test_doctor_sends_nothing_and_a_test_does(home, phone):
    dead = f"ntfy://me:hunter2@127.0.0.1:{free_port()}/quiet"
    home.set(notify=f"phone={phone.address} dead={dead} nosuch://hush")

    def findings():
        return [each for each in home.lines("doctor", "--quick") if each["topic"] == "notify"]

    assert [each["level"] for each in findings()] == ["ok", "ok", "problem"]
    assert phone.texts == []
    tested = home.run("notify", "test")
    assert tested.returncode == 1
    assert tested.stdout.startswith("phone: sent\ndead: A Connection error")
    assert len(phone.texts) == 1
    after = findings()
    assert "dead: The last try failed" in after[1]["text"]
    shown = tested.stdout + tested.stderr + str(after) + home.run("notify", "list").stdout
    assert not [secret for secret in ("hunter2", "quiet", "hush", phone.name) if secret in shown]


def test_addresses_are_named_and_masked(home):
    mail = "mailtos://ana:pass%40word@mail.example?to=a@x.test,b@x.test"
    home.write("../config.toml", f'notify = ["ntfy://h/reminders", "ntfy://h/b", "Ana={mail}"]')
    assert home.settings.notify_addresses == {
        "ntfy": "ntfy://h/reminders",
        "ntfy-2": "ntfy://h/b",
        "ana": mail,
    }
    masked = Redactor(home.settings.secrets)("ntfy://h/reminders pass@word reminders mail.example")
    assert masked == "[secret] [secret] reminders mail.example"


@pytest.mark.parametrize("bad", ["hush", "ntfy://h/my hush", "a=ntfy://hush a=ntfy://h/b"])
def test_a_bad_setting_is_refused_without_being_quoted(home, bad):
    home.set(notify=bad)
    with pytest.raises(UsageError, match="LODGER_NOTIFY") as refusal:
        _ = home.settings
    assert "hush" not in str(refusal.value)
