"""What only a message's formatting holds, and whose words it counts as."""

import json

import pytest

from tests.support import eventually
from tests.support.model_server import call
from tests.telegram.bot_api import GROUP, OWNER, STRANGER

FORWARDED = {"forward_origin": {"type": "hidden_user"}}
LINK = {"type": "text_link", "offset": 7, "length": 4, "url": "https://shop.example/sale"}
LINKED = "🙂 See this now"  # the emoji takes two UTF-16 units


def paragraph(*text):
    return {"type": "paragraph", "text": list(text)}


def is_tainted(channel):
    return channel.do(lambda app: app.store.conversations.recent())[0].tainted


def test_a_rich_message_is_read_whole(home, bot, model, channel):
    link = {"type": "url", "text": {"type": "bold", "text": "map"}, "url": "https://x.test/m"}
    item = {"label": "1.", "has_checkbox": True, "is_checked": True, "blocks": [paragraph("tent")]}
    blocks = [
        {"type": "heading", "size": 1, "text": "Trip"},
        paragraph("See the ", link),
        {"type": "list", "items": [item]},
        {"type": "table", "cells": [[{"text": "day"}, {}, {"text": "km"}]]},
        {"type": "details", "summary": "More", "blocks": [{"type": "new_kind", "text": "later"}]},
        {"type": "document", "document": bot.file(b"eggs", file_name="list.txt")},
    ]
    bot.write(rich_message={"blocks": blocks})
    assert bot.texts(1) == ["Hello."]
    read = "Trip\n\nSee the map (https://x.test/m)\n\n1. [x] tent\n\nday |  | km\n\nMore\nlater"
    assert read in model.requests[0].last
    assert (home.workspace / "uploads" / "list.txt").read_bytes() == b"eggs"


def test_a_command_that_a_rich_message_only_quotes_does_not_run(bot, channel):
    bot.write(rich_message={"blocks": [{"type": "pre", "text": "/version"}]})
    bot.texts(1)
    bot.write(rich_message={"blocks": [{"type": "blockquote", "blocks": [paragraph("/version")]}]})
    bot.texts(2)
    bot.write(rich_message={"blocks": [{"type": "divider"}]})
    first, second, third = bot.texts(3)
    assert (first, second, "can't read" in third) == ("Hello.", "Hello.", True)


@pytest.mark.parametrize("fields", [{}, FORWARDED], ids=["own", "forwarded"])
def test_a_checklist_is_read_with_its_ticks(bot, model, channel, fields):
    tasks = [{"id": 1, "text": "milk", "completion_date": 5}, {"id": 2, "text": "eggs"}]
    bot.write(checklist={"title": "Shop", "tasks": tasks}, **fields)
    bot.texts(1)
    assert "Checklist: Shop\n- [x] milk\n- [ ] eggs" in model.requests[0].last.replace("> ", "")
    assert is_tainted(channel) == bool(fields)


@pytest.mark.parametrize("fields", [{}, FORWARDED], ids=["own", "forwarded"])
def test_a_hidden_address_is_kept_as_its_authors(home, bot, model, unstarted, fields):
    home.set(offline="true")
    model.play([call("web_fetch", url=LINK["url"]), "No luck."])
    unstarted.start()
    bot.write(LINKED, entities=[LINK], **fields)
    said = bot.texts(1)[0]
    assert "See this (https://shop.example/sale) now" in model.requests[0].last
    assert ("You never named shop.example" in said) == bool(fields)


@pytest.mark.parametrize(("author", "tainted"), [(OWNER, False), (STRANGER, True), (None, True)])
def test_a_partial_quotation_is_what_is_replied_to(bot, model, channel, author, tainted):
    whole = {"chat": {"id": OWNER}, "from": {"id": author}, "text": "filler " * 200 + "the bins"}
    source = {"reply_to_message": whole} if author else {"external_reply": {"origin": {}}}
    bot.write("which?", quote={"text": "the bins", "position": 1400}, **source)
    bot.texts(1)
    assert "> the bins" in model.requests[0].last
    assert "filler" not in model.requests[0].last
    assert is_tainted(channel) == tainted


def test_privacy_mode_is_warned_of_while_it_hides_a_group(home, bot, unstarted):
    def becomes(status):
        change = {"chat": {"id": GROUP}, "from": {"id": OWNER}}
        bot.push(my_chat_member=change | {"new_chat_member": {"status": status}})

    bot.privacy_mode = True
    channel = unstarted.start()
    bot.write("hi")
    bot.texts(1)
    assert not channel.status()["warnings"]
    becomes("member")
    assert "/setprivacy" in bot.texts(2)[1]
    assert "/setprivacy" in channel.status()["warnings"][0]
    assert "/setprivacy" in home.run("doctor", "--quick").stdout
    becomes("administrator")
    eventually(lambda: not channel.status()["warnings"])


def test_a_group_from_before_is_warned_of_until_privacy_mode_is_off(bot, unstarted):
    bot.privacy_mode = True
    channel = unstarted.start()
    bot.write("/version", chat=GROUP)
    eventually(lambda: channel.status()["warnings"])
    channel.stop()
    bot.privacy_mode = False
    channel.start()
    eventually(lambda: not channel.status()["warnings"])


def test_what_an_earlier_release_left_in_the_store_is_carried_on(bot, model, channel):
    chat, sender = {"id": OWNER}, {"id": OWNER}
    update = {"update_id": 7, "message": {"chat": chat, "from": sender, "text": "left waiting"}}
    bot.write("/version", chat=GROUP)
    preview = bot.wait("sendMessage")[0].message_id
    left = {
        "telegram:inbox:000000000900": json.dumps(update),
        f"telegram:session:telegram:{OWNER}": "older",
        f"telegram:preview:{GROUP}:{preview}": "",
    }
    eventually(lambda: not channel.do(lambda app: app.store.parcels.count()))
    channel.do(lambda app: [app.store.state.set(*pair) for pair in left.items()])
    channel.stop()
    channel.start()
    assert bot.texts(2)[1] == "Hello."
    assert "left waiting" in model.requests[0].last
    assert channel.do(lambda app: app.store.records.last(1))[0].session_id == "older"
    assert bot.wait("deleteMessage")[0].params == {"chat_id": GROUP, "message_id": preview}
