"""The socket, and the HTTP server on it."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from lodger.core.errors import UsageError

BACKLOG = 2048
KEEP_ALIVE_SECONDS = 75  # longer than clients and proxies keep an idle connection
SHUTDOWN_SECONDS = 2


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.create_server(address[:2], family=family, backlog=BACKLOG) as made:
            # asyncio turns Nagle's delay off only for sockets that name their protocol.
            return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, made.detach())
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise UsageError(
                f"Port {port} on {host} is in use. Stop what uses it, or choose another "
                "with --port or LODGER_PORT."
            ) from None
        raise UsageError(
            f"Can't listen on {host} port {port}: {getattr(error, 'strerror', error)}. "
            "Check --host and --port, or LODGER_HOST and LODGER_PORT."
        ) from None


def url_of(listening: socket.socket) -> str:
    """Where a client on this machine finds it."""
    host, port = listening.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class HttpServer(uvicorn.Server):
    """Leaves signals to its owner, and doesn't wait for streams or slow turns when it stops."""

    def __init__(self, application: ASGIApp) -> None:
        config = uvicorn.Config(
            application,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            backlog=BACKLOG,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for request in self.server_state.tasks:
            request.cancel()
        await super().shutdown(sockets)
