"""The managed llama-server against llama-bench, and a turn after a restart against a warm one.

LODGER_MODEL=local/PATH.gguf python -m bench.llama_server

Both programs must be on the PATH, from one build. It stops the managed servers. To try a setting
of llama-server's, such as LLAMA_ARG_SPEC_TYPE=ngram-simple, put it in the environment.
"""

import asyncio
import json
import secrets
import statistics
import subprocess
import time

from bench.real_model import say, scratch_settings
from bench.rig import report
from lodger.app import App
from lodger.core.events import Text
from lodger.core.messages import UserMessage
from lodger.core.model import Reply, Request, Sampling
from lodger.providers.local.provision import stop_runtimes
from lodger.providers.speed import FILLER

WRITTEN = 48
ERRAND = "Remind me to {} in 20 minutes"
CHORES = ("feed the hens", "call the vet", "lock the shed")


async def rates(app):
    """Tokens read and written a second, by the clock on lodger's side, and the prompt's size."""
    asking = UserMessage(f"{secrets.token_hex(4)}. {FILLER} Write a long story about this place.")
    request = Request("", (asking,), sampling=Sampling(0, max_tokens=WRITTEN))
    began, spoke = time.monotonic(), None
    async for event in app.model.stream(request):
        if isinstance(event, Text):
            spoke = spoke or time.monotonic()
        elif isinstance(event, Reply):
            used = event.usage
    read = used.input_tokens - used.cached_tokens
    return read / (spoke - began), (used.output_tokens - 1) / (time.monotonic() - spoke), used


def llama_bench(file, used):
    def rate(read, written, depth):
        sizes = ("-p", read, "-n", written, "-d", depth, "-r", 1)
        words = ["llama-bench", "-m", file, "-o", "json", *map(str, sizes)]
        return json.loads(subprocess.run(words, capture_output=True).stdout)[0]["avg_ts"]

    read = used.input_tokens - used.cached_tokens
    return rate(read, 0, used.cached_tokens), rate(0, WRITTEN, used.input_tokens)


async def turn(settings, chore):
    """As `lodger ask` takes it, in a new conversation: its seconds, and the tokens read anew."""
    async with App(settings) as app:
        began = time.monotonic()
        used = (await say(app, secrets.token_hex(4), ERRAND.format(chore))).usage
        return time.monotonic() - began, used.input_tokens - used.cached_tokens


def medians(rows):
    return [round(statistics.median(column), 1) for column in zip(*rows, strict=True)]


async def main():
    ours, theirs, warm, restarted = [], [], [], []
    with scratch_settings() as settings:
        stop_runtimes()
        first = await turn(settings, "water the beans")
    for chore in CHORES:
        with scratch_settings() as settings:
            await turn(settings, "water the beans")
        with scratch_settings() as settings:
            warm.append(await turn(settings, chore))
            async with App(settings) as app:
                *speeds, used = await rates(app)
            stop_runtimes()
            ours.append(speeds)
            theirs.append(llama_bench(settings.model.removeprefix("local/"), used))
        with scratch_settings() as settings:
            restarted.append(await turn(settings, chore))
    stop_runtimes()
    ours, theirs, warm, restarted = map(medians, (ours, theirs, warm, restarted))
    figures = {
        "through lodger, tokens read and written a second": ours,
        "llama-bench": theirs,
        "the very first turn, seconds and tokens read": medians([first]),
        "a warm turn": warm,
        "the first turn after a restart, with the server's start": restarted,
    }
    is_as_fast = all(mine >= 0.9 * its for mine, its in zip(ours, theirs, strict=True))
    report(figures, is_as_fast and restarted[0] <= 2 * warm[0])


if __name__ == "__main__":
    asyncio.run(main())
