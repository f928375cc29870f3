"""A client's JSON Schema, checked before a model is asked to follow it."""

from lodger import validation
from lodger.core.messages import Json


def check_schema(schema: Json | None) -> Json | None:
    if schema is not None:
        validation.check_schema(schema)
    return schema
