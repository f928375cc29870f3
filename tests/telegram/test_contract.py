from contextlib import contextmanager

import pytest

from tests.chat.contract import Contract
from tests.chat.harness import Harness, Shown
from tests.telegram.bot_api import GROUP, HANG_UP, OWNER, STRANGER

TOPIC = 9
PLACES = {"direct": (OWNER, 0), "other": (STRANGER, 0), "room": (GROUP, 0)}
PLACES["thread"] = (GROUP, TOPIC)


class TelegramHarness(Harness):
    name, owner, other, longest = "telegram", str(OWNER), str(STRANGER), 4096
    needs_mention = False

    def __init__(self, bot):
        self.bot = bot
        bot.topics.add(TOPIC)

    def prepare(self, home):
        home.env |= self.bot.env()

    def say(self, text, place="direct", by=None, mention=True, reply_to=None):
        chat, topic = PLACES[place]
        user = int(by or (self.other if place == "other" else self.owner))
        fields = {"message_thread_id": topic, "is_topic_message": True} if topic else {}
        if reply_to:
            author = reply_to.raw if isinstance(reply_to.raw, int) else 7001
            earlier = {"chat": {"id": chat}, "from": {"id": author}, "text": reply_to.text}
            fields["reply_to_message"] = earlier
        return Shown(str(self.bot.write(text, user, chat, **fields)["update_id"]), text, raw=user)

    def send_file(self, name, data, caption="", voice=False):
        file = self.bot.file(data, file_name=name)
        self.bot.write(caption=caption, **{"voice" if voice else "document": file})

    def shown(self, place="direct"):
        shown = {}
        for number, call in enumerate(list(self.bot.accepted)):
            params, target = call.params, call.params.get("message_id")
            at = (int(params.get("chat_id", 0)), int(params.get("message_thread_id", 0)))
            file = params.get("document") or params.get("voice")
            if at == PLACES[place] and (file or call.method == "sendMessage"):
                shown[call.message_id or -number] = Shown(str(number), call.text, file, call)
            elif call.method == "editMessageText" and target in shown:
                shown[target].text = call.text
            elif call.method == "deleteMessage":
                shown.pop(target, None)
        return list(shown.values())

    def previews(self):
        return [call.text for call in self.bot.calls("sendMessageDraft")]

    def choose(self, question, label, by=None):
        self.bot.press(question.raw, label, int(by or self.owner))

    @contextmanager
    def outage(self):
        self.bot.refuse = lambda call: HANG_UP
        self.bot.end_poll()
        yield
        self.bot.refuse = lambda call: None


class TestTelegram(Contract):
    @pytest.fixture
    def chat(self, bot):
        return TelegramHarness(bot)
