"""What the contract suite needs from a chat service's test server: a user's hands and eyes.

A transport's tests give the suite one as the fixture `chat`:

    class TestToy(Contract):
        @pytest.fixture
        def chat(self):
            with ToyChat() as server:
                yield ToyHarness(server)

Each test must start with chats that show nothing and hold nothing for the bot.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

# The owner's direct chat with the bot; the other user's; a room with all three; a thread in it.
Place = Literal["direct", "other", "room", "thread"]


@dataclass
class Shown:
    """A message, as a reader sees it."""

    id: str
    text: str = ""  # without markup
    file: tuple[str, bytes] | None = None
    raw: object = None  # for the harness's own use


class Harness(ABC):
    name: str  # of the transport's row
    owner: str  # user ids
    other: str  # a stranger, until paired
    longest: int  # no message may show more characters
    needs_mention = True  # in a room
    has_previews = True
    has_choices = True  # buttons or reactions; if not, `choose` is never called

    @abstractmethod
    def prepare(self, home):
        """Put the transport's settings in `home.env`, with `owner` as the only allowed user."""

    @abstractmethod
    def say(self, text, place: Place = "direct", by=None, mention=True, reply_to=None) -> Shown:
        """Write as the user `by`: by default the owner, but in "other" the other user.

        `mention` matters only in "room" and "thread". `reply_to` is a `Shown` of that place.
        It must work while lodger is down, and during an outage.
        """

    @abstractmethod
    def send_file(self, name, data, caption="", voice=False):
        """As the owner, in "direct"."""

    @abstractmethod
    def shown(self, place: Place = "direct") -> list[Shown]:
        """The bot's messages there now, oldest first: with edits applied, less deleted ones."""

    def previews(self) -> list[str]:
        """What a reader of "direct" may see of a reply that is being written."""
        return [message.text for message in self.shown()]

    def choose(self, question: Shown, label, by=None):
        """Press "Approve" or "Deny" on a message in "direct" or "room", or react with its emoji.

        `by` is the owner by default, and only ever `other` in "room".
        """
        raise NotImplementedError

    @abstractmethod
    def outage(self):
        """A context manager. It cuts the bot's connections, and fails its requests meanwhile."""
