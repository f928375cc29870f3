"""A person's direct chat in each chat app. The owner's is that with the first allowed user."""

from collections.abc import Iterable
from contextlib import suppress

from lodger.chat_apps import TRANSPORTS
from lodger.config import Settings, load_settings
from lodger.core.errors import UsageError


def owner_accounts(settings: Settings) -> list[str]:
    """As `APP:USER`. Whoever has paired since this process started is only in the files."""
    rows = [row for row in TRANSPORTS if row.is_set_up(settings)]
    if not all(row.owners(settings) for row in rows):
        with suppress(UsageError):
            settings = load_settings(settings.env, home=settings.home)
    return [f"{row.name}:{user}" for row in rows for user in row.owners(settings)]


def direct_routes(accounts: Iterable[str]) -> dict[str, str]:
    """Every transport takes a user's id as the address of the direct chat with them."""
    routes: dict[str, str] = {}
    for app, _, user in (account.partition(":") for account in accounts):
        routes.setdefault(app, f"{app}:{user.replace('%', '%25').replace(':', '%3A')}")
    return routes
