"""All that a row brings with it, shown with the toy's."""

import re
import subprocess

import pytest

from lodger.channels.chat.incoming import Address
from lodger.channels.chat.markup import to_html
from lodger.channels.chat.splitting import messages_of
from tests.chat.contract import ends_as, sees, status
from tests.chat.toy_chat import TOKEN, ToyChat, ToyHarness
from tests.support.server import Served


@pytest.fixture
def chat(home):
    with ToyChat() as server:
        harness = ToyHarness(server)
        harness.prepare(home)
        yield harness


def first_setup(home, chat, token):
    home.env = {name: value for name, value in home.env.items() if not name.startswith("TOY_")}
    setup = home.start("setup", "toy", stdin=subprocess.PIPE, stderr=subprocess.STDOUT)
    setup.stdin.write(f"{chat.server.url}\n{token}\n")
    setup.stdin.close()
    return setup


def test_setup_with_no_server_saves_all_and_a_code_works_once(home, chat, model):
    setup = first_setup(home, chat, TOKEN)
    code = next(f[1] for line in setup.stdout if (f := re.search(r"code (\w{8})\b", line)))
    chat.say(code)
    chat.say(code, "other")
    assert ("lodger restart" in setup.stdout.read(), setup.wait()) == (True, 0)
    welcome = sees(chat, "Paired.").text
    assert home.settings.env["TOY_USERS"] == "ana"
    with Served(home):
        chat.say("hi")
        ends_as(chat, [welcome, "Hello."])
    assert (len(model.requests), chat.shown("other")) == (1, [])


def test_a_refused_token_is_not_saved(home, chat):
    setup = first_setup(home, chat, "the-wrong-token")
    assert ("Toy refuses that token" in setup.stdout.read(), setup.wait()) == (True, 2)
    assert "TOY_TOKEN" not in home.settings.env


def test_a_missing_extra_is_named_and_the_server_still_runs(home, chat):
    without = "append(__import__('dataclasses').replace(ROW, extra='toy', library='not_there'))"
    home.command[-1] = home.command[-1].replace("append(ROW)", without)
    with Served(home) as server:
        assert server.chat("Hi")["response"] == "Hello."
        assert "'.[toy]'" in status(server, chat)["fault"]
    assert "'.[toy]'" in home.run("doctor", "--quick").stdout
    assert "'.[toy]'" in home.run("setup", "toy").stderr


def test_any_id_survives_a_route():
    address = Address("!a%3A:b/c", "$t:1")
    assert Address.of(address.route("toy")) == address


def test_markup_that_takes_room_is_counted_and_loses_no_word():
    address = "https://x.test/" + "a" * 900
    markdown = "**bold** <&> " * 200 + f"[link]({address})"
    parts = messages_of(markdown, 400, lambda spans: len(to_html(spans)))
    assert max(len(to_html(part)) for part in parts) <= 400
    shown = "".join(span.text for part in parts for span in part)
    assert shown == "bold <&> " * 200 + f"link ({address})"
