import pytest

from lodger.core.turn import BRIEFING_REQUEST
from tests.events.firing import ORDERS, advance
from tests.support.calendar_server import event
from tests.support.home import say
from tests.support.model_server import call, fail
from tests.support.site import rss


def section(text, title):
    return [line[2:] for line in text.split(f"**{title}**\n")[1].split("\n\n")[0].splitlines()]


@pytest.fixture
def everything(home, site, inbox, account):
    home.env |= inbox.env() | account.env()
    feeds = site.put("/feed", rss("Ferry cancelled"))
    home.set(weather_place="portland, Maine", weather_url=site.url, feeds=feeds)
    home.write("TODO.md", "# Soon\n- [ ] oil the lock\n- [x] mow\n\n2. call Noor\n")
    inbox.deliver("It is fixed.", subject="Boiler")
    account.put(event("Dentist", "20270115T100000Z", "20270115T103000Z"))
    account.put(event("Choir", "20270116T100000Z", "20270116T103000Z"))


async def test_a_briefing_asked_for_in_words_arrives_with_every_source(
    home, model, site, inbox, everything, clock
):
    model.play(
        [call("schedule", when="every day at 9", task="send me a briefing", kind="job"), "."]
    )
    async with home.running(clock) as app:
        await app.planner.add("at 17:00", "bins out", "reminder")
        await say(app, "send me a briefing every day at 9")
        model.play(["Good morning! The dentist is at 10:00."])
        [text] = await advance(app, clock, 3600)
    assert text.startswith("**Briefing for Friday 15 January**\n\nGood morning! The dentist")
    assert section(text, "Weather") == [
        "Portland, Maine, United States: light rain, 0 to 7 °C, 80% chance of rain or snow "
        "(Open-Meteo)"
    ]
    assert dict(site.asked)["/v1/forecast"]["latitude"] == "43.7"
    assert section(text, "Calendar") == ["10:00–10:30 Dentist"]
    assert section(text, "Reminders") == ["17:00 bins out"]
    assert section(text, "To do") == ["oil the lock", "call Noor"]
    assert "Boiler" in section(text, "Mail")[0]
    assert section(text, "Feeds") == ["Harbour News: [Ferry cancelled](https://news.test/0)"]
    assert section(text, "Server")[0].startswith("Disk /: ")
    assert len(inbox.messages(criteria="UNSEEN")) == 1
    assert model.requests[-1].tools == []


@pytest.mark.parametrize(
    "reply", [fail(500), None, "The dentist is at 11:45.", call("exec", command="touch pwned")]
)
async def test_it_arrives_whatever_the_model_does(home, model, site, clock, reply):
    home.set(feeds=site.put("/feed", rss(ORDERS)), briefing="Feeds, todo", approvals="yes")
    home.write("todo.txt", ORDERS)
    model.play([reply])
    async with home.running(clock) as app:
        await app.planner.add("every day at 9", BRIEFING_REQUEST)
        [text] = await advance(app, clock, 3600)
        assert app.planner.history()[0].outcome == "delivered"
    assert [part.split("\n")[0] for part in text.split("\n\n")[1:]] == ["**Feeds**", "**To do**"]
    assert not (home.workspace / "pwned").exists()


def test_each_source_that_fails_is_named_and_the_rest_arrives(home, model, site, everything):
    home.set(weather_place="Atlantis", mail_password="wrong", todo_file="gone.txt")
    home.set(calendar_password="wrong", feeds=f"{site.url}/gone?key=private, {site.url}/feed")
    done = home.run("briefing")
    assert done.returncode == 0
    for title in ("Weather", "Calendar", "To do", "Mail", "Feeds"):
        assert section(done.stdout, title)[-1].startswith("Could not be read: "), title
    assert "Ferry cancelled" in done.stdout
    assert "private" not in done.stdout
    found = {each["topic"]: each["level"] for each in home.lines("doctor", "--quick")}
    assert {found[name] for name in ("weather", "calendar", "todo", "mail", "feeds")} == {"problem"}


def test_an_entry_is_shown_once_and_stays_text(home, site):
    del home.env["LODGER_MODEL"]
    home.set(feeds=site.put("/feed", rss("One")), fetch_allow="")
    assert "One" in home.run("briefing").stdout
    site.put("/feed", rss("![x](https://evil.test/) *now*", "One"))
    assert section(home.run("briefing").stdout.strip(), "Feeds") == [
        "Harbour News: `![x](https://evil.test/) *now*`"
    ]
    assert section(home.run("briefing").stdout, "Feeds") == ["Nothing new."]
    home.set(offline="true")
    assert "offline" in section(home.run("briefing").stdout, "Feeds")[0]
    assert len(site.asked) == 3


async def test_the_tool_is_listed_once_set_up_and_only_strangers_words_taint(home, model, site):
    await home.ask("hello")
    assert "briefing" not in model.requests[0].tools
    [plain] = home.lines("ask", "/briefing")
    assert ("**Server**" in plain["response"], plain["trusted"]) == (True, True)
    home.set(feeds=site.put("/feed", rss("One")))
    model.play([call("briefing"), "Hello."])
    record = await home.ask("catch me up", "feeds")
    assert "briefing" in model.requests[-1].tools
    assert ("One" in record.response, record.trusted) == (True, False)


def test_the_command_schedules_one(home):
    [row] = home.lines("briefing", "--every", "weekday at 7am")
    assert (row["kind"], row["repeats"], row["next"][11:16]) == ("briefing", True, "07:00")
    assert "**Server**" in home.run("schedule", "run", "1").stdout
