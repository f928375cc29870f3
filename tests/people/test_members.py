"""Adding, signing in, changing and removing."""

import threading

import httpx2
import pytest
from msgspec import structs

from lodger.app import App
from lodger.config import Settings
from lodger.household.settings import INHERITED
from tests.people.house import Resident
from tests.support import eventually
from tests.support.model_server import Say, call


def sign_in(house, secret):
    return httpx2.post(f"{house.server.url}/api/sign-in", json={"secret": secret}, trust_env=False)


def browser_of(house, row):
    return Resident(house, sign_in(house, row["link"].partition("#code=")[2]).json()["key"], row)


def test_the_commands_work_beside_a_running_server(house):
    (row,) = house.home.lines("people", "add", "Zoë Li", "--timezone", "asia/tokyo")
    assert row["link"].startswith(f"{house.server.url}/#code=")
    zoe = Resident(house, row["token"], row)
    assert zoe.get("/api/me") == {"name": "Zoë Li", "owner": False, "timezone": "Asia/Tokyo"}
    assert zoe.say("Hi")["response"] == "Hello."
    assert "JST" in house.model.requests[-1].last
    (listed,) = house.home.lines("people", "list")
    assert listed["name"] == "Zoë Li"
    assert "token" not in listed
    assert (
        f"Their data is kept in {zoe.home}" in house.home.run("people", "remove", "zoe li").stdout
    )
    assert zoe.http.get("/api/me").status_code == 401
    assert house.home.lines("people", "list", "--all")[-1]["folder"] == str(zoe.home)


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({"name": "ANA"}, 409, "already a member"),
        ({"name": "../x"}, 400, "starts with a letter"),
        ({"name": "a\nb"}, 400, "starts with a letter"),
        ({"name": ""}, 400, "starts with a letter"),
        ({"name": "a" * 33}, 400, "up to 32"),
        ({"name": "Owner"}, 400, "misunderstood"),
        ({"name": "Ben", "timezone": "Europe/Lisbonn"}, 400, "Europe/Lisbon"),
    ],
)
def test_bad_input_adds_nobody(owner, ana, body, status, said):
    answer = owner.http.post("/api/people", json=body)
    assert answer.status_code == status
    assert said in answer.json()["error"]["message"]
    assert len(owner.get("/api/people")) == 1


def test_a_link_works_once_and_a_members_link_is_never_the_owners(house, ana):
    browser = browser_of(house, ana.row)
    assert sign_in(house, ana.row["link"].partition("#code=")[2]).status_code == 401
    second = browser_of(house, ana.row | {"link": browser.post("/api/sign-in-links")["url"]})
    assert second.get("/api/me")["name"] == "Ana"
    key = second.http.headers["authorization"].split()[1]
    assert Resident(house, key.partition(".")[2]).http.get("/api/me").status_code == 401
    second.http.post("/api/sign-out").raise_for_status()
    assert [each.http.get("/api/me").status_code for each in (second, browser)] == [401, 200]


def test_a_new_token_ends_the_old_one_and_its_browsers(house, owner, ana):
    again = owner.post("/api/people/Ana/invitations")
    browser = browser_of(house, again)
    assert again["token"] is None
    assert ana.get("/api/me") == browser.get("/api/me")
    fresh = Resident(house, owner.post("/api/people/Ana/invitations?newToken=true")["token"])
    assert [p.http.get("/api/me").status_code for p in (ana, browser, fresh)] == [401, 401, 200]


def test_removal_ends_everything_and_a_namesake_inherits_nothing(house, owner, ana):
    browser, held = browser_of(house, ana.row), threading.Event()
    ana.do(call("write_file", path="own.txt", content="mine"))
    ana.post("/api/memory", text="I keep bees")
    hook = ana.post("/api/hooks", name="bell", task="Tell me")
    ana.begin(call("delete_file", path="own.txt"))
    house.question()
    with ana.http.stream("GET", "/api/events") as events:
        ana.begin(Say(calls=[("write_file", {"path": "late.txt", "content": "x"})], hold=held))
        eventually(lambda: house.model.busy)
        owner.http.delete("/api/people/Ana").raise_for_status()
        assert [each.http.get("/api/memory").status_code for each in (ana, browser)] == [401, 401]
        events.read()
    assert owner.get("/api/approvals") == []
    assert owner.http.post(f"/hooks/bell?token={hook['token']}").status_code == 401
    namesake = house.add("Ana")
    assert namesake.say("Hi")["response"] == "Hello."  # so the model's one slot is free again
    held.set()
    assert namesake.get("/api/memory") == namesake.get("/api/hooks") == []
    assert len(namesake.get("/api/conversations")) == 1
    assert namesake.use("read_file", path="own.txt")["status"] == "error"
    assert ana.http.get("/api/me").status_code == 401
    assert (ana.workspace / "own.txt").read_text() == "mine"
    assert not (ana.workspace / "late.txt").exists()


def test_two_people_may_give_a_webhook_one_name(owner, ana, ben):
    hooks = [each.post("/api/hooks", name="door", task="Tell me") for each in (ana, ben)]
    assert owner.http.post(f"/hooks/door?token={hooks[1]['token']}", content="x").status_code == 202
    eventually(lambda: ben.get("/api/firings"))
    assert ana.get("/api/firings") == []


def test_a_change_of_settings_holds_without_a_restart(owner, ana):
    change = {"timezone": "Europe/Lisbon", "notify": "phone=json://127.0.0.1:9/topic"}
    assert owner.http.patch("/api/people/Ana", json=change).json()["notify"] == ["phone"]
    eventually(lambda: ana.get("/api/me")["timezone"] == "Europe/Lisbon")
    assert "notify:phone" in ana.get("/api/destinations")
    assert ana.say("Hi")["response"] == "Hello."


def test_a_member_chooses_only_among_the_configured_models(ana):
    assert "only these models" in ana.say("/model openai/dearest")["response"]


async def test_a_setting_that_is_not_listed_stays_the_owners(home):
    home.set(approvals="yes", fetch_allow="nas.lan", weather_place="Porto", token="t" * 20)
    home.env["NICKNAME"] = "Skipper"
    async with App(home.settings) as app:
        theirs = app.household.app_of(app.store.people.add("Ana")).settings
    blank = Settings(home=theirs.home, workspace=theirs.workspace)
    differing = {n for n, value in structs.asdict(theirs).items() if value != getattr(blank, n)}
    assert differing <= {*INHERITED, "env", "member", "timezone"}
    assert "NICKNAME" not in theirs.env


def test_a_member_sees_their_own_usage_and_only_the_models_that_they_may_use(house):
    ida = house.add("Ida")
    house.owner.say("Hello")
    assert ida.get("/api/usage")["months"] == []
    ida.say("Hello")
    assert ida.get("/api/usage")["months"][0]["total"]["turns"] == 1
    assert [each["models"] for each in ida.get("/api/models")["providers"]] == [["openai/scripted"]]
    house.model.key = "a-key-that-lodger-lacks"
    try:
        [model] = eventually(
            lambda: [m for m in ida.get("/api/status")["models"] if m["state"] == "refused"]
        )
    finally:
        house.model.key = ""
    assert "owner's Status page" in model["note"]
