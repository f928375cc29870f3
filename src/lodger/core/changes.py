"""What a turn changed, as its record lists it. The JSON names are public."""

from typing import Literal

from msgspec import Struct


class Change(Struct, frozen=True):
    kind: Literal["file", "fact", "schedule"]
    # `changed` keeps what was there and adds to it or edits it; `replaced` and `deleted` lose it.
    action: Literal["created", "changed", "replaced", "deleted"]
    name: str  # a path within the workspace, a fact's text, or a schedule's task
