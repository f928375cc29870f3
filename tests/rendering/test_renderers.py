"""No visible character of a reply is lost, and no control code gets out."""

import html
import json
import random
import re

import pytest

from lodger.channels.chat.markup import to_html
from lodger.channels.chat.splitting import messages_of
from lodger.channels.cli.plain_view import PlainView
from lodger.channels.cli.rich_view import RichView
from lodger.core.events import Done, Progress, Text
from lodger.core.record import TurnRecord
from tests.rendering.replies import CONTROL, HOSTILE, SLOW, Reply, composed, samples
from tests.telegram.html_rules import check_text

OWN_CODES = re.compile(r"\x1b\[(?:[\d;]*m|\?25[hl]|[12][AK])")


def done(text):
    return Done(TurnRecord("", "s", "ok", "", 1, "", text, ""))


@pytest.fixture
def terminal(capsys, monkeypatch):
    """What the rich view leaves on a screen of some width."""
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")

    def shown(markdown, width):
        monkeypatch.setenv("COLUMNS", str(width))
        view = RichView()
        view.show(Text(markdown))
        view.close()
        assert not CONTROL.search(OWN_CODES.sub("", capsys.readouterr().out).replace("\r", ""))
        view.show(done(markdown))
        return OWN_CODES.sub("", capsys.readouterr().out)

    return shown


def in_telegram(markdown):
    """The text, and then the addresses and languages that the tags hold."""
    messages = [to_html(message) for message in messages_of(markdown)]
    held = re.findall(r'<(?:a href="|code class="language-)([^"]*)', "".join(messages))
    return "".join(map(check_text, messages)) + html.unescape("".join(held))


@pytest.mark.parametrize("width", [4, 13, 40, 1000])
def test_the_terminal(terminal, width):
    for reply, in_order in samples(25):
        shown = terminal(reply.markdown, width)
        reply.check(shown, in_order and width == 1000)
        assert max(map(len, shown.split("\n"))) <= 7 * width  # one emoji is up to seven


def test_the_terminal_still_formats(terminal):
    markdown = (
        "# Plan\n**Now** [see](https://a.test)\n\n- one two three\n  1. b\n\nx|y\n-|-:\nlong|1"
    )
    assert [line.rstrip() for line in terminal(markdown, 12).splitlines()] == [
        *("Plan", "", "Now see", "(https://a.t", "est)", ""),
        *("• one two", "  three", "  1. b", ""),
        *("x    │  y", "─────┼───", "long │  1"),
    ]


def test_a_remark_is_not_read_as_markup(capsys):
    view = RichView()
    view.show(Progress("[bold]a :smile: b"))
    view.close()
    assert capsys.readouterr().err == "[bold]a :smile: b\n"


@pytest.mark.parametrize("live", [False, True])
async def test_plain_output(capsys, live):
    for reply, _ in samples(100):
        view, text = PlainView(as_json=False, live=live), reply.markdown
        cut = random.Random(text).randrange(len(text))
        for event in (Text(text[:cut]), Text(text[cut:]), done(text)):
            view.show(event)
        Reply(text, CONTROL.split(text)).check(capsys.readouterr().out)


@pytest.mark.parametrize("as_json", [False, True])
async def test_json_output_keeps_its_value(capfd, as_json):
    document = json.dumps({"response": HOSTILE}, ensure_ascii=False)
    PlainView(as_json, live=False, structured=True).show(done(HOSTILE if as_json else document))
    printed = capfd.readouterr().out
    assert not CONTROL.search(printed)
    assert json.loads(printed)["response"] == HOSTILE


def test_telegram():
    for reply, in_order in samples(300):
        reply.check(in_telegram(reply.markdown), in_order)


@pytest.mark.parametrize("first", [0, 100, 200])
def test_telegram_across_many_messages(first):
    replies = [composed(seed) for seed in range(first, first + 40)]
    markdown = "\n\n---\n\n".join(reply.markdown for reply in replies)
    assert len(messages_of(markdown)) > 3
    Reply(markdown, [word for reply in replies for word in reply.words]).check(
        in_telegram(markdown)
    )


@pytest.mark.parametrize("name", SLOW)
def test_markdown_made_to_be_slow_shows_whole(terminal, name):
    """bench/markdown.py times these."""
    reply = Reply(SLOW[name], re.findall(r"[ab]|\[{99}|\*{99}", SLOW[name]))
    reply.check(in_telegram(reply.markdown), in_order=False)
    reply.check(terminal(reply.markdown, 80), in_order=False)
