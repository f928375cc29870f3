"""`spawn_subagent`. The loop runs the side task, bounds it and judges each of its calls."""

from msgspec import Struct

from lodger.core.errors import ToolError
from lodger.core.tools import Action, Effect, ToolContext
from lodger.tools.typed import typed_tool


class SubagentArgs(Struct):
    task: str


@typed_tool("spawn_subagent", "For a long task", SubagentArgs)
def spawn_subagent(args: SubagentArgs, context: ToolContext) -> Action:
    if not args.task.strip():
        raise ToolError("The task is empty. Say in full what the helper should do.")
    return Action(args.task, (Effect("delegate"),), lambda: context.delegate(args.task))
