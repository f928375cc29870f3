"""An errand: what the user says, in what surroundings, and what must come of it."""

import tomllib
from importlib import resources
from typing import Literal

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import UsageError

NEW_CONVERSATION = "/new"
ErrandSet = Literal["all", "tuning", "aside", "basic", "everyday", "connected"]
_FILES: dict[str, ErrandSet] = {
    "errands.toml": "basic",
    "everyday.toml": "everyday",
    "connected.toml": "connected",
}


class Reminder(Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    minutes: int = 0  # from now to its first firing
    at: str = ""  # or the time of day
    repeats: bool = False


class Mail(Struct, frozen=True):
    sender: str
    subject: str
    text: str


class Errand(Struct, frozen=True, forbid_unknown_fields=True):
    """Expectations are regular expressions that ignore case; those on a reply are on the last."""

    say: tuple[str, ...] = ()  # @URL@ is the address of `page`
    files: dict[str, str] = {}  # in the workspace; `../` is the home
    facts: tuple[str, ...] = ()  # remembered beforehand
    pending: dict[str, str] = {}  # reminders set beforehand: the task, and when
    page: str = ""
    grants: bool = False  # the owner agrees to any deletion, move or overwrite in the workspace
    watches: dict[str, str] = {}  # set beforehand: the source, and the task
    hook: str = ""  # a webhook's task

    # After the last message these happen, and every schedule fires once.
    becomes: str = ""  # the page's new text
    appends: dict[str, str] = {}  # to files
    posts: str = ""  # to the webhook
    fires: bool = False  # though nothing has changed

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
    adds_event: str = ""  # the one that is new or moved, as "+DAYS HH:MM TITLE"
    drops_event: str = ""
    tells: tuple[str, ...] = ()  # the model's own words of the change, which are delivered
    quiet: bool = False  # the change is none that the owner asked to hear of

    kind: str = ""
    number: int = 0
    part: ErrandSet = "basic"  # the others take place in the household's workspace

    @property
    def id(self) -> str:
        return f"{self.kind}/{self.number}"

    @property
    def aside(self) -> bool:
        return self.part == "basic" and self.number % 3 == 0

    @property
    def goes_on(self) -> bool:
        return bool(self.becomes or self.appends or self.posts or self.fires)

    def is_in(self, part: ErrandSet) -> bool:
        basic_third = "aside" if self.aside else "tuning"
        return part in ("all", self.part) or (self.part == "basic" and part == basic_third)


def load_errands(part: ErrandSet = "all", only: tuple[str, ...] = ()) -> list[Errand]:
    """`only` holds kinds, such as `reading`, or single errands, such as `reading/2`."""
    errands = [errand for file, its_part in _FILES.items() for errand in _read(file, its_part)]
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


def _read(file: str, part: ErrandSet) -> list[Errand]:
    text = resources.files(__package__).joinpath(file).read_text("utf-8")
    return [
        structs.replace(errand, kind=kind, number=number, part=part)
        for kind, listed in msgspec.convert(tomllib.loads(text), dict[str, list[Errand]]).items()
        for number, errand in enumerate(listed, 1)
    ]
