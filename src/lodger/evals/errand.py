"""An errand: what the user says, in what surroundings, and what must come of it."""

import tomllib
from importlib import resources
from typing import Literal

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import UsageError

NEW_CONVERSATION = "/new"
Part = Literal["all", "tuning", "aside", "basic", "everyday"]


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
    pending: dict[str, str] = {}  # reminders set beforehand: the task, and when
    page: str = ""
    grants: bool = False  # the owner agrees to any deletion, move or overwrite in the workspace

    has: tuple[str, ...] = ()  # @KERNEL@ is this machine's version of it
    lacks: tuple[str, ...] = ()
    no_tool: bool = False
    skill: str = ""
    runs: str = ""  # the name or arguments of a call that succeeded
    after: dict[str, str] = {}  # files at the end; no other may change
    gone: tuple[str, ...] = ()
    moved: dict[str, str] = {}  # files, and their new names
    remembers: str = ""  # all facts at the end, one a line
    forgets: str = ""  # no fact at the end is like this
    schedules: Reminder | None = None  # the one that is new or moved
    drops: str = ""  # the pending reminder that is cancelled or moved

    kind: str = ""
    number: int = 0
    everyday: bool = False  # it takes place in the household's workspace

    @property
    def id(self) -> str:
        return f"{self.kind}/{self.number}"

    @property
    def aside(self) -> bool:
        return not self.everyday and self.number % 3 == 0

    def is_in(self, part: Part) -> bool:
        basic_third = "aside" if self.aside else "tuning"
        return part in (("all", "everyday") if self.everyday else ("all", "basic", basic_third))


def load_errands(part: Part = "all", only: tuple[str, ...] = ()) -> list[Errand]:
    """`only` holds kinds, such as `reading`, or single errands, such as `reading/2`."""
    errands = [*_read("errands.toml", everyday=False), *_read("everyday.toml", everyday=True)]
    kinds = dict.fromkeys(errand.kind for errand in errands)
    if unknown := set(only) - set(kinds) - {errand.id for errand in errands}:
        raise UsageError(f"There is no errand {min(unknown)!r}. The kinds are {', '.join(kinds)}.")
    chosen = [
        errand
        for errand in errands
        if errand.is_in(part)
        if not only or errand.kind in only or errand.id in only
    ]
    if not chosen:
        raise UsageError(f"None of those errands is in the part {part!r}. Leave --part out.")
    return chosen


def _read(file: str, everyday: bool) -> list[Errand]:
    text = resources.files(__package__).joinpath(file).read_text("utf-8")
    return [
        structs.replace(errand, kind=kind, number=number, everyday=everyday)
        for kind, listed in msgspec.convert(tomllib.loads(text), dict[str, list[Errand]]).items()
        for number, errand in enumerate(listed, 1)
    ]
