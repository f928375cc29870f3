"""The `Link` of a transport: it lets in what residents say, pairs, and turns strangers away."""

from collections.abc import Callable, Sequence
from pathlib import Path

from lodger.channels.chat.codes import code_in
from lodger.channels.chat.health import TransportHealth
from lodger.channels.chat.inbox import Inbox
from lodger.channels.chat.incoming import Incoming, Message, Press
from lodger.channels.chat.questions import answer_of_emoji
from lodger.channels.chat.residents import Residents
from lodger.chat_apps import Row, read_setting
from lodger.config import Settings
from lodger.core.delivery import Delivery
from lodger.core.text import printable
from lodger.service.background import Bell, log
from lodger.store.store import Store

WELCOME = "Paired. While lodger's server is running, write to me here. /help lists the commands."


class Door:
    def __init__(self, row: Row, residents: Residents, refuse: Callable[[Press], None]) -> None:
        self.row, self.residents, self._refuse = row, residents, refuse
        self._app = residents.owner
        self.health = TransportHealth(self._app, row.title)
        self.inbox = Inbox(self._app.store, row.name)
        self.bell = Bell()
        self.connections = 0

    @property
    def settings(self) -> Settings:
        return self._app.settings

    def setting(self, name: str) -> str:
        return read_setting(self.settings, name)

    @property
    def folder(self) -> Path:
        folder = self.settings.home / self.row.name
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @property
    def cursor(self) -> str:
        return self.recall("cursor") or ""

    def receive(self, heard: Sequence[Incoming], cursor: str | None = None) -> None:
        ours = [each for each in heard if self._lets_in(each)]
        if ours or cursor not in (None, self.cursor):
            with self._app.store.transaction():
                self.inbox.add(ours)
                if cursor is not None:
                    self.remember("cursor", cursor)
        if ours:
            self.bell.ring()

    def connected(self, bot: str = "") -> None:
        self.connections += 1
        self.health.last_heard = self._app.clock()
        self.health.recovered("listening")
        self.named(bot)

    def named(self, bot: str) -> None:
        if bot and printable(bot) != self.health.bot:
            self.health.bot = printable(bot)
            self.remember("bot", self.health.bot)  # for `lodger setup`, in another process

    def warn(self, topic: str, warning: str) -> None:
        warning = self._app.redact(warning)
        if warning != (self.recall(f"warning:{topic}") or ""):
            self.remember(f"warning:{topic}", warning or None)
            if warning:
                log.warning("%s: %s", self.row.title, warning)

    def welcomes(self, sender: str) -> bool:
        known = self.residents.app_for(self.row.name, sender)
        return bool(known) or self.residents.expects_someone(self.row.name)

    def now(self) -> float:
        return self._app.clock()

    def recall(self, name: str) -> str | None:
        return self._app.store.state.get(_kept(self.row, name))

    def remember(self, name: str, value: str | None) -> None:
        if value is None:
            self._app.store.state.remove(_kept(self.row, name))
        else:
            self._app.store.state.set(_kept(self.row, name), value)

    def _lets_in(self, heard: Incoming) -> bool:
        if isinstance(heard, Message) and (not heard.addressed or self._pairs(heard)):
            return False
        if isinstance(heard, Press) and not (heard.data or answer_of_emoji(heard.emoji)):
            return False
        if self.residents.app_for(self.row.name, heard.sender):
            self.health.recovered("setup")
            return True
        if self.health.last_stranger != (sender := printable(heard.sender)):
            self.health.last_stranger = sender
            log.info("Ignored %s user %s, who is not an allowed user", self.row.title, sender)
        if isinstance(heard, Press) and heard.data:
            self._refuse(heard)
        return False

    def _pairs(self, message: Message) -> bool:
        name, code = self.row.name, code_in(message.text)
        app = code and self.residents.redeem(name, message.sender, message.sender_name, code)
        if not app:
            return False
        self.inbox.skip(message)
        self.health.recovered("setup")
        app.service.outbox.post(message.address.route(name), Delivery("", WELCOME))
        return True


def warnings_of(row: Row, store: Store) -> list[str]:
    return list(store.state.with_prefix(_kept(row, "warning:")).values())


def _kept(row: Row, name: str) -> str:
    return f"{row.name}:kept:{name}"
