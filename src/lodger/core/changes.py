"""What a turn changed, as its record lists it. The JSON names are public."""

from typing import Literal

from msgspec import Struct

# `changed` keeps what was there and adds to it or edits it; `replaced` and `deleted` lose it.
ChangeAction = Literal["created", "changed", "replaced", "deleted", "moved"]


class Change(Struct, frozen=True, omit_defaults=True):
    kind: Literal["file", "fact", "schedule"]
    action: ChangeAction
    name: str  # a path within the workspace (a folder's ends in /), a fact's text, or a task
    to: str = ""  # where a moved file went
    count: int = 1  # with no name, it stands for this many files that a long list left out
    lost: bool = False  # no copy was kept of what was there, so undo can't bring it back
