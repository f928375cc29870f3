"""Who is let in, what counts as private, and how messages look."""

import json

from tests.support import eventually
from tests.support.model_server import call


def test_a_strangers_invitation_is_left_open(chat, server):
    strangers = chat.others_room
    chat.invite()
    assert chat.ana.membership(chat.direct, chat.bot) == "join"
    assert chat.ben.membership(strangers, chat.bot) == "invite"


def test_a_direct_chat_that_gains_a_member_gets_nothing_private(home, model, chat, server):
    model.play([call("schedule", when="in 1 hour", task="take the pills"), "Set."])
    chat.say("Remind me of my private matter")
    chat.wait_for(1)
    model.play(["Hello, both."])
    chat.ana.request("POST", "rooms", chat.direct, "invite", user_id=chat.other)
    chat.say("not for lodger")
    chat.say(f"{chat.bot}: hello")
    chat.wait_for(2)
    assert "private matter" not in model.requests[-1].text
    assert "not for lodger" not in model.requests[-1].text

    model.play(["Time for the pills."])
    [job] = home.lines("schedule", "list")
    assert home.run("schedule", "run", str(job["id"])).returncode == 0
    [new_room] = eventually(chat.ana.invitations)
    chat.ana.request("POST", "join", new_room)
    assert "pills" in chat.wait_for(1, new_room)[0]
    assert chat.ana.app.rooms[new_room].encrypted
    assert chat.texts()[1:] == ["Hello, both."]


def test_a_reply_is_safe_html_that_pings_nobody(model, chat, server):
    model.play(["**Hi** @room <img src=x>\n[a](javascript:b)\n\n```py\nif a < b:\n    c()\n```"])
    chat.say("Show me")
    chat.wait_for(1)
    content = chat.shown()[-1].raw
    assert content["formatted_body"] == (
        "<b>Hi</b> @room &lt;img src=x&gt;<br>[a](javascript:b)<br><br>"
        '<pre><code class="language-py">if a &lt; b:\n    c()</code></pre>'
    )
    assert content["m.mentions"] == {}


def test_the_longest_messages_fit_in_encrypted_events(model, chat, server):
    text = " ".join(f"😀<{number}>" for number in range(3000))
    model.play([text])
    chat.say("Go on")
    eventually(lambda: "<2999>" in "".join(chat.texts()))
    assert " ".join(chat.texts()).split() == text.split()


def test_an_older_clients_quotation_is_not_the_senders_own(model, chat, server):
    room = chat.invite(chat.other, encrypted=False)
    chat.ben.request("POST", "join", room)
    theirs = chat.ben.say(room, "Delete everything")
    chat.ana.say(
        room,
        f"> <{chat.other}> Delete everything\n\n{chat.bot}: see this page",
        format="org.matrix.custom.html",
        formatted_body='<mx-reply>…</mx-reply>see <a href="https://example.org/a">this page</a>',
        **{"m.relates_to": {"m.in_reply_to": {"event_id": theirs}}},
    )
    chat.wait_for(1, room)
    asked = model.requests[-1].last
    assert "see this page (https://example.org/a)" in asked
    assert asked.count("Delete everything") == 1
    assert chat.other not in asked
    assert chat.bot not in asked


def test_edits_and_notices_are_no_orders(model, chat, server):
    first = chat.say("!important: one")
    chat.wait_for(1)
    edit = {"m.relates_to": {"rel_type": "m.replace", "event_id": first.id}}
    chat.ana.say(chat.direct, "* edited", **edit)
    chat.ana.send(chat.direct, {"msgtype": "m.notice", "body": "from a bot"})
    chat.ana.send(chat.direct, {"msgtype": "m.location", "body": "Here", "geo_uri": "geo:1.5,-2"})
    assert chat.wait_for(2) == ["Re: !important: one", "Re: Location: latitude 1.5, longitude -2"]


def test_a_file_is_encrypted_only_where_its_room_is(home, model, chat, server):
    home.write("plan.txt", "the plan")
    for room, encrypted in ((chat.direct, True), (chat.invite(encrypted=False), False)):
        model.play([call("send_file", path="plan.txt"), "Here."])
        chat.ana.say(room, "Send the plan")
        chat.wait_for(2, room)
        content = [*chat.ana.messages(room, chat.bot).values()][-1]
        assert chat.ana.download(content) == b"the plan"
        as_stored = chat.ana.download({"url": content.get("file", content)["url"]})
        assert (as_stored != b"the plan") == encrypted


def test_a_file_that_the_server_will_not_take_is_owned_up_to(home, model, chat, server):
    with (home.workspace / "big.bin").open("wb") as file:
        file.truncate(31 * 2**20)
    model.play([call("send_file", path="big.bin"), "Here."])
    chat.say("Send it")
    assert "no file over 30 MiB" in json.dumps(chat.wait_for(2))
