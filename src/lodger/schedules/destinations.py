"""Where one person can be reached, and which of those places a schedule has chosen."""

import re
from collections.abc import Callable, Iterable, Mapping

from lodger.core.errors import UsageError

NOTIFY = "notify"  # every address; `notify:NAME` is one, and is its route too
PAGE = "page"
USUAL = "default"


class Destinations:
    def __init__(
        self, addresses: Iterable[str] = (), chats: Callable[[], Mapping[str, str]] = dict
    ) -> None:
        """`addresses` are names. `chats` gives the route of the direct chat in each app."""
        self.addresses = [f"{NOTIFY}:{name}" for name in addresses]
        self._chats = chats

    def choices(self) -> list[str]:
        return [PAGE, *self._chats(), *([NOTIFY] if self.addresses else []), *self.addresses]

    def chosen(self, words: Iterable[str]) -> tuple[str, ...]:
        """What a schedule stores. An address may be given by its bare name."""
        choices, to = self.choices(), []
        names = [name for word in words for name in re.split(r"[,\s]+", word.lower()) if name]
        if names == [USUAL]:
            return ()
        for name in names:
            found = next((c for c in (name, f"{NOTIFY}:{name}") if c in choices), None)
            if found is None:
                # What was given may be an address, and so a secret.
                what = repr(name[:40]) if re.fullmatch(r"[\w:-]+", name) else "an address itself"
                raise UsageError(
                    f"A schedule can't deliver to {what}. Choose from {', '.join(choices)}; "
                    "or first pair a chat app, or add the address to LODGER_NOTIFY."
                )
            to.append(found)
        return tuple(dict.fromkeys(to))

    def everywhere(self) -> list[str]:
        return [*self._chats().values(), *self.addresses]

    def routes(self, to: tuple[str, ...], made_in: str) -> list[str]:
        """Chats come first. `made_in` is the route of the chat that made the schedule, if any."""
        if not to:  # a terminal or a browser tab may be long closed, so the phone is told too
            return [made_in] if made_in else self.everywhere()
        chats = [route for app, route in self._chats().items() if app in to]
        return chats + [route for route in self.addresses if route in to or NOTIFY in to]


def is_for_page(to: tuple[str, ...], made_in: str) -> bool:
    """The inbox lists every result, but a browser is notified only of these."""
    return PAGE in to if to else not made_in
