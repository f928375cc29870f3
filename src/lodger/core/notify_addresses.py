"""Reads `LODGER_NOTIFY`. An address is a secret, so everything else knows it by a name."""

import re
from itertools import count
from urllib.parse import unquote

from lodger.core.errors import UsageError

_NAME, _SCHEME = r"[a-z0-9][a-z0-9_-]{0,31}", r"[a-z0-9]{1,32}"
# An address may hold a comma, as between a message's recipients.
_BETWEEN = re.compile(rf"[,;]?\s+|[,;](?=(?:{_NAME}=)?{_SCHEME}://)", re.IGNORECASE)
_ENTRY = re.compile(rf"(?:({_NAME})=)?(({_SCHEME})://.*)", re.IGNORECASE)
_PASSWORD = re.compile(r"://[^/:@]*:([^/?]*)@|[?&][^=&]*(?:pass|token|key|secret)[^=&]*=([^&]*)")


def named_addresses(setting: str) -> dict[str, str]:
    """An address with no name of its own is called after its scheme: ntfy, ntfy-2."""
    entries = []
    for number, text in enumerate(filter(None, _BETWEEN.split(setting.strip(",; \n"))), 1):
        if not (entry := _ENTRY.fullmatch(text)):
            raise UsageError(
                f"Its address number {number} is not like ntfys://HOST/TOPIC or "
                "phone=ntfys://HOST/TOPIC. Write a space inside an address as %20"
            )
        entries.append(((entry[1] or "").lower(), entry[2], entry[3].lower()))
    given = [name for name, _, _ in entries if name]
    if twice := next((name for name in given if given.count(name) > 1), None):
        raise UsageError(f"Two addresses are named {twice!r}. Rename one")
    named: dict[str, str] = {}
    for name, address, scheme in entries:
        if name or address not in named.values():
            spares = (f"{scheme}-{n}" if n > 1 else scheme for n in count(1))
            named[name or next(n for n in spares if n not in named and n not in given)] = address
    return named


def pieces_of(address: str) -> list[str]:
    pieces = re.split(r"[/:@?&=,#]+", address.partition("://")[2])
    return [spelling for piece in pieces if piece for spelling in (piece, unquote(piece))]


def secrets_in(address: str) -> list[str]:
    """A topic such as "reminders" is left out, since masking it would mangle ordinary text."""
    passwords = [a or b for a, b in _PASSWORD.findall(address)]
    tokens = [piece for piece in pieces_of(address) if _is_like_token(piece)]
    return [address, unquote(address), *passwords, *map(unquote, passwords), *tokens]


def _is_like_token(piece: str) -> bool:
    is_host = re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", piece)
    is_mixed = re.search(r"\d[A-Za-z]|[A-Za-z][_-]?\d|[a-z][A-Z]", piece)
    return not is_host and bool(is_mixed or len(piece) >= 20)
