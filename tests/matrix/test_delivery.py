"""Nothing is lost or doubled, and what can't be read is owned up to."""

import secrets

from tests.support import eventually


def test_more_than_a_sync_holds_is_read_in_order(chat, server):
    group = chat.invite(chat.other, encrypted=False)

    def talk(word):
        chat.ana.say(group, f"{chat.bot} first {word}")
        for number in range(110):
            chat.ana.request(
                "PUT", "rooms", group, "send", "m.room.message", f"{word}{number}",
                msgtype="m.text", body="chatter",
            )  # fmt: skip
        chat.ana.say(group, f"{chat.bot} last {word}")

    server.kill()
    talk("stop")
    server.start()
    chat.wait_for(2, group)
    with chat.outage():
        talk("outage")
    expected = [f"Re: {end} {word}" for word in ("stop", "outage") for end in ("first", "last")]
    assert chat.wait_for(4, group) == expected


def test_what_follows_an_invitation_is_read_once_lodger_is_back(chat, server):
    server.stop()
    room = chat.ana.create_room()
    chat.ana.say(room, "a note to myself")
    chat.ana.request("POST", "rooms", room, "invite", user_id=chat.bot)
    chat.ana.say(room, "are you there?")
    server.start()
    assert chat.wait_for(1, room) == ["Re: are you there?"]


def test_a_late_key_is_waited_for_even_through_a_kill(chat, server):
    other_room = chat.invite(encrypted=False)
    chat.ana.hold_keys(chat.direct)
    chat.say("early")
    plain = {"msgtype": "m.text", "body": "behind it"}
    chat.ana.request("PUT", "rooms", chat.direct, "send", "m.room.message", "1", **plain)
    chat.ana.say(other_room, "elsewhere")
    assert chat.wait_for(1, other_room) == ["Re: elsewhere"]
    assert chat.texts() == []
    server.kill()
    server.start()
    chat.wait_until_listening(server)
    chat.ana.release_keys()
    assert chat.wait_for(2) == ["Re: early", "Re: behind it"]


def test_a_message_without_a_key_gets_an_honest_answer(model, chat, server):
    chat.ana.hold_keys(chat.direct)
    chat.say("withheld")
    session = chat.ana.events(chat.direct, decrypt=False)[-1]["content"]["session_id"]
    notice = {chat.bot: {"*": {"code": "m.unverified", "session_id": session}}}
    chat.ana.request("PUT", "sendToDevice", "m.room_key.withheld", "1", messages=notice)
    assert "unverified sessions" in chat.wait_for(1)[0]
    chat.ana.hold_keys(chat.direct)
    chat.say("lost")
    assert "I have not acted on it: its key never reached me" in chat.wait_for(2)[1]
    chat.ana.hold_keys(chat.direct)
    chat.say("fine")
    chat.ana.release_keys()
    assert chat.wait_for(3)[2:] == ["Re: fine"]
    assert len(model.requests) == 1


def test_a_send_whose_answer_was_lost_arrives_once(chat, server):
    chat.wire.lose_answer_to = b"/send/m.room.encrypted"
    chat.say("!version")
    chat.say("two")
    eventually(lambda: "Re: two" in chat.texts())
    assert not chat.wire.lose_answer_to
    assert len(chat.texts()) == 2


def test_a_reply_waits_until_its_key_has_gone_out(chat, server):
    chat.wire.refuse = b"/sendToDevice/"
    chat.say("one")
    eventually(lambda: chat.wire.refused)
    chat.wire.refuse = b""
    assert chat.wait_for(1) == ["Re: one"]


def test_malformed_events_stop_nothing(chat, server):
    [keys] = chat.ana.devices_of(chat.bot).values()
    [curve] = (key for name, key in keys.items() if name.startswith("curve25519"))
    broken = {"algorithm": "m.olm.v1.curve25519-aes-sha2", "sender_key": "?"}
    broken["ciphertext"] = {curve: {"type": 0, "body": secrets.token_hex(40)}}
    messages = {chat.bot: {"*": broken}}
    chat.ana.request("PUT", "sendToDevice", "m.room.encrypted", "1", messages=messages)
    chat.ana.send(chat.direct, {"msgtype": "m.text", "body": ["private words"]})
    chat.ana.send(chat.direct, {"msgtype": "m.file", "body": "a", "url": "mxc://../config"})
    file = chat.ana.upload(chat.direct, b"data")["file"] | {"hashes": {"sha256": "AAAA"}}
    chat.ana.send(chat.direct, {"msgtype": "m.file", "body": "b", "file": file})
    chat.say("still there?")
    unreadable, nowhere, spoilt, last = chat.wait_for(4)
    assert "can't read" in unreadable
    assert "does not say where" in nowhere
    assert "can't be decrypted" in spoilt
    assert last == "Re: still there?"
    assert "private words" not in server.log
