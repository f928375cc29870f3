"""A warm small-talk turn, beside a bare request with no tools or system prompt to the same model.

LODGER_MODEL=ollama/NAME python -m bench.small_talk
"""

import asyncio
import statistics
import time

from bench.real_model import say, scratch_settings
from lodger.app import App
from lodger.core.messages import UserMessage
from lodger.core.model import Request, Sampling, complete
from lodger.providers.factory import build_wire

MESSAGES = [
    "Hello again!",
    "How are you this evening?",
    "Thanks a lot for earlier.",
    "Good afternoon to you.",
    "What a grey morning it is.",
    "Are you having a good day?",
    "I'm back from lunch.",
    "Nice talking to you.",
    "Do you enjoy your work?",
    "Bye for now!",
]


async def timed(work):
    began = time.perf_counter()
    result = await work
    return time.perf_counter() - began, result.usage.output_tokens


async def main():
    with scratch_settings() as settings:
        async with App(settings) as app:
            wire = build_wire(settings, settings.model, app.store.state, app.redact)

            def bare(text):
                return complete(wire, Request("", (UserMessage(text),), sampling=Sampling(0)))

            # One after the other, each warmed first: turn about, they would evict each other.
            await bare("Hi")
            runs = {"bare request": [await timed(bare(text)) for text in MESSAGES]}
            await say(app, "warm", "Hi")
            runs["lodger"] = [
                await timed(say(app, str(n), text)) for n, text in enumerate(MESSAGES)
            ]
            await wire.aclose()
    medians = []
    for name, run in runs.items():
        seconds, tokens = map(statistics.median, zip(*run, strict=True))
        medians.append(seconds)
        print(f"{name}: {seconds:.2f} s and {tokens:.0f} tokens written (median of {len(run)})")
    print(f"lodger takes {medians[1] / medians[0]:.2f} times as long")


if __name__ == "__main__":
    asyncio.run(main())
