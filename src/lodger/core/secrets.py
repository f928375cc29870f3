"""Keeps secrets out of logs, prompts, replies and the archive."""

import json
import re
from collections.abc import Iterable
from typing import Any

MASK = "[secret]"
SHORTEST = 8  # masking anything shorter would mangle ordinary words
_SECRET_WORD = re.compile(
    r"TOKEN|SECRET|PASSW(?:OR)?D?|PASSPHRASE|CREDENTIALS?|COOKIE|AUTHORIZATION|APIKEY"
    r"|(?:^|[_-])(?:KEYS?|PASS|PAT|AUTH|DSN)(?=$|[_-](?!SOCK))|_PWD$",
    re.IGNORECASE,
)


def may_be_secret(name: str) -> bool:
    """Enough to hold a value back, where a wrong guess costs little."""
    return _SECRET_WORD.search(name) is not None


def is_secret(name: str) -> bool:
    """Sure enough to mask the value everywhere: DB_PASSWORD is, PASSWORD_STORE_DIR is not."""
    return any(word.end() == len(name) for word in _SECRET_WORD.finditer(name))


def unfit_secrets(names: Iterable[str]) -> str:
    """Why a skill or a tool can't declare secrets of these names, if it can't."""
    for name in names:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            return f"Its secret {name[:40]!r} must be a variable's name, such as WEATHER_KEY."
        if name.upper().startswith("LODGER_"):
            return f"Its secret {name} is one of lodger's settings. Give it a variable of its own."
    return ""


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        self.add(*secrets)

    def add(self, *secrets: str) -> None:
        new = [secret for secret in secrets if len(secret) >= SHORTEST]
        in_json = (json.dumps(secret, ensure_ascii=False)[1:-1] for secret in new)
        self._secrets = sorted({*self._secrets, *new, *in_json}, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text

    def within(self, value: Any) -> Any:
        """JSON data with every text in it masked."""
        if isinstance(value, dict):
            return {self(key): self.within(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.within(each) for each in value]
        return self(value) if isinstance(value, str) else value

    def unsafe_tail(self, text: str) -> int:
        """How many characters at the end of a growing text may turn out to start a secret."""
        longest = 0
        for secret in self._secrets:
            start = text.find(secret[0], max(0, len(text) - len(secret) + 1))
            while start >= 0 and not secret.startswith(text[start:]):
                start = text.find(secret[0], start + 1)
            if start >= 0:
                longest = max(longest, len(text) - start)
        return longest


class MaskedStream:
    """Masks a text that arrives in pieces, by holding back what may be the start of a secret."""

    def __init__(self, redact: Redactor) -> None:
        self._redact, self.held = redact, ""

    def feed(self, piece: str) -> str:
        text = self._redact(self.held + piece)
        safe = len(text) - self._redact.unsafe_tail(text)
        self.held = text[safe:]
        return text[:safe]
