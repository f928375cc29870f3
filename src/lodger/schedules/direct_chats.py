"""The owner's direct chat in each chat app: that with the first id in `LODGER_APP_USERS`."""

from collections.abc import Iterable
from contextlib import suppress

from lodger.config import Settings, load_settings
from lodger.core.errors import UsageError

APPS = [n.removesuffix("_users") for n in Settings.__struct_fields__ if n.endswith("_users")]


def owner_accounts(settings: Settings) -> list[str]:
    """As `APP:USER`. Whoever has paired since this process started is only in the files."""
    apps = [app for app in APPS if _is_set_up(settings, app)]
    if not all(getattr(settings, f"{app}_users") for app in apps):
        with suppress(UsageError):
            settings = load_settings(settings.env, home=settings.home)
    return [f"{app}:{user}" for app in apps for user in getattr(settings, f"{app}_users")]


def direct_routes(accounts: Iterable[str]) -> dict[str, str]:
    """Every transport takes a user's id as the address of the direct chat with them."""
    routes: dict[str, str] = {}
    for app, _, user in (account.partition(":") for account in accounts):
        routes.setdefault(app, f"{app}:{user.replace('%', '%25').replace(':', '%3A')}")
    return routes


def _is_set_up(settings: Settings, app: str) -> bool:
    return any(getattr(settings, f"{app}_{secret}", "") for secret in ("token", "password"))
