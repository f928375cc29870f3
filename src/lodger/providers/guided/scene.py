"""A request seen as turns: what was asked, what has been done about it, and what came before."""

from dataclasses import dataclass, field

from lodger.core.messages import Message, ToolCall, ToolResult, UserMessage
from lodger.providers.guided.words import FILE, FOLDER, QUOTE, mentions, topics

WORKSPACE_NOTE = "(In the workspace: "
FACTS_NOTE = "(The user told you earlier: "
TIME_NOTE = "(Now: "


@dataclass(frozen=True)
class Done:
    call: ToolCall
    result: ToolResult

    @property
    def ok(self) -> bool:
        return self.result.status == "ok"


@dataclass
class Turn:
    said: list[UserMessage] = field(default_factory=list)  # before any call
    events: list[Done | UserMessage] = field(default_factory=list)  # from the first call on
    reply: str = ""

    @property
    def messages(self) -> list[UserMessage]:
        return [*self.said, *(event for event in self.events if isinstance(event, UserMessage))]

    @property
    def asked(self) -> list[UserMessage]:
        return [message for message in self.messages if message.origin == "user"]

    @property
    def done(self) -> list[Done]:
        return [event for event in self.events if isinstance(event, Done)]

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.asked)

    @property
    def notes(self) -> list[str]:
        return [line for message in self.asked for line in message.note.splitlines()]

    def recalled(self, question: str) -> list[str]:
        """The remembered facts that came with the message and bear on the question."""
        lines = (line for line in self.notes if line.startswith(FACTS_NOTE))
        facts = (fact for line in lines for fact in mentions(line, QUOTE))
        return [fact for fact in facts if topics(fact) & topics(question)]

    @property
    def known_paths(self) -> list[str]:
        """Entries of the workspace that the user's words name loosely."""
        lines = (line for line in self.notes if line.startswith(WORKSPACE_NOTE))
        return [path for line in lines for path in mentions(line, FILE, FOLDER)]

    @property
    def nudged(self) -> bool:
        last = (self.events or self.said or [None])[-1]
        return isinstance(last, UserMessage) and last.origin == "lodger"


def turns_of(messages: tuple[Message, ...]) -> list[Turn]:
    """The last is the one in progress."""
    turns = [Turn()]
    calls: dict[str, ToolCall] = {}
    for message in messages:
        turn = turns[-1]
        if isinstance(message, UserMessage):
            if turn.events:
                turn.events.append(message)
            else:
                turn.said.append(message)
        elif isinstance(message, ToolResult):
            call = calls.get(message.call_id) or ToolCall(message.call_id, message.name, {})
            turn.events.append(Done(call, message))
        elif message.calls:
            calls = {call.id: call for call in message.calls}
        else:
            turn.reply = message.text
            turns.append(Turn())
    return turns
