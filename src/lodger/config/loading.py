"""A flag beats the environment, which beats `.env`, which beats `config.toml`."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lodger.config.files import read_dotenv, read_toml
from lodger.config.settings import PREFIX, TYPES, Settings
from lodger.config.values import checked_value, full_path
from lodger.core.errors import UsageError

USUAL_HOME = "~/.lodger"


def load_settings(environ: Mapping[str, str] | None = None, **flags: object) -> Settings:
    """Read every source, and make the home and the workspace if they are missing."""
    environ = os.environ if environ is None else environ
    home = full_path(str(flags.get("home") or environ.get("LODGER_HOME") or USUAL_HOME), Path.cwd())
    _make_folder(home, "LODGER_HOME")
    dotenv = read_dotenv(home / ".env")
    layers: list[tuple[str, Mapping[str, object]]] = [
        (str(home / "config.toml"), read_toml(home / "config.toml")),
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
                values[name] = checked_value(name, raw, base, f"{key} in {source}")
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
    return variable.startswith(PREFIX) and variable.removeprefix(PREFIX).lower() in TYPES


def _setting_name(key: str, source: str) -> str:
    name = key.strip().lower().replace("-", "_").removeprefix(PREFIX.lower())
    if name in TYPES:
        return name
    close = difflib.get_close_matches(name, TYPES, n=1)
    if close and key.startswith(PREFIX):
        close = [PREFIX + close[0].upper()]
    fix = f"Did you mean {close[0]!r}?" if close else "Remove it; docs/configuration.md lists them."
    raise UsageError(f"Unknown setting {key!r} in {source}. {fix}")


def _make_folder(path: Path, variable: str) -> None:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Can't use {path} as a folder: {error.strerror}. Set {variable} to one you can write."
        ) from None
