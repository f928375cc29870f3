"""Every setting, with its type and its default."""

import os
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct, structs

from lodger.core.notify_addresses import named_addresses, secrets_in
from lodger.core.secrets import is_secret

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
        own = [getattr(self, name) for name in TYPES if is_secret(name)]
        own += [part for each in self.notify_addresses.values() for part in secrets_in(each)]
        return [*own, *named, *passwords, *map(unquote, passwords)]


TYPES = {f.name: f.type for f in structs.fields(Settings) if f.name not in ("env", "member")}
