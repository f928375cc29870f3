"""`exec`, and where a command runs: in the sandbox if it can, else by consent or by a rule."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial

from msgspec import Struct

from lodger.config import Settings
from lodger.core.errors import ToolError
from lodger.core.grants import NO_GRANTS, PREFIX, Grants, likely_prefix
from lodger.core.secrets import Redactor
from lodger.core.text import storable
from lodger.core.tools import UNCHANGED_NOTE, Action, Effect, Tool, ToolContext, ToolOutput
from lodger.core.words import plain_words
from lodger.skills.library import SkillLibrary
from lodger.tools.closed import open_folders
from lodger.tools.paths import UNTRUSTED_FOLDERS
from lodger.tools.sandbox import Sandbox, SandboxView
from lodger.tools.shared_folder import SharedLink, shared_link
from lodger.tools.shell import trials
from lodger.tools.shell.advice import Advice
from lodger.tools.shell.programs import installed
from lodger.tools.shell.running import Launch, Launcher, in_shell, with_note
from lodger.tools.typed import TypedTool

LONGEST_COMMAND = 100_000  # bytes; Linux refuses an argument over 128 KiB
_FIRST_WORD = re.compile(r"\s*([\w-]+)(?:[\s(]|$)")


class ExecArgs(Struct):
    command: str
    outside: bool = False


class Shell:
    def __init__(self, settings: Settings, redact: Redactor, skills: SkillLibrary) -> None:
        self._settings, self._skills = settings, skills
        self.sandbox = Sandbox(settings)
        self._launcher = Launcher(settings, redact, self.sandbox)
        self._advice = Advice(settings, skills)
        self.exec: Tool = TypedTool("exec", "Shell. outside: no sandbox", ExecArgs, self._prepare)

    def view(self, outside: bool, grants: Grants = NO_GRANTS) -> SandboxView | None:
        """None if the command gets no sandbox."""
        if outside or self.sandbox.problem is not None:
            return None
        return SandboxView([*self._skills.folders, *open_folders(self._settings, grants.folders)])

    def action(self, command: str, outside: bool, variables: Mapping[str, str]) -> Action:
        """With no grants."""
        return self.within(command, self.view(outside), variables)

    def within(
        self,
        command: str,
        view: SandboxView | None,
        variables: Mapping[str, str],
        vouched: bool = False,
    ) -> Action:
        if storable(command) != command:
            raise ToolError("The command holds a character that no command can. Write it again.")
        if len(command.encode()) > LONGEST_COMMAND:
            raise ToolError(
                f"The command is over {LONGEST_COMMAND} bytes. Save it as a file and run that."
            )
        self._launcher.check(view)
        effect = Effect("exec" if view is None else "sandboxed", command)
        fetches = view is None and re.search(r"://|\b(curl|wget)\b", command) is not None
        untrusted = fetches or any(folder in command for folder in UNTRUSTED_FOLDERS)
        if link := self._shared_in(command):
            view, untrusted = view and _showing(view, link), True
        run = partial(self._launcher.run, Launch(in_shell(command), view, variables, vouched))
        return Action(command, (effect,), run, untrusted)

    def _prepare(self, args: ExecArgs, context: ToolContext) -> Action:
        command = args.command
        if not command.strip():
            raise ToolError("The command is empty. Give a shell command to run.")
        first = _FIRST_WORD.match(command)
        if first and (correction := self._advice.correction(first[1], context)):
            raise ToolError(correction)
        view = self.view(args.outside, context.grants)
        if view and (link := self._shared_in(command)):
            view = _showing(view, link)
        action = self._granted(command, context) or self._usual(command, view, context)
        if view is None or not context.tainted:
            return action
        return replace(action, look=self._look(action, view, context))

    def _shared_in(self, command: str) -> SharedLink | None:
        """Only a command that names the shared folder sees it, so that its text always taints."""
        link = shared_link(self._settings)
        return link if link and link.is_named_in(command) else None

    def _granted(self, command: str, context: ToolContext) -> Action | None:
        """No shell reads a command that a prefix covers, so nothing in it can be a second one."""
        if not context.grants.covers(command) or not (argv := self._argv(command)):
            return None
        run = partial(self._launcher.run, Launch(argv, None, vouched=True))
        return replace(self._outside(command), effects=(Effect("program", command),), run=run)

    def _argv(self, command: str) -> list[str]:
        words = plain_words(command)
        program = words and installed(words[0], self._settings.workspace)
        return [program, *words[1:]] if program else []

    def _outside(self, command: str) -> Action:
        action = self.within(command, None, {})
        prefix = likely_prefix(plain_words(command)) if self._argv(command) else ""
        return replace(action, wider=(PREFIX, prefix) if prefix else None)

    def _usual(self, command: str, view: SandboxView | None, context: ToolContext) -> Action:
        action = self._outside(command) if view is None else self.within(command, view, {})

        def advised(output: ToolOutput) -> ToolOutput:
            return with_note(output, self._advice.on(command, view, output, context))

        async def run() -> ToolOutput:
            return advised(await action.run())

        async def try_read_only(view: SandboxView) -> ToolOutput:
            launch = Launch(in_shell(command), view._replace(read_only=True))
            output = await self._launcher.run(launch)
            if trials.needs_to_write(command, output):
                return ToolOutput("", follow_up=_destructive(replace(action, run=run)))
            return with_note(advised(output), UNCHANGED_NOTE * trials.hides_errors(command))

        return replace(
            action, run=partial(try_read_only, view) if context.careful and view else run
        )

    def _look(
        self, action: Action, view: SandboxView, context: ToolContext
    ) -> Callable[[], Awaitable[ToolOutput]] | None:
        """A run that shows no more than the file tools could. If that won't do, `action` asks."""
        command, is_granted = action.summary, action.effects[0].kind == "program"
        launch = trials.harmless_launch(command, view, self._settings.workspace)
        if launch is None or self._advice.sees_partly(command, view):
            return None

        async def look() -> ToolOutput:
            output = await self._launcher.run(launch)
            writes = trials.needs_to_write(command, output)
            if writes and context.careful and not is_granted:  # one question, and not two
                careless = self._usual(command, view, replace(context, careful=False))
                return ToolOutput("", follow_up=_destructive(careless))
            if writes or not trials.is_answer(output) or (is_granted and output.failed):
                return ToolOutput("", follow_up=action)
            narrow = trials.NARROW_NOTE if launch.view and launch.view.narrow else ""
            return with_note(with_note(output, UNCHANGED_NOTE), narrow)

        return look


def _showing(view: SandboxView, link: SharedLink) -> SandboxView:
    return view._replace(readable=list(dict.fromkeys([*view.readable, link.folder])))


def _destructive(action: Action) -> Action:
    return replace(action, effects=(*action.effects, Effect("destroy", action.summary)))
