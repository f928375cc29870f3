"""What the routes share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from lodger.app import App
from lodger.channels.http.credentials import Credentials
from lodger.core.messages import Json


@dataclass
class Site:
    app: App
    url: str
    started: float
    telegram_status: Callable[[], Json] | None = None

    @cached_property
    def credentials(self) -> Credentials:
        return Credentials(self.app.store, self.app.settings.token)
