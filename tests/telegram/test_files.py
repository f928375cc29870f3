import base64
import json

import pytest

from lodger.channels.chat.courier import MAX_REPLY_CHARS
from lodger.channels.telegram.api import MAX_DOWNLOAD_BYTES
from lodger.channels.telegram.transport import MAX_FILE_BYTES
from tests.support import eventually
from tests.support.images import image, phone_photo, shown_to
from tests.support.model_server import Say, call, fail
from tests.telegram.bot_api import HANG_UP, OWNER
from tests.voice.speech import recording, use_speech_models

JPEG = image("JPEG")


def notify(channel, text, *files):
    paths = tuple(map(str, files))
    route = f"telegram:{OWNER}"
    channel.do(lambda app: app.service.notify(f"telegram-{OWNER}", route, text, files=paths))


def waiting(app):
    return app.store.parcels.count()


def photo(bot, content):
    return [bot.file(JPEG + b"thumb", width=90), bot.file(JPEG + content, width=1280)]


def test_a_document_lands_in_the_workspace_under_a_safe_name(home, bot, model, channel):
    bot.faults["getFile"] = [HANG_UP]
    bot.write(document=bot.file(b"eggs", file_name="../../list.txt"), caption="read this")
    bot.texts(1)
    assert (home.workspace / "uploads" / "list.txt").read_bytes() == b"eggs"
    assert "read this" in model.requests[0].last
    assert "uploads/list.txt" in model.requests[0].last
    assert channel.do(lambda app: app.store.conversations.recent())[0].tainted


@pytest.mark.parametrize("stated_size", [MAX_DOWNLOAD_BYTES + 1, 0])
def test_a_document_past_the_limit_is_refused(bot, model, channel, stated_size):
    bot.write(document=bot.file(bytes(MAX_DOWNLOAD_BYTES + 1)) | {"file_size": stated_size})
    assert "20 MB at most" in bot.texts(1)[0]
    assert not model.requests


def test_an_album_is_one_turn_with_the_largest_size_of_each_photo(bot, model, channel):
    bot.write(photo=photo(bot, b"first"), media_group_id="7", caption="compare")
    bot.write(photo=photo(bot, b"second"), media_group_id="7")
    assert bot.texts(1) == ["Hello."]
    sent = json.dumps(model.requests[0].body)
    for content, expected in ((b"first", True), (b"second", True), (b"thumb", False)):
        assert (base64.b64encode(JPEG + content).decode() in sent) == expected


def test_the_user_is_told_when_the_model_cannot_see(bot, model, channel):
    blind = fail(400, "image input is not supported")
    model.play(lambda request: blind if "image_url" in json.dumps(request.body) else "Hm.")
    bot.write(photo=photo(bot, b"cat"))
    assert "can't see images" in bot.texts(1)[0]


def test_a_large_image_file_is_scaled_for_the_model_and_kept_whole(home, bot, model, channel):
    bot.write(document=bot.file(phone_photo(), file_name="scan.jpg"))
    assert bot.texts(1) == ["Hello."]
    assert shown_to(model)[0].size == (1224, 1632)
    assert (home.workspace / "uploads/scan.jpg").read_bytes() == phone_photo()


def test_a_broken_image_file_is_still_kept(home, bot, model, channel):
    bot.write(document=bot.file(JPEG[:200], file_name="scan.jpg"))
    note, reply = bot.texts(2)
    assert ("scan.jpg is damaged" in note, reply) == (True, "Hello.")
    assert "uploads/scan.jpg" in model.requests[0].last


def test_a_later_message_waits_for_a_slow_download(bot, model, channel):
    bot.downloads_may_go.clear()
    bot.write(document=bot.file(b"x", file_name="a.txt"))
    bot.write("what is in it?")
    bot.wait("sendChatAction")
    bot.downloads_may_go.set()
    eventually(lambda: model.requests and "what is in it?" in model.requests[-1].text)
    assert "uploads/a.txt" in model.requests[0].text


def test_stop_does_not_wait_for_a_slow_download(bot, model, channel, gate):
    model.play([Say("never", hold=gate)])
    bot.write("think")
    model.wait_for(1)
    bot.downloads_may_go.clear()
    bot.write(document=bot.file(b"x"))
    bot.wait("getFile")
    bot.write("/stop")
    assert bot.texts(3)[:2] == ["Stopped before that message was read.", "Stopping."]


def test_send_file_sends_a_document(home, bot, model, channel):
    home.write("résumé.txt", "line one\r\nline two")
    model.play([call("send_file", path="résumé.txt"), "Here it is."])
    bot.write("send my cv")
    (sent,) = bot.wait("sendDocument")
    assert sent.params["document"] == ("résumé.txt", b"line one\r\nline two")
    assert bot.texts() == ["Here it is.\n\n🧾 résumé.txt is attached to your reply."]


def test_a_delivery_that_is_retried_sends_the_file_as_it_was(home, bot, model, channel, gate):
    plan = home.write("plan.txt", "first")
    model.play([call("send_file", path="plan.txt"), Say("Here.", hold=gate)])
    bot.faults["sendDocument"] = [HANG_UP]
    bot.write("send the plan")
    model.wait_for(2)
    plan.unlink()
    gate.set()
    eventually(lambda: bot.calls("sendDocument") and not channel.do(waiting))
    assert bot.calls("sendDocument")[-1].params["document"] == ("plan.txt", b"first")
    assert len(bot.texts()) == 1


def test_a_file_with_no_copy_is_said_to_be_todays(home, bot, channel):
    notify(channel, "", home.write("plan.txt", "later"))
    assert "plan.txt as it is today" in bot.texts(1)[0]
    assert bot.calls("sendDocument")[0].params["document"] == ("plan.txt", b"later")


def test_a_file_that_cannot_be_sent_is_named_with_the_cause(home, bot, channel):
    empty, huge, link = home.write("empty", ""), home.write("huge", ""), home.workspace / "link"
    with huge.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    link.symlink_to(home.write("../private", "secret"))
    notify(channel, "", empty, huge, link, home.workspace / "gone")
    said = bot.texts(4)
    assert said[:2] == ["Can't send empty: it is empty.", "Can't send huge: it is over 50 MB."]
    assert [text.partition(":")[0] for text in said[2:]] == ["Can't send link", "Can't send gone"]
    assert not bot.calls("sendDocument")


def test_a_huge_reply_goes_as_a_file(bot, channel):
    text = "word " * (MAX_REPLY_CHARS // 5) + "!"
    notify(channel, text)
    assert bot.wait("sendDocument")[0].params["document"] == ("reply.md", text.encode())
    assert len(bot.texts()) == 1


def test_a_blank_notice_is_not_sent_blank(bot, channel):
    notify(channel, " \u200b")
    assert bot.texts(1) == ["(The reply was empty.)"]


def test_a_voice_message_is_echoed_answered_and_spoken_back(home, bot, model, unstarted):
    use_speech_models(home)
    model.play(["It is **sunny** today."])
    unstarted.start()
    bot.write(voice=bot.file(recording("What is the weather like today?", "ogg"), duration=3))
    eventually(lambda: bot.calls("sendVoice") or unstarted.status()["fault"], 280)
    echo, reply = bot.texts()
    assert echo.lower().startswith("heard: what is the weather")
    assert echo.removeprefix("Heard: ") in model.requests[0].last
    assert reply == "It is sunny today."
    assert bot.calls("sendVoice")


def test_a_voice_message_past_the_limit_is_refused_before_its_download(home, bot, channel):
    use_speech_models(home)
    bot.write(voice=bot.file(b"OggS", duration=601))
    assert "over 10 minutes" in bot.texts(1)[0]
    assert not bot.calls("getFile")
