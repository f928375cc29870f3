"""What a tool, a skill and a nudge cost a conversation of its prompt cache.

LODGER_MODEL=ollama/NAME python -m bench.cache

A server that counts cached tokens, as llama-server does, shows it in "read anew". Ollama does not,
so compare its seconds with those of the first turn, which is read whole.
"""

import asyncio

from msgspec import structs

from bench.real_model import say, scratch_settings
from lodger.app import App
from lodger.core.messages import UserMessage
from lodger.core.model import Reply, Sampling, complete
from lodger.providers.layer import Layer
from lodger.recovery.wording import SPEAK

STORY = " ".join(f"On walk {n} we saw a heron by the old mill and then had tea." for n in range(25))
TURNS = [
    ("first turn", f"Hello! Just say OK to this diary.\n\n{STORY}"),
    ("small talk", "Thanks a lot."),
    ("a tool", "What is the code in door.txt?"),
    ("the turn after it", "Great, thank you."),
    ("a prompt skill", "Tell me a joke."),
    ("the turn after it", "Haha, thanks."),
]


class Brief(Layer):
    """Only reading is measured, so the model may write just a few tokens."""

    async def stream(self, request):
        short = structs.replace(request, sampling=Sampling(0, max_tokens=8))
        async for event in self.inner.stream(short):
            yield structs.replace(event, finish="stop") if isinstance(event, Reply) else event


class BriefApp(App):
    def model_named(self, name):
        return Brief(super().model_named(name))


def show(name, usage):
    anew = usage.input_tokens - usage.cached_tokens if usage.cached_tokens else "-"
    print(f"{name:20}{usage.input_tokens:>8}{anew:>11}{usage.prompt_seconds:>9.2f}", flush=True)


async def main():
    print(f"{'':20}{'prompt':>8}{'read anew':>11}{'seconds':>9}")
    with scratch_settings() as settings:
        (settings.workspace / "door.txt").write_text("The code is 4711.\n")
        async with BriefApp(settings) as app:
            for name, text in TURNS:
                show(name, (await say(app, "bench", text)).usage)
            brief = structs.replace(await app.prefix(), sampling=Sampling(0, max_tokens=1))
            request = brief.followed_by(UserMessage(TURNS[0][1]))
            await complete(app.model, request)
            nudged = request.followed_by(UserMessage(SPEAK, origin="lodger"))
            reply = await complete(app.model, structs.replace(nudged, tool_choice="none"))
            show("a tool-less nudge", reply.usage)


if __name__ == "__main__":
    asyncio.run(main())
