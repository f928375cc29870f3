"""Responses that last: server-sent events, and noticing that the client has gone."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from lodger.channels.http.errors import as_http_error
from lodger.core.secrets import Redactor
from lodger.service.background import Bell, cancel_all
from lodger.store.database import to_json

HEARTBEAT_SECONDS = 15
MAX_BACKLOG_BYTES = 32 * 2**20  # a client this far behind is dropped
HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]

T = TypeVar("T")
Write = Callable[[object], None]  # one event: text as it is, anything else as JSON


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
        self, produce: Callable[[Write], Awaitable[None]], redact: Redactor, patience: float = 0
    ) -> None:
        self._produce, self._redact, self._patience = produce, redact, patience
        self._unsent, self._bell = bytearray(), Bell()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "HEAD":
            await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
            await send({"type": "http.response.body"})
        else:
            await while_connected(receive, self._stream(send))

    def _write(self, event: object) -> None:
        if len(self._unsent) > MAX_BACKLOG_BYTES:
            raise ClientDisconnect
        self._unsent += f"data: {event if isinstance(event, str) else to_json(event)}\n\n".encode()
        self._bell.ring()

    async def _stream(self, send: Send) -> None:
        producing = asyncio.ensure_future(self._produce(self._write))
        producing.add_done_callback(lambda _: self._bell.ring())
        try:
            await self._bell.wait(self._patience)
            if producing.done() and not self._unsent:
                producing.result()
            await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
            while not producing.done():
                await self._flush(send)
                await self._bell.wait(HEARTBEAT_SECONDS)
            error = producing.exception()
            if isinstance(error, Exception) and not isinstance(error, ClientDisconnect):
                self._write(as_http_error(error).body(self._redact).decode())
            await send({"type": "http.response.body", "body": bytes(self._unsent)})
        finally:
            await cancel_all([producing])

    async def _flush(self, send: Send) -> None:
        """With nothing to send, a comment keeps proxies from closing the line."""
        body, self._unsent = bytes(self._unsent) or b": waiting\n\n", bytearray()
        await send({"type": "http.response.body", "body": body, "more_body": True})
