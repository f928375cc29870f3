"""Inlines a JSON Schema's references, within a bound: a few that fan out could fill any memory."""

from typing import Any

from lodger.core.messages import Json

MOST_INLINED_CHARS = 200_000
MOST_GROWTH = 30


class References:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._room = min(MOST_INLINED_CHARS, MOST_GROWTH * len(repr(root)))

    def inlined(self, node: Json, inside: tuple[str, ...]) -> Json:
        """`node` with its `$ref` spelt out. `inside` holds the references that led to it."""
        reference = node["$ref"]
        siblings = {key: value for key, value in node.items() if key != "$ref"}
        if reference in inside or self._room < 0:
            return {"type": "object"} | siblings
        target = self._follow(reference)
        self._room -= len(repr(target))
        return target | siblings

    def _follow(self, reference: str) -> Json:
        node: Any = self._root if reference.startswith("#") else {}
        for step in reference.split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            node = node.get(step) if isinstance(node, dict) else None
        return node if isinstance(node, dict) else {}
