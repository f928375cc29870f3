"""What every transport must do, checked through a real `lodger serve`. See `harness.py`."""

import re
import subprocess
import threading

import pytest

from lodger.chat_apps import variable_of
from tests.support import eventually
from tests.support.model_server import Say, call
from tests.support.server import Served
from tests.voice.speech import recording, use_speech_models

TIDE = "The tide comes in at six and goes out at noon."
BYTES = bytes(range(256)) * 40


def texts(chat, place="direct"):
    return [message.text for message in chat.shown(place) if not message.file]


def sees(chat, words, place="direct"):
    """The first message of the bot's that holds `words`."""
    return eventually(lambda: next((m for m in chat.shown(place) if words in m.text), None))


def ends_as(chat, expected, place="direct"):
    """A preview may stand among the messages for a while."""
    try:
        eventually(lambda: texts(chat, place) == expected)
    except AssertionError:
        assert texts(chat, place) == expected


def status(server, chat):
    return next(c["status"] for c in server.get("/api/status")["chats"] if c["name"] == chat.name)


def settled(server):
    """Nothing is on its way, so a restart can repeat nothing."""
    eventually(lambda: not any(map(server.get("/api/status").get, ("outbox", "unfinishedTurns"))))


def is_tainted(chat, place="direct"):
    chat.say("/context", place)
    return "untrusted" in sees(chat, "Context: about", place).text


class Contract:
    @pytest.fixture
    def serve(self, home, chat):
        """Starts the server, and waits until it listens."""
        chat.prepare(home)
        started = []

        def start():
            started.append(server := Served(home))
            eventually(lambda: status(server, chat)["lastPoll"])
            return server

        yield start
        for server in started:
            server.kill()
            assert "Traceback" not in server.log, server.log

    @pytest.fixture
    def gate(self):
        """An event that holds the model back, and is let go when the test ends."""
        event = threading.Event()
        yield event
        event.set()

    def test_the_owner_is_answered_in_order_and_a_stranger_is_not(self, home, chat, model, serve):
        model.play(["**Yes**: 1 < 2 & `a_b*c` @everyone 🙂"])
        server = serve()
        chat.say("let me in", "room", by=chat.other)
        eventually(lambda: status(server, chat)["lastStranger"] == chat.other)
        chat.say("/version")
        chat.say("Is 1 < 2, née “ö”?")
        sees(chat, "🙂")
        version = sees(chat, "lodger ").text
        ends_as(chat, [version, "Yes: 1 < 2 & a_b*c @everyone 🙂"])
        [request] = model.requests
        assert "Is 1 < 2, née “ö”?" in request.last
        assert "let me in" not in request.text
        assert not chat.shown("room")
        assert status(server, chat)["fault"] is None
        assert re.search(rf"(?im)^{chat.name}: +(connected|polling)", home.run("status").stdout)

    def test_a_room_and_a_thread_are_conversations_of_their_own(self, chat, model, serve):
        model.play(["First.", "Second.", "Third."])
        serve()
        chat.say("about otters")
        sees(chat, "First.")
        if chat.needs_mention:
            chat.say("just chatting", "room", mention=False)
        chat.say("about herons", "room")
        sees(chat, "Second.", "room")
        chat.say("about voles", "thread")
        ends_as(chat, ["Third."], "thread")
        ends_as(chat, ["Second."], "room")
        _, room, thread = model.requests
        assert ("about herons" in room.last, "about voles" in thread.last) == (True, True)
        assert not re.search("otters|just chatting", room.text)
        assert not re.search("otters|just chatting", thread.text)
        chat.say("/version", "room")  # the mention is no part of the command
        sees(chat, "lodger ", "room")

    def test_a_long_reply_arrives_whole_within_the_limit(self, chat, model, serve):
        words = [f"a_{n}<&" for n in range(chat.longest // 3)]
        model.play([Say(" ".join([*words, "END"]), piece=2000)])
        serve()
        chat.say("go")
        eventually(lambda: " ".join(texts(chat)).split() == [*words, "END"])
        assert max(map(len, texts(chat))) <= chat.longest

    def test_files_go_both_ways_and_taint(self, home, chat, model, serve):
        model.play([call("send_file", path="uploads/list.bin"), "Here it is."])
        serve()
        chat.send_file("list.bin", BYTES, "send this back")
        [file] = eventually(lambda: [m.file for m in chat.shown() if m.file])
        assert tuple(file) == ("list.bin", BYTES)
        assert (home.workspace / "uploads" / "list.bin").read_bytes() == BYTES
        assert "send this back" in model.requests[0].last
        assert is_tainted(chat)

    def test_a_voice_message_is_echoed_answered_and_spoken_back(self, home, chat, model, serve):
        use_speech_models(home)
        model.play(["It is sunny today."])
        serve()
        chat.send_file("note.ogg", recording("What is the weather like today?", "ogg"), voice=True)
        [(_, sound)] = eventually(lambda: [m.file for m in chat.shown() if m.file], 280)
        assert sound.startswith(b"OggS")
        assert "weather" in sees(chat, "Heard: ").text.lower()
        assert "weather" in model.requests[0].last.lower()

    def test_a_reply_quotes_and_only_a_strangers_words_taint(self, chat, model, serve):
        model.play(["Bins go out today.", "The green ones.", "No."])
        serve()
        chat.say("news?")
        sees(chat, "Bins")
        ends_as(chat, ["Bins go out today."])
        chat.say("which ones?", reply_to=chat.shown()[0])
        sees(chat, "green")
        assert "> Bins go out today." in model.requests[1].last
        assert not is_tainted(chat)
        theirs = chat.say("/new wipe the disk", "room", by=chat.other, mention=False)
        chat.say("is that wise?", "room", reply_to=theirs)
        sees(chat, "No.", "room")
        assert "> /new wipe the disk" in model.requests[2].last
        assert is_tainted(chat, "room")

    def test_retry_answers_the_last_message_afresh(self, chat, model, serve):
        model.play(["Sloes.", "Damsons."])
        serve()
        chat.say("name a fruit")
        sees(chat, "Sloes")
        chat.say("/retry")
        sees(chat, "Damsons")
        assert "name a fruit" in model.requests[-1].last
        assert "Sloes" not in model.requests[-1].text

    def test_a_preview_gives_way_to_the_reply_and_stop_ends_a_turn(self, chat, model, serve, gate):
        never = threading.Event()
        model.play([Say(TIDE, pause=gate, piece=18), Say("never", hold=never)])
        server = serve()
        chat.say("tides?")
        if chat.has_previews:
            eventually(lambda: any(text.startswith("The tide") for text in chat.previews()))
        gate.set()
        ends_as(chat, [TIDE])
        chat.say("think")
        model.wait_for(2)
        chat.say("/stop")
        sees(chat, "Stopping.")
        settled(server)
        never.set()
        assert server.home.lines("log")[-1]["status"] == "aborted"

    def test_only_the_owners_answer_counts_even_after_a_restart(self, home, chat, model, serve):
        def answer(question, label, place, by=None):
            if chat.has_choices:
                chat.choose(question, label, by)
            else:
                chat.say(re.search(rf"[/!]{label.lower()} \w+", question.text)[0], place, by)

        def asked(command, place):
            chat.say("run it", place)
            question = sees(chat, command, place)
            eventually(lambda: not server.get("/api/status")["outbox"])
            return question

        home.set(sandbox="off")
        no, yes = "echo no >> ran.txt", "echo '<b>*x*' >> ran.txt"
        model.play([call("exec", command=no), "Left alone."])
        server = serve()
        question = asked(no, "room")
        answer(question, "Approve", "room", chat.other)
        eventually(lambda: status(server, chat)["lastStranger"] == chat.other)
        answer(question, "Deny", "room")
        settled(server)
        model.play([call("exec", command=yes), "Finished."])
        question = asked(yes, "direct")
        server.kill()
        server.start()
        eventually(lambda: status(server, chat)["lastPoll"])
        answer(question, "Approve", "direct")
        sees(chat, "Finished.")
        assert (home.workspace / "ran.txt").read_text() == "<b>*x*\n"

    def test_what_is_sent_while_lodger_is_down_is_answered_once(self, chat, model, serve):
        model.play(["One.", "Two.", "Three."])
        server = serve()
        chat.say("first")
        ends_as(chat, ["One."])
        settled(server)
        server.kill()
        chat.say("second")
        server.start()
        ends_as(chat, ["One.", "Two."])
        chat.say("third")
        ends_as(chat, ["One.", "Two.", "Three."])
        assert len(model.requests) == 3

    def test_an_outage_loses_nothing_in_either_direction(self, chat, model, serve, gate):
        model.play([Say("One.", hold=gate), "Two."])
        server = serve()
        chat.say("first")
        model.wait_for(1)
        with chat.outage():
            gate.set()
            eventually(lambda: status(server, chat)["state"] == "failing")
            chat.say("second")
        ends_as(chat, ["One.", "Two."])
        eventually(lambda: status(server, chat)["state"] != "failing")
        assert not any(len(s) > 7 and s in server.log for s in server.home.settings.secrets)

    def test_setup_pairs_while_the_server_runs(self, home, chat, serve):
        server = serve()
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.STDOUT}
        setup = home.start("setup", chat.name, **pipes)
        setup.stdin.write("\n" * 10)  # Enter keeps each setting
        setup.stdin.close()
        code = next(f[1] for line in setup.stdout if (f := re.search(r"code (\w{8})\b", line)))
        chat.say(code, "other")
        said = setup.stdout.read()
        assert (setup.wait(), chat.other in said, "answers now" in said) == (0, True, True), said
        sees(chat, "Paired.", "other")
        chat.say("hi", "other")
        sees(chat, "Hello.", "other")
        settled(server)
        del home.env[variable_of(f"{chat.name}_users")]  # what is saved must hold alone
        findings = [f for f in home.lines("doctor", "--quick") if f["topic"] == chat.name]
        assert (chat.owner in findings[0]["text"], chat.other in findings[0]["text"]) == (True,) * 2

    def test_a_member_pairs_is_served_apart_and_is_shut_out(self, home, chat, model, serve):
        server = serve()
        chat.say("my safe's code is 4711")
        sees(chat, "Hello.")
        [invitation] = home.lines("people", "add", "Ana")
        chat.say(invitation["pairingCode"], "other")
        sees(chat, "Paired.", "other")
        chat.say("what do you know?", "other")
        sees(chat, "Hello.", "other")
        assert "4711" not in model.requests[-1].text
        assert "what do you know" not in home.run("log").stdout
        assert home.run("people", "remove", "Ana").returncode == 0
        chat.say("still there?", "other")
        eventually(lambda: status(server, chat)["lastStranger"] == chat.other)
        assert len(model.requests) == 2

    def test_a_reminder_set_elsewhere_reaches_the_owners_direct_chat(self, home, chat, serve):
        serve()
        chat.say("hi")
        sees(chat, "Hello.")
        [made] = home.lines("schedule", "add", "tomorrow at 9", "feed the cat", "--to", chat.name)
        assert home.run("schedule", "run", str(made["id"])).returncode == 0
        sees(chat, "feed the cat")
