"""Which names this server answers to, and which pages may call it."""

from fnmatch import fnmatchcase
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from lodger.channels.http.errors import HttpError
from lodger.config import Settings

# What a container calls the machine it runs on. Nobody can register a name in `.internal`.
CONTAINER_HOSTS = ("host.docker.internal", "host.containers.internal")


class Hosts:
    def __init__(self, settings: Settings) -> None:
        self._listed = [_name_in(entry) for entry in settings.allowed_hosts]
        self._own = {"localhost", settings.host.lower(), *CONTAINER_HOSTS}

    def check(self, host: str, origin: str | None) -> None:
        name = _name_in(host)
        # Rebinding needs a DNS name, so an address is always safe.
        if not (name in self._own or _is_address(name) or self._lists(name)):
            raise HttpError(
                403,
                f"This server doesn't answer to the name {host[:100]!r}. "
                "If the name is yours, add it to LODGER_ALLOWED_HOSTS.",
            )
        if origin is not None and not self._is_own_page(origin, host):
            raise HttpError(
                403,
                f"A page from {origin[:100]!r} may not call this server. "
                "If that is your proxy, add its name to LODGER_ALLOWED_HOSTS.",
            )

    def _lists(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self._listed)

    def _is_own_page(self, origin: str, host: str) -> bool:
        """A proxy may rewrite Host, so a name listed in full counts too."""
        scheme, _, authority = origin.lower().partition("://")
        return scheme in ("http", "https") and (
            authority == host.lower() or _name_in(authority) in self._listed
        )


@lru_cache(64)
def _name_in(authority: str) -> str:
    """`Example.org:8443` and `https://example.org/` both name example.org."""
    try:
        parts = urlsplit(authority if "://" in authority else f"//{authority}")
    except ValueError:
        return "?"
    return "?" if "@" in parts.netloc else (parts.hostname or "?").rstrip(".")


@lru_cache(64)
def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
