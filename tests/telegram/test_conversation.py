import pytest

from tests.support import eventually
from tests.support.model_server import Say, call
from tests.telegram.bot_api import GROUP, OWNER, STRANGER

BOT = 7001


def test_a_message_is_answered_in_html_with_no_link_preview(bot, model, channel):
    model.play(["**Yes**, 1 < 2."])
    bot.write("Is it so?")
    (reply,) = bot.wait("sendMessage")
    assert reply.params["text"] == "<b>Yes</b>, 1 &lt; 2."
    assert reply.params["chat_id"] == OWNER
    assert reply.params["link_preview_options"] == {"is_disabled": True}
    assert "Is it so?" in model.requests[0].last


def test_a_stranger_gets_nothing_and_shows_in_status(bot, model, channel):
    bot.write("let me in", user=STRANGER)
    bot.write("/version", user=STRANGER, chat=GROUP)
    bot.write("hi")
    assert bot.texts(1) == ["Hello."]
    assert {call.params.get("chat_id") for call in bot.attempts} == {OWNER, None}
    assert "let me in" not in model.requests[0].text
    assert channel.status()["lastStranger"] == str(STRANGER)


def test_with_no_allowed_user_status_names_the_fix(home, bot, model, unstarted):
    del home.env["LODGER_TELEGRAM_USERS"]
    bot.write("hi")
    unstarted.start()
    eventually(lambda: not bot.pending)
    assert "lodger setup" in unstarted.status()["fault"]
    assert not model.requests


def test_the_command_menu_is_set(bot, channel):
    menu = {entry["command"] for entry in bot.wait("setMyCommands")[0].params["commands"]}
    assert menu >= {"new", "stop", "usage", "context", "sessions", "skills", "version"}


def test_commands_need_no_model_and_another_bots_are_left_alone(bot, model, channel):
    for text in ("/new@other_bot", "/version@Lodger_Test_Bot", "/start", "/skills"):
        bot.write(text, chat=GROUP)
    version, start, skills = bot.texts(3)
    assert version.startswith("lodger ")
    assert "/sessions" in start
    assert "/translate" in skills
    assert not model.requests


def test_new_forgets_and_sessions_switches_back_even_after_a_restart(bot, model, channel):
    for count, text in enumerate(["about otters", "/new", "about herons", "/sessions 1"], 1):
        bot.write(text)
        bot.texts(count)
    assert "otters" not in model.requests[1].text
    eventually(lambda: not channel.do(lambda app: app.store.parcels.count()))
    channel.stop()
    channel.start()
    bot.write("go on")
    assert bot.texts(5)[4] == "Hello."
    assert "otters" in model.requests[2].text
    assert "herons" not in model.requests[2].text


def test_a_reply_from_a_background_conversation_is_labelled(bot, model, channel, gate):
    model.play([Say("Slow answer.", hold=gate), "Quick answer."])
    bot.write("count <b> stars")
    model.wait_for(1)
    bot.write("/new")
    bot.write("quick one")
    assert bot.texts(2)[1] == "Quick answer."
    gate.set()
    assert bot.texts(3)[2] == "[count <b> stars]\nSlow answer."


def test_typing_and_a_draft_come_before_the_reply(bot, model, channel, gate):
    model.play([Say("The tide comes in at six and goes out at noon.", pause=gate, piece=18)])
    bot.write("tides?")
    (draft,) = bot.wait("sendMessageDraft")
    assert draft.text.startswith("The tide")
    assert bot.calls("sendChatAction")[0].params["action"] == "typing"
    assert not bot.texts()
    gate.set()
    assert bot.texts(1) == ["The tide comes in at six and goes out at noon."]
    assert bot.accepted[-1].method == "sendMessage"


def test_the_draft_names_the_tool_at_work(bot, model, channel, gate):
    model.play([call("list_dir", path="."), Say("Nothing there.", hold=gate)])
    bot.write("look around")
    eventually(lambda: "Using list_dir…" in [d.text for d in bot.calls("sendMessageDraft")])
    gate.set()
    assert bot.texts(1) == ["Nothing there."]


def test_a_group_gets_a_silent_preview_that_is_deleted(bot, model, channel, gate):
    model.play([Say("The tide comes in at six and goes out at noon.", pause=gate, piece=18)])
    bot.write("tides?", chat=GROUP)
    (preview,) = bot.wait("sendMessage")
    assert preview.params["disable_notification"]
    gate.set()
    assert bot.texts(2)[1].endswith("noon.")
    assert bot.wait("deleteMessage")[0].params["message_id"] == preview.message_id


def test_stop_interrupts_a_turn(bot, model, channel, gate):
    model.play([Say("never", hold=gate)])
    bot.write("think")
    model.wait_for(1)
    bot.write("/stop")
    bot.texts(2)
    assert channel.do(lambda app: app.store.records.last(1))[0].status == "aborted"


def test_the_stop_button_of_a_draft_interrupts_its_turn(bot, model, channel, gate):
    model.play([Say("A long story begins here and never ends.", pause=gate, piece=18)])
    bot.write("tell")
    draft_id = bot.wait("sendMessageDraft")[0].params["draft_id"]
    bot.push(stopped_message_generation={"chat": {"id": OWNER}, "draft_id": draft_id})
    bot.texts(1)
    assert channel.do(lambda app: app.store.records.last(1))[0].status == "aborted"


def test_each_topic_is_its_own_conversation(bot, model, channel):
    bot.topics.add(9)
    bot.write("in the topic", chat=GROUP, message_thread_id=9, is_topic_message=True)
    bot.texts(1)
    bot.write("in a chain of replies", chat=GROUP, message_thread_id=77)
    first, second = bot.wait("sendMessage", 2)
    assert first.params["message_thread_id"] == 9
    assert not any(call.params.get("message_thread_id") == 77 for call in bot.attempts)
    assert "message_thread_id" not in second.params
    assert "in the topic" not in model.requests[1].text


def test_a_reply_to_a_deleted_topic_goes_to_its_chat(bot, channel):
    bot.write("hi", chat=GROUP, message_thread_id=9, is_topic_message=True)
    (reply,) = bot.wait("sendMessage")
    assert (reply.text, reply.params.get("message_thread_id")) == ("Hello.", None)


def test_a_forwarded_command_is_only_quoted_and_taints(bot, model, channel):
    bot.write("/new", forward_origin={"type": "hidden_user"})
    assert bot.texts(1) == ["Hello."]
    assert "> /new" in model.requests[0].last
    assert channel.do(lambda app: app.store.conversations.get(f"telegram-{OWNER}")).tainted


def reply_to(bot, author, text):
    earlier = {"chat": {"id": OWNER}, "from": {"id": author}, "text": text}
    bot.write("which ones?", reply_to_message=earlier)


def is_tainted(channel):
    return channel.do(lambda app: app.store.conversations.recent())[0].tainted


@pytest.mark.parametrize(("author", "tainted"), [(OWNER, False), (STRANGER, True), (BOT, True)])
def test_a_reply_brings_what_it_replies_to(bot, model, channel, home, author, tainted):
    reply_to(bot, author, "Bins go out today")
    bot.texts(1)
    assert "> Bins go out today" in model.requests[0].last
    assert is_tainted(channel) == tainted
    assert not list(home.workspace.iterdir())


@pytest.mark.parametrize("from_strangers", [False, True])
def test_a_reply_to_a_jobs_result_keeps_its_trust(bot, model, channel, home, from_strangers):
    path = "uploads/news.txt" if from_strangers else "news.txt"
    home.write(path, "Bins go out today")
    job = call("schedule", when="every day at 7", task="Check the news", kind="job")
    model.play([job, "Set.", call("read_file", path=path), "The **bins** go out.", "Hello."])
    bot.write("Check the news every day at 7")
    bot.texts(1)
    channel.do(lambda app: app.scheduler.run_now(1))
    result = bot.texts(2)[1]
    assert "The bins go out." in result
    assert not is_tainted(channel)
    reply_to(bot, BOT, result)
    bot.texts(3)
    assert is_tainted(channel) == from_strangers


def test_a_host_in_a_forwarded_message_is_not_one_that_the_owner_named(home, bot, model, unstarted):
    home.set(offline="true")
    model.play([call("web_fetch", url="https://shop.example/sale"), "No luck."])
    unstarted.start()
    bot.write("Visit shop.example now", forward_origin={"type": "hidden_user"})
    assert "You never named shop.example" in bot.texts(1)[0]


def test_odd_updates_do_not_stop_the_channel(bot, model, channel):
    bot.push(message={"chat": "not a chat"})
    bot.push(an_update_of_the_future={"x": 1})
    bot.write(new_chat_members=[{"id": 1}])
    bot.write(dice={"value": 3})
    bot.write("hi", caption=None)
    refusal, reply = bot.texts(2)
    assert "can't read that kind" in refusal
    assert reply == "Hello."


@pytest.fixture
def question(home, bot, model, unstarted):
    home.set(sandbox="off")
    model.play([call("exec", command="echo '<b>*x*' >> ran.txt"), "Finished."])
    unstarted.start()
    bot.write("run it")
    return bot.wait("sendMessage")[0]


def test_an_approval_shows_the_exact_command_and_works_once(home, bot, question):
    assert "echo '<b>*x*' >> ran.txt" in question.text
    assert not (home.workspace / "ran.txt").exists()
    bot.press(question, "Approve")
    bot.press(question, "Approve")
    answers = {call.text for call in bot.wait("answerCallbackQuery", 2)}
    assert bot.texts(2)[1].startswith("Finished.")
    assert "Approved." in answers
    assert len(answers) == 2
    assert (home.workspace / "ran.txt").read_text() == "<b>*x*\n"
    assert not bot.wait("editMessageText")[0].buttons


def test_a_strangers_press_counts_for_nothing_and_deny_runs_nothing(home, bot, question):
    bot.press(question, "Approve", user=STRANGER)
    assert bot.wait("answerCallbackQuery")[0].text == "Not allowed."
    bot.press(question, "Deny")
    bot.texts(2)
    assert bot.wait("editMessageText")[0].text.endswith("Denied.")
    assert not (home.workspace / "ran.txt").exists()


def test_a_button_still_works_after_a_restart(home, bot, question, unstarted):
    eventually(lambda: not unstarted.do(lambda app: app.store.parcels.count()))
    unstarted.stop()
    bot.press(question, "Always")
    unstarted.start()
    assert bot.texts(2)[1].startswith("Finished.")
    assert (home.workspace / "ran.txt").exists()
    assert unstarted.do(lambda app: app.store.rules.all())


def test_a_members_press_counts_for_nothing(home, bot, question):
    bot.write(home.lines("people", "add", "Ana")[0]["pairingCode"], user=STRANGER)
    assert bot.texts(2)[1].startswith("Paired.")
    bot.press(question, "Approve", user=STRANGER)
    assert bot.wait("answerCallbackQuery")[0].text == "Not allowed."
    assert len(home.lines("approvals", "list")) == 1
    assert not bot.calls("editMessageText")
