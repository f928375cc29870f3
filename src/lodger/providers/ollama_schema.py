"""Rewrites a tool's parameter schema in the few keywords that Ollama keeps."""

import json
from typing import Any

from lodger.core.messages import Json
from lodger.core.references import References
from lodger.providers.tool_schema import listed

MAX_DEPTH = 8
_IN_PROSE = {
    "default": "default",
    "minimum": "min",
    "maximum": "max",
    "exclusiveMinimum": "above",
    "exclusiveMaximum": "below",
    "minLength": "min length",
    "maxLength": "max length",
    "minItems": "min items",
    "maxItems": "max items",
    "pattern": "pattern",
    "format": "format",
}


def simplify(schema: Json) -> Json:
    return {"type": "object", "properties": {}} | _rewrite(schema, References(schema), (), 0)


def _rewrite(node: Any, references: References, inside: tuple[str, ...], depth: int) -> Json:
    if not isinstance(node, dict) or depth > MAX_DEPTH:
        return {}
    if isinstance(reference := node.get("$ref"), str):
        inlined = references.inlined(node, inside)
        return _rewrite(inlined, references, (*inside, reference), depth + 1)

    def below(child: Any) -> Json:
        return _rewrite(child, references, inside, depth + 1)

    kept: Json = {}
    for part in map(below, listed(node.get("allOf"))):
        for key, empty in (("properties", {}), ("required", [])):
            if key in kept:
                both = kept[key], part.get(key, empty)
                part[key] = both[0] | both[1] if key == "properties" else both[0] + both[1]
        kept |= part
    kept |= {key: node[key] for key in ("type", "description", "enum") if key in node}
    if "const" in node:
        kept["enum"] = [node["const"]]
    if "items" in node:
        kept["items"] = below(node["items"])
    if isinstance(node.get("properties"), dict):
        own = {name: below(child) for name, child in node["properties"].items()}
        kept["properties"] = kept.get("properties", {}) | own
    if required := listed(node.get("required")):
        kept["required"] = kept.get("required", []) + required
    if choices := listed(node.get("anyOf") or node.get("oneOf")):
        kept["anyOf"] = [below(choice) for choice in choices]
    if notes := _notes(node):
        kept["description"] = f"{kept.get('description', '')} ({notes})".lstrip()
    return kept


def _notes(node: Json) -> str:
    return ", ".join(
        f"{word} {json.dumps(node[key], ensure_ascii=False)}"
        for key, word in _IN_PROSE.items()
        if node.get(key) not in (None, "", [], {})
    )
