"""Makes a tool from typed arguments: one Struct gives both the schema and the validation.

class Greeting(Struct):
    name: Annotated[str, Meta(description="Who to greet")]

@typed_tool("greet", "Greet someone.", Greeting)
def greet(args: Greeting, context: ToolContext) -> Action: ...

`TypedTool(name, description, Greeting, prepare)` does the same for a bound method.
"""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import ToolError
from lodger.core.messages import Json
from lodger.core.model import Example, ToolSpec
from lodger.core.tools import Action, ToolContext
from lodger.tools.schema import compact_schema

A = TypeVar("A", bound=Struct)
Prepare = Callable[[A, ToolContext], Action]
Examples = Mapping[str, Mapping[str, Any]]  # what a user says -> the arguments that serve it

_TYPE_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}


class TypedTool(Generic[A]):
    def __init__(
        self,
        name: str,
        description: str,
        arguments: type[A],
        prepare: Prepare[A],
        examples: Examples | None = None,
    ) -> None:
        schema = compact_schema(msgspec.json.schema(arguments))
        schema.pop("description", None)  # the Struct's docstring is for maintainers
        self.spec = ToolSpec(name, description, schema, worked_examples(examples or {}))
        self._arguments = arguments
        self._fields = {field.encode_name: field for field in structs.fields(arguments)}
        self._prepare = prepare

    def prepare(self, args: Json, context: ToolContext) -> Action:
        return self._prepare(self.parse(args), context)

    def parse(self, args: Json) -> A:
        """Unknown arguments are refused: to drop one, such as `append`, changes the meaning."""
        unknown = [k for k, v in args.items() if k not in self._fields and v not in (None, "")]
        problems = [f"There is no argument {name[:40]!r}." for name in unknown[:3]]
        values = {}
        for name, field in self._fields.items():
            value = args.get(name)
            expected = self.spec.parameters["properties"][name]
            left_blank = value == "" and (expected.get("type") != "string" or "enum" in expected)
            if not field.required and (value is None or left_blank):
                continue
            try:
                values[field.name] = msgspec.convert(args[name], field.type, strict=False)
            except KeyError:
                problems.append(f"The argument {name!r} is missing.")
            except msgspec.ValidationError as error:
                problems.append(_wrong_value(name, expected, error))
        if problems:
            raise argument_error(self.spec, *problems)
        return self._arguments(**values)


def typed_tool(
    name: str, description: str, arguments: type[A]
) -> Callable[[Prepare[A]], TypedTool[A]]:
    return lambda prepare: TypedTool(name, description, arguments, prepare)


def worked_examples(examples: Examples) -> tuple[Example, ...]:
    return tuple(Example(request, dict(args)) for request, args in examples.items())


def argument_error(spec: ToolSpec, *problems: str) -> ToolError:
    """In prose only: a call spelt out in a tool's result would count as a quotation."""
    required = spec.parameters.get("required", ())
    takes = [
        f"{name} ({_in_words(schema)}{'' if name in required else ', optional'})"
        for name, schema in spec.parameters.get("properties", {}).items()
    ]
    usage = f"The {spec.name} tool takes {', '.join(takes) or 'no arguments'}."
    return ToolError(" ".join([*problems, usage, "Try again."]))


def _wrong_value(name: str, schema: Json, error: msgspec.ValidationError) -> str:
    detail = str(error).replace("`", "")
    # msgspec's own words add something only for a bound, a format or a nested value.
    plain = "enum" in schema or (", got " in detail and " - at " not in detail)
    problem = f"must be {_in_words(schema)}" if plain else f"is not valid: {detail[:200]}"
    return f"The argument {name!r} {problem}."


def _in_words(schema: object) -> str:
    if not isinstance(schema, dict):
        return "any value"
    if "enum" in schema:
        return "one of " + ", ".join(map(str, schema["enum"]))
    if "anyOf" in schema:
        return " or ".join(map(_in_words, schema["anyOf"]))
    return _TYPE_WORDS.get(str(schema.get("type")), "any value")
