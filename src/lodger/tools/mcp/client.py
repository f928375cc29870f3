"""A connection through the MCP SDK, which takes a second to import."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
import msgspec
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from lodger import __version__
from lodger.core.messages import Json
from lodger.core.secrets import Redactor
from lodger.core.text import storable
from lodger.core.tools import ToolOutput
from lodger.tools.mcp.config import ServerConfig
from lodger.tools.mcp.oauth import stored_auth
from lodger.tools.mcp.remote import KeyRefusedError, RemoteTool

MOST_TOOLS = 1000  # from one server
_MOST_PAGES = 200

# The SDK logs tracebacks for faults that are reported here in one line.
logging.getLogger("mcp").propagate = False
logging.getLogger("mcp").addHandler(logging.NullHandler())


class McpSession:
    def __init__(self, client: Client, changed: asyncio.Event) -> None:
        self._client = client
        self.changed = changed  # the server has said that its tools are others now

    async def listen(self) -> None:
        """A server of the newer protocol tells of changes only when asked to."""
        offers = self._client.server_capabilities.tools
        with suppress(Exception):  # one that won't is still asked before each call
            if offers and offers.list_changed:
                async with self._client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self.changed.set()

    async def tools(self) -> list[RemoteTool]:
        found: list[types.Tool] = []
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            found += page.tools
            cursor = page.next_cursor
            if cursor is None or len(found) >= MOST_TOOLS:
                break
        return [
            RemoteTool(
                tool.name,
                tool.description or tool.title or "",
                tool.input_schema,
                bool(tool.annotations and tool.annotations.read_only_hint),
            )
            for tool in found[:MOST_TOOLS]
        ]

    async def call(self, name: str, args: Json) -> ToolOutput:
        """A refusal by the server is a result. Only a broken connection raises."""
        try:
            result = await self._client.call_tool(name, args)
        except MCPError as error:
            if error.code == types.CONNECTION_CLOSED or "session" in error.message.lower():
                raise
            return ToolOutput(storable(error.message), failed=True)
        text = "\n".join(map(_block_text, result.content))
        if not text.strip() and result.structured_content is not None:
            text = msgspec.json.encode(result.structured_content).decode()
        blank = "The tool failed and gave no reason." if result.is_error else "Done."
        return ToolOutput(storable(text.strip() or blank), bool(result.is_error))


@asynccontextmanager
async def connect(
    config: ServerConfig, home: Path, errors: int, redact: Redactor
) -> AsyncIterator[McpSession]:
    """A server that lodger starts writes its standard error to the descriptor `errors`."""
    statuses: list[int] = []  # the SDK's errors leave the status out

    async def note(response: httpx2.Response) -> None:
        statuses[:] = [response.status_code]
        redact.add(response.request.headers.get("authorization", "").removeprefix("Bearer "))

    try:
        async with _connect(config, home, errors, note) as session:
            yield session
    except Exception as error:
        is_signed_out = ExceptionGroup("", [error]).subgroup(AuthorizationRequiredError)
        if is_signed_out or statuses in ([401], [403]):
            raise KeyRefusedError(403 if statuses == [403] else 401) from None
        raise


@asynccontextmanager
async def _connect(
    config: ServerConfig,
    home: Path,
    errors: int,
    note: Callable[[httpx2.Response], Awaitable[None]],
) -> AsyncIterator[McpSession]:
    changed = asyncio.Event()

    async def hear(message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    async with AsyncExitStack() as stack:
        transport: Any
        if config.type == "stdio":
            # Not the workspace, where `npx` would load what the agent has written; and not the
            # home, which a server of files would serve.
            (home / "mcp").mkdir(exist_ok=True)
            cwd = home / "mcp" / os.path.expanduser(config.cwd)
            program = StdioServerParameters(
                command=config.command, args=list(config.args), env=config.env, cwd=cwd
            )
            log = stack.enter_context(os.fdopen(errors, "w", closefd=False))
            transport = stdio_client(program, log)
        else:
            has_key = "authorization" in map(str.lower, config.headers)
            http = httpx2.AsyncClient(
                headers=config.headers,
                timeout=httpx2.Timeout(30, read=None),
                auth=None if has_key else await stored_auth(config.url, home),
                event_hooks={"response": [note]},
            )
            if config.type == "sse":  # it opens and closes the client itself
                transport = sse_client(config.url, httpx_client_factory=lambda *_, **__: http)
            else:
                await stack.enter_async_context(http)
                transport = streamable_http_client(config.url, http_client=http)
        client = Client(
            transport,
            client_info=types.Implementation(name="lodger", version=__version__),
            cache=None,
            validate_tool_results=False,
            message_handler=hear,
        )
        yield McpSession(await stack.enter_async_context(client), changed)


def _block_text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"{block.name}: {block.uri}"
    if isinstance(block, types.EmbeddedResource):
        return getattr(block.resource, "text", f"[A binary file: {block.resource.uri}]")
    return f"[The tool returned {block.type} data, which can't be shown here.]"
