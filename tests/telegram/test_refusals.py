"""A message that Telegram keeps refusing, and how it differs from an outage."""

import threading

import pytest

from tests.support import eventually
from tests.support.model_server import call
from tests.telegram.bot_api import HANG_UP
from tests.telegram.html_rules import RefusalError

TOO_LARGE = RefusalError("Request Entity Too Large", 413)
BROKEN = RefusalError("Internal Server Error", 500)


@pytest.fixture
def hurried(channel):
    """The channel, with a clock that runs ahead so that no retry is waited for."""
    over = threading.Event()

    def hurry():
        while not over.wait(0.05):
            channel.skew += 1

    threading.Thread(target=hurry).start()
    yield channel
    over.set()


def refusing(word, fault):
    return lambda call: (
        fault if call.method.startswith("send") and word in str(call.params) else None
    )


def tries(bot):
    return sum(call.method == "sendMessage" for call in bot.attempts)


@pytest.mark.parametrize("fault", [TOO_LARGE, BROKEN, HANG_UP], ids=["413", "500", "hang-up"])
def test_later_messages_get_past_it_and_the_owner_is_told(home, bot, model, hurried, fault):
    model.play(["A cursed reply.", "The next one."])
    bot.refuse = refusing("cursed", fault)
    bot.write("one")
    eventually(lambda: tries(bot))
    bot.write("two")
    notice, later = bot.texts(2)
    assert (notice.startswith("Can't send a reply"), later) == (True, "The next one.")
    # Telegram has a message a moment before lodger hears that it arrived.
    eventually(lambda: hurried.status()["state"] == "polling")
    assert hurried.status()["fault"] == notice
    assert "A cursed reply." in home.run(*notice.split("`")[1].split()[1:]).stdout
    hurried.skew += 7200
    assert (hurried.status()["fault"], hurried.status()["lastFault"]) == (None, notice)


def test_a_refused_part_comes_as_a_file_between_the_others(bot, model, hurried):
    parts = [" ".join(f"{word}{n}" for n in range(350)) for word in ("first", "cursed", "final")]
    model.play(["\n\n".join(parts)])
    bot.refuse = lambda call: BROKEN if "cursed" in call.params.get("text", "") else None
    bot.write("go")
    first, notice, last = map(str.strip, bot.texts(3))
    assert (first, last) == (parts[0], parts[2])
    assert "part 2" in notice
    assert bot.wait("sendDocument")[0].params["document"][1].decode().strip() == parts[1]


def test_a_message_too_large_for_a_proxy_comes_in_pieces(bot, model, channel):
    model.play([reply := " ".join(f"word{n}" for n in range(200))])
    bot.refuse = lambda call: TOO_LARGE if len(call.params.get("text", "")) > 600 else None
    bot.write("go")
    eventually(lambda: "".join(bot.texts()) == reply)


def test_a_refused_answer_to_a_command_is_kept_too(home, bot, channel):
    bot.refuse = refusing("/version", TOO_LARGE)
    bot.write("/help")
    eventually(lambda: any("/version" in record["response"] for record in home.lines("log")))


def test_a_refused_file_is_named(home, bot, model, hurried):
    home.write("plan.txt", "dig")
    model.play([call("send_file", path="plan.txt"), "Here."])
    bot.refuse = lambda call: BROKEN if call.method == "sendDocument" else None
    bot.write("go")
    assert bot.texts(2)[1].startswith("Can't send plan.txt")
    eventually(lambda: not hurried.do(lambda app: app.store.parcels.count()))


def test_a_question_that_cannot_be_shown_whole_gets_no_buttons(bot, model, channel, tmp_path):
    model.play([call("write_file", path=f"{tmp_path}/cursed{'/deep' * 790}", content="x")])
    bot.refuse = refusing("cursed", TOO_LARGE)
    bot.write("go")
    eventually(lambda: any("lodger approvals" in text for text in bot.texts()))
    eventually(lambda: not channel.do(lambda app: app.store.parcels.count()))
    assert not any(sent.buttons for sent in bot.calls("sendMessage"))


@pytest.mark.parametrize("failures", [7, 8])  # it ends just before a notice, or before the reply
def test_an_outage_is_waited_out_and_leaves_no_notice(bot, model, hurried, failures):
    model.play(["**One**.", "Two."])
    bot.faults["sendMessage"] = [BROKEN] * failures
    bot.write("one")
    assert "500" in eventually(lambda: hurried.status()["fault"])
    bot.write("two")
    eventually(lambda: "Two." in bot.texts())
    deleted = [call.params["message_id"] for call in bot.calls("deleteMessage")]
    left = [c.params["text"] for c in bot.calls("sendMessage") if c.message_id not in deleted]
    assert left == ["<b>One</b>.", "Two."]
    eventually(lambda: hurried.status()["fault"] is None)


def test_a_reply_put_off_under_a_wrong_clock_goes_once_the_clock_is_back(bot, channel):
    channel.skew = 365 * 86400
    bot.refuse = lambda call: BROKEN if call.method == "sendMessage" else None
    bot.write("hi")
    eventually(lambda: channel.do(lambda app: any(p.attempts for p in app.store.parcels.heads())))
    channel.skew, bot.refuse = 0, lambda call: None
    assert bot.texts(1) == ["Hello."]
