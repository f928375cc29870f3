"""Runs a script skill: as a command, or with the network and the secrets that it declares."""

from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from lodger.core.errors import ToolError
from lodger.core.grants import declaration
from lodger.core.tools import Action, Effect, ToolContext, ToolOutput
from lodger.skills.library import BUNDLED
from lodger.skills.script import script_command
from lodger.skills.skill import Skill
from lodger.skills.version import version
from lodger.tools.credentials import DeclaredSecrets, without_short
from lodger.tools.sandbox import SandboxView
from lodger.tools.shell.tool import Shell

_ONLY_LOOKS = BUNDLED / "server-health"  # it takes no arguments, and prints no file
# `python3 -c` would import from the workspace, and bytecode would count as a change to the skill.
_PYTHON = {"PYTHONSAFEPATH": "1", "PYTHONDONTWRITEBYTECODE": "1"}


@dataclass(frozen=True)
class Scripts:
    shell: Shell
    secrets: DeclaredSecrets

    def action(self, skill: Skill, args: str, context: ToolContext) -> Action:
        try:
            command = script_command(skill, args)
        except OSError as error:
            raise _unreadable(error) from None
        view = self.shell.view(not skill.sandbox, context.grants)
        if skill.network or skill.secrets:
            return self._declared(skill, command, view, context.workspace)
        variables = {"SKILL_DIR": str(skill.folder)}
        action = self.shell.within(command, view, variables)
        if view is None or skill.folder != _ONLY_LOOKS:
            return action
        look = self.shell.within(command, view._replace(read_only=True), variables, vouched=True)
        return replace(action, look=look.run)

    def _declared(
        self, skill: Skill, command: str, view: SandboxView | None, workspace: Path
    ) -> Action:
        secrets = self.secrets.values(f"The skill {skill.name}", skill.secrets)
        own = f"{skill.folder}:{skill.folder}/scripts"
        variables = {"SKILL_DIR": str(skill.folder), "PYTHONPATH": own, **_PYTHON, **secrets}
        view = view and view._replace(network=skill.network)
        action = self.shell.within(command, view, variables, vouched=True)
        granted = _version(skill, workspace)
        what = f"the skill {skill.name}{'' if view else ' outside the sandbox'}"
        target = declaration(what, skill.network, skill.secrets, granted)

        async def run() -> ToolOutput:
            if _version(skill, workspace) != granted:
                raise ToolError(
                    f"{skill.name} was changed meanwhile, so it did not run. Try again."
                )
            output = await action.run()
            return structs.replace(output, text=without_short(output.text, secrets))

        sends = (Effect("external", skill.name),) if skill.network and view else ()
        effects = (Effect("declared", target), *action.effects, *sends)
        return Action(f"{command}\nas {target}", effects, run, action.untrusted or skill.network)


def _version(skill: Skill, workspace: Path) -> str:
    try:
        return version(skill, workspace)
    except OSError as error:
        raise _unreadable(error) from None


def _unreadable(error: OSError) -> ToolError:
    return ToolError(f"Can't read {error.filename}: {error.strerror}.")
