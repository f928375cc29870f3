"""Whether a call only repeats one that stands in text which the owner did not write.

Recovery stops such a call when it is written as text. A server may have made it a native one.
"""

from collections.abc import Iterator

from lodger.agent.transcript import Transcript
from lodger.core.messages import ToolCall, ToolResult, UserMessage
from lodger.core.model import Request
from lodger.core.tools import Offer
from lodger.recovery.dialects import FoundCall
from lodger.recovery.menu import Menu
from lodger.recovery.provenance import Provenance, QuotableText


def is_quoted(call: ToolCall, transcript: Transcript, offer: Offer) -> bool:
    sources = sorted(_sources(transcript), key=lambda source: source.author != "user")
    if all(source.author == "user" for source in sources):
        return False
    specs = tuple(tool.spec for tool in offer.tools.values())
    menu = Menu(Request("", (), specs, skills=offer.skills))
    found = FoundCall(call.name, call.args, 0, 0, "object")
    return Provenance(sources, menu).author(found, "") == "tool"


def _sources(transcript: Transcript) -> Iterator[QuotableText]:
    """A skill's instructions are the owner's, and a summary may hold anyone's words."""
    if transcript.window.summary:
        yield QuotableText("tool", transcript.window.summary)
    for message in transcript.loaded:
        if isinstance(message, ToolResult):
            is_own_error = message.status != "ok" and not message.untrusted
            yield QuotableText("user" if message.orders else "tool", message.text, is_own_error)
        elif isinstance(message, UserMessage):
            for part in message.authored:
                yield QuotableText("user" if part.author == "owner" else "tool", part.text)
