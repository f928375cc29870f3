"""What tools teach guided mode: the moves that a small model may make, and worked examples."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from lodger.core.messages import Json, Seen, ToolCall
from lodger.core.model import Example

SlotSource = Literal[
    "free",  # the model composes it
    "figures",  # the same, from numbers that the user gave or that were looked up
    "said",  # it must stand in the user's words
    "known",  # in the user's words, or in what was looked up
    "elsewhere",  # the same, but not in the very file that the move changes
    "gist",  # in the user's words, up to the whole message
    "needed",  # in the user's words; failing that, the user is asked
    "seen",  # one of the things that code saw under the slot's topic
]


class Slot(Struct, frozen=True):
    key: str
    source: SlotSource = "free"
    topic: str = ""  # whatever the source, things of this topic leave no other choice
    optional: bool = False  # it may be empty


class Move(Struct, frozen=True):
    """One plain deed. The model writes it as a JSON object whose first key is the verb."""

    verb: str
    slots: tuple[Slot, ...] = ()
    tool: str = ""  # none for a move that only talks
    args: Json = {}  # the tool's arguments; `{key}` stands for a slot's value
    # The model answers from the result of the first two; of the others, code reports it.
    # `finds` looks for what the glance may have brought already. `replaces` loses what was there.
    does: Literal["finds", "looks", "tells", "changes", "replaces"] = "looks"
    examples: tuple[Example, ...] = ()  # with arguments, if any, as the model should write them
    about: str = ""  # shown with a move that no lesson teaches
    parameters: Json | None = None  # instead of slots: the verb's value is the tool's arguments
    is_listed: bool = False  # the manual explains it, so it is open for every message

    @property
    def changes(self) -> bool:
        return self.does in ("changes", "replaces")

    @property
    def is_reported(self) -> bool:
        return self.changes or self.does == "tells"


class Lesson(Struct, frozen=True):
    """A worked exchange in the fixed prefix."""

    say: str
    then: tuple[str, ...] = ()  # a move, its result, a move, and so on
    answer: str = ""  # in words, after the last result
    seen: tuple[str, ...] = ()
    declines: bool = False  # it sounds like an order, and is none


class Glance(Struct, frozen=True):
    """What code finds for a message before the model sees it."""

    seen: tuple[Seen, ...] = ()
    calls: tuple[ToolCall, ...] = ()  # contents come through tools, and so keep their trust


@dataclass(frozen=True)
class Repertoire:
    moves: tuple[Move, ...]
    lessons: tuple[Lesson, ...] = ()
    glance: Callable[[str, Move], Awaitable[Glance]] | None = None  # given the likeliest move
    manual: str = ""  # in the fixed prefix, in place of the bare verbs
    # The prefix names these, so that a job with fewer moves finds it in the server's cache.
    taught: tuple[Move, ...] = ()

    @property
    def listed_verbs(self) -> dict[str, str]:
        """By tool. A tool's first verb is the one in the manual."""
        return {move.tool: move.verb for move in reversed(self.moves) if move.is_listed}
