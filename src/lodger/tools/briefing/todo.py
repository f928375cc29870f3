"""The open items of the owner's to-do file."""

import os
import re
from pathlib import Path

from lodger.config import Settings
from lodger.core.errors import ToolError
from lodger.tools.briefing.choice import todo_path
from lodger.tools.documents import file_text

MOST_CHARS = 100_000

# A ticked box, struck-out words, todo.txt's mark, or a heading.
_NOT_OPEN = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s*)?(?:\[[xX✓]\]|~~)|x |\s*#")
_BULLET = re.compile(r"^\s*(?:(?:[-*+•]|\d+[.)])\s+)?(?:\[ ?\]\s*)?")


def open_items(settings: Settings) -> list[str]:
    if (path := todo_path(settings)) is None:
        raise ToolError("LODGER_TODO_FILE is not set. Run `lodger setup briefing`.")
    real, workspace = Path(os.path.realpath(path)), settings.workspace
    if path.is_relative_to(workspace) and not real.is_relative_to(workspace):
        # The agent could have made that link.
        raise ToolError(
            f"{path.name} is a link out of the workspace. Set LODGER_TODO_FILE to its real path."
        )
    lines = file_text(real, MOST_CHARS).splitlines()
    items = (_BULLET.sub("", line) for line in lines if not _NOT_OPEN.match(line))
    return [item for item in items if any(map(str.isalnum, item))]
