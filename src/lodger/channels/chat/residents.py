"""Who a sender is. The chat channel reaches an `App` only through here."""

from lodger.app import App
from lodger.channels.chat.codes import Codes
from lodger.channels.chat.owners import Owners


class Residents:
    def __init__(self, owner: App) -> None:
        self.owner = owner  # its store holds the inbox, the cursors and the codes
        self._owners, self._household = Owners(owner.settings), owner.household
        self._people, self._codes = self._household.people, Codes(owner.store)

    def app_for(self, transport: str, sender: str) -> App | None:
        """None for a stranger. It is asked when a message comes, and again when it is read."""
        if sender in self._owners.of(transport):
            return self.owner
        person = self._people.with_account(f"{transport}:{sender}")
        return self._household.app_of(person) if person else None

    def knows_anyone(self, transport: str) -> bool:
        accounts = (account for person in self._people.all() for account in person.accounts)
        members = any(account.startswith(f"{transport}:") for account in accounts)
        return members or bool(self._owners.of(transport))

    def expects_someone(self, transport: str) -> bool:
        """Whether any pairing code is open."""
        return self._codes.any_open(transport)

    def apps(self) -> list[App]:
        return self._household.apps()

    def redeem(self, transport: str, sender: str, sender_name: str, code: str) -> App | None:
        """The sender's own from now on, if the code is good. An account is one person's only."""
        account, offer = f"{transport}:{sender}", self._codes.find(code)
        if offer is None:  # a stranger's message costs no write
            return None
        person = self._people.find(offer.person) if offer.person else None
        if offer.person and (person is None or sender in self._owners.of(transport)):
            return None  # the owner's own account never becomes a member's
        with self.owner.store.transaction():  # a code is spent only once the id is saved
            if not self._codes.claim(code, transport, sender, sender_name):
                return None
            if person:
                self._people.pair(person.id, account)
            else:
                self._people.unpair(account)
                self._owners.add(transport, sender)
        return self.app_for(transport, sender)
