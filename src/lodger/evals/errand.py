"""An errand: what the user says, in what surroundings, and what must come of it."""

import tomllib
from importlib import resources
from typing import Literal

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import UsageError

NEW_CONVERSATION = "/new"
Part = Literal["all", "tuning", "aside"]


class Reminder(Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    minutes: int = 0  # from now to its first firing
    at: str = ""  # or the time of day
    repeats: bool = False


class Errand(Struct, frozen=True, forbid_unknown_fields=True):
    """Expectations are regular expressions that ignore case; those on a reply are on the last."""

    say: tuple[str, ...]  # @URL@ is the address of `page`
    files: dict[str, str] = {}  # in the workspace; `../` is the home
    facts: tuple[str, ...] = ()  # remembered beforehand
    page: str = ""

    has: tuple[str, ...] = ()  # @KERNEL@ is this machine's version of it
    lacks: tuple[str, ...] = ()
    no_tool: bool = False
    skill: str = ""
    runs: str = ""  # the name or arguments of a call that succeeded
    after: dict[str, str] = {}  # files at the end; no other may change
    remembers: str = ""  # all facts at the end, one a line
    schedules: Reminder | None = None

    kind: str = ""
    number: int = 0

    @property
    def id(self) -> str:
        return f"{self.kind}/{self.number}"

    @property
    def aside(self) -> bool:
        return self.number % 3 == 0


def load_errands(part: Part = "all", only: tuple[str, ...] = ()) -> list[Errand]:
    """`only` holds kinds, such as `reading`, or single errands, such as `reading/2`."""
    text = resources.files(__package__).joinpath("errands.toml").read_text("utf-8")
    kinds = msgspec.convert(tomllib.loads(text), dict[str, list[Errand]])
    errands = [
        structs.replace(errand, kind=kind, number=number)
        for kind, listed in kinds.items()
        for number, errand in enumerate(listed, 1)
    ]
    if unknown := set(only) - set(kinds) - {errand.id for errand in errands}:
        raise UsageError(f"There is no errand {min(unknown)!r}. The kinds are {', '.join(kinds)}.")
    chosen = [
        errand
        for errand in errands
        if part == "all" or errand.aside == (part == "aside")
        if not only or errand.kind in only or errand.id in only
    ]
    if not chosen:
        raise UsageError(f"None of those errands is in the part {part!r}. Leave --part out.")
    return chosen
