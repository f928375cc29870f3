"""Shrinks a JSON Schema for the prompt, where a CPU pays for every token."""

from typing import Any

from lodger.core.messages import Json
from lodger.core.references import References

MAX_DEPTH = 40
_NOISE = {"title", "default", "examples", "$schema", "$id", "$comment", "$defs", "definitions"}
_ONE_SCHEMA = {"items", "additionalProperties", "not", "contains", "propertyNames"}
_SCHEMA_LISTS = {"anyOf", "oneOf", "allOf", "prefixItems"}
_SCHEMA_MAPS = {"properties", "patternProperties"}
_NULL = {"type": "null"}


def compact_schema(root: Json) -> Json:
    """An object schema with references inlined, and no titles, defaults or nullable wrappers."""
    schema = _Compactor(root).compact(root, (), 0)
    if schema.get("additionalProperties") is False:
        del schema["additionalProperties"]
    return {"type": "object", "properties": {}, **schema}


class _Compactor:
    def __init__(self, root: Json) -> None:
        self._references = References(root)

    def compact(self, node: Any, trail: tuple[str, ...], depth: int) -> Any:
        if not isinstance(node, dict):
            return node
        if depth > MAX_DEPTH:
            return {}
        if isinstance(reference := node.get("$ref"), str):
            inlined = self._references.inlined(node, trail)
            return self.compact(inlined, (*trail, reference), depth + 1)
        schema = {
            key: self._child(key, value, trail, depth + 1)
            for key, value in node.items()
            if key not in _NOISE and (key, value) != ("required", [])
        }
        return _simplify(schema)

    def _child(self, key: str, value: Any, trail: tuple[str, ...], depth: int) -> Any:
        if key in _SCHEMA_MAPS and isinstance(value, dict):
            return {name: self.compact(child, trail, depth) for name, child in value.items()}
        if key in _SCHEMA_LISTS and isinstance(value, list):
            return [self.compact(child, trail, depth) for child in value]
        return self.compact(value, trail, depth) if key in _ONE_SCHEMA else value


def _simplify(schema: Json) -> Json:
    choices = schema.get("anyOf")
    options = [each for each in choices if each != _NULL] if isinstance(choices, list) else []
    if len(options) == 1 and isinstance(options[0], dict):
        del schema["anyOf"]
        schema = options[0] | schema
    # Some servers refuse an enum with no type.
    values = schema.get("enum")
    if values and isinstance(values, list) and all(isinstance(each, str) for each in values):
        schema = {"type": "string"} | schema
    return schema
