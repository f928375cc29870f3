"""Fills the arguments of a tool that has a schema but no examples, such as a client's or MCP's."""

import json
import re

from lodger.core.messages import Json
from lodger.providers.guided.options import Option
from lodger.providers.guided.words import topics

_LONGEST_DESCRIPTION = 600
_DIGITS = re.compile(r"\d[\d,]*(?:\.\d+)?")
_SPELT = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SCALES = (1, 0.01, 1e3, 1e6, 1e9)  # 5% is 0.05, and 2 million is 2000000


def question(option: Option, request: str) -> str:
    lines = [f"Function {option.name}: {option.description[:_LONGEST_DESCRIPTION]}"]
    lines += (
        _parameter(name, schema, name in option.required)
        for name, schema in option.properties.items()
    )
    return "\n".join([*lines, "", f"Request: {request}", "", "Give the arguments as JSON."])


def _parameter(name: str, schema: Json, required: bool) -> str:
    kind = f"{schema.get('type', 'any')}{'' if required else ', optional'}"
    about = str(schema.get("description", ""))[:_LONGEST_DESCRIPTION]
    if isinstance(schema.get("enum"), list):
        about += f" One of: {', '.join(map(str, schema['enum'][:30]))}."
    if isinstance(inner := schema.get("properties"), dict):
        about += f" Keys: {', '.join(inner)}."
    return f"- {name} ({kind}): {about.strip()}"


def without_inventions(args: Json, option: Option, said: str) -> Json:
    """A tiny model fills in every optional argument. Those that nobody asked for are left out."""
    return {
        name: value
        for name, value in args.items()
        if name in option.required or _is_asked_for(name, value, option, said)
    }


def _is_asked_for(name: str, value: object, option: Option, said: str) -> bool:
    if isinstance(value, bool):
        about = topics(f"{name} {option.properties.get(name, {}).get('description', '')}")
        return bool((about - topics(option.name)) & topics(said))
    return is_grounded(value, said)


def is_grounded(value: object, said: str) -> bool:
    """Whether the value, or a part of it, comes from what was said."""
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return any(is_grounded(part, said) for part in parts)
    if isinstance(value, int | float):
        scaled = (number * scale for number in _numbers(said) for scale in _SCALES)
        return any(abs(abs(value) - number) <= 1e-9 * number for number in scaled)
    if not isinstance(value, str) or not value.strip():
        return False
    if value.lower() in said.lower() or topics(value) & topics(said):
        return True
    if len(value) <= 3 and value.isalpha():  # an abbreviation, such as km or NY
        return bool(re.search(r"\b" + r"(?:\w*|\w* )".join(value), said, re.IGNORECASE))
    return not _numbers(value).isdisjoint(_numbers(said))


def _numbers(text: str) -> set[float]:
    written = _DIGITS.findall(text)
    found = {float(number.replace(",", "")) for number in written}
    found |= {float(part) for number in written for part in number.split(",") if part}
    words = set(re.findall(r"[a-z]+", text.lower()))
    return found | {float(value) for value, word in enumerate(_SPELT) if word in words}


def arguments_in(text: str, names: set[str]) -> Json | None:
    """The JSON object in a reply, if it holds only these arguments."""
    start = text.find("{")
    if start < 0 or text[:start].strip() not in ("", "```", "```json"):
        return None
    try:
        args, _ = json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    return args if not names or args.keys() <= names else None
