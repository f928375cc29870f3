"""A systemd user unit or a launchd agent that runs the server at boot."""

import os
import plistlib
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from lodger.config import PREFIX, USUAL_HOME, Settings
from lodger.core.providers import PROVIDERS
from lodger.core.secrets import is_secret
from lodger.core.text import digest
from lodger.daemon.supervisor import PYTHON, SETTINGS_ERROR

CARRIED = ("PATH", "LANG", "XDG_CACHE_HOME")
SERVICES = tuple(f"{name.upper()}_" for name in (*PROVIDERS, "brave", "tavily"))


@dataclass(frozen=True)
class Unit:
    path: Path
    text: str
    next_steps: list[str]


def systemd(settings: Settings) -> Unit:
    name = f"lodger{_suffix(settings.home)}"
    command = " ".join(_quoted(word) for word in (*PYTHON, "lodger", "serve"))
    variables = [f"Environment={_quoted(f'{k}={v}')}" for k, v in _environment(settings).items()]
    lines = [
        "[Unit]",
        "Description=lodger, a personal AI agent",
        "StartLimitIntervalSec=0",
        "",
        "[Service]",
        f"ExecStart={command}",
        *variables,
        "Restart=on-failure",
        "RestartSec=5",
        f"RestartPreventExitStatus={SETTINGS_ERROR}",
        "KillMode=mixed",
        "OOMPolicy=continue",
        "# Only the sign-in link goes to standard output, and it is a secret.",
        "StandardOutput=null",
        "StandardError=journal",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    steps = [
        "systemctl --user daemon-reload",
        f"systemctl --user enable --now {name}",
        "loginctl enable-linger  # so that it runs while you are logged out",
    ]
    return Unit(folder / f"{name}.service", "\n".join([*lines, ""]), steps)


def launchd(settings: Settings) -> Unit:
    """Through the supervisor, since launchd rotates no log and would retry wrong settings."""
    label = f"local.lodger{_suffix(settings.home)}"
    agent = {
        "Label": label,
        "ProgramArguments": [*PYTHON, "lodger.daemon.supervisor", str(settings.home), "serve"],
        "EnvironmentVariables": _environment(settings),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
    }
    path = Path.home() / "Library" / "LaunchAgents" / f"{label}.plist"
    load = f"launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(path))}"
    return Unit(path, plistlib.dumps(agent).decode(), [load])


def left_behind() -> list[str]:
    """Settings that only this shell has. A unit would freeze them, or expose a secret."""
    return sorted(
        name
        for name, value in os.environ.items()
        if value
        and name != "LODGER_HOME"
        and (name.startswith(PREFIX) or (name.startswith(SERVICES) and is_secret(name)))
    )


def _environment(settings: Settings) -> dict[str, str]:
    carried = {name: os.environ[name] for name in CARRIED if os.environ.get(name)}
    return {"LODGER_HOME": str(settings.home), **carried}


def _suffix(home: Path) -> str:
    """A second home gets a unit of its own, and does not replace the usual one's."""
    if home == Path(USUAL_HOME).expanduser().resolve():
        return ""
    return f"-{digest(os.fsencode(home), 6)}"


def _quoted(word: str) -> str:
    """systemd expands `$` only in a command's arguments, and ours hold none."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return '"' + re.sub(r"[\x00-\x1f]", lambda char: f"\\x{ord(char[0]):02x}", escaped) + '"'
