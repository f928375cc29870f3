import json
import logging

import pytest

from tests.support import eventually
from tests.support.server import Served
from tests.telegram.bot_api import GROUP, HANG_UP, TOKEN, flood
from tests.telegram.html_rules import RefusalError

LONG = "\n\n".join(f"Paragraph {n}. " + "word " * 150 + "end" for n in range(14))


def attempts(bot, method):
    return [call for call in bot.attempts if call.method == method]


@pytest.mark.parametrize(
    ("fault", "shown"),
    [
        (HANG_UP, "Can't reach 127.0.0.1"),
        (RefusalError("Bad Gateway", 502), "502"),
        (RefusalError("Conflict: terminated by other getUpdates request", 409), "Another program"),
        (RefusalError("Unauthorized", 401), "LODGER_TELEGRAM_TOKEN"),
        (flood(1), "429"),
    ],
)
def test_a_polling_fault_shows_in_status_until_it_is_over(bot, unstarted, fault, shown):
    bot.faults["getUpdates"] = [fault] * 100
    channel = unstarted.start()
    assert shown in eventually(lambda: channel.status()["fault"])
    assert channel.status()["state"] == "failing"
    bot.faults.clear()
    bot.write("hi")
    assert bot.texts(1) == ["Hello."]
    status = channel.status()
    assert (status["state"], status["fault"]) == ("polling", None)
    assert shown in status["lastFault"]


def test_a_webhook_is_removed_and_its_backlog_kept(bot, unstarted):
    bot.webhook = True
    bot.write("hi")
    unstarted.start()
    assert bot.texts(1) == ["Hello."]


def test_a_flood_wait_is_honoured_and_no_part_comes_twice(bot, model, channel):
    model.play([LONG])
    bot.faults["sendMessage"] = [None, flood(1), None, HANG_UP]
    bot.write("go")
    assert "".join(bot.texts(3)) == LONG
    _, refused, again, *_ = attempts(bot, "sendMessage")
    assert again.at - refused.at >= 1


def test_refused_html_is_resent_plain(bot, model, channel):
    model.play(["**See** [this](https://x.test) & that"])
    bot.faults["sendMessage"] = [RefusalError("Bad Request: Can't Parse Entities")]
    bot.write("go")
    (reply,) = bot.wait("sendMessage")
    assert reply.params["text"] == "See this (https://x.test) & that"
    assert "parse_mode" not in reply.params


def test_a_blocked_bot_gives_up_on_that_reply_only(bot, model, channel):
    model.play(["First.", "Second."])
    bot.faults["sendMessage"] = [RefusalError("Forbidden: bot was blocked by the user", 403)]
    bot.write("one")
    assert "blocked" in eventually(lambda: channel.status()["fault"])
    bot.write("two")
    assert bot.texts(1) == ["Second."]
    eventually(lambda: channel.status()["fault"] is None)


def test_a_reply_follows_a_group_that_became_a_supergroup(bot, channel):
    bot.faults["sendMessage"] = [RefusalError("Bad Request: upgraded", migrate_to_chat_id=GROUP)]
    bot.write("hi", chat=-7)
    assert bot.wait("sendMessage")[0].params["chat_id"] == GROUP


def test_a_redelivered_message_or_command_adds_nothing(bot, model, channel):
    updates = [bot.write("/new"), bot.write("hi")]
    bot.texts(2)
    eventually(lambda: not channel.do(lambda app: app.store.parcels.count()))
    channel.stop()
    for update in updates:
        bot.redeliver(update)
    channel.start()
    bot.write("/version")
    assert bot.texts(3)[2].startswith("lodger ")
    assert len(model.requests) == 1


def test_ids_that_restart_after_an_idle_week_are_new_messages(bot, model, channel):
    bot.next_id = 5000
    first = bot.write("one")
    bot.texts(1)
    bot.write("/version")
    bot.texts(2)
    eventually(lambda: not bot.pending)
    channel.skew, bot.next_id = 8 * 86400, first["update_id"]
    bot.answer("getUpdates", {"offset": 0})  # a rival's poll ends the one that is waiting
    eventually(lambda: "offset" not in attempts(bot, "getUpdates")[-1].params)
    bot.write("two")
    bot.texts(3)
    assert "two" in model.requests[1].last


def test_an_update_is_not_confirmed_while_it_cannot_be_stored(bot, channel):
    channel.do(lambda app: app.store.db.run("PRAGMA query_only = ON"))
    update = bot.write("hi")
    assert "can't be written" in eventually(lambda: channel.status()["fault"])
    assert bot.pending == [update]
    channel.do(lambda app: app.store.db.run("PRAGMA query_only = OFF"))
    assert bot.texts(1) == ["Hello."]


def test_a_confirmed_document_survives_a_kill_during_its_download(home, bot, model):
    bot.downloads_may_go.clear()
    with Served(home) as server:
        bot.write(document=bot.file(b"eggs", file_name="list.txt"))
        bot.wait("getFile")
        eventually(lambda: not bot.pending)
        server.kill()
        bot.downloads_may_go.set()
        server.start()
        assert bot.texts(1) == ["Hello."]
        assert server.get("/api/status")["telegram"]["bot"] == "lodger_test_bot"
    assert (home.workspace / "uploads" / "list.txt").read_bytes() == b"eggs"


def test_the_token_reaches_no_log_status_or_chat(bot, unstarted, caplog):
    caplog.set_level(logging.DEBUG)
    echo = RefusalError(f"no route for /bot{TOKEN}/getFile", 404)
    bot.faults = {"getUpdates": [echo], "getFile": [echo], "sendMessage": [HANG_UP]}
    bot.write(document=bot.file(b"x"))
    bot.write(document=bot.file(b"y"))
    channel = unstarted.start()
    seen = json.dumps([bot.texts(2), channel.status()]) + caplog.text
    assert "no route for" in caplog.text
    assert TOKEN.partition(":")[2] not in seen
