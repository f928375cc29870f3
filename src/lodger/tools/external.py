"""What the tools that lodger did not write, from Python files and MCP servers, have in common."""

from collections.abc import Mapping

import msgspec


def call_summary(name: str, args: Mapping[str, object]) -> str:
    """Every argument in full, since nothing else tells the owner what the call will do."""
    lines = [f"{k}: {msgspec.json.encode(v, enc_hook=str).decode()}" for k, v in args.items()]
    return "\n".join([name, *lines])
