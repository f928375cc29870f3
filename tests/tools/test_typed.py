import json
from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from lodger.core.errors import ToolError
from lodger.tools.schema import compact_schema
from lodger.tools.typed import TypedTool


class Place(Struct):
    title: str


class Booking(Struct):
    """Not for the model."""

    meal: Literal["lunch", "dinner"]
    guests: Annotated[int, Meta(ge=1)] = 2
    place: Place | None = None


TOOL = TypedTool("book", "Book a table.", Booking, None)


def test_the_schema_is_compact():
    title = {"title": {"type": "string"}}
    assert TOOL.spec.parameters == {
        "type": "object",
        "properties": {
            "meal": {"type": "string", "enum": ["dinner", "lunch"]},
            "guests": {"type": "integer", "minimum": 1},
            "place": {"type": "object", "properties": title, "required": ["title"]},
        },
        "required": ["meal"],
    }


def test_references_that_loop_or_fan_out_stay_small():
    levels = {
        f"d{n}": {"properties": {name: {"$ref": f"#/$defs/d{(n + 1) % 30}"} for name in "abc"}}
        for n in range(30)
    }
    assert len(json.dumps(compact_schema({"$ref": "#/$defs/d0", "$defs": levels}))) < 100_000


@pytest.mark.parametrize(("guests", "parsed"), [("3", 3), (None, 2), ("", 2)])
def test_a_certain_meaning_is_accepted(guests, parsed):
    assert TOOL.parse({"meal": "lunch", "guests": guests}) == Booking("lunch", parsed)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ({}, "'meal' is missing"),
        ({"meal": "tea"}, "'meal' must be one of dinner, lunch"),
        ({"meal": "lunch", "guests": "many"}, "'guests' must be a whole number"),
        ({"meal": "lunch", "guests": 0}, ">= 1"),
        ({"meal": "lunch", "outdoors": True}, "no argument 'outdoors'"),
    ],
)
def test_an_error_names_the_fault_and_spells_out_no_call(args, words):
    with pytest.raises(ToolError, match=words) as caught:
        TOOL.parse(args)
    assert "guests (a whole number, optional)" in str(caught.value)
    assert not any(mark in str(caught.value) for mark in ("{", "book("))
