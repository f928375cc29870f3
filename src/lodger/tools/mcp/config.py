"""Reads `mcp.json`, in the `mcpServers` form that most MCP clients share."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from lodger.core.errors import UsageError
from lodger.core.messages import Json
from lodger.core.text import decode_text
from lodger.tools.credentials import secrets_in, url_secrets

LARGEST_CONFIG = 2**20
_STRING = r'"(?:\\.|[^"\\\n])*"'
_COMMENT = re.compile(rf"({_STRING})|(?://|```)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SYNONYMS = {"serverurl": "url", "httpurl": "url", "transport": "type"}
_TRANSPORTS = {"stdio": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}


class ServerConfig(Struct, frozen=True):
    type: str = ""
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False
    trusted: bool = False  # believe the server when it says that a tool only reads
    timeout: Annotated[float, Meta(gt=0)] | None = None
    examples: dict[str, dict[str, Json]] = {}  # tool -> what a user says -> arguments

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:24]

    @property
    def secrets(self) -> list[str]:
        flags = [pair for pair in pairwise(self.args) if re.fullmatch(r"-[\w-]+", pair[0])]
        assigned = [arg.partition("=")[::2] for arg in self.args if "=" in arg]
        pairs = [*self.env.items(), *self.headers.items(), *flags, *assigned]
        named = [secret for name, value in pairs for secret in secrets_in(name, value)]
        return named + [secret for text in (self.url, *self.args) for secret in url_secrets(text)]


def read_config(file: Path, env: Mapping[str, str]) -> dict[str, ServerConfig | UsageError]:
    """Each server, or what is wrong with its entry. Raises if the whole file is unusable."""
    servers: dict[str, ServerConfig | UsageError] = {}
    for name, entry in _entries(file).items():
        try:
            servers[name] = _server(entry, env)
        except (ValueError, RecursionError) as error:
            cause = str(error).replace("`", "").rstrip(".")
            servers[name] = UsageError(f"Its entry in {file} is wrong: {cause}.")
    return servers


def _entries(file: Path) -> Json:
    try:
        if not file.is_file() or file.stat().st_size > LARGEST_CONFIG:
            raise UsageError(f"{file} must be a file of at most {LARGEST_CONFIG // 2**20} MiB.")
        text = decode_text(file.read_bytes())
    except OSError as error:
        raise UsageError(f"Can't read {file}: {error.strerror}. Check its permissions.") from None
    # People paste it with comments, trailing commas and code fences. Line numbers are kept.
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    text = _LAST_COMMA.sub(lambda found: found[1] or "", text)
    try:
        loaded = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise UsageError(f"{file} is not valid JSON: {error.msg}, line {error.lineno}.") from None
    except (RecursionError, ValueError):
        loaded = None
    if isinstance(loaded, dict):
        fields = _folded(loaded)
        entries = fields.get("mcpservers", fields.get("servers", None if fields else {}))
        if isinstance(entries, dict):
            return entries
    raise UsageError(f'{file} must hold {{"mcpServers": {{"NAME": {{"command": "..."}}}}}}.')


def _folded(fields: Json) -> Json:
    names = {key: re.sub(r"[\s_-]", "", key.lower()) for key in fields}
    return {_SYNONYMS.get(names[k], names[k]): v for k, v in fields.items() if v is not None}


def _server(entry: object, env: Mapping[str, str]) -> ServerConfig:
    if not isinstance(entry, dict):
        raise ValueError("it must be an object with a command or a url")
    fields = _folded(entry)
    off = msgspec.convert(fields.get("disabled", False), bool, strict=False)
    if off or not msgspec.convert(fields.get("enabled", True), bool, strict=False):
        return ServerConfig(disabled=True)
    for name in ("command", "args", "env", "cwd", "url", "headers"):
        if name in fields:
            fields[name] = _expanded(fields[name], env)
    server = msgspec.convert(fields, ServerConfig, strict=False)
    written = re.sub(r"[\s_-]", "", server.type.lower()) or ("stdio" if server.command else "http")
    transport = _TRANSPORTS.get(written)
    if transport is None:
        raise ValueError("its type must be stdio, http or sse")
    url, command = server.url.strip(), os.path.expanduser(server.command.strip())
    if not (command if transport == "stdio" else urlsplit(url).scheme in ("http", "https")):
        raise ValueError("it needs a command, or a url that starts with http:// or https://")
    return msgspec.structs.replace(server, type=transport, url=url, command=command)


def _expanded(value: Any, env: Mapping[str, str]) -> Any:
    """Fills in `${NAME}`, so that keys can stay in `.env`, and turns numbers into text."""

    def lookup(found: re.Match[str]) -> str:
        known = env.get(found[1], found[2])
        if known is None:
            raise ValueError(f"it uses {found[1]}, which is not set; add it to .env")
        return known

    if isinstance(value, dict):
        return {key: _expanded(item, env) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_expanded(item, env) for item in value]
    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else json.dumps(value)
