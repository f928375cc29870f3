"""What every wire shares: one way to send a request, and one way to turn its reply into events."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any, NamedTuple

import msgspec
from msgspec import structs

from lodger.config import Settings
from lodger.core.errors import ModelError
from lodger.core.events import Recovered, Retract, Text
from lodger.core.messages import Json
from lodger.core.model import ModelEvent, ModelInfo, RawCall, Reply, Request, Sampling
from lodger.core.ports import State
from lodger.core.record import Usage
from lodger.core.secrets import MaskedStream, Redactor
from lodger.core.text import storable
from lodger.core.waits import waiting
from lodger.providers.endpoint import Endpoint
from lodger.providers.faults import ServerError, WireError, broken, explain
from lodger.providers.http import ModelClient
from lodger.providers.leash import Leash, bounded
from lodger.providers.pace import Countdown, Pace
from lodger.providers.thinking import Thinking

DEFAULT_CONTEXT = 8192
HOSTED_INFO_SECONDS = 86400
LOOKUP_PAUSE_SECONDS = 30
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)  # from JSON of another shape


class ServerOffer(NamedTuple):
    names: list[str]  # without the provider
    takes_any_name: bool = False  # it runs one model, whatever it is asked for


class ReplyReader(ABC):
    """Gathers one reply from the objects of a stream, or from the one object of a whole reply."""

    finished = False  # the server has said that the reply is whole

    @abstractmethod
    def feed(self, item: Json) -> str:
        """Returns the text that `item` adds, or raises `ServerError`."""

    @abstractmethod
    def reply(self, text: str) -> Reply: ...


class Wire(ABC):
    """A `Model` that speaks to one server, once a request."""

    path: str
    # Fields that a request can do without, and the words by which a server's refusal names each.
    optional: dict[str, tuple[str, ...]] = {}
    has_fallback = False

    def __init__(
        self, endpoint: Endpoint, settings: Settings, state: State, redact: Redactor
    ) -> None:
        self.client = ModelClient(endpoint, settings.env)
        self.settings = settings
        self._state = state
        self._redact = redact
        self._info: ModelInfo | None = None
        self._looked_up = -float("inf")
        self._looking = asyncio.Lock()
        self._refused: deque[tuple[str, Any]] = deque(maxlen=32)
        self._thinking = Thinking()
        self.pace = Pace(state, endpoint.identity)
        redact.add(endpoint.key)

    @abstractmethod
    def build(self, request: Request, info: ModelInfo) -> Json | None:
        """The request's body, or None if there is nothing to send."""

    @abstractmethod
    def reader(self, request: Request) -> ReplyReader: ...

    @abstractmethod
    def assume(self) -> ModelInfo:
        """What to go by when the server won't say."""

    @abstractmethod
    async def describe(self) -> ModelInfo: ...

    @abstractmethod
    async def catalogue(self) -> ServerOffer: ...

    @property
    def endpoint(self) -> Endpoint:
        return self.client.endpoint

    @property
    def name(self) -> str:
        return self.endpoint.name

    @property
    def runs_nearby(self) -> bool:
        """On the owner's hardware thinking costs minutes, so it is off unless asked for."""
        return (self._info or self.assume()).local

    async def list_models(self) -> ServerOffer:
        """What the server offers, or `ModelError`."""
        with self._explained():
            return await self.catalogue()

    async def check_key(self, offer: ServerOffer) -> None:  # noqa: B027
        """For a server whose list is no proof that it takes the key."""

    async def info(self) -> ModelInfo:
        if self._info is None:
            with waiting(self.pace.outlook):
                await self._look_up_once()
        info = self._info or self.assume()
        return structs.replace(info, context=min(info.context, self.settings.num_ctx or 2**31))

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        """What the server rejects by name is left out, and the request sent again."""
        if self._info is None and time.monotonic() > self._looked_up + 0.1:
            self._looked_up = -float("inf")  # the server may be back
        info, spent = await self.info(), Usage()
        while True:
            fitted = self._thinking.fitted(request, info)
            sent = bounded(fitted, info, self.endpoint.private)
            if (body := self.build(sent, info)) is None:
                yield Reply(model=self.name)
                return
            for field, value in self._refused:
                if field in body and body[field] == value:
                    self.do_without(body, field)
            try:
                async with aclosing(self._exchange(sent, body)) as events:
                    async for event in events:
                        if not isinstance(event, Reply):
                            yield event
                            continue
                        spent += event.usage
                        if not self._thinking.was_cramped(fitted, info, event):
                            yield structs.replace(event, usage=spent)
                            return
            except WireError as error:
                if self._thinking.drops_stale(sent, error):
                    yield Recovered("thinking_dropped")
                elif culprit := self._culprit(error, body):
                    self._refused.append((culprit, body[culprit]))
                    yield Recovered("parameter_dropped")
                elif not self.gets_round(error, sent):
                    raise
            yield Retract()

    def gets_round(self, error: WireError, sent: Request) -> bool:
        """Whether `build` will do better next time."""
        return False

    def do_without(self, body: Json, field: str) -> None:
        if body.pop(field) in ("none", {"type": "none"}) and field == "tool_choice":
            del body["tools"]

    def sampling(self, request: Request) -> Sampling:
        """The request's own settings, else the owner's."""
        own, settings = request.sampling, self.settings
        think = settings.think if own.think is None else own.think
        return structs.replace(
            own,
            temperature=settings.temperature if own.temperature is None else own.temperature,
            think=bool(think) if self.runs_nearby else think,
        )

    async def aclose(self) -> None:
        await self.client.aclose()

    async def _look_up_once(self) -> None:
        async with self._looking:
            if self._info is None and time.monotonic() > self._looked_up + LOOKUP_PAUSE_SECONDS:
                self._info = await self._look_up()
                self._looked_up = time.monotonic()

    async def _look_up(self) -> ModelInfo | None:
        """A hosted model's facts are stored, so that each `ask` need not fetch a catalogue."""
        key = f"model_info:{self.endpoint.identity}:{self.settings.num_ctx}"
        lasting = self.endpoint.provider.needs_key and not self.endpoint.private
        try:
            with self._explained():
                if lasting and (stored := self._state.get(key)):
                    until, info = msgspec.json.decode(stored, type=tuple[float, ModelInfo])
                    if time.time() < until:
                        return info
                info = await self.describe()
        except ModelError:
            return None
        if lasting:
            self._state.set(
                key, msgspec.json.encode((time.time() + HOSTED_INFO_SECONDS, info)).decode()
            )
        return info

    async def _exchange(self, request: Request, body: Json) -> AsyncGenerator[ModelEvent]:
        reader, started = self.reader(request), time.monotonic()
        leash, masking = Leash(request, reader.reply), MaskedStream(self._redact)
        with self._explained(), self.pace.following(request, self.runs_nearby) as countdown:
            try:
                async with aclosing(self._texts(reader, body, countdown)) as texts:
                    async for piece in texts:
                        countdown.hear_piece(piece)
                        if safe := masking.feed(leash.feed(piece)):
                            yield Text(safe)
                        if is_cut := leash.is_overdue and not reader.finished:
                            break
                reply = reader.reply(leash.text)
                if is_cut:
                    reply = structs.replace(reply, finish="length")
            except ServerError as error:
                if (quoted := error.generation()) is None:
                    raise
                reply = quoted
            countdown.usage = reply.usage
        if masking.held and not leash.is_holding:
            yield Text(masking.held)
        reply = self._masked(reply)
        if (said := self._redact(leash.text)) != reply.text:
            if said:
                yield Retract()
            if reply.text:
                yield Text(reply.text)
        seconds = round(time.monotonic() - started, 3)
        usage = structs.replace(reply.usage, requests=1, model_seconds=seconds)
        yield structs.replace(reply, model=self.name, usage=usage)

    def _masked(self, reply: Reply) -> Reply:
        """Here, so that no call, log or later prompt ever holds a secret that the model wrote."""
        mask = self._redact
        return structs.replace(
            reply,
            text=mask(reply.text),
            reasoning=mask(reply.reasoning),
            calls=tuple(RawCall(*map(mask, structs.astuple(call))) for call in reply.calls),
            # These blocks are signed, so they can be left out but not altered.
            opaque=reply.opaque if mask.within(reply.opaque) == reply.opaque else None,
        )

    async def _texts(
        self, reader: ReplyReader, body: Json, countdown: Countdown
    ) -> AsyncGenerator[str]:
        half = ""  # the first half of a surrogate pair that the server split
        objects = self.client.objects(self.path, body, self.settings.model_timeout)
        try:
            async with aclosing(objects):
                async for item in objects:
                    if item.get("error") or item.get("object") == "error":
                        raise ServerError(item)
                    # From the first answer on the facts stay put, or Ollama would reload.
                    self._info = self._info or self.assume()
                    text = half + reader.feed(item)
                    if not text and (progress := item.get("prompt_progress")):
                        countdown.hear_progress(progress)
                        continue
                    half = text[-1] if text and "\ud800" <= text[-1] <= "\udbff" else ""
                    yield storable(text.removesuffix(half))  # empty for reasoning and calls
        except WireError:
            if not reader.finished:  # otherwise only the token counts are lost
                raise
        if not reader.finished:
            raise self.unfinished(reader)

    def unfinished(self, reader: ReplyReader) -> WireError:
        return broken(self.endpoint, "sent an empty or unfinished reply")

    def _culprit(self, error: WireError, body: Json) -> str | None:
        # "This model has no support for tool_choice" is no refusal of tools.
        is_about_choice = error.fault == "no_tools" and "tool_choice" in error.said
        if is_about_choice and "tool_choice" in body:
            return "tool_choice"
        if error.fault != "refused":
            return None
        named = [
            (error.said.find(word), field)
            for field, words in self.optional.items()
            for word in (field, *words)
            if field in body and word in error.said
        ]
        return min(named)[1] if named else None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ServerError as error:
            quote = self._redact(error.message)
            raise explain(error, self.endpoint, quote) from None
        except MISSHAPEN:
            raise broken(self.endpoint, "sent a reply of a shape that its API lacks") from None
