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


def message_tokens(*messages: Message) -> int:
    texts, tokens = [], MESSAGE_TOKENS * len(messages)
    for message in messages:
        texts.append(message.text)
        if isinstance(message, UserMessage):
            texts.append(message.note)
            tokens += IMAGE_TOKENS * len(message.images)
        elif isinstance(message, AssistantMessage):
            texts += [message.reasoning, *(f"{call.name}{call.args}" for call in message.calls)]
            tokens += MESSAGE_TOKENS * len(message.calls)
    return tokens + text_tokens("".join(texts))


def request_tokens(request: Request) -> int:
    tools = msgspec.json.encode([(t.name, t.description, t.parameters) for t in request.tools])
    return text_tokens(request.system) + text_tokens(tools) + message_tokens(*request.messages)


def scale_of(counted: int, estimate: int) -> float:
    """The server's tokens for each one estimated.

    Some servers leave cached tokens out of the count, so a low one is believed only so far.
    """
    return min(max(counted / estimate, 0.85), 4)
