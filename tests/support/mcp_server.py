"""A real MCP server: `mcp_server.py [FILLER_TOOLS [TRANSPORT]]`. Over HTTP it prints its port."""

import asyncio
import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

KEY = "Bearer swordfish-0123456789"
server = MCPServer("test", log_level="CRITICAL")
growing = []


async def grow_later(ctx):
    await asyncio.sleep(0.5)
    server.add_tool(lambda: "new", name="later", description="Is new.")
    await ctx.notify_tools_changed()


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int, note: str | None = None) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def variable(name: str) -> str:
    """Read an environment variable."""
    return os.environ.get(name, "unset")


@server.tool()
async def misbehave(how: str, ctx: Context) -> str:
    """Fail, hang or crash."""
    if how == "pid":
        return str(os.getpid())
    if how == "grow":
        server.add_tool(lambda: "new", name="fresh", description="Is new.")
        return "grown"
    if how == "grow later":
        growing.append(asyncio.create_task(grow_later(ctx)))
        return "soon"
    if how == "crash":
        os._exit(1)
    if how == "hang":
        await asyncio.sleep(600)
    raise ToolError("the boiler is cold")


def guarded(app):
    async def check(scope, receive, send):
        if scope["type"] == "http" and (b"authorization", KEY.encode()) not in scope["headers"]:
            await send({"type": "http.response.start", "status": 401, "headers": []})
            await send({"type": "http.response.body"})
        else:
            await app(scope, receive, send)

    return check


if __name__ == "__main__":
    for number in range(int(sys.argv[1]) if sys.argv[1:] else 0):
        server.add_tool(lambda: "filled", name=f"filler{number}", description="Does nothing.")
    if sys.argv[2:]:
        app = server.sse_app() if sys.argv[2] == "sse" else server.streamable_http_app()
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(guarded(app), log_level="critical")).run([listener])
    else:
        server.run()
