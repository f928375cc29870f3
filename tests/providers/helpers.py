from contextlib import asynccontextmanager

from lodger.config import load_settings
from lodger.core.events import Recovered, Retract, Text
from lodger.core.messages import UserMessage
from lodger.core.model import Reply, Request, ToolSpec
from lodger.core.secrets import Redactor
from lodger.providers.factory import MemoryState, build_model
from tests.support.model_server import Say

WIRES = ("openai", "ollama", "anthropic")
LOOK = ToolSpec(
    "look",
    "Look at a thing.",
    {"type": "object", "properties": {"at": {"type": "string"}}, "required": ["at"]},
)


def asking(text="hi", **fields):
    return Request("Be brief.", (UserMessage(text),), **fields)


def events_body(*lines):
    """A reply that is sent exactly as written."""
    return Say(body="".join(lines))


class Heard:
    """The events of one request."""

    def __init__(self, events):
        self.events = events
        self.reply = events[-1]
        self.recoveries = [event.name for event in events if isinstance(event, Recovered)]
        self.text = ""
        for event in events:
            self.text = "" if isinstance(event, Retract) else self.text
            self.text += event.text if isinstance(event, Text) else ""
        assert [event for event in events if isinstance(event, Reply)] == [self.reply]
        assert self.text == self.reply.text


async def hear(model, request=None):
    return Heard([event async for event in model.stream(request or asking())])


@asynccontextmanager
async def opened(folder, env, state=None, **settings):
    loaded = load_settings({"LODGER_HOME": str(folder), **env}, **settings)
    state = MemoryState() if state is None else state
    model = build_model(loaded, loaded.model, state, Redactor(loaded.secrets))
    try:
        yield model
    finally:
        await model.aclose()
