"""Tells secrets from ordinary values in another program's environment, headers and addresses."""

import re
from urllib.parse import unquote

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|AUTHORIZATION|APIKEY"
    r"|(?:^|[_-])(?:KEYS?|PASS|PAT|AUTH|DSN)(?:$|[_-](?!SOCK))|_PWD$",
    re.IGNORECASE,
)
_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_PARAMETER = re.compile(r"[?&]([\w-]+)=([^&\s]+)")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-]{20,}")


def looks_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def url_secrets(text: str) -> list[str]:
    found = _PASSWORD.findall(text)
    found += [value for name, value in _PARAMETER.findall(text) if looks_secret(name)]
    return [*found, *map(unquote, found)]


def secrets_in(name: str, value: str) -> list[str]:
    """Not every value: masking a folder or a word like `production` would mangle results."""
    if looks_secret(name) or _RANDOM.fullmatch(value):
        return [value, value.rpartition(" ")[2]]  # with and without a scheme, such as `Bearer`
    return url_secrets(value)
