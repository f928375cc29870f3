"""What tools teach guided mode: the moves that a small model may make, and worked examples."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from lodger.core.messages import Json, Seen, ToolCall
from lodger.core.model import Example

Source = Literal[
    "free",  # the model composes it
    "said",  # it must stand in the user's words
    "known",  # in the user's words, or in what was looked up
    "gist",  # in the user's words; failing that, it becomes the whole message
    "needed",  # in the user's words; failing that, the user is asked
    "seen",  # one of the things that code saw under the slot's topic
]


class Slot(Struct, frozen=True):
    key: str
    source: Source = "free"
    topic: str = ""
    optional: bool = False  # it may be empty


class Move(Struct, frozen=True):
    """One plain deed. The model writes it as a JSON object whose first key is the verb."""

    verb: str
    slots: tuple[Slot, ...] = ()
    tool: str = ""  # none for a move that only talks
    args: Json = {}  # the tool's arguments; `{key}` stands for a slot's value
    # `looks`: the model answers from its result. Of the others, code reports the result.
    does: Literal["looks", "tells", "adds", "alters"] = "looks"
    examples: tuple[Example, ...] = ()  # their arguments are what the model should write
    about: str = ""  # shown with a move that no lesson teaches
    parameters: Json | None = None  # instead of slots: the verb's value is the tool's arguments

    @property
    def changes(self) -> bool:
        return self.does in ("adds", "alters")


class Lesson(Struct, frozen=True):
    """A worked exchange in the fixed prefix."""

    say: str
    then: tuple[str, ...]  # a move, its result or the reply, a move, and so on
    seen: tuple[str, ...] = ()


class Glance(Struct, frozen=True):
    """What code finds for a message before the model sees it."""

    seen: tuple[Seen, ...] = ()
    calls: tuple[ToolCall, ...] = ()  # contents come through tools, and so keep their trust


@dataclass(frozen=True)
class Repertoire:
    moves: tuple[Move, ...]
    lessons: tuple[Lesson, ...] = ()
    glance: Callable[[str], Awaitable[Glance]] | None = None
