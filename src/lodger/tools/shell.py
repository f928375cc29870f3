"""`exec`, and the one way that any command runs: in the sandbox if it can, else by consent."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial

from msgspec import Struct, structs

from lodger.config import PREFIX, Settings
from lodger.core.errors import ToolError
from lodger.core.secrets import Redactor
from lodger.core.text import storable
from lodger.core.tools import Action, Effect, Tool, ToolContext, ToolOutput
from lodger.skills.library import SkillLibrary
from lodger.tools.credentials import looks_secret, url_secrets
from lodger.tools.overseer import MIB
from lodger.tools.paths import UNTRUSTED_FOLDERS
from lodger.tools.process import Finished, run_process
from lodger.tools.sandbox import Sandbox, Wrapping, owner_homes
from lodger.tools.typed import TypedTool

LONGEST_COMMAND = 100_000  # bytes; Linux refuses an argument over 128 KiB
_SANDBOX_VARIABLES = re.compile(r"PATH|HOME|USER|LOGNAME|TZ|LANG|LANGUAGE|LC_[A-Z]+")
_NO_TERMINAL = {"TERM": "dumb", "PAGER": "cat", "NO_COLOR": "1", "GIT_TERMINAL_PROMPT": "0"}
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_FIRST_WORD = re.compile(r"\s*([\w-]+)(?:[\s(]|$)")
_NOT_FOUND = re.compile(r": ([\w-]+): (?:command )?not found")
_BLOCKED = re.compile(
    r"read-only file system|network is unreachable|resolve|name resolution|connect|not permitted",
    re.IGNORECASE,
)
# In the sandbox these succeed, and describe only the sandbox.
_PARTIAL_VIEW = re.compile(
    r"(?:^|[|;&(]\s*)(?:ps|top|pgrep|pidof|ss|netstat|ip|lsof)\b|(?<![\w/])~|\$HOME|/tmp\b"
)
_WRITE_REFUSED = re.compile(r"read-only file system|readonly database", re.IGNORECASE)
_HIDES_ERRORS = re.compile(r"2>(?!&1)|&>|>\s*/dev/null\s+2>&1")
_UNCHANGED_NOTE = "[This ran with the workspace read-only, so it changed no file.]"
_NO_SPACE = "No space left on device"
_SPACE_NOTE = "[In the sandbox, /tmp lies in memory, with a limit of {} MiB (LODGER_EXEC_MEMORY).]"
_SANDBOX_NOTE = (
    "[This ran in a sandbox with no network, no other processes, no home folder and an empty "
    "/tmp. If it needs those, run it again with outside set to true.]"
)


class ExecArgs(Struct):
    command: str
    outside: bool = False


class Shell:
    def __init__(self, settings: Settings, redact: Redactor, skills: SkillLibrary) -> None:
        self._settings = settings
        self._redact = redact
        self._skills = skills
        self.sandbox = Sandbox(settings)
        self.exec: Tool = TypedTool("exec", "Shell. outside: no sandbox", ExecArgs, self._prepare)

    def action(self, command: str, outside: bool, variables: Mapping[str, str]) -> Action:
        if storable(command) != command:
            raise ToolError("The command holds a character that no command can. Write it again.")
        if len(command.encode()) > LONGEST_COMMAND:
            raise ToolError(
                f"The command is over {LONGEST_COMMAND} bytes. Save it as a file and run that."
            )
        sandboxed = not outside and self.sandbox.problem is None
        effect = Effect("sandboxed" if sandboxed else "exec", command)
        fetches = not sandboxed and re.search(r"://|\b(curl|wget)\b", command) is not None
        untrusted = fetches or any(folder in command for folder in UNTRUSTED_FOLDERS)
        run = partial(self._run, command, sandboxed, variables)
        return Action(command, (effect,), run, untrusted)

    def _prepare(self, args: ExecArgs, context: ToolContext) -> Action:
        if not args.command.strip():
            raise ToolError("The command is empty. Give a shell command to run.")
        first = _FIRST_WORD.match(args.command)
        if first and (correction := self._correction(first[1], context)):
            raise ToolError(correction)
        action = self.action(args.command, args.outside, {})
        (effect,) = action.effects

        def advised(output: ToolOutput) -> ToolOutput:
            return _with_note(output, self._advice(effect, output, context))

        async def run() -> ToolOutput:
            return advised(await action.run())

        async def try_read_only() -> ToolOutput:
            output = await self._run(args.command, True, {}, read_only=True)
            is_muted = _HIDES_ERRORS.search(args.command) is not None
            # Whatever the exit code: in `rm a; echo done` only the message shows the failure.
            if _WRITE_REFUSED.search(output.text) or (is_muted and output.failed):
                effects = (effect, Effect("destroy", args.command))
                writing = replace(action, effects=effects, run=run)
                return ToolOutput("", follow_up=writing)
            return _with_note(advised(output), _UNCHANGED_NOTE if is_muted else "")

        is_trial = context.careful and effect.kind == "sandboxed"
        return replace(action, run=try_read_only if is_trial else run)

    async def _run(
        self, command: str, sandboxed: bool, variables: Mapping[str, str], read_only: bool = False
    ) -> ToolOutput:
        workspace, timeout = self._settings.workspace, self._settings.exec_timeout
        shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
        env = {**self._environment(sandboxed), **variables}
        if read_only:
            env = _with_english_errors(env)
        wrapper: AbstractContextManager[Wrapping] = nullcontext(Wrapping())
        if sandboxed:
            wrapper = self.sandbox.wrap(self._skills.folders, read_only)
        try:
            with wrapper as (prefix, fds, overseer):
                argv = [*prefix, shell, "-c", "--", command]
                finished = await run_process(argv, workspace, env, timeout, fds)
        except OSError as error:
            raise ToolError(f"The command could not start: {error.strerror}.") from None
        stopped_for = overseer.stopped_for if overseer else ""
        output = ToolOutput(_report(finished, timeout, stopped_for), finished.code != 0)
        if sandboxed and not stopped_for and _NO_SPACE in finished.output[-2000:]:
            return _with_note(output, _SPACE_NOTE.format(self.sandbox.bounds.memory // MIB))
        return output

    def _environment(self, sandboxed: bool) -> dict[str, str]:
        return {
            name: value
            for name, value in os.environ.items()
            if not sandboxed or _SANDBOX_VARIABLES.fullmatch(name)
            if not (name.startswith(PREFIX) or looks_secret(name) or url_secrets(value))
            if self._redact(value) == value
        } | _NO_TERMINAL

    def _correction(self, word: str, context: ToolContext) -> str:
        """For a tool's or a skill's name typed as a command."""
        is_tool, is_skill = word in context.tool_names, self._skills.get(word) is not None
        if not (is_tool or is_skill) or word == "exec" or shutil.which(word):
            return ""
        if is_tool:
            return f"{word} is a tool, not a shell command. Call the {word} tool directly."
        return f"{word} is a skill, not a shell command. Run it with the dispatch_skill tool."

    def _advice(self, effect: Effect, output: ToolOutput, context: ToolContext) -> str:
        ending = output.text[-2000:]
        for word in _NOT_FOUND.findall(ending):
            if correction := self._correction(word, context):
                return correction
        if effect.kind != "sandboxed":
            return ""
        command = effect.target
        for visible in (self._settings.workspace, *self._skills.folders):
            command = command.replace(str(visible), ".")
        hidden = any(home in command for home in owner_homes(self._settings))
        blocked = output.failed and _BLOCKED.search(ending)
        return _SANDBOX_NOTE if hidden or blocked or _PARTIAL_VIEW.search(command) else ""


def _with_note(output: ToolOutput, note: str) -> ToolOutput:
    return structs.replace(output, text=f"{output.text}\n{note}".rstrip())


def _with_english_errors(env: dict[str, str]) -> dict[str, str]:
    """LC_ALL would outrank LC_MESSAGES, so LANG takes over its job."""
    if everything := env.get("LC_ALL"):
        env = {name: value for name, value in env.items() if not name.startswith("LC_")}
        env["LANG"] = everything
    return env | {"LC_MESSAGES": "C", "LANGUAGE": "C"}


def _report(finished: Finished, timeout: float, stopped_for: str) -> str:
    text = _COLOURS.sub("", finished.output).rstrip()
    if finished.code == 0:
        return text or "Done. The command printed nothing."
    if stopped_for:
        return f"{text}\nThe command was stopped: {stopped_for}".lstrip()
    if finished.code is None:
        return f"{text}\nThe command was stopped: it timed out after {timeout:g} s.".lstrip()
    return f"{text}\nThe command failed with exit code {finished.code}.".lstrip()
