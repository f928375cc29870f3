"""A conversation as guided mode reads it: rounds of one message, its steps and its reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lodger.core.messages import (
    AssistantMessage,
    Guidance,
    Json,
    Message,
    Seen,
    ToolCall,
    ToolResult,
    UserMessage,
)
from lodger.core.moves import Move

NEWS = "New"  # the topic of what a watch saw or a webhook got


@dataclass(frozen=True)
class Deed:
    move: Json  # as the model wrote it, or would have
    call: ToolCall
    result: ToolResult

    @property
    def verb(self) -> str:
        return next(iter(self.move))

    @property
    def subject(self) -> str:
        """Its first argument, such as a path."""
        return str(next(iter(self.call.args.values()), ""))

    @property
    def ok(self) -> bool:
        return self.result.status == "ok"


@dataclass
class Round:
    message: UserMessage
    seen: tuple[Seen, ...] = ()
    glanced: list[Deed] = field(default_factory=list)  # by code
    deeds: list[Deed] = field(default_factory=list)  # by the model
    reply: AssistantMessage | None = None
    language: str = ""  # of the reply, where the message is withheld

    @property
    def ending(self) -> Json:
        """The move that led to the reply."""
        return self.reply.guidance.move if self.reply and self.reply.guidance else {}

    @property
    def news(self) -> str:
        return next((seen.things[0].shown for seen in self.seen if seen.topic == NEWS), "")

    @property
    def orders(self) -> list[str]:
        """A skill's instructions, which count as said by the user."""
        return [deed.result.text for deed in self.deeds if deed.result.orders]

    def left_for(self, move: Move) -> list[str]:
        """What the message spells out, the move needs, and no call has dealt with."""
        topics = {slot.topic for slot in move.slots if slot.source == "needed"}
        calls = [deed.call for deed in (*self.glanced, *self.deeds)]
        used = "\n".join(str(value) for call in calls for value in call.args.values()).casefold()
        things = (thing for seen in self.seen if seen.topic in topics for thing in seen.things)
        return [thing.value for thing in things if thing.value.casefold() not in used]

    @property
    def glimpsed(self) -> list[str]:
        """What code found before the model was asked."""
        shown = [thing.shown for seen in self.seen for thing in seen.things if thing.shown]
        return [*shown, *(deed.result.text for deed in self.glanced if deed.ok)]

    @property
    def findings(self) -> list[str]:
        return [
            *self.glimpsed,
            *(deed.result.text for deed in self.deeds if deed.ok and not deed.result.orders),
        ]


def rounds_of(messages: Sequence[Message], verbs: Mapping[str, str]) -> list[Round]:
    """`verbs` has the verb of each tool whose calls come back from a client without their move."""
    rounds: list[Round] = []
    calls: dict[str, tuple[Json, ToolCall]] = {}
    for message in messages:
        if isinstance(message, UserMessage):
            rounds.append(Round(message))
            continue
        if not rounds:  # a client may begin with the assistant's greeting
            rounds.append(Round(UserMessage("Hello.", origin="lodger")))
        latest = rounds[-1]
        if isinstance(message, AssistantMessage):
            guidance = message.guidance or Guidance()
            latest.seen = guidance.seen or latest.seen
            latest.reply = None if message.calls else message
            calls = {
                c.id: (guidance.move or {verbs.get(c.name, c.name): c.args}, c)
                for c in message.calls
            }
        elif message.call_id in calls:
            deed = Deed(*calls[message.call_id], message)
            (latest.glanced if deed.call.origin == "glance" else latest.deeds).append(deed)
    return rounds
