"""Who a sender is. The chat channel reaches an `App` only through here."""

from lodger.app import App
from lodger.channels.chat.codes import Codes
from lodger.channels.chat.owners import Owners


class Residents:
    def __init__(self, owner: App) -> None:
        self.owner = owner  # its store holds the inbox, the cursors and the codes
        self._owners = Owners(owner.settings)

    def app_for(self, transport: str, sender: str, group: bool) -> App | None:
        """None for a stranger. It is asked when a message comes, and again when it is read."""
        return self.owner if sender in self._owners.of(transport) else None

    def knows_anyone(self, transport: str) -> bool:
        return bool(self._owners.of(transport))

    def apps(self) -> list[App]:
        """Those whose turns need previews. It is asked every few seconds."""
        return [self.owner]

    def asker(self, approval_id: str) -> App | None:
        """The one whose store holds the approval, whoever is shown it."""
        return self.owner if self.owner.store.approvals.find(approval_id) else None

    def approval_app(self, transport: str, sender: str, approval_id: str) -> App | None:
        """Where this sender's answer goes. None if they may not answer."""
        return self.app_for(transport, sender, group=False)

    def redeem(self, transport: str, sender: str, sender_name: str, code: str) -> App | None:
        """The sender's own from now on, if the code is good."""
        if not Codes(self.owner.store).claim(code, transport, sender, sender_name):
            return None
        self._owners.add(transport, sender)
        return self.owner
