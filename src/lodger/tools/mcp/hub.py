"""All the MCP servers in `mcp.json`. It follows edits to the file."""

import asyncio
from contextlib import suppress

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.secrets import Redactor
from lodger.core.tools import Tool
from lodger.tools.mcp.config import ServerConfig, read_config
from lodger.tools.mcp.server import McpServer, ServerStatus

FIRST_WAIT_SECONDS = 8  # for servers never seen before, all together


class McpHub:
    def __init__(self, settings: Settings, redact: Redactor) -> None:
        self.file = settings.home / "mcp.json"
        self._settings = settings
        self._redact = redact
        self._stamp: tuple[int, int] | None = None
        self._entries: dict[str, ServerConfig | UsageError] = {}
        self._broken: UsageError | None = None
        self._servers: dict[str, McpServer] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._read()  # now, so that its secrets are masked before anything is logged

    @property
    def problems(self) -> list[str]:
        skipped = [
            f"Skipped the MCP server {name}. {entry}"
            for name, entry in self._entries.items()
            if isinstance(entry, UsageError)
        ]
        return [str(self._broken), *skipped] if self._broken else skipped

    async def tools(self) -> dict[str, list[Tool]]:
        """By server. A server that is still starting joins at a later step."""
        self._sync()
        for server in self._servers.values():
            server.refresh()
        if new := [server for server in self._servers.values() if not server.known]:
            with suppress(TimeoutError):
                async with asyncio.timeout(FIRST_WAIT_SECONDS):
                    for server in new:
                        await server.settled.wait()
            for server in new:
                server.give_up_waiting()
        return {name: server.tools for name, server in self._servers.items()}

    async def status(self, wait: float | None = None) -> list[ServerStatus]:
        """Connects to every server. One that takes longer than `wait` is `connecting`."""
        self._sync()
        if self._broken:
            raise self._broken
        return list(await asyncio.gather(*(self._status(name, wait) for name in self._entries)))

    def address_of(self, name: str) -> str:
        self._read()
        entry = self._broken or self._entries.get(name)
        if isinstance(entry, UsageError):
            raise entry
        if entry is None or not entry.url:
            raise UsageError(f"{self.file} has no server {name!r} with a url. Add it first.")
        return entry.url

    async def aclose(self) -> None:
        await asyncio.gather(*self._closing, *(s.aclose() for s in self._servers.values()))

    async def _status(self, name: str, wait: float | None) -> ServerStatus:
        entry = self._entries[name]
        if isinstance(entry, UsageError):
            return ServerStatus(name, "", "failed", error=str(entry))
        if entry.disabled:
            return ServerStatus(name, "", "disabled")
        server = self._servers[name]
        return await (server.status() if wait is None else server.glance(wait))

    def _read(self) -> None:
        try:
            info = self.file.stat()
        except OSError:
            self._stamp, self._entries, self._broken = None, {}, None
            return
        if self._stamp == (stamp := (info.st_ctime_ns, info.st_size)):
            return
        self._stamp, self._broken = stamp, None
        try:
            self._entries = read_config(self.file, self._settings.env, self._settings.workspace)
        except UsageError as error:
            self._broken = error  # the servers that ran before the bad edit carry on
        for entry in self._entries.values():
            if isinstance(entry, ServerConfig):
                self._redact.add(*entry.secrets)

    def _sync(self) -> None:
        self._read()
        previous, self._servers = self._servers, {}
        for name, entry in self._entries.items():
            if name in previous and previous[name].config == entry:
                self._servers[name] = previous.pop(name)
            elif isinstance(entry, ServerConfig) and not entry.disabled:
                self._servers[name] = McpServer(name, entry, self._settings, self._redact)
        for server in previous.values():
            closing = asyncio.create_task(server.aclose())
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
