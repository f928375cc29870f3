"""Starts a command with the environment that it may have, and puts its ending in words."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from msgspec import structs

from lodger.config import PREFIX, Settings
from lodger.core.errors import ToolError
from lodger.core.secrets import Redactor, may_be_secret
from lodger.core.tools import ToolOutput
from lodger.tools.credentials import url_secrets
from lodger.tools.overseer import MIB
from lodger.tools.process import Finished, run_process
from lodger.tools.sandbox import Sandbox, SandboxView, SandboxWrapper
from lodger.tools.shell.programs import without_workspace

SILENT = "Done. The command printed nothing."
STOPPED = "The command was stopped:"
_SANDBOX_VARIABLES = re.compile(r"PATH|HOME|USER|LOGNAME|TZ|LANG|LANGUAGE|LC_[A-Z]+")
_NETWORK_VARIABLES = re.compile(r"(?i:(?:https?|all|no)_proxy)|SSL_CERT_(?:FILE|DIR)|\w+_CA_BUNDLE")
_NO_TERMINAL = {"TERM": "dumb", "PAGER": "cat", "NO_COLOR": "1", "GIT_TERMINAL_PROMPT": "0"}
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NO_SPACE = "No space left on device"
_SPACE_NOTE = "[In the sandbox, /tmp lies in memory, with a limit of {} MiB (LODGER_EXEC_MEMORY).]"


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    view: SandboxView | None  # None: outside the sandbox
    variables: Mapping[str, str] = field(default_factory=dict)
    vouched: bool = False  # it runs unasked for what it is, so the workspace may not stand in


def in_shell(command: str) -> list[str]:
    return ["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", "--", command]


def with_note(output: ToolOutput, note: str) -> ToolOutput:
    return structs.replace(output, text=f"{output.text}\n{note}".rstrip())


@dataclass(frozen=True)
class Launcher:
    settings: Settings
    redact: Redactor
    sandbox: Sandbox

    def check(self, view: SandboxView | None) -> None:
        if view is None and self.settings.member:
            cause = "" if self.sandbox.problem is None else ", and this machine has none"
            raise ToolError(f"Refused: a member's commands run only in the sandbox{cause}.")

    async def run(self, launch: Launch) -> ToolOutput:
        self.check(launch.view)
        workspace, timeout = self.settings.workspace, self.settings.exec_timeout
        env = self._environment(launch)
        wrapper: AbstractContextManager[SandboxWrapper] = nullcontext(SandboxWrapper())
        if launch.view is not None:
            wrapper = self.sandbox.wrap(launch.view)
        try:
            with wrapper as (prefix, fds, overseer):
                finished = await run_process([*prefix, *launch.argv], workspace, env, timeout, fds)
        except OSError as error:
            raise ToolError(f"The command could not start: {error.strerror}.") from None
        stopped_for = overseer.stopped_for if overseer else ""
        output = ToolOutput(_report(finished, timeout, stopped_for), finished.code != 0)
        if overseer and not stopped_for and _NO_SPACE in finished.output[-2000:]:
            return with_note(output, _SPACE_NOTE.format(self.sandbox.bounds.memory // MIB))
        return output

    def _environment(self, launch: Launch) -> dict[str, str]:
        view = launch.view
        env = {
            name: value
            for name, value in os.environ.items()
            if view is None
            or _SANDBOX_VARIABLES.fullmatch(name)
            or (view.network and _NETWORK_VARIABLES.fullmatch(name))
            if not (name.startswith(PREFIX) or may_be_secret(name) or url_secrets(value))
            if self.redact(value) == value
        }
        if launch.vouched:
            env = without_workspace(env, self.settings.workspace)
        env |= {**_NO_TERMINAL, **launch.variables}
        return _with_english_errors(env) if view and view.read_only else env


def _with_english_errors(env: dict[str, str]) -> dict[str, str]:
    """LC_ALL would outrank LC_MESSAGES, so LANG takes over its job."""
    if everything := env.get("LC_ALL"):
        env = {name: value for name, value in env.items() if not name.startswith("LC_")}
        env["LANG"] = everything
    return env | {"LC_MESSAGES": "C", "LANGUAGE": "C"}


def _report(finished: Finished, timeout: float, stopped_for: str) -> str:
    text = _COLOURS.sub("", finished.output).rstrip()
    if finished.code == 0:
        return text or SILENT
    if stopped_for:
        return f"{text}\n{STOPPED} {stopped_for}".lstrip()
    if finished.code is None:
        return f"{text}\n{STOPPED} it timed out after {timeout:g} s.".lstrip()
    return f"{text}\nThe command failed with exit code {finished.code}.".lstrip()
