"""A user's hands and eyes on the stand-in."""

import re
from contextlib import contextmanager

from tests.chat.harness import Harness, Shown
from tests.discord import payloads
from tests.discord.payloads import BOT, OTHER, OWNER, ROOM, THREAD, direct_id
from tests.support import eventually

CHANNELS = {"direct": direct_id(OWNER), "other": direct_id(OTHER), "room": ROOM, "thread": THREAD}
VOICE_MESSAGE = 1 << 13
# In the order of Discord's own rules. A group holds what is shown as it stands.
LITERALS = r"\\([^\w\s]|_)|```(?:[\w+#.-]*\n)?(.*?)\n?```|`` ?(.+?) ?``|`([^`]+)`|<(https?://\S+?)>"
STYLES = r"(?P<mark>\*\*\*|\*\*|\*|__|_|~~|\|\|)(?P<inner>(?:\\.|[^\\])+?)(?P=mark)"
LINKS = r"\[(?P<label>(?:\\.|[^\]])+)\]\(\S+?\)|(https?://[^\s<]+[^\s<.,:;\"')\]])"
MARKUP = re.compile(rf"{LITERALS}|{LINKS}|{STYLES}|^(?:>|#{{1,3}}|-#) ", re.DOTALL | re.MULTILINE)


def as_read(content):
    def shown(found):
        inner = found["inner"] or found["label"]
        return as_read(inner) if inner else next(filter(None, found.groups()), "")

    return MARKUP.sub(shown, content).replace("\u200b", "")


class DiscordHarness(Harness):
    name, owner, other, longest = "discord", OWNER, OTHER, 2000

    def __init__(self, service):
        self.service = service

    def prepare(self, home):
        service = self.service
        home.set(discord_token=service.token, discord_api_url=service.api_url, discord_users=OWNER)

    def say(self, text, place="direct", by=None, mention=True, reply_to=None, **fields):
        if mention and place in ("room", "thread"):
            text, fields["mentions"] = f"<@{BOT}> {text}", [payloads.user(BOT)]
        if reply_to:
            reference = {"message_id": reply_to.id, "channel_id": CHANNELS[place]}
            fields |= {"type": 19, "message_reference": reference}
            fields["referenced_message"] = reply_to.raw
        by = by or (OTHER if place == "other" else OWNER)
        sent = self.service.post(CHANNELS[place], by, content=text, **fields)
        return self._shown(self.service.run(sent))

    def send_file(self, name, data, caption="", voice=False):
        sound = {"content_type": "audio/ogg", "duration_secs": 1.5, "waveform": "AAAA"}
        file = self.service.attach(name, data, **sound if voice else {})
        return self.say(caption, attachments=[file], flags=VOICE_MESSAGE * voice)

    def shown(self, place="direct"):
        history = self.service.history(CHANNELS[place])
        return [self._shown(each) for each in history if each["author"]["id"] == BOT]

    def choose(self, question, label, by=None):
        service, [row] = self.service, question.raw["components"]
        [data] = [each["custom_id"] for each in row["components"] if each["label"] == label]
        eventually(self.is_listened_to)  # else Discord says "interaction failed", and one retries
        press = payloads.press(service.new_id(), question.raw, data, by or OWNER)
        service.run(service.gateway.press(press))

    def is_listened_to(self):
        gateway = self.service.gateway
        return any(each.connection in gateway.connections for each in [*gateway.sessions.values()])

    @contextmanager
    def outage(self):
        self.service.is_down = True
        self.service.run(self.service.gateway.cut())
        try:
            yield
        finally:
            self.service.is_down = False

    def _shown(self, message):
        files = [(f["filename"], self.service.files[f["id"]]) for f in message["attachments"]]
        return Shown(
            message["id"], as_read(message["content"]), next(iter(files), None), {**message}
        )
