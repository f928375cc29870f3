"""One MCP server: its connection, made when needed, and the tools that it had when last seen."""

import asyncio
import importlib
import logging
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from lodger.config import Settings
from lodger.core.errors import ToolError
from lodger.core.messages import Json
from lodger.core.secrets import Redactor
from lodger.core.text import storable
from lodger.core.tools import Tool, ToolOutput
from lodger.safe_files import write_atomically
from lodger.tools.mcp.config import ServerConfig
from lodger.tools.mcp.remote import KeyRefusedError, McpTool, RemoteTool
from lodger.tools.process import OutputPipe
from lodger.tools.threads import in_background

if TYPE_CHECKING:
    from lodger.tools.mcp.client import McpSession

CONNECT_SECONDS = 60  # `npx` and `uvx` may have to download the server first
RETRY_SECONDS = 60
FRESH_SECONDS = 600  # a list of tools younger than this is not checked
CHECK_SECONDS = 5  # a server that takes longer to list its tools is busy, and not dead
RELOOK_SECONDS = 15  # a glance starts a failed server no sooner than this
SILENT = "It has stopped answering. It may be busy; if not, restart it, or lodger."
log = logging.getLogger("lodger.tools")


class ServerStatus(Struct, frozen=True):
    name: str
    transport: str
    state: Literal["ok", "connecting", "failed", "disabled"]
    tools: tuple[str, ...] = ()
    error: str = ""


class McpServer:
    def __init__(
        self, name: str, config: ServerConfig, settings: Settings, redact: Redactor
    ) -> None:
        self.name = name
        self.config = config
        self.tools: list[Tool] = []
        self.settled = asyncio.Event()  # the latest attempt to connect has ended, either way
        self.known = False  # it has been waited for before, so nothing waits for it again
        self._home = settings.home
        self._timeout = config.timeout or settings.exec_timeout
        self._redact = redact
        self._cache = settings.home / "cache" / "mcp" / f"{config.fingerprint}.json"
        self._session: McpSession | None = None
        self._task: asyncio.Task[None] | None = None
        self._remote: list[RemoteTool] | None = None
        self._error = ""
        self._next_try = 0.0
        self._look: asyncio.Task[ServerStatus] | None = None
        self._failed_at = -float("inf")
        self._is_silent = False  # it is connected, but left the latest question unanswered
        self._recall()

    def refresh(self) -> None:
        """Asks in the background if the tools are unknown or stale."""
        if time.time() >= self._next_try:
            self._start()
            if self._session:
                self._session.changed.set()

    def give_up_waiting(self) -> None:
        """So that a slow server delays one turn, and not the first of every later process."""
        if not self.settled.is_set():
            log.warning("The MCP server %s is slow to start; going on without it.", self.name)
            self._remember([])
        self.known = True

    async def status(self) -> ServerStatus:
        await self._alive()
        return self._as_seen()

    async def glance(self, wait: float) -> ServerStatus:
        """Waits for no longer than that. The check goes on, and a later glance sees its end."""
        is_resting = self._session is None and time.monotonic() < self._failed_at + RELOOK_SECONDS
        if not is_resting and (self._look is None or self._look.done()):
            self._look = asyncio.create_task(self.status())
            await asyncio.wait([self._look], timeout=wait)
        seen = self._as_seen()
        is_open = self._look and not self._look.done() and not seen.error
        return ServerStatus(self.name, self.config.type, "connecting") if is_open else seen

    def _as_seen(self) -> ServerStatus:
        if self._session and not self._is_silent:
            names = tuple(tool.spec.name for tool in self.tools)
            return ServerStatus(self.name, self.config.type, "ok", names)
        error = SILENT if self._session else self._error
        return ServerStatus(
            self.name, self.config.type, "failed" if error else "connecting", (), error
        )

    async def call(self, tool: str, args: Json) -> ToolOutput:
        """Never sent twice: a call that was cut off may have had its effect."""
        session = await self._alive()
        if session is None:
            raise ToolError(f"The MCP server {self.name} is not available. {self._error}")
        try:
            async with asyncio.timeout(self._timeout):
                output = await session.call(tool, args)
        except TimeoutError:
            what = f"gave no answer in {self._timeout:g} s"
        except Exception:
            what = "dropped the connection"
            if session is self._session:
                await self._disconnect()
        else:
            await self._answers(session)  # a call may unlock tools that the next step needs
            return output
        raise ToolError(f"The MCP server {self.name} {what}. The call may or may not have run.")

    async def aclose(self) -> None:
        if self._look:
            self._look.cancel()
            await asyncio.wait([self._look])
        await self._disconnect()

    async def _disconnect(self) -> None:
        if self._task and not self._task.done():
            if not self._task.cancelling():  # a second cancel would cut the clean-up short
                self._task.cancel()
            await asyncio.wait([self._task])

    def _start(self) -> None:
        if self._task is None or self._task.done():
            self.settled.clear()
            self._task = asyncio.create_task(self._run())
            self._task.add_done_callback(lambda _: self.settled.set())

    async def _alive(self) -> "McpSession | None":
        """A server may have died or restarted while idle. Asking for its tools does no harm."""
        idle = self._session
        if idle and not await self._answers(idle) and idle is self._session:
            await self._disconnect()
        return await self._connected()

    async def _answers(self, session: "McpSession") -> bool:
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                await self._list(session)
        except TimeoutError:
            self._is_silent = True
        except Exception:
            return False
        return True

    async def _list(self, session: "McpSession") -> None:
        remote = await session.tools()
        self._is_silent = False
        if remote != self._remote:
            self._adopt(remote)
        self._remember(remote)
        self._next_try = time.time() + FRESH_SECONDS

    async def _connected(self) -> "McpSession | None":
        if self._task and self._session is None and self.settled.is_set():
            await asyncio.wait([self._task])  # the last connection is still closing
        self._start()
        await self.settled.wait()
        return self._session

    async def _run(self) -> None:
        """The SDK wants a connection opened and closed by one task, so this one holds it."""
        errors = OutputPipe(kept=2000)
        try:
            await in_background(lambda: importlib.import_module("lodger.tools.mcp.client"))
            with errors:
                await self._hold(errors.writer)
        except Exception as error:
            said = errors.text.strip().rpartition("\n")[2]
            cause = self._redact(self._explain(error) + (f" It said: {said}" if said else ""))
            if cause[:400] != self._error:
                log.warning("The MCP server %s failed. %s", self.name, cause[:400])
            self._error, self._failed_at = cause[:400], time.monotonic()
            self._next_try = time.time() + RETRY_SECONDS

    async def _hold(self, errors: int) -> None:
        from lodger.tools.mcp.client import connect

        async with (
            asyncio.timeout(min(CONNECT_SECONDS, self.config.timeout or CONNECT_SECONDS)) as limit,
            connect(self.config, self._home, errors, self._redact) as session,
        ):
            await self._list(session)
            limit.reschedule(None)
            listening = asyncio.create_task(session.listen())
            self._session, self._error = session, ""
            self.settled.set()
            try:
                while await session.changed.wait():
                    session.changed.clear()
                    await self._list(session)
                    await asyncio.sleep(1)  # however often it says so
            finally:
                self._session = None
                listening.cancel()

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, KeyRefusedError):
            return (
                f"It wants a valid key or a sign-in (HTTP {error}). Put the key in its headers in "
                f"mcp.json, or run `lodger mcp login {self.name}`."
            )
        if isinstance(error, TimeoutError):
            return "It did not answer in time."
        if isinstance(error, OSError) and error.filename:
            return f"Can't use {error.filename}: {error.strerror}. Check its command in mcp.json."
        check = "command" if self.config.type == "stdio" else "url and headers"
        cause = storable(str(error)).partition("\n")[0].rstrip(".") or type(error).__name__
        return f"{cause}. Check its {check} in mcp.json."

    def _adopt(self, remote: list[RemoteTool]) -> None:
        ordered = sorted(remote, key=lambda tool: tool.name)  # the prompt's cache needs one order
        self.tools = [McpTool(self.name, self.config, tool, self.call) for tool in ordered]
        self._remote, self.known = remote, True

    def _recall(self) -> None:
        with suppress(OSError, msgspec.DecodeError):
            self._adopt(msgspec.json.decode(self._cache.read_bytes(), type=list[RemoteTool]))
            if self.tools:
                self._next_try = self._cache.stat().st_mtime + FRESH_SECONDS

    def _remember(self, remote: list[RemoteTool]) -> None:
        with suppress(OSError):  # it only saves time
            write_atomically(self._cache, msgspec.json.encode(remote))
