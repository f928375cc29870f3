"""A transport listens, downloads, sends and states its limits. See docs/contributing.md."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, Protocol

from lodger.channels.chat.incoming import Address, Attachment, Incoming, Press
from lodger.channels.chat.markup import Span, plain
from lodger.config import Settings
from lodger.core.errors import LodgerError
from lodger.core.record import headline
from lodger.core.text import digest


class TransportError(LodgerError):
    """It may work later. With `retry_after`, the service has asked for that pause, in seconds."""

    blames_content = False
    passing = True  # False if trying again within a minute is pointless
    advice = "Trying again."  # follows the message in `status`

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after

    @property
    def explained(self) -> str:
        return f"{str(self).rstrip('.')}. {self.advice}".strip()


class RefusedError(TransportError):
    """The service works, but will never take this message or give this file."""

    blames_content = True
    passing = False


class SignInError(TransportError):
    """The service refuses the token or the password. It ends `lodger setup`."""

    passing = False
    advice = ""


@dataclass(frozen=True)
class Limits:
    text: int  # the longest message, as `Transport.size` counts it; at least 500
    upload_bytes: int
    download_bytes: int
    answers: Literal["buttons", "reactions", "commands"] = "commands"  # to an approval
    edit_seconds: float = 0  # between edits of a preview; 0 if `edit` and `delete` are missing
    typing_seconds: float = 4  # between calls of `typing`
    drafts: bool = False  # `draft` works in private chats
    command_mark: str = "/"  # what the user types before a command


@dataclass(frozen=True)
class Choice:
    label: str
    data: str  # for a button; at most 64 bytes
    emoji: str  # for a reaction


@dataclass(frozen=True)
class Outgoing:
    """One message, which fits the limit. It must ping nobody, and its links get no preview."""

    spans: list[Span]
    key: str  # 24 hex digits, the same on every try: for a service that drops repeats
    choices: tuple[Choice, ...] = ()
    preview: bool = False  # it will be edited and deleted, so it should make no sound


@dataclass(frozen=True)
class Upload:
    name: str
    file: IO[bytes]  # open, and at its start
    size: int
    key: str
    caption: str = ""
    voice: bool = False  # speech, as OGG/Opus


class Link(Protocol):
    """A transport's side of the channel."""

    @property
    def settings(self) -> Settings: ...

    def setting(self, name: str) -> str:
        """One that the transport's row asks for."""

    @property
    def folder(self) -> Path:
        """A private folder in the home, for such things as encryption keys."""

    @property
    def cursor(self) -> str:
        """The last one given to `receive`, even before a restart. Empty at first."""

    def receive(self, heard: Sequence[Incoming], cursor: str | None = None) -> None:
        """Store both, or neither. Confirm to the service only afterwards. Repeats are dropped."""

    def connected(self, bot: str = "") -> None:
        """Listening works. Call it after each connection or poll, with the bot's name if known."""

    def named(self, bot: str) -> None:
        """The bot's name, if it is learnt apart from listening."""

    def warn(self, topic: str, warning: str) -> None:
        """Show in `status` something that the owner should change. An empty one clears it."""

    def welcomes(self, sender: str) -> bool:
        """Whether to accept this user's invitation: they are known, or a pairing code is open."""

    def now(self) -> float: ...

    def recall(self, name: str) -> str | None: ...

    def remember(self, name: str, value: str | None) -> None:
        """Keep a small value in the database, or drop it with None."""


class Transport(ABC):
    """Any method may raise `TransportError`, and sending `UndeliverableError` if the chat is gone.

    Sending may be asked for before `listen` has connected, or on a server that does not listen.
    """

    limits: Limits
    working = "connected"  # its state in `status` while all is well

    def __init__(self, link: Link) -> None:
        self.link = link

    @abstractmethod
    async def listen(self) -> None:
        """Give `link.receive` all since `link.cursor`, and go on. If it ends, it is run again."""

    @abstractmethod
    async def download(self, attachment: Attachment) -> bytes:
        """Raise `TooLargeError` rather than read more than `limits.download_bytes`."""

    @abstractmethod
    async def send(self, address: Address, message: Outgoing) -> str:
        """Returns the message's id."""

    @abstractmethod
    async def upload(self, address: Address, upload: Upload) -> None: ...

    def size(self, spans: list[Span]) -> int:
        """How much of `limits.text` these take, as this transport writes them."""
        return len(plain(spans).encode("utf-16-le")) // 2

    async def edit(self, address: Address, message_id: str, message: Outgoing) -> None:
        raise RefusedError("Messages can't be edited here.")

    async def delete(self, address: Address, message_id: str) -> None:
        raise RefusedError("Messages can't be deleted here.")

    async def draft(self, address: Address, turn_id: int, spans: list[Span]) -> None:
        """Show text that vanishes by itself."""
        raise RefusedError("There are no drafts here.")

    async def typing(self, address: Address) -> None:
        return None

    async def acknowledge(self, press: Press, outcome: str, settled: bool) -> None:
        """Tell the one who pressed. If `settled`, the question's buttons should go."""
        await self.send(press.address, Outgoing([Span(outcome)], key_of("outcome", press.id)))

    def invitation(self, bot: str, code: str) -> str:
        """What `lodger setup` tells the person who is pairing."""
        return f"Send the code {code} to {bot or 'the bot'} in a direct message."

    def read_stored(self, body: str) -> Incoming | None:
        """An entry that an earlier release left in the inbox in the service's own form."""
        return None

    async def aclose(self) -> None:
        return None


@contextmanager
def calling(redact: Callable[[str], str]) -> Iterator[None]:
    """Around a transport's method: a library's own error counts as passing, and shows no secret."""
    try:
        yield
    except LodgerError as error:
        error.args = (redact(str(error)),)
        raise
    except Exception as error:
        raise TransportError(headline(redact(f"{type(error).__name__}: {error}"), 200)) from None


def key_of(*facts: object) -> str:
    return digest(ascii(facts), 24)
