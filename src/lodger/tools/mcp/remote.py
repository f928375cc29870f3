"""A server's tool as one of lodger's: a safe name, a compact schema and checked arguments."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import Struct

from lodger.core.errors import ToolError
from lodger.core.messages import Json
from lodger.core.model import ToolSpec
from lodger.core.text import digest, storable
from lodger.core.tools import HARMLESS, Action, Effect, ToolContext, ToolOutput
from lodger.tools.external import call_summary
from lodger.tools.mcp.config import ServerConfig
from lodger.tools.schema import compact_schema
from lodger.tools.typed import argument_error, worked_examples
from lodger.validation import SchemaFaultError, check_schema, mismatches

LONGEST_NAME = 64  # what every provider accepts
LONGEST_DESCRIPTION = 400

RemoteCaller = Callable[[str, Json], Awaitable[ToolOutput]]


class KeyRefusedError(Exception):
    """Its argument is the HTTP status."""


class RemoteTool(Struct, frozen=True):
    """As the server describes it."""

    name: str
    description: str
    schema: Json
    read_only: bool


class McpTool:
    def __init__(
        self, server: str, config: ServerConfig, remote: RemoteTool, call: RemoteCaller
    ) -> None:
        description = storable(" ".join(remote.description.split())[:LONGEST_DESCRIPTION])
        self.spec = ToolSpec(
            _tool_name(server, remote.name),
            description or remote.name,
            compact_schema(remote.schema),
            worked_examples(config.examples.get(remote.name, {})),
        )
        self._remote = remote
        self._call = call
        harmless = config.trusted and remote.read_only
        self._effects = HARMLESS if harmless else (Effect("external", self.spec.name),)

    def prepare(self, args: Json, context: ToolContext) -> Action:
        required = self.spec.parameters.get("required", ())
        args = {key: value for key, value in args.items() if value is not None or key in required}
        if problems := self._problems(args):
            raise argument_error(self.spec, *problems)
        summary = call_summary(self.spec.name, args)
        return Action(
            summary, self._effects, partial(self._call, self._remote.name, args), untrusted=True
        )

    def _problems(self, args: Json) -> list[str]:
        try:
            check_schema(self._remote.schema)
            found = mismatches(args, self._remote.schema)
        except SchemaFaultError as fault:
            raise ToolError(
                f"{self.spec.name} was not called: its server describes its arguments wrongly. "
                f"{fault}"
            ) from None
        return [
            f"The argument {each.path[0]!r} is not valid: {each.message}."
            if each.path
            else f"{each.message}."
            for each in found
        ]


def _tool_name(server: str, tool: str) -> str:
    """Names are unique only within a server. One that had to be cut or stripped gets a hash."""
    full = f"{server}_{tool}"
    name = re.sub(r"[^A-Za-z0-9_-]", "_", full)
    if len(name) <= LONGEST_NAME and full.isascii():
        return name
    return f"{name[: LONGEST_NAME - 7]}_{digest(storable(full), 6)}"
