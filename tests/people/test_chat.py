"""Members in a chat app."""

import pytest

from tests.people.conftest import served_house
from tests.support import eventually
from tests.support.model_server import call
from tests.telegram.bot_api import OWNER, BotApi

ANA, ROOM = 7001, -500


@pytest.fixture(scope="module")
def bot():
    with BotApi() as api:
        yield api


@pytest.fixture(scope="module")
def running(tmp_path_factory, bot):
    folder = tmp_path_factory.mktemp("chat")
    with served_house(folder, lambda home: home.env.update(bot.env())) as house:
        yield house


@pytest.fixture
def sent(bot):
    """Waits for a message, since the test began, to a chat and with some words."""
    before = len(bot.calls("sendMessage"))

    def sent(chat, words):
        def found():
            later = bot.calls("sendMessage")[before:]
            return [
                c for c in later if int(c.params["chat_id"]) == chat and words in c.params["text"]
            ]

        return eventually(found)[0]

    return sent


@pytest.fixture
def ana(ana, bot, sent):
    bot.write(ana.row["pairingCode"].lower(), user=ANA)
    sent(ANA, "Paired")
    return ana


def test_a_paired_member_chats_as_herself_and_is_reminded_there(bot, sent, owner, ana):
    owner.post("/api/memory", text="I keep bees")
    bot.write("/memory", user=ANA)
    sent(ANA, "Nothing is remembered")
    bot.write("Good morning", user=ANA)
    sent(ANA, "Hello.")
    assert [each["title"] for each in ana.get("/api/conversations")] == ["Good morning"]
    owner.use("remind_person", person="Ana", when="in 1 second", task="bins")
    sent(ANA, "Reminder: bins (from the owner)")


def test_her_question_is_put_to_the_owner_and_her_press_counts_for_nothing(house, bot, sent, ana):
    (file := ana.workspace / "old.txt").write_text("x")
    bot.write(f"Tidy up {house.errands.ticket(call('delete_file', path='old.txt'))}", user=ANA)
    sent(ANA, "needs the owner")
    question = sent(OWNER, "This is for Ana")
    pressed = len(bot.calls("answerCallbackQuery"))
    bot.press(question, "Approve", user=ANA)
    bot.wait("answerCallbackQuery", pressed + 1)
    assert house.question()["person"] == "Ana"
    bot.press(question, "Approve")
    sent(ANA, "Deleted old.txt")
    assert not file.exists()


@pytest.mark.parametrize("user", [OWNER, ANA])
def test_in_a_room_nobodys_facts_are_used(house, bot, sent, owner, ana, user):
    for person in (owner, ana):
        person.post("/api/memory", text="My dentist is zqfact")
    house.model.requests.clear()
    bot.write("/memory", user=user, chat=ROOM)
    sent(ROOM, "direct chat")
    look = house.errands.ticket(call("memory", action="list"), "Nothing here.")
    bot.write(f"Who is my dentist? {look}", user=user, chat=ROOM)
    sent(ROOM, "Nothing here.")
    assert not [r for r in house.model.requests if "zqfact" in r.text or "memory" in r.tools]


def test_a_code_works_once_and_removal_ends_the_chat(house, bot, sent, owner, ana):
    ben = house.add("Ben")
    for user, code in ((7002, ana.row["pairingCode"]), (OWNER, ben.row["pairingCode"])):
        bot.write(code, user=user)
    sent(OWNER, "Hello.")
    assert [p["accounts"] for p in owner.get("/api/people")] == [[f"telegram:{ANA}"], []]
    owner.http.delete("/api/people/Ana").raise_for_status()
    house.add("Ana")
    bot.write("Still there?", user=ANA)
    bot.write("/version")
    sent(OWNER, "lodger ")
    assert not [request for request in house.model.requests if "Still there" in request.text]
