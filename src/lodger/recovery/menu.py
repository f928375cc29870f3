"""What a request lets the model call, and which of those a garbled name means."""

import re
from collections.abc import Iterable
from functools import lru_cache

from lodger.core.messages import Json
from lodger.core.model import DISPATCH, Request
from lodger.core.patterns import deferred

SKILL_PARAMETERS: Json = {"properties": {"args": {"type": "string"}}}

_NAMESPACE = r"(?:functions?|tools?|skills?|default_api|api|assistant|lodger)"
_DECORATION = deferred(rf"^\W*+(?:{_NAMESPACE}[.:/=_ ]{{0,2}})?|(?:[:_.]?\d{{1,4}})?\W*$", re.I)
_NOT_ALPHANUMERIC = deferred(r"[\W_]+")
LONGEST_NAME = 200


def squash(text: str) -> str:
    """Letters and digits only, in one case."""
    return (text if text.isalnum() else _NOT_ALPHANUMERIC.sub("", text)).casefold()


def holds_any(text: str, *words: str) -> bool:
    """Far quicker than a pattern, so it goes before one."""
    lowered = text.lower()
    return any(word in lowered for word in words)


class Menu:
    """The request's tools, and its skills if it has the tool that runs them."""

    def __init__(self, request: Request) -> None:
        self.tools = {tool.name: tool.parameters for tool in request.tools}
        skills = request.skills if DISPATCH in self.tools else ()
        self.skills = {skill.name for skill in skills} - self.tools.keys()
        self.names = (*self.tools, *sorted(self.skills))

    def resolve(self, written: str) -> str | None:
        """Forgives case, separators, namespaces and stray tokens. A near miss would be a guess."""
        if written in self.tools or written in self.skills:
            return written
        if len(written) > LONGEST_NAME:
            return None
        known = _by_squashed(self.names)
        for part in re.split(r"<[^<>]*>|\[[A-Z_]+\]", written):
            key = squash(part)
            half = key[: len(key) // 2]
            keys = (key, squash(_DECORATION.sub("", part)), half if half * 2 == key else "")
            if name := next((known[key] for key in keys if key and key in known), None):
                return name
        return None

    def schema(self, name: str) -> Json:
        return SKILL_PARAMETERS if name in self.skills else self.tools.get(name, {})

    def parameters(self, name: str) -> Json:
        properties = self.schema(name).get("properties")
        return properties if isinstance(properties, dict) else {}

    def required(self, name: str) -> list[str]:
        required = self.schema(name).get("required")
        return (
            [key for key in required if isinstance(key, str)] if isinstance(required, list) else []
        )

    def takes(self, name: str, keys: Iterable[str]) -> bool:
        return {squash(key) for key in keys} <= {squash(key) for key in self.parameters(name)}

    def is_named_in(self, text: str) -> bool:
        """A quick look, which spares most replies the search for calls."""
        plain = text.lower().replace("_", "").replace("-", "").replace("\\", "")
        return any(name in plain for name in _plain_names(self.names))

    @property
    def pattern(self) -> str:
        """Matches any name as a word of its own, however it is decorated."""
        return _pattern(self.names)


@lru_cache(maxsize=32)
def _by_squashed(names: tuple[str, ...]) -> dict[str, str | None]:
    known: dict[str, str | None] = {}
    for name in names:
        known[squash(name)] = None if squash(name) in known else name
    return known


@lru_cache(maxsize=32)
def _plain_names(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.lower().replace("_", "").replace("-", "") for name in names)


@lru_cache(maxsize=32)
def _pattern(names: tuple[str, ...]) -> str:
    longest_first = sorted(filter(squash, names), key=len, reverse=True)
    spelled = ["[_-]?".join(map(re.escape, re.split(r"[_-]", name))) for name in longest_first]
    any_name = "|".join(spelled) or "(?!)"
    return (
        rf"(?=\w)(?<![A-Za-z0-9_./-])(?i:(?:{_NAMESPACE}[._/]?)?(?P<name>{any_name}))"
        r"(?:[:_]?\d{1,4}|json|commentary)?(?:(?![A-Za-z0-9_-])|(?=\w{1,40}+</\w{0,20}key))"
    )
