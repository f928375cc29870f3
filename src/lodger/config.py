"""Settings. A flag beats the environment, which beats `.env`, which beats `config.toml`."""

import difflib
import io
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo, available_timezones

import msgspec
from msgspec import Meta, Struct, structs

from lodger.core.errors import UsageError
from lodger.core.notify_addresses import named_addresses, secrets_in
from lodger.core.providers import check_model_name, is_model_file
from lodger.core.secrets import is_secret
from lodger.core.text import decode_text

PREFIX = "LODGER_"
PEOPLE_FOLDER, SHARED_FOLDER = "people", "shared"  # in the owner's home, and in that

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0)]
BriefingSource = Literal["weather", "calendar", "reminders", "todo", "mail", "feeds", "health"]


class Membership(Struct, frozen=True):
    """Whose settings these are, if not the owner's."""

    id: str
    name: str
    private: tuple[Path, ...]  # the owner's files


class Settings(Struct, frozen=True, kw_only=True):
    """Each field but `env` and `member` is `LODGER_FIELD`, or `field` in `config.toml`."""

    home: Path
    workspace: Path
    env: dict[str, str] = {}  # the environment over `.env`, for the providers' usual variables
    member: Membership | None = None

    model: str = ""
    fallback_model: str = ""  # names with commas between
    vision_model: str = ""
    base_url: str = ""
    api_key: str = ""
    num_ctx: Annotated[int, Meta(ge=1024)] | None = None
    runtime: Literal["auto", "ollama", "llama-server"] = "auto"
    keep_alive: str = "30m"
    model_timeout: Seconds = 900
    model_slots: Positive | None = None
    tool_mode: Literal["auto", "native", "guided"] = "auto"
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    think: bool | None = None
    embedding_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

    reply_format: Literal["text", "envelope"] = "text"
    timezone: str = ""
    owner_name: str = ""
    max_steps: Positive = 20
    max_handoffs: Count = 3

    approvals: Literal["ask", "auto", "yes"] = "ask"
    approval_timeout: Seconds = 3600
    sandbox: bool = True
    exec_timeout: Seconds = 120
    exec_memory: Annotated[int, Meta(ge=32, le=2**30)] | None = None  # MiB
    exec_processes: Annotated[int, Meta(ge=16, le=2**20)] = 256
    offline: bool = False
    fetch_allow: tuple[str, ...] = ()
    search_url: str = ""
    whisper_model: str = "base"
    piper_voice: str = ""

    imap_url: str = ""
    smtp_url: str = ""
    mail_password: str = ""
    mail_from: str = ""
    calendar_url: str = ""  # addresses and files, with commas between
    calendar_password: str = ""
    feeds: tuple[str, ...] = ()
    weather_place: str = ""
    weather_units: Literal["celsius", "fahrenheit"] = "celsius"
    weather_url: str = ""
    todo_file: str = ""
    briefing: tuple[BriefingSource, ...] = ()  # none: all that are set up

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 18008
    token: str = ""
    allowed_hosts: tuple[str, ...] = ()
    rate_limit: Count = 30_000
    telegram_token: str = ""
    telegram_users: tuple[int, ...] = ()
    telegram_api_url: str = "https://api.telegram.org"
    matrix_url: str = ""
    matrix_user: str = ""
    matrix_password: str = ""
    matrix_users: tuple[str, ...] = ()
    discord_token: str = ""
    discord_users: tuple[int, ...] = ()
    discord_api_url: str = "https://discord.com/api/v10"
    notify: str = ""  # Apprise addresses

    database_url: str = ""
    archive_steps: Count = 1000
    undo_days: Annotated[float, Meta(gt=0)] = 14
    undo_mib: Annotated[int, Meta(ge=0, le=30_000)] = 1024
    sent_mib: Annotated[int, Meta(ge=50)] = 512  # at least one file of the largest size

    def __repr__(self) -> str:
        return f"Settings(home={self.home})"

    @property
    def shared(self) -> Path | None:
        """The household's folder, once there has been a member."""
        folder = (self.home.parent if self.member else self.home / PEOPLE_FOLDER) / SHARED_FOLDER
        return Path(os.path.realpath(folder)) if os.path.isdir(folder) else None

    @property
    def fallback_models(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.fallback_model.split(","))))

    @property
    def calendars(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.calendar_url.split(",")))))

    @property
    def notify_addresses(self) -> dict[str, str]:
        return named_addresses(self.notify)

    @property
    def zone(self) -> ZoneInfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        import tzlocal

        try:
            return tzlocal.get_localzone()
        except (LookupError, ValueError, OSError):
            return ZoneInfo("UTC")

    @property
    def secrets(self) -> list[str]:
        named = [value for name, value in self.env.items() if is_secret(name)]
        urls = [self.database_url, self.base_url, self.search_url, self.imap_url, self.smtp_url]
        urls += [each for each in self.calendars if "://" in each]
        passwords = [urlsplit(url).password or "" for url in urls]
        own = [getattr(self, name) for name in _TYPES if is_secret(name)]
        own += [part for each in self.notify_addresses.values() for part in secrets_in(each)]
        return [*own, *named, *passwords, *map(unquote, passwords)]


_TYPES = {f.name: f.type for f in structs.fields(Settings) if f.name not in ("env", "member")}
_SWITCHES = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def load_settings(environ: Mapping[str, str] | None = None, **flags: object) -> Settings:
    """Read every source, and make the home and the workspace if they are missing."""
    environ = os.environ if environ is None else environ
    home = _path(str(flags.get("home") or environ.get("LODGER_HOME") or "~/.lodger"), Path.cwd())
    _make_folder(home, "LODGER_HOME")
    dotenv = read_dotenv(home / ".env")
    layers: list[tuple[str, Mapping[str, object]]] = [
        (str(home / "config.toml"), _read_toml(home / "config.toml")),
        (str(home / ".env"), {k: v for k, v in dotenv.items() if k.startswith(PREFIX)}),
        ("the environment", {k: v for k, v in environ.items() if _is_setting(k)}),
        ("the command line", flags),
    ]
    values: dict[str, Any] = {"workspace": home / "workspace"}
    for source, layer in layers:
        base = home if source.startswith(str(home)) else Path.cwd()
        for key, raw in layer.items():
            name = _setting_name(key, source)
            if raw is not None and raw != "":
                values[name] = _convert(name, raw, base, f"{key} in {source}")
    values.update(home=home, env={**dotenv, **environ})
    settings = Settings(**values)
    if settings.workspace == home:
        raise UsageError(
            "The workspace can't be lodger's home, which is closed to tools. "
            "Set LODGER_WORKSPACE to another folder."
        )
    _make_folder(settings.workspace, "LODGER_WORKSPACE")
    return settings


def cache_folder(env: Mapping[str, str]) -> Path:
    """For downloads, which all of a user's homes share."""
    import platformdirs

    own = env.get("XDG_CACHE_HOME", "").strip()
    return Path(own, "lodger") if own else platformdirs.user_cache_path("lodger")


def _is_setting(variable: str) -> bool:
    return variable.startswith(PREFIX) and variable.removeprefix(PREFIX).lower() in _TYPES


def _setting_name(key: str, source: str) -> str:
    name = key.strip().lower().replace("-", "_").removeprefix(PREFIX.lower())
    if name in _TYPES:
        return name
    close = difflib.get_close_matches(name, _TYPES, n=1)
    if close and key.startswith(PREFIX):
        close = [PREFIX + close[0].upper()]
    fix = f"Did you mean {close[0]!r}?" if close else "Remove it; docs/configuration.md lists them."
    raise UsageError(f"Unknown setting {key!r} in {source}. {fix}")


def _convert(name: str, raw: object, base: Path, where: str) -> object:
    kind = _TYPES[name]
    if kind is Path:
        return _path(str(raw), base)
    if name in ("fallback_model", "calendar_url", "notify") and isinstance(raw, list):
        raw = ",".join(map(str, raw))
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    choices = get_args(BriefingSource) if name == "briefing" else choices
    if (
        isinstance(raw, int)
        and not isinstance(raw, bool)
        and (kind is str or name.endswith("users"))
    ):
        raw = str(raw)
    if isinstance(raw, str):
        raw = raw.strip().lower() if name == "briefing" else raw.strip()
        if name == "feeds":  # an address may hold a comma
            raw = re.split(r"[,;]?\s+|[,;](?=https?://)", raw.strip(",; "))
        elif get_origin(kind) is tuple:
            raw = raw.replace(",", " ").replace(";", " ").split()
        elif kind is not str:
            raw = raw.lower() if choices else _SWITCHES.get(raw.lower(), raw.lower())
    try:
        value = msgspec.convert(raw, kind, strict=False)
        return _check_text(name, value, base) if kind is str and value else value
    except (msgspec.ValidationError, UsageError, ValueError) as error:
        problem = f"Use one of: {', '.join(choices)}" if choices else str(error).replace("`", "")
        raise UsageError(f"Bad value for {where}. {problem}.") from None


def _check_text(name: str, value: str, base: Path) -> str:
    if name in ("model", "vision_model"):
        return _check_model(value, base)
    if name == "fallback_model":
        names = filter(None, map(str.strip, value.split(",")))
        return ",".join(_check_model(each, base) for each in names)
    if name == "owner_name" and not re.fullmatch(r"\w[\w .'-]{0,31}", value):
        raise UsageError("Write a name of up to 32 letters, digits, spaces and hyphens")
    if name == "timezone":
        return check_zone(value)
    if name.endswith(("api_key", "token")) and not re.fullmatch(r"[!-~]+", value):
        raise UsageError("It holds a space or a non-ASCII character; paste it again")
    if name == "notify":
        named_addresses(value)
    if name in ("imap_url", "smtp_url"):
        return _check_mail_server(value, name.removesuffix("_url"))
    if name == "calendar_url":
        return ",".join(_check_calendar(each.strip(), base) for each in value.split(",") if each)
    if name == "database_url":
        if not value.startswith(("postgresql://", "postgres://", "sqlite:///")):
            raise UsageError("It must start with postgresql:// or sqlite:///")
    elif name.endswith("_url"):
        parts = urlsplit(value)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise UsageError("It must be an address that starts with http:// or https://")
        return value.rstrip("/")
    return value


def _check_mail_server(url: str, protocol: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in (protocol, f"{protocol}s") or not parts.hostname or parts.port == 0:
        raise UsageError(f"Write it as {protocol}s://USER@HOST")
    return url


def _check_calendar(place: str, base: Path) -> str:
    parts = urlsplit(place)
    if "://" not in place:
        return str(_path(place, base)) if place else ""
    if parts.scheme == "file":
        return str(_path(unquote(parts.path), base))
    if parts.scheme not in ("http", "https", "webcal") or not parts.hostname or parts.port == 0:
        raise UsageError("Give an address that starts with https://, or the path of an .ics file")
    return place


def _check_model(name: str, base: Path) -> str:
    provider, _, wanted = (name := check_model_name(name)).partition("/")
    if provider == "local" and is_model_file(wanted):
        return f"local/{os.path.abspath(base / os.path.expanduser(wanted))}"
    return name


def check_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (LookupError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() in zones:
        return zones[name.lower()]
    close = difflib.get_close_matches(name.lower(), zones, n=1)
    example = zones[close[0]] if close else "Europe/Berlin"
    raise UsageError(f"{name!r} is not a time zone. Use an IANA name, such as {example}")


def _path(text: str, base: Path) -> Path:
    return (base / os.path.expanduser(text.strip())).resolve()


def _make_folder(path: Path, variable: str) -> None:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Can't use {path} as a folder: {error.strerror}. Set {variable} to one you can write."
        ) from None


def read_settings_file(path: Path) -> str:
    try:
        # Text pasted from a web page brings its code fence and its no-break spaces.
        text = re.sub(r"(?m)^```\w*$", "", decode_text(path.read_bytes()))
        return re.sub(r"(?m)^[^=\n]*=[ \xa0]*", lambda key: key[0].replace("\xa0", " "), text)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check its permissions.") from None


def _read_toml(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(read_settings_file(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f'{path} is not valid TOML: {error}. Write one setting a line, as in model = "local".'
        ) from None


def read_dotenv(path: Path) -> dict[str, str]:
    text = read_settings_file(path)
    if not text.strip():
        return {}
    from dotenv.parser import parse_stream

    values = {}
    for entry in parse_stream(io.StringIO(text)):
        if entry.error or (entry.key and entry.value is None):
            blank_lines = entry.original.string.count("\n") - entry.original.string.lstrip().count(
                "\n"
            )
            line = entry.original.line + blank_lines
            raise UsageError(f"Can't read line {line} of {path}. Write it as NAME=value.")
        if entry.key and entry.value is not None:
            known = entry.key.upper().startswith(PREFIX) or is_secret(entry.key)
            values[entry.key.upper() if known else entry.key] = entry.value
            values.setdefault(entry.key, entry.value)
    return values
