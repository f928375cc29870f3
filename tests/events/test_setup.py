from tests.support import calendar_server, mail_servers
from tests.support.site import rss


def answer(home, step, *answers):
    return home.run("setup", step, stdin="\n".join(answers) + "\n")


def test_mail_is_tried_saved_and_removed(home, inbox, smtp):
    servers = (f"imap://127.0.0.1:{inbox.server.port}", f"smtp://127.0.0.1:{smtp.port}")
    refused = answer(home, "mail", inbox.user, *servers, "wrong")
    assert (refused.returncode, "not saved" in refused.stderr) == (2, True)
    assert home.settings.imap_url == ""
    done = answer(home, "mail", inbox.user, *servers, mail_servers.PASSWORD)
    assert f"It works: 0 unread; sends as {inbox.user}" in done.stdout
    assert "sesame" not in (home.path / "config.toml").read_text() + done.stdout
    assert "It works" in answer(home, "mail").stdout
    assert {"level": "ok", "topic": "mail"}.items() <= next(
        each for each in home.lines("doctor", "--quick") if each["topic"] == "mail"
    ).items()
    answer(home, "mail", "none")
    assert (home.settings.imap_url, home.settings.mail_password, smtp.envelopes) == ("", "", [])


def test_a_calendar_on_a_server_and_in_a_file(home, account):
    url = f"http://127.0.0.1:{account.port}/"
    done = answer(home, "calendar", url, account.user, calendar_server.PASSWORD)
    assert "new events go to Home" in done.stdout
    file = home.write("family.ics", calendar_server.ics())
    assert "It works" in answer(home, "calendar", str(file)).stdout
    assert home.settings.calendars == [str(file)]


def test_the_briefing_keeps_each_answer_that_works(home, site):
    home.set(weather_url=site.url)
    home.write("jobs.txt", "paint\n")
    feed = site.put("/feed", rss()) + "?tags=a,b"
    done = answer(home, "briefing", "Portland", feed, "jobs.txt")
    assert done.stdout.count("It works") == 3
    refused = answer(home, "briefing", "none", site.put("/page", "<html>Hello</html>"))
    assert "no RSS or Atom feed" in refused.stderr
    settings = home.settings
    assert (settings.weather_place, settings.feeds, settings.todo_file) == ("", (feed,), "jobs.txt")


def test_the_time_zone_is_checked_and_saved(home):
    refused = answer(home, "timezone", "Europe/Lisbn")
    assert (refused.returncode, "Europe/Lisbon" in refused.stderr) == (2, True)
    assert answer(home, "timezone", "asia/tokyo").returncode == 0
    assert 'timezone = "Asia/Tokyo"' in (home.path / "config.toml").read_text()
