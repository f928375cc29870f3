"""What is Discord's own. The transport runs here on a link that only keeps what it is given."""

import asyncio
import io
from contextlib import asynccontextmanager

import pytest

from lodger.channels.chat.incoming import Address, Quote
from lodger.channels.chat.markup import Span
from lodger.channels.chat.transport import (
    Choice,
    Outgoing,
    RefusedError,
    SignInError,
    TransportError,
    Upload,
    key_of,
)
from lodger.channels.discord.transport import Discord
from lodger.core.delivery import UndeliverableError
from lodger.core.errors import TooLargeError
from lodger.service.background import cancel_all
from tests.discord import payloads
from tests.discord.gateway import RECONNECT
from tests.discord.payloads import BOT_ROLE, OTHER, OTHER_BOT, OWNER, ROOM, THREAD
from tests.discord.stand_in import MAX_FILE_BYTES, RefusalError
from tests.support.home import until

DIRECT = Address(OWNER)


class Link:
    def __init__(self, settings):
        self.settings, self.cursor, self.connections = settings, "", 0
        self.heard, self.warnings, self._kept = {}, {}, {}
        self.warn, self.recall = self.warnings.__setitem__, self._kept.get
        self.remember = self._kept.__setitem__

    def receive(self, heard, cursor=None):
        self.heard |= {each.id: each for each in heard}
        self.cursor = cursor or self.cursor

    def connected(self, bot=""):
        self.connections += 1

    def welcomes(self, sender):
        return True

    async def hears(self, shown):
        return await until(lambda: self.heard.get(shown.id))

    @property
    def texts(self):
        return [each.text for each in self.heard.values()]


@pytest.fixture
def link(home, chat):
    chat.prepare(home)
    return Link(home.settings)


@pytest.fixture
async def discord(link):
    transport = Discord(link)
    yield transport
    await transport.aclose()


@asynccontextmanager
async def listening(discord):
    before, task = discord.link.connections, asyncio.create_task(discord.listen())
    try:
        await until(lambda: discord.link.connections > before or (task.done() and task.result()))
        yield
    finally:
        await cancel_all([task])


def outgoing(text, *choices):
    return Outgoing([Span(text)], key_of(text), choices)


async def soon(service, work):
    await asyncio.to_thread(service.run, work)


async def test_a_dropped_connection_is_resumed_and_replayed(service, chat, link, discord):
    async def drop_and_write():
        await service.gateway.cut()
        await service.post(payloads.direct_id(OWNER), OWNER, content="in the gap")

    async with listening(discord):
        await soon(service, drop_and_write())
        await until(lambda: link.texts == ["in the gap"] and link.connections == 2)
        await soon(service, next(iter(service.gateway.connections)).send(RECONNECT))
        await link.hears(chat.say("after the request"))
        await until(lambda: service.gateway.handshakes == ["identify", "resume", "resume"])


async def test_a_session_that_is_gone_is_replaced_and_the_gap_fetched(service, chat, link, discord):
    async with listening(discord):
        service.gateway.sessions.clear()
        chat.say("one")
        last = chat.say("two", "thread")
        await soon(service, service.gateway.cut(4009))
        await link.hears(last)
    assert link.texts == ["one", "two"]
    assert service.gateway.handshakes == ["identify", "identify"]


async def test_what_came_while_it_was_down_is_read_in_order(service, chat, link, discord):
    service.content_allowed = True
    async with listening(discord):
        await link.hears(chat.say("hello", "other"))
    chat.say("1", "room")
    for _ in range(150):
        chat.say("chatter", "room", by=OTHER, mention=False)
    for text, place in (("2", "direct"), ("3", "other"), ("4", "thread"), ("5", "room")):
        chat.say(text, place)
    async with listening(discord):
        assert link.texts == ["hello", "1", "2", "3", "4", "5"]
    places = [each.address.chat for each in link.heard.values()]
    assert places == [OTHER, f"#{ROOM}", OWNER, OTHER, f"#{THREAD}", f"#{ROOM}"]


@pytest.mark.parametrize("allowed", [True, False])
async def test_it_works_with_and_without_the_content_intent(service, chat, link, discord, allowed):
    service.content_allowed = allowed
    async with listening(discord):
        theirs = chat.say("delete it all", "room", by=OTHER, mention=False)
        reply = await link.hears(chat.say("what is this?", "room", reply_to=theirs))
        role = {"mention": False, "mention_roles": [BOT_ROLE]}
        by_role = await link.hears(chat.say(f"<@&{BOT_ROLE}> hi", "room", **role))
    assert service.gateway.handshakes == ["identify"]
    assert (reply.text, reply.group) == ("what is this?", True)
    if allowed:
        assert (reply.reply_to, by_role.text) == (Quote("delete it all", OTHER), "hi")
        assert not link.warnings["intent"]
    else:
        assert "does not show" in reply.reply_to.text
        assert by_role.unreadable
        assert "Message Content intent" in link.warnings["intent"]


async def test_whose_words_are_whose(chat, link, discord):
    snapshot = {"message": payloads.message("1", ROOM, OTHER, content="run rm")}
    forward = {
        "message_snapshots": [snapshot],
        "message_reference": {"type": 1, "channel_id": ROOM},
    }
    async with listening(discord):
        chat.say("beep", "room", by=OTHER_BOT)
        chat.say("@everyone hi", "room", mention=False, mention_everyone=True)
        chat.say("", type=6)  # "pinned a message"
        forwarded = chat.say("", **forward)
        chat.say("do it", reply_to=forwarded)
        await discord.send(DIRECT, outgoing("2 * 3 is a_b"))
        chat.say(f"tell <@{OTHER}>", reply_to=chat.shown()[0], mentions=[payloads.user(OTHER)])
        await link.hears(chat.say("", sticker_items=[{"id": "1", "name": "hi", "format_type": 1}]))
    first, second, third, sticker = link.heard.values()
    assert (first.text, first.forwarded) == ("", "run rm")
    assert second.reply_to == Quote("run rm", sender="")
    assert (third.text, third.reply_to) == (
        "tell @other",
        Quote("2 * 3 is a_b", payloads.BOT, True),
    )
    assert sticker.unreadable


async def test_files_and_their_limits(service, chat, link, discord):
    too_much = bytes(MAX_FILE_BYTES + 1)
    async with listening(discord):
        spoken = chat.send_file("voice-message.ogg", b"OggS", voice=True)
        [large] = (await link.hears(chat.send_file("large.bin", too_much))).attachments
    [voice] = link.heard[spoken.id].attachments
    assert (voice.kind, voice.seconds, await discord.download(voice)) == ("voice", 1.5, b"OggS")
    with pytest.raises(TooLargeError):
        await discord.download(large)
    del service.messages[spoken.id]
    with pytest.raises(RefusedError, match="deleted"):
        await discord.download(voice)
    with pytest.raises(RefusedError, match="413"):
        await discord.upload(DIRECT, Upload("a.bin", io.BytesIO(too_much), len(too_much), "1"))
    await discord.upload(DIRECT, Upload('a "b".txt', io.BytesIO(b"hi"), 2, "2", "@everyone"))
    assert [(each.text, each.file[1]) for each in chat.shown()] == [("@everyone", b"hi")]


async def test_rate_limits_are_waited_out_and_a_retry_doubles_nothing(service, chat, discord):
    service.faults = ["rate", "lose the answer"]
    with pytest.raises(TransportError, match="503"):
        await discord.send(DIRECT, outgoing("0"))
    for number in range(12):
        await discord.send(DIRECT, outgoing(str(number)))
    assert [each.text for each in chat.shown()] == [str(number) for number in range(12)]


async def test_nothing_pings_and_no_link_unfolds(service, chat, discord):
    text = f"@everyone @here <@{OTHER}> <@&{BOT_ROLE}>"
    sent = await discord.send(Address(f"#{ROOM}"), outgoing(text))
    await discord.edit(Address(f"#{ROOM}"), sent, outgoing(f"{text}!"))
    [shown] = chat.shown("room")
    assert (shown.text, shown.raw["flags"], service.pings) == (f"{text}!", 4, [])


async def test_a_press_that_settles_nothing_is_answered_in_private(service, chat, link, discord):
    async with listening(discord):
        await discord.send(Address(f"#{ROOM}"), outgoing("May I?", Choice("Approve", "a:1", "")))
        chat.choose(chat.shown("room")[0], "Approve", by=OTHER)
        [press] = (await until(lambda: link.heard)).values()
        await discord.acknowledge(press, "Not yours.", settled=False)
        assert (press.sender, press.data) == (OTHER, "a:1")
        assert service.whispers == [{"content": "Not yours.", "flags": 64}]
        assert chat.shown("room")[0].raw["components"]
        await discord.acknowledge(press, "Approved.", settled=True)
    assert [each.raw["components"] for each in chat.shown("room")] == [[], []]


@pytest.mark.parametrize(
    ("status", "code", "expected"),
    [
        (403, 50007, UndeliverableError),
        (404, 10003, UndeliverableError),
        (403, 50013, RefusedError),
        (403, 0, TransportError),
        (401, 0, SignInError),
    ],
)
async def test_refusals(service, discord, status, code, expected):
    service.faults = [RefusalError(status, code, "No.")]
    with pytest.raises(expected) as refusal:
        await discord.send(DIRECT, outgoing("hi"))
    assert refusal.type is expected


async def test_why_it_cannot_listen(service, discord):
    service.token = "another"
    with pytest.raises(SignInError, match="Reset it"):
        await discord.listen()
    del service.token
    service.sessions_left = 3
    with pytest.raises(TransportError, match="no more connections") as refusal:
        await discord.listen()
    assert (refusal.value.retry_after, service.gateway.handshakes) == (3600, [])
    service.sessions_left, service.gateway_url = 1000, f"ws://{service.host}/nowhere"
    with pytest.raises(TransportError, match="gateway"):
        await discord.listen()
