"""Adding, inviting, changing and removing members: what the terminal and the API both do."""

from contextlib import suppress

from msgspec import Struct

from lodger.config import check_zone
from lodger.core.errors import ConflictError, NotFoundError, UsageError
from lodger.core.notify_addresses import named_addresses
from lodger.core.record import timestamp
from lodger.household.household import Household
from lodger.household.settings import home_of
from lodger.service.referrals import questions_of
from lodger.store.people import Person, folded
from lodger.tools.shared_folder import make_link


class Member(Struct, rename="camel"):
    """`accounts` are those paired in chat apps. `notify` names their notification addresses."""

    name: str
    timezone: str
    added: str
    removed: str | None
    accounts: tuple[str, ...]
    notify: list[str]
    folder: str


class Admission:
    def __init__(self, household: Household) -> None:
        self._household, self._people = household, household.people
        self._owner = household.owner

    def listed(self, former_too: bool = False) -> list[Member]:
        return list(map(self.view, self._people.ever() if former_too else self._people.all()))

    def add(self, name: str, timezone: str = "") -> Person:
        if folded(name) == folded(self._owner.settings.owner_name) != "":
            raise ConflictError(f"{name.strip()} is the owner's name. Use another name.")
        person = self._people.add(name, _zone(timezone))
        try:
            self._household.app_of(person).store  # noqa: B018 - made now, so that a failure shows
        except Exception:
            self._people.remove(person.id)
            raise
        make_link(self._owner.settings)
        return person

    def change(self, name: str, timezone: str | None, notify: str | None) -> Person:
        """An empty text takes the value away."""
        changes = {} if timezone is None else {"timezone": _zone(timezone)}
        if notify is not None:
            try:
                named_addresses(notify)
            except UsageError as error:
                raise UsageError(f"Bad notification addresses. {error}.") from None
            changes["notify"] = notify.strip()
        if not changes:
            raise UsageError("Nothing to change. Give a time zone or notification addresses.")
        return self._people.change(self._people.named(name).id, **changes)

    def remove(self, name: str) -> Person:
        """Every process sees it in the register. Their data stays where it is."""
        store = self._owner.store
        with store.transaction():
            person = self._people.remove(self._people.named(name).id)
            with suppress(NotFoundError):
                store.conversations.delete(questions_of(person.id))
        return person

    def view(self, person: Person) -> Member:
        return Member(
            name=person.name,
            timezone=person.timezone or self._owner.settings.zone.key,
            added=timestamp(person.created),
            removed=None if person.removed is None else timestamp(person.removed),
            accounts=person.accounts,
            notify=list(named_addresses(person.notify)),
            folder=str(home_of(self._owner.settings, person)),
        )


def _zone(name: str) -> str:
    try:
        return check_zone(name.strip()) if name.strip() else ""
    except UsageError as error:
        raise UsageError(f"{error}.") from None
