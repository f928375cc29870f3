"""Limits the requests that a server gets at once, and lets people go before background work."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary

from lodger.core.model import Model, ModelEvent, Reply, Request
from lodger.core.waits import waiting
from lodger.providers.layer import Layer, events_of

LOCAL_SLOTS = 1
HOSTED_SLOTS = 16

FreeAt = Callable[[], float | None]  # when a slot should be free, if that is known


class Slots:
    """Shared by the models of one server."""

    def __init__(self) -> None:
        self._taken = 0
        self._people: deque[asyncio.Future[None]] = deque()
        self._background: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def take(
        self, limit: int, background: bool, free_at: FreeAt = lambda: None
    ) -> AsyncIterator[None]:
        if self._taken < limit:
            self._taken += 1
        else:
            turn = asyncio.get_running_loop().create_future()
            (self._background if background else self._people).append(turn)
            try:
                with waiting(lambda: ("queued", free_at())):
                    await turn
            except asyncio.CancelledError:
                if not turn.cancelled():  # the slot came just as the request was stopped
                    self._pass_on()
                raise
        try:
            yield
        finally:
            self._pass_on()

    def _pass_on(self) -> None:
        while line := self._people or self._background:
            if not (turn := line.popleft()).done():
                turn.set_result(None)
                return
        self._taken -= 1


# Slots belong to a server, however many models are built for it. Their futures belong to a loop.
_servers: WeakKeyDictionary[asyncio.AbstractEventLoop, defaultdict[tuple[str, int], Slots]]
_servers = WeakKeyDictionary()


class Limited(Layer):
    def __init__(
        self, inner: Model, server: str, limit: int | None, free_at: FreeAt = lambda: None
    ) -> None:
        super().__init__(inner)
        self._server = server
        self._limit = limit
        self._free_at = free_at

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        limit = self._limit or (LOCAL_SLOTS if (await self.info()).local else HOSTED_SLOTS)
        # By limit too: a cloud model behind a local Ollama takes no local model's slot.
        slots = _servers.setdefault(asyncio.get_running_loop(), defaultdict(Slots))
        replies = []
        async with (
            slots[self._server, limit].take(limit, request.background, self._free_at),
            events_of(self.inner, request) as events,
        ):
            async for event in events:
                if isinstance(event, Reply):
                    replies.append(event)
                else:
                    yield event
        # Only now, so that whoever reads the reply finds the slot free for a next request.
        yield replies[-1]
