"""What a watch saw or a webhook got, as the text that its job reads."""

from collections.abc import Sequence
from pathlib import Path

from lodger.agent.overflow import kept_whole
from lodger.tools.watching.differences import ROOM, condensed


def news_text(
    heading: str, lines: Sequence[str], task: str, workspace: Path, room: int = ROOM
) -> str:
    """What does not fit is saved in a file, which the text names."""
    shown, whole = condensed(lines, task, room), "\n".join(lines)
    rest = "" if shown == whole else f"\n({kept_whole(whole, workspace, untrusted=True)})"
    return f"{heading}:\n{shown}{rest}"
