"""Standing rules: what each kind covers, and how the owner is told so."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

from lodger.core.words import plain_words

Rule = tuple[str, str]  # kind, target
Grantable = Literal["read", "exec"]  # as the owner names a folder and a prefix

# Only these two kinds reach beyond their exact target.
FOLDER, PREFIX = "read-folder", "exec-prefix"
# Ends the kind of a rule that was granted in a tainted conversation. Only such a rule holds in one.
DESPITE_TAINT = "+untrusted"

_SUBCOMMAND = r"[a-z][a-z-]*"
_DEEDS = {
    "read": "read {}",
    "write": "write anything to {}",
    "sandboxed": "run this exact command in the sandbox",
    "exec": "run this exact command outside the sandbox",
    "fetch": "fetch any page from {}",
    "external": "call {} with any arguments",
    "declared": "run {}, with any arguments, until it changes",
    FOLDER: "read and search all that is in the folder {}",
    PREFIX: "run “{}” with any further arguments, outside the sandbox",
}


@dataclass(frozen=True)
class Grants:
    """The rules in force for one turn."""

    rules: frozenset[Rule] = frozenset()

    @property
    def folders(self) -> list[Path]:
        return sorted(Path(target) for kind, target in self.rules if kind == FOLDER)

    def prefixes(self, tainted: bool = False) -> list[str]:
        kinds = (PREFIX + DESPITE_TAINT,) if tainted else (PREFIX + DESPITE_TAINT, PREFIX)
        return sorted(target for kind, target in self.rules if kind in kinds)

    def covers(self, command: str, tainted: bool = False) -> bool:
        starts = [words for words in map(plain_words, self.prefixes(tainted)) if words]
        words = plain_words(command) if starts else ()
        return any(words[: len(start)] == start for start in starts)


NO_GRANTS = Grants()


def likely_prefix(words: Sequence[str]) -> str:
    """A program and its subcommands, as `docker logs` of `docker logs web`. Never a bare `rm`."""
    more = list(takewhile(lambda word: re.fullmatch(_SUBCOMMAND, word), words[1:]))
    if len(more) == len(words) - 1 > 1:
        more.pop()
    return shlex.join([words[0], *more]) if more else ""


def declaration(what: str, network: bool, secrets: Iterable[str], digest: str) -> str:
    """The target of a `declared` rule. It differs once the needs or the code do."""
    needs = ["the network"] * network + [f"the secret {name}" for name in sorted(secrets)]
    return f"{what} (version {digest[:32]}) with {' and '.join(needs)}"


def in_words(rules: Sequence[Rule], job: int | None = None) -> str:
    """All that the rules would allow."""
    if not rules:
        return ""
    deeds = " and ".join(_DEEDS[k.removesuffix(DESPITE_TAINT)].format(t) for k, t in rules)
    is_strong = any(kind.endswith(DESPITE_TAINT) for kind, _ in rules)
    who = "The agent" if job is None else f"Job {job}, and nothing else,"
    return f"{who} may {deeds}{', even after it has read text from outside' * is_strong}."
