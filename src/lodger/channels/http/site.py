"""What the routes share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from lodger.app import App
from lodger.channels.http.credentials import Credentials
from lodger.channels.http.rate import RateLimit
from lodger.core.messages import Json

HOOK_CALLS_A_MINUTE = 120  # for each webhook


@dataclass
class Site:
    app: App
    url: str
    started: float
    chat_status: Callable[[], dict[str, Json]] = dict  # by transport

    def app_for(self, secret: str) -> App | None:
        """The one check: a request reaches only the `App` of the person whose secret it bears."""
        if not (holder := self.credentials.holder(secret)):
            return None if holder is None else self.app
        person = self.app.store.people.find(holder)
        return self.app.household.app_of(person) if person else None

    def is_signed_in(self, app: App, mark: str) -> bool:
        member = app.settings.member
        return self.credentials.still_holds(member.id if member else "", mark)

    @cached_property
    def hook_rate(self) -> RateLimit:
        return RateLimit(HOOK_CALLS_A_MINUTE, self.app.clock)

    @cached_property
    def credentials(self) -> Credentials:
        return Credentials(self.app.store, self.app.settings.token)
