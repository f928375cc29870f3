"""Reads `mcp.json`, in the `mcpServers` form that most MCP clients share."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from lodger.config import read_dotenv
from lodger.core.errors import UsageError
from lodger.core.messages import Json
from lodger.core.text import decode_text, digest
from lodger.tools.credentials import secrets_in, url_secrets

LARGEST_CONFIG = 2**20
_STRING = r'"(?:\\.|[^"\\\n])*"'
_COMMENT = re.compile(rf"({_STRING})|(?://|```)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
# Variables that choose what a server runs, outside the sandbox.
_LOADS_CODE = re.compile(
    r"(PATH|HOME|ENV|SHELL|CLASSPATH|NODE_OPTIONS|NODE_PATH)$|(DY)?LD_|PYTHON|NPM_CONFIG|UV_|PIP_"
    r"|BASH|PERL|RUBY|GEM_|_?JAVA_|JDK_|DOTNET_|DENO_|BUN_|DOCKER_|GIT_|GCONV|XDG_",
    re.IGNORECASE,
)
_SYNONYMS = {"serverurl": "url", "httpurl": "url", "transport": "type", "environment": "env"}
_TRANSPORTS = {"stdio": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}
_UNSPECIFIC = ("", "local", "remote")  # types that leave it to the command or the url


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
        return digest(msgspec.json.encode(self), 24)

    @property
    def secrets(self) -> list[str]:
        flags = [pair for pair in pairwise(self.args) if re.fullmatch(r"-[\w-]+", pair[0])]
        assigned = [arg.partition("=")[::2] for arg in self.args if "=" in arg]
        pairs = [*self.env.items(), *self.headers.items(), *flags, *assigned]
        named = [secret for name, value in pairs for secret in secrets_in(name, value)]
        return named + [secret for text in (self.url, *self.args) for secret in url_secrets(text)]


def read_config(
    file: Path, env: Mapping[str, str], workspace: Path | None = None
) -> dict[str, ServerConfig | UsageError]:
    """Each server, or what is wrong with its entry. Raises if the whole file is unusable."""
    servers: dict[str, ServerConfig | UsageError] = {}
    places = {"userHome": os.path.expanduser("~"), "pathSeparator": os.sep}
    if workspace:
        places |= {"workspaceFolder": str(workspace), "workspaceFolderBasename": workspace.name}
    for name, entry in _entries(file).items():
        try:
            servers[name] = _server(entry, {**env, **places}, file.parent)
        except (ValueError, RecursionError, UsageError) as error:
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
    if text.lstrip().startswith('"'):  # only the inner lines were copied
        text = f"{{{text.rstrip().removesuffix(',')}}}"
    try:
        loaded = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise UsageError(f"{file} is not valid JSON: {error.msg}, line {error.lineno}.") from None
    except (RecursionError, ValueError):
        loaded = None
    if isinstance(loaded, dict):
        fields = _folded(loaded)
        fields = _folded(inner) if isinstance(inner := fields.get("mcp"), dict) else fields
        if isinstance(entries := fields.get("mcpservers", fields.get("servers")), dict):
            return entries
        for entries in (inner, loaded):  # no outer key
            if isinstance(entries, dict) and (any(map(_is_entry, entries.values())) or not loaded):
                return {name: entry for name, entry in entries.items() if isinstance(entry, dict)}
    raise UsageError(f'{file} must hold {{"mcpServers": {{"NAME": {{"command": "..."}}}}}}.')


def _is_entry(entry: object) -> bool:
    return isinstance(entry, dict) and not {"command", "url"}.isdisjoint(_folded(entry))


def _folded(fields: Json) -> Json:
    names = {key: re.sub(r"[\s_-]", "", key.lower()) for key in fields}
    return {_SYNONYMS.get(names[k], names[k]): v for k, v in fields.items() if v is not None}


def _server(entry: object, env: Mapping[str, str], folder: Path) -> ServerConfig:
    if not isinstance(entry, dict):
        raise ValueError("it must be an object with a command or a url")
    fields = _folded(entry)
    off = msgspec.convert(fields.get("disabled", False), bool, strict=False)
    if off or not msgspec.convert(fields.get("enabled", True), bool, strict=False):
        return ServerConfig(disabled=True)
    from_file = _env_file(fields.get("envfile"), env, folder)
    if "command" in fields:
        fields["command"], *args = _command_line(fields["command"], fields.get("args"), env)
        fields["args"] = args
    for name in ("command", "args", "env", "cwd", "url", "headers"):
        if name in fields:
            fields[name] = _expanded(fields[name], {**env, **from_file})
    server = msgspec.convert(fields, ServerConfig, strict=False)
    url, command = server.url.strip(), os.path.expanduser(server.command.strip())
    written = re.sub(r"[\s_-]", "", server.type.lower())
    if written in _UNSPECIFIC:
        is_sse = urlsplit(url).path.rstrip("/").endswith("/sse")
        written = "stdio" if command else "sse" if is_sse else "http"
    transport = _TRANSPORTS.get(written)
    if transport is None:
        raise ValueError("its type must be stdio, http or sse")
    if not (command if transport == "stdio" else urlsplit(url).scheme in ("http", "https")):
        raise ValueError("it needs a command, or a url that starts with http:// or https://")
    return msgspec.structs.replace(
        server,
        type=transport,
        url=url,
        command=command,
        args=tuple(map(_with_home, server.args)),
        env=from_file | server.env,
    )


def _command_line(command: object, args: object, env: Mapping[str, str]) -> list[object]:
    """Split before variables are filled in, so that a value with a space stays one word."""
    if isinstance(command, str) and not os.path.exists(os.path.expanduser(_expanded(command, env))):
        command = shlex.split(command)
    words = [*(command or [""])] if isinstance(command, list) else [command]
    args = shlex.split(args) if isinstance(args, str) else args or []
    return [*words, *args] if isinstance(args, list) else [*words, args]


def _with_home(argument: str) -> str:
    flag, path = re.findall(r"^(--[\w-]+=)?(.*)", argument, re.DOTALL)[0]
    return str(flag + os.path.expanduser(path)) if path.partition("/")[0] == "~" else argument


def _env_file(name: object, env: Mapping[str, str], folder: Path) -> dict[str, str]:
    if name is None:
        return {}
    file = folder / os.path.expanduser(_expanded(str(name), env))
    if not file.is_file():
        raise ValueError(f"its envFile, {file}, does not exist")
    values = read_dotenv(file)
    is_agents = "workspaceFolder" in env and file.resolve().is_relative_to(env["workspaceFolder"])
    if is_agents and (loader := next(filter(_LOADS_CODE.match, values), None)):
        raise ValueError(f"its envFile sets {loader}, and the agent can write there; move the file")
    return values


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
