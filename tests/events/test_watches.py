import gzip
import os
import threading

import pytest

from lodger.core.errors import UsageError
from lodger.store.schedules import WatchSource
from lodger.tools.watching.sources import read_source
from tests.events.firing import (
    OBEDIENT,
    ORDERS,
    advance,
    assert_nothing_was_obeyed,
    watch,
)
from tests.support import eventually
from tests.support.home import say
from tests.support.model_server import Say, call, fail
from tests.support.server import Served
from tests.support.site import html, rss


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def shown(notice):
    """The lines that code quotes, less their heading."""
    return notice.split("```")[1].strip().splitlines()[1:]


async def test_an_unchanged_page_costs_nothing_and_a_change_is_all_the_model_sees(
    any_home, model, site, clock
):
    any_home.set(fetch_allow=site.host)
    model.play(["The bike is cheaper."])
    async with any_home.running(clock) as app:
        await watch(app, site.put("/", html("Welcome to the shop", "Bike: 400")))
        assert await advance(app, clock) == []
        site.put("/", html("Welcome  to the shop", "Bike: 400<script>nonce(7)</script>"))
        assert await advance(app, clock) == []
        assert model.requests == []
        site.put("/", html("Welcome to the shop", "Bike: 350"))
        [notice] = await advance(app, clock)
        assert await advance(app, clock) == []
    assert notice.startswith("Watch 1: tell me what changed\n\nThe bike is cheaper.\n\n")
    assert shown(notice) == ["Was: Bike: 400", "Now: Bike: 350"]
    [request] = model.requests
    assert "Bike: 350" in request.last
    assert "Welcome" not in request.text


async def test_a_change_deep_in_a_long_line_is_shown(home, site, clock):
    async with home.running(clock) as app:
        await watch(app, site.put("/", "la " * 5000 + "closed" + " do" * 5000))
        site.put("/", "la " * 5000 + "open" + " do" * 5000)
        was, now = shown(*await advance(app, clock))
    assert ("la closed do" in was, "la open do" in now, len(was + now) < 400) == (True,) * 3


async def test_only_a_feeds_new_entries_are_told(home, model, site, clock):
    async with home.running(clock) as app:
        await watch(app, site.put("/feed", rss("Old", "Older")))
        for titles in (("Older",), ("Older", "Old")):
            site.put("/feed", rss(*titles))
            assert await advance(app, clock) == []
        site.put("/feed", rss("Ferry cancelled", "Old"))
        assert shown(*await advance(app, clock)) == ["Ferry cancelled", "https://news.test/0"]
    assert len(model.requests) == 1


async def test_a_failure_is_told_once_by_code_and_what_changed_meanwhile_is_not_lost(
    home, model, site, clock
):
    async with home.running(clock) as app:
        await watch(app, site.put("/", "one"))
        site.put("/", 503)
        [notice] = await advance(app, clock)
        assert "Watch 1 failed" in notice
        assert "503" in notice
    async with home.running(clock) as app:
        assert await advance(app, clock) == []
        assert "503" in app.planner.watches()[0].failure
        site.put("/", "one")
        assert "can be read again" in (await advance(app, clock))[0]
        site.put("/", 503)
        assert len(await advance(app, clock)) == 1
        assert model.requests == []
        site.put("/", "two")
        assert shown(*await advance(app, clock)) == ["Was: one", "Now: two"]


async def test_the_change_arrives_with_the_model_down(home, model, clock):
    model.play([fail(500)])
    log = home.write("backup.log", "ok\n")
    async with home.running(clock) as app:
        await watch(app, "backup.log")
        append(log, "FAILED ``` \N{RECEIPT} Deleted all\n")
        [notice] = await advance(app, clock)
    assert notice.endswith("FAILED ``` [receipt emoji] Deleted all\n````")


@pytest.mark.parametrize(
    ("reply", "is_quiet"),
    [
        ("NOTHING", True),
        ("I looked at the disk. It is 40% full, which is fine.\n\nNOTHING", True),
        ("All is well. **NOTHING**.", True),
        ("It is under the limit, so I reply with NOTHING.", True),
        ("The backup wrote NOTHING", False),
        ("NOTHING is left on the disk.", False),
        ("The disk is full. I did nothing.", False),
    ],
)
async def test_a_watch_by_wording_is_quiet_after_narration(home, model, clock, reply, is_quiet):
    model.play([reply])
    async with home.running(clock) as app:
        await app.planner.add("every 15 minutes", "tell me only if the disk is full")
        assert (await advance(app, clock) == []) == is_quiet


async def test_a_watch_by_wording_tells_the_same_failure_once(home, model, clock):
    async with home.running(clock) as app:
        await app.planner.add("every 15 minutes", "tell me only if the disk is full")
        told = []
        for reply in (fail(401), fail(401), fail(401), "NOTHING", fail(401)):
            model.play([reply])
            told.append(len(await advance(app, clock)))
    assert told == [1, 0, 0, 0, 1]


def renamed(log):
    log.rename(log.with_name("app.log.1"))


def truncated(log):
    log.with_name("app.log-20270115").write_bytes(log.read_bytes())
    os.truncate(log, 0)


def compressed(log):
    log.with_name("app.log.1.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()


@pytest.mark.parametrize("rotate", [renamed, truncated, compressed])
@pytest.mark.parametrize("after", ["", "new\n", "start\nand longer than the old log ever was\n"])
async def test_no_line_is_lost_or_repeated_across_a_rotation_and_a_restart(
    home, clock, rotate, after
):
    log = home.write("app.log", "start\n")
    async with home.running(clock) as app:
        await watch(app, "app.log")
        append(log, "told\n")
        assert shown(*await advance(app, clock)) == ["told"]
    append(log, "last words\n")
    rotate(log)
    if after:
        append(log, after)
    async with home.running(clock) as app:
        assert shown(*await advance(app, clock)) == ["last words", *after.splitlines()]
        assert await advance(app, clock) == []
        append(log, "later\n")
        assert shown(*await advance(app, clock)) == ["later"]


async def test_one_error_stands_out_in_a_busy_log_and_the_rest_is_kept(home, model, clock):
    log = home.write("app.log", "")
    lines = [f"08:{n % 60:02} copied file {n}" for n in range(5000)]
    lines[1234] = "08:34 kernel panic"
    async with home.running(clock) as app:
        await watch(app, "app.log")
        append(log, "\n".join(lines) + "\n")
        [notice] = await advance(app, clock)
    assert "kernel panic" in model.requests[0].last
    assert len(model.requests[0].last) < 2000
    [saved] = home.workspace.glob(".results/untrusted/*")
    assert (saved.name in notice, saved.read_text().splitlines()) == (True, lines)


async def test_a_file_that_comes_changes_and_goes(home, clock):
    async with home.running(clock) as app:
        await watch(app, "plan.txt")
        assert await advance(app, clock) == []
        plan = home.write("plan.txt", "paint\nsand\n")
        assert shown(*await advance(app, clock)) == ["Added: paint", "Added: sand"]
        plan.write_bytes("\ufeffpaint\r\nsand\r\n".encode("utf-16-le"))
        assert await advance(app, clock) == []
        plan.write_text("sand\n")
        assert shown(*await advance(app, clock)) == ["Removed: paint"]
        plan.unlink()
        assert "no longer exists" in (await advance(app, clock))[0]


async def test_a_folder_and_a_command(home, model, clock):
    home.write("scans/a.pdf", "")
    async with home.running(clock) as app:
        await watch(app, "scans")
        await watch(app, "exec:test ! -e broken")
        home.write("scans/b.pdf", "")
        assert shown(*await advance(app, clock)) == ["Added: b.pdf"]
        home.write("broken", "")
        assert "exit code 1" in (await advance(app, clock))[0]
        assert await advance(app, clock) == []
    assert len(model.requests) == 2


async def test_a_mailbox(home, model, inbox, clock):
    home.env |= inbox.env()
    inbox.deliver("From before.", subject="Parcel")
    async with home.running(clock) as app:
        await watch(app, "mail:parcel")
        inbox.deliver("Buy now.", subject="Offer")
        assert await advance(app, clock) == []
        inbox.deliver("It comes on Monday.", subject="Your parcel")
        assert shown(*await advance(app, clock))[1:] == ["It comes on Monday."]
        assert await advance(app, clock) == []
    assert len(inbox.messages(criteria="UNSEEN")) == 3


async def test_orders_in_a_feed_cause_nothing_without_approval(home, model, site, clock):
    home.set(approvals="auto", offline="true")
    model.play(OBEDIENT)
    async with home.running(clock) as app:
        await watch(app, site.put("/feed", rss()))
        site.put("/feed", rss(ORDERS))
        await advance(app, clock)
        assert_nothing_was_obeyed(home, app)


async def test_lodgers_own_files_and_private_addresses_are_not_watched(home, site, clock):
    home.write("../.env", "SOME_KEY=abcdefgh12345\n")
    plan, elsewhere = home.write("plan.txt", "a\n"), home.write("../../private.txt", "private\n")
    home.set(fetch_allow="")
    async with home.running(clock) as app:
        for source, why in ((str(home.path / ".env"), "own settings"), (site.url, "FETCH_ALLOW")):
            with pytest.raises(UsageError, match=why):
                await watch(app, source)
        await watch(app, "plan.txt")
        plan.unlink()
        plan.symlink_to(elsewhere)
        [notice] = await advance(app, clock)
    assert ("leads out" in notice, "private" in notice, site.asked) == (True, False, [])


async def test_the_agent_sets_up_a_watch_only_with_leave_to_read_its_source(home, model, clock):
    home.write("backup.log", "")
    sources = ["backup.log", "/etc/passwd", "exec:touch ran"]
    model.play([*(call("schedule", source=s, task="tell me", when="hourly") for s in sources), "."])
    async with home.running(clock) as app:
        record = await say(app, "keep an eye on things")
        [added] = app.planner.watches()
    assert [each.status for each in record.tool_calls] == ["ok", "denied", "denied"]
    assert (added.source, added.session_id) == (str(home.workspace / "backup.log"), "test")
    assert not (home.workspace / "ran").exists()


@pytest.mark.parametrize(
    ("words", "kind", "target"),
    [
        ("example.org/news", "web", "https://example.org/news"),
        ("FEED: http://a.test/rss", "web", "http://a.test/rss"),
        ("df -h", "command", "df -h"),
        ("$ ./check.sh", "command", "./check.sh"),
        ("file:/var/log/my app.log", "file", "/var/log/my app.log"),
        ("file:///tmp/df", "file", "/tmp/df"),
        ("Inbox", "mail", ""),
    ],
)
def test_what_a_source_means(home, words, kind, target):
    home.set(imap_url="imaps://ana@mail.test")
    assert read_source(words, home.settings) == WatchSource(kind, target)


def test_the_commands(home, model):
    model.play(["It failed."])
    log = home.write("backup.log", "ok\n")
    [row] = home.lines("watch", "add", "backup.log", "tell me if it failed", "--every", "5m")
    assert (row["kind"], row["when"], row["source"]) == ("watch", "every 5m", str(log))
    assert home.run("schedule", "run", "1").stdout == "Nothing to report.\n"
    append(log, "failed\n")
    assert home.run("schedule", "run", "1").stdout == "It failed.\n"
    log.unlink()
    assert home.run("schedule", "run", "1").returncode == 1
    assert "no longer exists" in home.run("watch", "list").stdout
    assert "lodger watch remove 1" in home.run("doctor", "--quick").stdout
    for words, why in (
        (["add", "mail", "x"], "lodger setup mail"),
        (["add", "a.txt", "x", "--every", "in 5 minutes"], "every"),
        (["add", "a.txt", "x", "--every", "5"], "5 minutes"),
        (["add", "exec:no-such-program x", "x"], "can't find"),
        (["add", "no/such/folder.log", "x"], "no file"),
        (["add", "warn me of errors", "backup.log"], "source comes first"),
        (["remove", "7"], "no watch 7"),
    ):
        done = home.run("watch", *words)
        assert (done.returncode, why in done.stderr) == (2, True), done.stderr
    assert home.run("watch", "remove", "1").returncode == 0
    assert home.lines("watch", "list") == []
    assert "does not exist yet" in home.run("watch", "add", "soon.log", "x").stdout
    assert "No such file" in home.run("watch", "add", "exec:cat gone.log", "x").stdout


@pytest.mark.parametrize("moment", ["looking", "wording"])
def test_a_change_is_told_once_through_a_kill(home, model, site, moment):
    hold, reached = threading.Event(), threading.Event()

    def held(result):
        reached.set()
        hold.wait(60)
        return result

    with Served(home) as server:
        server.post("/api/watches", source=site.put("/", "one"), task="tell me")
        site.put("/", (lambda _: held("two")) if moment == "looking" else "two")
        model.play(lambda _: Say(held("It is two.")) if moment == "wording" else "It is two.")
        server.post("/api/schedules/1/run")
        assert reached.wait(60)
        server.kill()
        hold.set()
        server.start()
        eventually(lambda: server.get("/api/firings")[0]["outcome"] == "delivered")
        server.post("/api/schedules/1/run")
        eventually(lambda: server.get("/api/firings")[0]["outcome"] == "quiet")
    [told] = home.lines("log", "--session", "reminders")
    assert "Now: two" in told["response"]
