"""Shrinks a JSON Schema for the prompt, where a CPU pays for every token."""

from typing import Any

from lodger.core.messages import Json

MOST_NODES = 2000  # references that fan out would otherwise grow without bound
_NOISE = {"title", "default", "examples", "$schema", "$id", "$comment", "$defs", "definitions"}
_ONE_SCHEMA = {"items", "additionalProperties", "not", "contains", "propertyNames"}
_SCHEMA_LISTS = {"anyOf", "oneOf", "allOf", "prefixItems"}
_SCHEMA_MAPS = {"properties", "patternProperties"}
_NULL = {"type": "null"}


def compact_schema(root: Json) -> Json:
    """An object schema with references inlined, and no titles, defaults or nullable wrappers."""
    schema = _Compactor(root).compact(root, ())
    if schema.get("additionalProperties") is False:
        del schema["additionalProperties"]
    return {"type": "object", "properties": {}, **schema}


class _Compactor:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._budget = MOST_NODES

    def compact(self, node: Any, trail: tuple[str, ...]) -> Any:
        if not isinstance(node, dict):
            return node
        self._budget -= 1
        if isinstance(reference := node.get("$ref"), str):
            if reference in trail or self._budget < 0:
                return {"type": "object"}
            siblings = {key: value for key, value in node.items() if key != "$ref"}
            return self.compact(self._follow(reference) | siblings, (*trail, reference))
        schema = {
            key: self._child(key, value, trail)
            for key, value in node.items()
            if key not in _NOISE and (key, value) != ("required", [])
        }
        return _simplify(schema)

    def _child(self, key: str, value: Any, trail: tuple[str, ...]) -> Any:
        if key in _SCHEMA_MAPS and isinstance(value, dict):
            return {name: self.compact(child, trail) for name, child in value.items()}
        if key in _SCHEMA_LISTS and isinstance(value, list):
            return [self.compact(child, trail) for child in value]
        return self.compact(value, trail) if key in _ONE_SCHEMA else value

    def _follow(self, reference: str) -> Json:
        node: Any = self._root if reference.startswith("#") else {}
        for step in reference.split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            node = node.get(step) if isinstance(node, dict) else None
        return node if isinstance(node, dict) else {}


def _simplify(schema: Json) -> Json:
    options = [option for option in schema.get("anyOf", ()) if option != _NULL]
    if len(options) == 1 and isinstance(options[0], dict):
        del schema["anyOf"]
        schema = options[0] | schema
    # Some servers refuse an enum with no type.
    if schema.get("enum") and all(isinstance(choice, str) for choice in schema["enum"]):
        schema = {"type": "string"} | schema
    return schema
