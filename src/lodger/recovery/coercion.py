"""Gives a value the type that its schema declares, if nothing is lost by that."""

import json
import re
from typing import Any

from lodger.core.messages import Json
from lodger.recovery.literals import MAX_DEPTH, UnreadableError, whole_value

MAX_REFERENCES = 8  # followed in a row

_NULL = {"type": "null"}
_TYPES: dict[type, tuple[str, ...]] = {
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    list: ("array",),
    dict: ("object",),
    type(None): ("null",),
}


def types_of(schema: Any) -> set[str]:
    if not isinstance(schema, dict):
        return set()
    choices = schema.get("anyOf") or schema.get("oneOf")
    if isinstance(choices, list):
        return {kind for choice in choices for kind in types_of(choice) or {"any"}}
    implied = "array" if "items" in schema else "object" if "properties" in schema else None
    kind = schema.get("type", implied)
    return {each for each in (kind if isinstance(kind, list) else [kind]) if isinstance(each, str)}


def coerced(value: Any, schema: Any, root: Json, key: str = "", depth: int = 0) -> Any:
    """`root` is the tool's whole schema, into which a `$ref` points."""
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return value
    schema = _resolved(schema, root)
    wanted = types_of(schema)
    if wanted and schema.get("nullable"):
        wanted.add("null")
    if wanted and "any" not in wanted and wanted.isdisjoint(_TYPES[type(value)]):
        value = _converted(value, wanted, key)
    if isinstance(value, list):
        return [coerced(item, schema.get("items"), root, "", depth + 1) for item in value]
    if isinstance(value, dict):
        inner = known if isinstance(known := schema.get("properties"), dict) else {}
        other = schema.get("additionalProperties")
        return {k: coerced(v, inner.get(k, other), root, "", depth + 1) for k, v in value.items()}
    options = schema.get("enum")
    if isinstance(value, str) and isinstance(options, list) and value not in options:
        alike = [o for o in options if isinstance(o, str) and o.lower() == value.strip().lower()]
        return alike[0] if len(alike) == 1 else value
    return value


def _resolved(schema: Json, root: Json) -> Json:
    """With its local `$ref`, its `allOf` and its one choice besides null merged in."""
    for _ in range(MAX_REFERENCES):
        rest = dict(schema)
        choices = schema.get("anyOf")
        if isinstance(reference := rest.pop("$ref", None), str) and reference.startswith("#/"):
            target: Any = root
            for step in reference[2:].split("/"):
                target = target.get(step) if isinstance(target, dict) else None
            parts = [target]
        elif isinstance(choices, list) and len(choices) == 2 and _NULL in choices:
            parts = [rest.pop("anyOf")[choices[0] == _NULL], {"nullable": True}]
        elif not isinstance(parts := rest.pop("allOf", None), list):
            break
        schema = {
            k: v for part in (*parts, rest) if isinstance(part, dict) for k, v in part.items()
        }
    return schema


def _converted(value: Any, wanted: set[str], key: str) -> Any:
    """`value` as a wanted type if nothing is lost by that, and otherwise as it is."""
    other = value
    if isinstance(value, str):
        try:
            other = whole_value(value)
        except UnreadableError:
            return _from_text(value, wanted)
    if isinstance(other, float) and other.is_integer() and "integer" in wanted:
        return int(other)
    if not wanted.isdisjoint(_TYPES[type(other)]):
        return other
    if "string" in wanted and type(value) is int:
        return str(value)
    if key == "content" and isinstance(value, dict) and "string" in wanted:
        return json.dumps(value, ensure_ascii=False, indent=2)
    if isinstance(value, dict) and value.keys() == {"type", "value"}:
        return value["value"]
    if isinstance(value, dict) and value.keys() == {"item"} and "array" in wanted:
        value = value["item"]
        return value if isinstance(value, list) else [value]
    return [value] if "array" in wanted and value is not None else value


def _from_text(text: str, wanted: set[str]) -> Any:
    """Text that is no literal: nested elements, a padded number, or a list's one item."""
    if wanted & {"array", "object"} and (children := _children(text)):
        return [child for _, child in children] if "array" in wanted else _grouped(children)
    if wanted & {"integer", "number"} and re.fullmatch(r"[0-9]{1,18}", text):
        return int(text)
    plain = not re.search(r"[,\[\n]", text) and text.strip()
    return [text] if "array" in wanted and plain else text


def _children(text: str) -> list[tuple[str, Any]]:
    if not text.lstrip().startswith("<"):
        return []
    from xml.etree import ElementTree

    def value(element: ElementTree.Element, depth: int) -> Any:
        mixed = (element.text or "").strip() or any((each.tail or "").strip() for each in element)
        if depth > MAX_DEPTH or element.attrib or (len(element) and mixed):
            raise ValueError  # markup in a text, and no structure
        inner = [(child.tag, value(child, depth + 1)) for child in element]
        return inner if not depth else _grouped(inner) if inner else element.text or ""

    escaped = text if "<![CDATA[" in text else re.sub(r"&(?!#?\w{1,8};)", "&amp;", text)
    try:  # inside an element there can be no DTD, and so no entity to expand
        return list(value(ElementTree.fromstring(f"<all>{escaped}</all>"), 0))
    except (ElementTree.ParseError, ValueError):
        return []


def _grouped(children: list[tuple[str, Any]]) -> Json:
    """An element that is repeated is a list."""
    groups: dict[str, list[Any]] = {}
    for tag, child in children:
        groups.setdefault(tag, []).append(child)
    return {tag: group if len(group) > 1 else group[0] for tag, group in groups.items()}
