"""Tells the model why a command did not do what it expected."""

import re
import shutil
from dataclasses import dataclass

from lodger.config import Settings
from lodger.core.tools import ToolContext, ToolOutput
from lodger.skills.library import SkillLibrary
from lodger.tools.sandbox import SandboxView, owner_homes

_NOT_FOUND = re.compile(r": ([\w-]+): (?:command )?not found")
_BLOCKED = re.compile(
    r"read-only file system|network is unreachable|resolve|name resolution|connect|not permitted",
    re.IGNORECASE,
)
# In the sandbox these succeed, and describe only the sandbox.
_PARTIAL_VIEW = re.compile(
    r"(?:^|[|;&(]\s*)(?:ps|top|pgrep|pidof|ss|netstat|ip|lsof)\b|(?<![\w/])~|\$HOME|/tmp\b"
)
_SANDBOX_NOTE = (
    "[This ran in a sandbox with no network, no other processes, no home folder and an empty "
    "/tmp. If it needs those, run it again with outside set to true.]"
)
_MEMBER_NOTE = "[This ran in a sandbox that has the workspace, and no network or other files.]"
_SHARED_NOTE = "[A command can only read the shared folder. Change it with the file tools.]"
_PREFIX_NOTE = (
    "[This ran in the sandbox. {} runs outside it only as one plain command, with no pipe, "
    "redirection, variable or pattern.]"
)


@dataclass(frozen=True)
class Advice:
    settings: Settings
    skills: SkillLibrary

    def correction(self, word: str, context: ToolContext) -> str:
        """For a tool's or a skill's name typed as a command."""
        is_tool, is_skill = word in context.tool_names, self.skills.get(word) is not None
        if not (is_tool or is_skill) or word == "exec" or shutil.which(word):
            return ""
        if is_tool:
            return f"{word} is a tool, not a shell command. Call the {word} tool directly."
        return f"{word} is a skill, not a shell command. Run it with the dispatch_skill tool."

    def on(
        self, command: str, view: SandboxView | None, output: ToolOutput, context: ToolContext
    ) -> str:
        ending = output.text[-2000:]
        for word in _NOT_FOUND.findall(ending):
            if correction := self.correction(word, context):
                return correction
        if view is None:
            return ""
        for prefix in context.grants.prefixes():
            if command.startswith(f"{prefix} ") and not context.grants.covers(command):
                return _PREFIX_NOTE.format(prefix)
        blocked = output.failed and _BLOCKED.search(ending)
        if self.settings.shared in view.readable and "read-only file system" in ending.lower():
            return _SHARED_NOTE
        note = _MEMBER_NOTE if self.settings.member else _SANDBOX_NOTE
        return note if blocked or self.sees_partly(command, view) else ""

    def sees_partly(self, command: str, view: SandboxView) -> bool:
        homes = owner_homes(self.settings)
        for visible in map(str, (self.settings.workspace, *view.readable)):
            for spelling in (visible, *(visible.replace(f"{home}/", "~/", 1) for home in homes)):
                command = command.replace(spelling, ".")
        return any(home in command for home in homes) or bool(_PARTIAL_VIEW.search(command))
