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
    telegram_status: Callable[[], Json] | None = None

    @cached_property
    def hook_rate(self) -> RateLimit:
        return RateLimit(HOOK_CALLS_A_MINUTE, self.app.clock)

    @cached_property
    def credentials(self) -> Credentials:
        return Credentials(self.app.store, self.app.settings.token)
