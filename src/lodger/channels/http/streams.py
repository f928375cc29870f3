"""Responses that last: server-sent events, and noticing that the client has gone."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from lodger.channels.http.errors import as_http_error
from lodger.channels.http.outlet import Outlet
from lodger.core.errors import StorageError
from lodger.core.secrets import Redactor
from lodger.service.background import cancel_all

HEARTBEAT_SECONDS = 15
HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]

T = TypeVar("T")


async def while_connected(receive: Receive, work: Coroutine[Any, Any, T]) -> T:
    """`work`'s result. It is cancelled if the client hangs up."""

    async def hang_up() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    working, listening = asyncio.create_task(work), asyncio.create_task(hang_up())
    try:
        await asyncio.wait([working, listening], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        await cancel_all([working, listening])


class EventStream(Response):
    """Sends what `produce` writes.

    The headers wait up to `patience` seconds for the first event, so that an early failure still
    gets its own status. A later one is the stream's last event.
    """

    def __init__(
        self, produce: Callable[[Outlet], Awaitable[None]], redact: Redactor, patience: float = 0
    ) -> None:
        self._produce, self._redact, self._patience = produce, redact, patience
        self._outlet = Outlet()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "HEAD":
            await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
            await send({"type": "http.response.body"})
        else:
            await while_connected(receive, self._stream(send))

    async def _stream(self, send: Send) -> None:
        outlet = self._outlet
        producing = asyncio.ensure_future(self._produce(outlet))
        producing.add_done_callback(lambda _: outlet.bell.ring())
        try:
            await outlet.bell.wait(self._patience)
            if producing.done() and outlet.is_empty:
                producing.result()
            await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
            with suppress(StorageError):  # no way to catch the client up: it will connect again
                while not producing.done():
                    await self._flush(send)
                    await outlet.bell.wait(HEARTBEAT_SECONDS)
                error = producing.exception()
                if isinstance(error, Exception):
                    outlet.end_with(as_http_error(error).body(self._redact).decode())
                if not outlet.is_empty:
                    await self._flush(send)
            await send({"type": "http.response.body"})
        finally:
            await cancel_all([producing])

    async def _flush(self, send: Send) -> None:
        """With nothing to send, a comment keeps proxies from closing the line."""
        body = self._outlet.take() or b": waiting\n\n"
        while body:
            self._outlet.is_waiting = True  # others see this only if `send` has to wait
            await send({"type": "http.response.body", "body": body, "more_body": True})
            self._outlet.is_waiting = False
            body = self._outlet.take()
