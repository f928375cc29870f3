"""Estimates tokens without a tokenizer. `Window.scale` corrects it from the provider's counts."""

import string

import msgspec

from lodger.core.messages import AssistantMessage, Message, UserMessage
from lodger.core.model import Request

MESSAGE_TOKENS = 6
IMAGE_TOKENS = 800
_WORDS = (string.ascii_letters + " ").encode()
_DIGITS = string.digits.encode()


def text_tokens(text: str | bytes) -> int:
    data = text.encode("utf-8", "replace") if isinstance(text, str) else text
    not_words = data.translate(None, _WORDS)
    marks = len(not_words.translate(None, _DIGITS))
    digits = len(not_words) - marks  # small models spend a token on each
    return round((len(data) - len(not_words)) / 4.2 + digits + marks * 0.6)


def message_tokens(message: Message) -> int:
    if isinstance(message, UserMessage):
        return MESSAGE_TOKENS + text_tokens(message.content) + IMAGE_TOKENS * len(message.images)
    tokens = MESSAGE_TOKENS + text_tokens(message.text)
    if isinstance(message, AssistantMessage):
        tokens += text_tokens(message.reasoning)
        tokens += sum(MESSAGE_TOKENS + text_tokens(f"{c.name}{c.args}") for c in message.calls)
    return tokens


def request_tokens(request: Request) -> int:
    tools = msgspec.json.encode([(t.name, t.description, t.parameters) for t in request.tools])
    return (
        text_tokens(request.system)
        + text_tokens(tools)
        + sum(map(message_tokens, request.messages))
    )
