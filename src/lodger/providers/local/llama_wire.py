"""The wire to the managed llama-server. It keeps what every prompt begins with on disk."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, nullcontext, suppress
from pathlib import Path

from msgspec import structs

from lodger.config import Settings
from lodger.core.errors import LodgerError, ModelError
from lodger.core.messages import Json, UserMessage
from lodger.core.model import ModelEvent, ModelInfo, Reply, Request
from lodger.core.ports import State
from lodger.core.record import Usage
from lodger.core.secrets import Redactor
from lodger.core.text import digest
from lodger.providers.endpoint import Endpoint
from lodger.providers.faults import ServerError, WireError
from lodger.providers.local.llama import LOAD_SECONDS, LlamaServer
from lodger.providers.local.process import RunningServer
from lodger.providers.openai import OpenAIWire

WORTH_KEEPING = 1500  # characters; fewer are read in seconds
MOST_KEPT = 4  # each takes 100 to 300 MB


class LlamaWire(OpenAIWire):
    def __init__(
        self, endpoint: Endpoint, settings: Settings, state: State, redact: Redactor, file: Path
    ) -> None:
        super().__init__(endpoint, settings, state, redact)
        self._llama = LlamaServer(settings, file)
        self._running: RunningServer | None = None
        self._held = self._llama.process.folder / "held"  # the prefixes in the server's memory

    def assume(self) -> ModelInfo:
        return structs.replace(super().assume(), local=True)

    async def describe(self) -> ModelInfo:
        await self._revive()
        return await super().describe()

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        try:
            spent = await self._wake()
            if request.messages:
                spent += await self._recall(request)
            async with aclosing(super().stream(request)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        event = structs.replace(event, usage=event.usage + spent)
                    yield event
        except WireError:
            self._running = None  # it may have died
            raise

    async def _revive(self) -> RunningServer:
        if self._running is None or self._running != self._llama.process.running():
            try:
                with self.pace.loading():
                    self._running = await asyncio.to_thread(self._llama.start)
            except LodgerError as error:
                raise WireError("unreachable", str(error)) from None
            url, key = f"{self._running.url}/v1", self._running.key
            self.client.endpoint = structs.replace(self.endpoint, url=url, key=key)
        self._llama.process.trim_log()
        return self._running

    async def _wake(self) -> Usage:
        """It unloads an idle model. Any work loads it again, and renews its stay."""
        await self._revive()
        clock = asyncio.get_running_loop().time
        with self._explained():
            was_asleep, began = (await self.at_root("/props")).get("is_sleeping"), clock()
            if was_asleep:
                self._held.unlink(missing_ok=True)
            with self.pace.loading() if was_asleep else nullcontext():
                await self.at_root("/tokenize", {"content": "a"}, LOAD_SECONDS)
        return Usage(load_seconds=round(clock() - began, 3) if was_asleep else 0)

    async def _recall(self, request: Request) -> Usage:
        """Brings the request's fixed start into memory: from disk, or else by reading it once."""
        running, spent = await self._revive(), Usage()
        primer = structs.replace(
            request,
            messages=(*request.messages[: request.fixed], UserMessage("Hello")),
            schema=None,
            sampling=structs.replace(request.sampling, max_tokens=1, top_logprobs=0),
            stream=True,  # for its progress
        )
        # Only time is lost if this fails; the request itself will say what is wrong.
        with suppress(ModelError, ServerError, LookupError, OSError):
            # The text as the model reads it, since a template may put the date in.
            body = self.build(primer, await self.info())
            prompt = (await self.at_root("/apply-template", body))["prompt"]
            name = digest(f"{self._held}{prompt}", 24)
            mark = f"{running.pid}:{running.port}:{name}"
            held = self._held.read_text().split() if self._held.exists() else []
            if len(prompt) < WORTH_KEEPING or mark in held:
                return spent
            file = self._llama.prefixes / f"{name}.bin"
            if not (file.exists() and await self._restore(file)):
                async with aclosing(super().stream(primer)) as events:
                    spent = [e async for e in events if isinstance(e, Reply)][-1].usage
                await self._save(file)
            self._held.write_text(" ".join([*held[1 - MOST_KEPT :], mark]))
        return spent

    async def _restore(self, file: Path) -> bool:
        """One that another build wrote, or that a crash cut short, is read afresh."""
        with suppress(ServerError):
            await self._slot("restore", file)
            await asyncio.to_thread(file.touch)
            return True
        return False

    async def _save(self, file: Path) -> None:
        older = sorted(file.parent.glob("*.bin"), key=lambda each: each.stat().st_mtime)
        for each in older[: 1 - MOST_KEPT]:
            each.unlink(missing_ok=True)
        with suppress(ServerError):  # as for a model that sees, or on a full disk
            await self._slot("save", file)

    async def _slot(self, action: str, file: Path) -> Json:
        return await self.at_root(
            f"/slots/0?action={action}", {"filename": file.name}, LOAD_SECONDS
        )

    def build(self, request: Request, info: ModelInfo) -> Json | None:
        body = super().build(request, info)
        # With several slots, a primer must land in the one that is saved.
        return body | {"id_slot": 0} if body and request.sampling.max_tokens == 1 else body
