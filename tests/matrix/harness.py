"""New accounts on the shared Synapse, and their rooms, which are all encrypted."""

from functools import cached_property

from tests.chat.contract import status
from tests.chat.harness import Harness, Shown
from tests.matrix.person import Person
from tests.matrix.synapse import PASSWORD
from tests.matrix.wire import Wire
from tests.support import eventually
from tests.support.server import Served

EMOJI = {"Approve": "✅\ufe0f", "Deny": "❌"}


class MatrixHarness(Harness):
    name, longest = "matrix", 20_000

    def __init__(self, synapse):
        self.synapse, self.wire = synapse, Wire(synapse.port)
        self.bot = synapse.register("lodger")
        self.ana, self.ben = Person(synapse, "ana"), Person(synapse, "ben")
        self.owner, self.other = self.ana.id, self.ben.id

    def configure(self, home):
        home.set(matrix_url=self.wire.url, matrix_user=self.bot, matrix_password=PASSWORD)
        home.set(matrix_users=self.owner)

    def prepare(self, home):
        """Nobody can encrypt for lodger until its first start has made a device."""
        self.configure(home)
        with Served(home) as server:
            self.meet(server)

    def meet(self, server):
        self.wait_until_listening(server)
        self.direct = self.invite()

    def wait_until_listening(self, server):
        eventually(lambda: self.status(server)["lastPoll"])

    def status(self, server):
        return status(server, self)

    def invite(self, *others, **options):
        room = self.ana.create_room(self.bot, *others, **options)
        eventually(lambda: self.ana.membership(room, self.bot) == "join")
        return room

    @cached_property
    def room(self):
        room = self.ana.create_room(self.bot, self.other)
        self.ben.request("POST", "join", room)
        return room

    @cached_property
    def thread(self):
        return self.ana.say(self.room, "A new topic")

    @cached_property
    def others_room(self):
        return self.ben.create_room(self.bot, is_direct=True)

    def say(self, text, place="direct", by=None, mention=True, reply_to=None):
        person = self.ben if by == self.other or (place == "other" and not by) else self.ana
        content, relation = {"m.mentions": {}}, {}
        if place in ("room", "thread") and mention:
            pill = f'<a href="https://matrix.to/#/{self.bot}">Lodger</a>'
            content = {"m.mentions": {"user_ids": [self.bot]}, "formatted_body": f"{pill}: {text}"}
            content["format"] = "org.matrix.custom.html"
        if place == "thread":
            relation = {"rel_type": "m.thread", "event_id": self.thread}
            relation |= {"is_falling_back": not reply_to}
            relation |= {"m.in_reply_to": {"event_id": self.thread}}
        if reply_to:
            relation["m.in_reply_to"] = {"event_id": reply_to.id}
        content |= {"m.relates_to": relation} if relation else {}
        body = f"Lodger: {text}" if "format" in content else text
        return Shown(person.say(self._room_of(place), body, **content), text)

    def send_file(self, name, data, caption="", voice=False):
        content = {"msgtype": "m.audio" if voice else "m.file", "info": {"size": len(data)}}
        content |= {"body": caption or name, "filename": name}
        content |= {"org.matrix.msc3245.voice": {}} if voice else {}
        self.ana.send(self.direct, content | self.ana.upload(self.direct, data))

    def shown(self, place="direct"):
        person = self.ben if place == "other" else self.ana
        found = []
        for event_id, content in person.messages(self._room_of(place), self.bot).items():
            in_thread = content.get("m.relates_to", {}).get("rel_type") == "m.thread"
            if in_thread != (place == "thread"):
                continue
            name = content.get("filename")
            text = "" if content["body"] == name else content["body"]
            found.append(Shown(event_id, text, name and (name, person.download(content)), content))
        return found

    def texts(self, room=None):
        """What lodger has said, less its previews."""
        shown = self.ana.messages(room or self.direct, self.bot).values()
        return [content["body"] for content in shown if content["msgtype"] != "m.notice"]

    def wait_for(self, count, room=None):
        return eventually(lambda: len(texts := self.texts(room)) >= count and texts)

    def choose(self, question, label, by=None):
        in_room = question.id not in self.ana.messages(self.direct, self.bot)
        relation = {"rel_type": "m.annotation", "event_id": question.id, "key": EMOJI[label]}
        person = self.ben if by == self.other else self.ana
        person.send(self.room if in_room else self.direct, {"m.relates_to": relation}, "m.reaction")

    def outage(self):
        return self.wire.outage()

    def close(self):
        for each in (self.ana, self.ben, self.wire):
            each.close()

    def _room_of(self, place):
        return getattr(self, {"other": "others_room", "thread": "room"}.get(place, place))
