"""Measures how fast a model reads and writes, and whether its server keeps what it has read."""

import secrets
import time

from msgspec import Struct

from lodger.core.events import Text
from lodger.core.messages import AssistantMessage, UserMessage
from lodger.core.model import Model, Reply, Request, Sampling

RELOAD_SECONDS = 1.5  # Ollama reports a few tenths of loading even for a loaded model
TELLING_SECONDS = 0.3  # a prompt read faster than this says nothing about the cache
FILLER = "The harbour office opens at nine, and the ferry leaves when the tide allows. " * 12
SAMPLING = Sampling(max_tokens=32, think=False)


class Speed(Struct, frozen=True):
    first_word: float  # seconds, with the model loaded and nothing cached
    reading: float  # tokens a second; 0 if the server gave no counts
    writing: float
    reloaded: bool  # between two requests in a row
    cached: bool | None  # the second request skipped the first's prompt; None if unknown


async def measure(model: Model) -> Speed:
    """Two requests: one that no cache can hold, and one that extends it."""
    question = UserMessage("Count from one to fifty in words.")
    cold = Request(f"Note {secrets.token_hex(4)}. {FILLER}", (question,), sampling=SAMPLING)
    first, reading, writing = await _timed(model, cold)
    warm = cold.followed_by(AssistantMessage(first.text.strip() or "One."), UserMessage("Go on."))
    second, rereading, _ = await _timed(model, warm)
    cached = None
    if second.usage.cached_tokens:
        cached = second.usage.cached_tokens > first.usage.input_tokens / 2
    elif reading > TELLING_SECONDS:
        cached = rereading < reading * 0.7
    return Speed(
        first_word=reading,
        reading=(first.usage.input_tokens - first.usage.cached_tokens) / max(reading, 0.001),
        writing=max(0, first.usage.output_tokens - 1) / max(writing, 0.001),
        reloaded=max(first.usage.load_seconds, second.usage.load_seconds) > RELOAD_SECONDS,
        cached=cached,
    )


async def _timed(model: Model, request: Request) -> tuple[Reply, float, float]:
    """The reply, and the seconds spent reading and writing."""
    started, spoke, reply = time.monotonic(), 0.0, Reply()
    async for event in model.stream(request):
        if isinstance(event, Text):
            spoke = spoke or time.monotonic()
        elif isinstance(event, Reply):
            reply = event
    ended = time.monotonic()
    reading = reply.usage.prompt_seconds or (spoke or ended) - started
    return reply, reading, ended - (spoke or started)
