"""Tells secrets from ordinary values, and finds those that a skill or a tool has declared."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from urllib.parse import quote, unquote

from lodger.config import Settings, read_dotenv
from lodger.core.errors import ToolError, UsageError
from lodger.core.secrets import MASK, SHORTEST, Redactor, may_be_secret

_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_PARAMETER = re.compile(r"[?&]([\w-]+)=([^&\s]+)")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-]{20,}")


def url_secrets(text: str) -> list[str]:
    found = _PASSWORD.findall(text)
    found += [value for name, value in _PARAMETER.findall(text) if may_be_secret(name)]
    return [*found, *map(unquote, found)]


def secrets_in(name: str, value: str) -> list[str]:
    """Not every value: masking a folder or a word like `production` would mangle results."""
    if may_be_secret(name) or _RANDOM.fullmatch(value):
        return [value, value.rpartition(" ")[2]]  # with and without a scheme, such as `Bearer`
    return url_secrets(value)


class DeclaredSecrets:
    def __init__(self, settings: Settings, redact: Redactor) -> None:
        self._settings, self._redact = settings, redact

    def mask(self, names: Iterable[str]) -> dict[str, str]:
        """Those that are set. From now on they are masked everywhere."""
        found = {name: self._settings.env.get(name, "") for name in names}
        if not all(found.values()):  # it may have been added since lodger started
            with suppress(UsageError):
                added = read_dotenv(self._settings.home / ".env")
                found = {name: value or added.get(name, "") for name, value in found.items()}
        for value in map(str.strip, found.values()):
            self._redact.add(value, quote(value, safe="", errors="replace"))
        return {name: value for name, value in found.items() if value.strip()}

    def values(self, user: str, names: Sequence[str]) -> dict[str, str]:
        found = self.mask(names)
        if missing := [name for name in names if name not in found]:
            raise ToolError(
                f"{user} needs the secret {missing[0]}, which is not set. The owner can add "
                f"the line {missing[0]}=... to {self._settings.home / '.env'}."
            )
        return found


def without_short(text: str, secrets: Mapping[str, str]) -> str:
    """One that is too short to mask everywhere is still masked in what its own user says."""
    short = [value for value in map(str.strip, secrets.values()) if len(value) < SHORTEST]
    pattern = "|".join(map(re.escape, sorted(short, key=len, reverse=True)))
    return re.sub(pattern, MASK, text) if short else text
