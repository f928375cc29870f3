"""`search_files`."""

from collections.abc import Sequence

from msgspec import Struct

from lodger.core.errors import ToolError
from lodger.core.tools import Action, Effect, Tool, ToolContext, ToolOutput
from lodger.tools.search.index import FileIndex, Passage
from lodger.tools.threads import in_background
from lodger.tools.typed import TypedTool

MOST_SHOWN = 4
# A passage is related if it reaches either of these.
LEAST_WORDS = 0.25
LEAST_MEANING = 0.33
LEAST_OF_BEST = 0.6
NOTHING = "Nothing in the files matches."


class FileSearchArgs(Struct):
    query: str


def search_tool(index: FileIndex) -> Tool:
    def prepare(args: FileSearchArgs, context: ToolContext) -> Action:
        if not args.query.strip():
            raise ToolError("The query is empty. Give a few words to look for.")

        def search() -> ToolOutput:
            found = index.search(args.query, MOST_SHOWN, granted=context.grants.folders)
            passages = strong_matches(found)
            note = f"\n[{index.unread} files are not indexed yet. Search again for those.]"
            return _output(passages, context.room, note if index.unread else "")

        effect = Effect("read", str(index.workspace))
        return Action(
            f"search the files for {args.query}", (effect,), lambda: in_background(search)
        )

    return TypedTool("search_files", "Search in files", FileSearchArgs, prepare)


def strong_matches(ranked: Sequence[Passage]) -> list[Passage]:
    """Without those that are unrelated, or far below the best."""
    related = [p for p in ranked if p.words >= LEAST_WORDS or p.meaning >= LEAST_MEANING]
    return [p for p in related if p.score >= related[0].score * LEAST_OF_BEST]


def _output(passages: Sequence[Passage], room: int, note: str) -> ToolOutput:
    room = max(room - len(note), 1)
    shown = list(passages)
    while len(shown) > 1 and len(_listing(shown)) > room:
        shown.pop()
    text = _listing(shown)[:room] or NOTHING
    return ToolOutput(text + note, untrusted=any(passage.untrusted for passage in shown))


def _listing(passages: Sequence[Passage]) -> str:
    """Names each file once, the best first, with its passages in the order of their lines."""
    blocks = []
    for path in dict.fromkeys(passage.path for passage in passages):
        own = sorted((p for p in passages if p.path == path), key=lambda p: p.line)
        blocks.append(f"{path}:\n" + "\n…\n".join(passage.text for passage in own))
    return "\n\n".join(blocks)
