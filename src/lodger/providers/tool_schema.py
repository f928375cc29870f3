"""Makes a tool's parameters one plain object, since hosted models refuse a choice at the top."""

from typing import Any

from lodger.core.messages import Json
from lodger.core.references import References

MAX_DEPTH = 8
_COMBINERS = ("allOf", "anyOf", "oneOf")


def one_object(schema: Json) -> Json:
    """It admits all that `schema` does, and more: the tool itself checks the rest."""
    if not any(key in schema for key in _COMBINERS):
        return schema
    return _merged(schema, References(schema), ()) | {"type": "object"}


def _merged(node: Any, references: References, inside: tuple[str, ...]) -> Json:
    if not isinstance(node, dict) or len(inside) > MAX_DEPTH:
        return {"properties": {}, "required": []}
    if isinstance(reference := node.get("$ref"), str):
        return _merged(references.inlined(node, inside), references, (*inside, reference))
    own = node.get("properties")
    properties = dict(own) if isinstance(own, dict) else {}
    required = [name for name in listed(node.get("required")) if isinstance(name, str)]
    notes = [str(node.get("description", ""))]
    for combiner in _COMBINERS:
        parts = [_merged(part, references, (*inside, "")) for part in listed(node.get(combiner))]
        for name in dict.fromkeys(name for part in parts for name in part["properties"]):
            shapes = [part["properties"][name] for part in parts if name in part["properties"]]
            shapes = [shape for at, shape in enumerate(shapes) if shape not in shapes[:at]]
            properties.setdefault(name, shapes[0] if len(shapes) == 1 else {"anyOf": shapes})
        needs = [part["required"] for part in parts]
        holds = any if combiner == "allOf" else all
        required += [n for need in needs for n in need if holds(n in other for other in needs)]
        if combiner != "allOf" and needs and all(needs):
            notes.append(f"Give one of: {'; '.join(' and '.join(need) for need in needs)}.")
    merged = {key: value for key, value in node.items() if key not in _COMBINERS}
    merged |= {"properties": properties, "required": list(dict.fromkeys(required))}
    return merged | {"description": " ".join(notes).strip()} if notes[1:] else merged


def listed(value: Any) -> list[Any]:
    """In a stranger's schema, anything may stand where a list belongs."""
    return value if isinstance(value, list) else []
