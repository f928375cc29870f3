"""Calls tools the way the loop does, in a scratch home, with no model."""

import os
from pathlib import Path

from msgspec import structs

from lodger.agent.policy import Situation, decide
from lodger.config import load_settings
from lodger.core.secrets import Redactor
from lodger.core.tools import ToolContext, ToolOutput
from lodger.core.turn import Submission, Turn
from lodger.tools.catalogue import ToolCatalogue


class Workbench:
    def __init__(self, root, home="home", workspace="work", **variables):
        self.root = root
        environ = {
            "PATH": os.environ["PATH"],
            "LODGER_HOME": str(root / home),
            "LODGER_WORKSPACE": str(root / workspace),
        }
        self.environ = environ | variables
        self.settings = load_settings(self.environ)
        self.home, self.workspace = self.settings.home, self.settings.workspace
        self.redact = Redactor(self.settings.secrets)
        self.catalogue = ToolCatalogue(self.settings, self.redact)
        self.completions = []
        self.room = 4000
        self.said = "hello"

    async def prepare(self, tool, /, **args):
        offer = await self.catalogue.offer(())
        context = ToolContext(
            Turn(1, Submission("test", self.said), 0.0),
            self.workspace,
            False,
            self.room,
            frozenset(offer.tools),
            self._complete,
            self._delegate,
        )
        return offer.tools[tool].prepare(args, context)

    async def call(self, tool, /, **args):
        action = await self.prepare(tool, **args)
        output = await action.run()
        return structs.replace(output, untrusted=output.untrusted or action.untrusted)

    async def text(self, tool, /, **args):
        return (await self.call(tool, **args)).text

    async def verdict(self, tool, /, **args):
        situation = Situation(self.workspace, self.home, closed=self.catalogue.closed)
        return decide((await self.prepare(tool, **args)).effects, situation).action

    async def listed(self, history=()):
        return {spec.name: spec for spec in (await self.catalogue.offer(history)).listed}

    def skill(self, name, metadata="", body="Do it well.", description="A test skill."):
        fields = "".join(f"  {line}\n" for line in metadata.splitlines())
        text = f"---\nname: {name}\ndescription: {description}\nmetadata:\n{fields}---\n{body}\n"
        return put(self.home / "skills" / name / "SKILL.md", text).parent

    async def _complete(self, instructions, text):
        self.completions.append((instructions, text))
        return "the model's reply"

    async def _delegate(self, task):
        return ToolOutput(f"did: {task}")


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def running(mark):
    """Whether any live process has `mark` in its command line."""
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if mark.encode() in file.read_bytes():
                return True
        except OSError:
            continue
    return False
