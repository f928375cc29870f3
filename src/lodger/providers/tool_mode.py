"""Chooses between a model's native tools and guided mode, and remembers what it learned."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncGenerator

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import ModelError
from lodger.core.messages import UserMessage
from lodger.core.model import Model, ModelEvent, ModelInfo, Reply, Request
from lodger.core.ports import Clock, State
from lodger.providers.layer import Layer, events_of
from lodger.providers.trial import TrialResult, try_tools
from lodger.recovery.dialects import Finder
from lodger.recovery.menu import Menu

DAY = 86400
SMALL_PARAMETERS = 3.5e9  # every model measured below this size does better guided
# What a turn adds to the count against native tools. Five silent turns in a row reach the limit,
# or eight with a leaked call, which costs less because it can be salvaged.
BLANK, LEAKED, PROSE, CALLED = 3, 2, -1, -3
FAULT_LIMIT = 15
REFUSAL_SECONDS = DAY  # the server may be restarted with tool support
FAILURE_SECONDS = 7 * DAY


class Standing(Struct, frozen=True):
    faults: int = 0
    guided_until: float = 0
    is_tried: bool = False


class ToolMode(Layer):
    def __init__(
        self, inner: Model, mode: str, state: State, identity: str, clock: Clock = time.time
    ) -> None:
        super().__init__(inner)
        self._mode = mode
        self._state = state
        self._clock = clock
        self._key = f"tool_mode:{identity}"
        self._trying, self._was_down = asyncio.Lock(), False
        self._standing: Standing | None = None
        self._failed_turns: OrderedDict[int, None] = OrderedDict()

    async def is_guided(self) -> bool:
        if self._mode != "auto":
            return self._mode == "guided"
        info = await self.inner.info()
        is_small = 0 < info.parameters < SMALL_PARAMETERS
        if is_small or not info.tools:
            return True
        if info.is_unproven:
            await self._try_once()
        return self._has_failed_lately()

    async def put_to_the_test(self) -> TrialResult:
        """With a tool. A local model that fails is guided from now on; so is any that refuses."""
        try:
            verdict = await try_tools(self.inner)
        except ModelError as error:
            if error.fault != "no_tools" or self._mode != "auto":
                raise
            self._guide_for(REFUSAL_SECONDS)
            return "no_call"
        if verdict != "works" and self._mode == "auto" and (await self.inner.info()).is_unproven:
            self._guide_for(FAILURE_SECONDS)
        else:
            self._save(structs.replace(self._load(), is_tried=True))
        return verdict

    async def info(self) -> ModelInfo:
        """`tools` says whether native tools are in use."""
        return structs.replace(await self.inner.info(), tools=not await self.is_guided())

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        """After a refusal of tools, `info` sends the caller to guided mode."""
        try:
            async with events_of(self.inner, request) as events:
                async for event in events:
                    if isinstance(event, Reply) and self._mode == "auto" and request.offered:
                        self._judge(request, event)
                    yield event
        except ModelError as error:
            if error.fault == "no_tools" and self._mode == "auto":
                self._guide_for(REFUSAL_SECONDS)
            raise

    def _judge(self, request: Request, reply: Reply) -> None:
        """A failed turn counts once, however often it is retried and however it ends."""
        turn, points = _turn(request), _points(request, reply)
        if turn in self._failed_turns:
            return
        if points > 0:
            self._failed_turns[turn] = None
            if len(self._failed_turns) > 100:
                self._failed_turns.popitem(last=False)
        faults = max(0, self._load().faults + points)
        if faults >= FAULT_LIMIT:
            self._guide_for(FAILURE_SECONDS)
        elif faults != self._load().faults:
            self._save(structs.replace(self._load(), faults=faults))

    async def _try_once(self) -> None:
        async with self._trying:
            if not (self._was_down or self._load().is_tried or self._has_failed_lately()):
                try:
                    await self.put_to_the_test()
                except ModelError:  # the request that follows will say what is wrong
                    self._was_down = True

    def _guide_for(self, seconds: float) -> None:
        self._save(Standing(guided_until=self._clock() + seconds))

    def _has_failed_lately(self) -> bool:
        left = self._load().guided_until - self._clock()
        return 0 < left <= max(REFUSAL_SECONDS, FAILURE_SECONDS)  # more: the clock was set back

    def _load(self) -> Standing:
        if self._standing is None:
            self._standing = msgspec.json.decode(self._state.get(self._key) or "{}", type=Standing)
        return self._standing

    def _save(self, standing: Standing) -> None:
        self._standing = standing
        self._state.set(self._key, msgspec.json.encode(standing).decode())


def _turn(request: Request) -> int:
    asked = [
        m.content for m in request.messages if isinstance(m, UserMessage) and m.origin == "user"
    ]
    return hash((len(asked), *asked[-1:]))


def _points(request: Request, reply: Reply) -> int:
    if reply.calls:
        return CALLED
    if reply.finish in ("length", "refusal"):
        return 0
    if reply.finish == "failed_call" or _leaks(request, reply.text):
        return LEAKED
    return BLANK if reply.text.strip() in ("", "{}") else PROSE


def _leaks(request: Request, text: str) -> bool:
    """A call in a code block after prose is more often an example than a leak."""
    prose = text.partition("```")[0].strip() or text
    return any(not found.vague for found in Finder(prose, Menu(request)).calls())
