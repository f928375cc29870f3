"""Reads one setting's value as people write it, or says what is wrong with it."""

import difflib
import os
import re
from pathlib import Path
from typing import Literal, get_args, get_origin
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo, available_timezones

import msgspec

from lodger.config.settings import TYPES, BriefingSource
from lodger.core.errors import UsageError
from lodger.core.notify_addresses import named_addresses
from lodger.core.providers import check_model_name, is_model_file

_SWITCHES = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def checked_value(name: str, raw: object, base: Path, where: str) -> object:
    kind = TYPES[name]
    if kind is Path:
        return full_path(str(raw), base)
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
        return str(full_path(place, base)) if place else ""
    if parts.scheme == "file":
        return str(full_path(unquote(parts.path), base))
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


def full_path(text: str, base: Path) -> Path:
    return (base / os.path.expanduser(text.strip())).resolve()
