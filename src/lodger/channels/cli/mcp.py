"""`lodger mcp`."""

import asyncio
import logging

import click

from lodger.channels.cli.common import json_option, print_json
from lodger.config import Settings, load_settings
from lodger.core.secrets import Redactor
from lodger.core.text import printable
from lodger.tools.mcp.hub import McpHub
from lodger.tools.mcp.server import ServerStatus


@click.group()
def mcp() -> None:
    """Check the MCP servers in mcp.json, and sign in to them."""


@mcp.command("list")
@json_option
def list_servers(as_json: bool) -> None:
    """Connect to each server and show its tools. Exits 1 if one fails."""
    settings = load_settings()
    logging.getLogger("lodger.tools").setLevel(logging.ERROR)  # the rows say the same
    servers = asyncio.run(_check(settings))
    if not servers:
        click.echo(f"No MCP servers. Add them to {settings.home / 'mcp.json'}.", err=True)
    for server in servers:
        if as_json:
            print_json(server)
        else:
            click.echo(_describe(server))
    if any(server.state == "failed" for server in servers):
        raise SystemExit(1)


@mcp.command()
@click.argument("name")
def login(name: str) -> None:
    """Sign in to a server that uses OAuth. Your browser may be on another machine."""
    from lodger.tools.mcp.oauth import sign_in

    def show(address: str) -> None:
        click.echo(f"Open this address, and sign in:\n\n{printable(address)}\n")
        click.echo("If the browser then shows a page that fails to load, paste its address here.")

    settings = load_settings()
    url = McpHub(settings, Redactor(settings.secrets)).address_of(name)
    asyncio.run(sign_in(url, settings.home, show))
    click.echo(f"Signed in to {printable(name)}.")


async def _check(settings: Settings) -> list[ServerStatus]:
    hub = McpHub(settings, Redactor(settings.secrets))
    try:
        return await hub.status()
    finally:
        await hub.aclose()


def _describe(server: ServerStatus) -> str:
    heading = f"{server.name}: {server.state}" + (f". {server.error}" if server.error else "")
    return printable("\n  ".join([heading, *server.tools]))
