"""The doctor's look at the models: can they be reached, and is anything making them slow?"""

import asyncio
import itertools
from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Literal

from msgspec import Struct, structs

from lodger.config import Settings
from lodger.core.errors import LodgerError, ModelError
from lodger.core.model import ModelInfo
from lodger.core.ports import State
from lodger.core.record import TurnRecord
from lodger.core.secrets import Redactor
from lodger.providers.discovery import discover_model
from lodger.providers.factory import NO_MODEL, build_wire
from lodger.providers.local.llama import file_for_llama, lacks_vectors
from lodger.providers.ollama import OllamaWire
from lodger.providers.speed import RELOAD_SECONDS, Speed, measure
from lodger.providers.tool_mode import ToolMode
from lodger.providers.trial import TrialResult, say_hello
from lodger.providers.wire import Wire

SMALLEST_CONTEXT = 4096
SLOW_TOKENS_A_SECOND = 3
FOLLOW_UP_SECONDS = 240  # sooner than any server unloads a model by default
RELOAD_FIX = (
    "Give other programs on this server the same context size (LODGER_NUM_CTX), raise "
    "LODGER_KEEP_ALIVE, and check that there is memory for all the models in use."
)
CACHE_FIX = (
    "Turn the server's prompt cache on, and give other programs their own slot "
    "(OLLAMA_NUM_PARALLEL, or llama-server's --parallel)."
)
NO_VECTORS = (
    "The llama-server on the PATH was built without vector instructions such as AVX2, and is many "
    "times slower for it. Compile llama.cpp on this machine, or set LODGER_RUNTIME=ollama."
)
TRIAL_FAULTS: dict[TrialResult | None, str] = {
    "no_call": "did not call the tool that it was told to",
    "repeats": "called a tool again instead of answering from its result",
}


class Finding(Struct, frozen=True):
    """The text of a warning or a problem ends with its fix."""

    level: Literal["ok", "warning", "problem"]
    topic: str
    text: str


async def check_models(
    settings: Settings, state: State, recent: Sequence[TurnRecord], quick: bool
) -> AsyncIterator[Finding]:
    if not settings.model and (found := await discover_model(settings)):
        settings = structs.replace(settings, model=found[0])
    if not settings.model:
        yield Finding("problem", "model", NO_MODEL)
    if await asyncio.to_thread(lacks_vectors, settings):
        is_used = any(
            name.startswith("local/") and file_for_llama(settings, name[6:])
            for name in (settings.model, *settings.fallback_models)
        )
        yield Finding("problem" if is_used else "warning", "runtime", NO_VECTORS)
    fallbacks = [("fallback", name) for name in settings.fallback_models]
    for topic, name in [("model", settings.model), *fallbacks, ("vision", settings.vision_model)]:
        if not name:
            continue
        try:
            wire = build_wire(settings, name, state, Redactor(settings.secrets))
            try:
                async for finding in _check_model(topic, wire, state):
                    yield finding
                if topic == "model" and not quick:
                    speed, info = await measure(wire), await wire.info()
                    for finding in _judge_speed(speed, info, wire.name, recent):
                        yield finding
            finally:
                await wire.aclose()
        except LodgerError as error:
            yield Finding("problem", topic, _without_circle(str(error)))


async def _check_model(topic: str, wire: Wire, state: State) -> AsyncIterator[Finding]:
    info = await wire.info()
    loaded = await wire.loaded() if isinstance(wire, OllamaWire) else None
    mode = ToolMode(wire, wire.settings.tool_mode, state, wire.endpoint.identity)
    verdict = await _greet(mode, with_tools=topic != "vision" and not await mode.is_guided())
    is_guided = await mode.is_guided()
    tools = "guided mode" if is_guided else "native tools"
    facts = f"{wire.name} answers at {wire.endpoint.address}; {info.context} tokens of context"
    yield Finding("ok", topic, facts if topic == "vision" else f"{facts}, {tools}")
    if topic == "vision":
        if not info.vision:
            yield Finding("problem", topic, "It can't see. Set LODGER_VISION_MODEL to another.")
        return
    if not info.tools and wire.settings.tool_mode == "native":
        yield Finding("problem", topic, "It has no tool support. Set LODGER_TOOL_MODE=auto.")
    if verdict in TRIAL_FAULTS and not is_guided:
        fix = "If turns go wrong too, set LODGER_TOOL_MODE=guided."
        yield Finding("warning", "tools", f"{wire.name} {TRIAL_FAULTS[verdict]}. {fix}")
    if info.context < SMALLEST_CONTEXT:
        fix = f"Raise LODGER_NUM_CTX to {SMALLEST_CONTEXT}, or choose a model that has as much."
        yield Finding("warning", topic, f"So little context leaves no room for work. {fix}")
    if loaded and (theirs := loaded.get("context_length", info.context)) != info.context:
        clash = f"It was loaded with {theirs} tokens of context, and each switch reloads it."
        yield Finding("warning", "reloads", f"{clash} {RELOAD_FIX}")


async def _greet(mode: ToolMode, with_tools: bool) -> TrialResult | None:
    attempt = mode.put_to_the_test if with_tools else partial(say_hello, mode)
    try:
        return await attempt()
    except ModelError as error:
        if error.fault != "busy":
            raise
        await asyncio.sleep(1)
        return await attempt()


def _judge_speed(
    speed: Speed, info: ModelInfo, name: str, recent: Sequence[TurnRecord]
) -> Iterator[Finding]:
    rates = f"reads {speed.reading:.0f} and writes {speed.writing:.0f} tokens a second; "
    figures = f"{rates if speed.writing else ''}first word after {speed.first_word:.1f} s"
    if 0 < speed.writing < SLOW_TOKENS_A_SECOND:
        fix = (
            "Stop whatever else keeps the processor busy, check that the server was built with "
            "vector instructions such as AVX2, or choose a smaller model."
        )
        yield Finding("warning", "speed", f"It {figures}. {fix}")
    else:
        yield Finding("ok", "speed", figures)
    if not info.local:
        return
    follow_ups = [turn.usage for turn in _follow_ups(recent, name)]
    of_them = f"of {len(follow_ups)} recent follow-ups"
    reloads = sum(usage.load_seconds > RELOAD_SECONDS * usage.requests for usage in follow_ups)
    if speed.reloaded or reloads:
        when = "between two requests in a row" if speed.reloaded else f"in {reloads} {of_them}"
        yield Finding("warning", "reloads", f"The model was loaded again {when}. {RELOAD_FIX}")
    else:
        yield Finding("ok", "reloads", "none")
    misses = sum(u.prompt_seconds * speed.reading > 0.8 * u.input_tokens for u in follow_ups)
    if speed.cached is False or (speed.cached and misses > len(follow_ups) / 2):
        when = f"in {misses} {of_them}" if speed.cached else "although it had only grown"
        yield Finding("warning", "cache", f"The whole prompt was read again {when}. {CACHE_FIX}")
    else:
        verdict = "the prompt's prefix is reused" if speed.cached else "too fast to matter"
        yield Finding("ok", "cache", verdict)


def _follow_ups(recent: Sequence[TurnRecord], name: str) -> Iterator[TurnRecord]:
    """Turns that should have found the model loaded and their conversation cached."""
    for before, turn in itertools.pairwise(recent):
        gap = datetime.fromisoformat(turn.ts) - datetime.fromisoformat(before.ts)
        same = (before.session_id, before.model, turn.model) == (turn.session_id, name, name)
        if same and turn.usage.requests and gap.total_seconds() < FOLLOW_UP_SECONDS:
            yield turn


def _without_circle(message: str) -> str:
    """The doctor should not send the owner to the doctor."""
    head, mention, _ = message.partition("`lodger doctor`")
    return (
        f"{head.rstrip('; ').rstrip('.')}. The server's log may say more." if mention else message
    )
