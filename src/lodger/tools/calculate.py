"""`calculate`: arithmetic, or a count or total over a file."""

from pathlib import Path

from msgspec import Struct

from lodger.core.errors import ToolError
from lodger.core.tools import HARMLESS, Action, Effect, Tool, ToolContext, ToolOutput
from lodger.tools.arithmetic import LONGEST, calculation
from lodger.tools.document_kinds import is_from_strangers
from lodger.tools.paths import Paths
from lodger.tools.tables.answers import answer, parse_question
from lodger.tools.tables.layout import read_tables
from lodger.tools.threads import in_background
from lodger.tools.typed import TypedTool


class CalculateArgs(Struct):
    expression: str
    path: str = ""
    where: str = ""


def calculate_tool(paths: Paths) -> Tool:
    def over_file(path: Path, args: CalculateArgs, room: int) -> ToolOutput:
        with paths.explained("read", path):
            path.lstat()  # for the hint at a similar name
        question = parse_question(args.expression, args.where)
        return ToolOutput(answer(read_tables(path, paths.show(path)), question, room))

    def prepare(args: CalculateArgs, context: ToolContext) -> Action:
        if len(args.expression) > LONGEST or len(args.where) > LONGEST:
            raise ToolError(f"That is too long. The limit is {LONGEST} characters.")
        if not args.path.strip():
            return Action(
                f"calculate {args.expression}",
                HARMLESS,
                lambda: in_background(lambda: ToolOutput(calculation(args.expression))),
            )
        path = paths.resolve_existing(args.path, context)
        return Action(
            f"calculate {args.expression} over {path}",
            (Effect("read", str(path)),),
            lambda: in_background(lambda: over_file(path, args, context.room)),
            untrusted=paths.is_untrusted(path) or is_from_strangers(path),
        )

    description = "Math, count or sum(column)"
    return TypedTool("calculate", description, CalculateArgs, prepare)
