"""A client's JSON Schema, checked before a model is asked to follow it."""

from lodger.core.errors import UsageError
from lodger.core.messages import Json


def check_schema(schema: Json | None) -> Json | None:
    if schema is None:
        return None
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for

    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        raise UsageError(f"That is not a JSON Schema: {error.message[:200]}.") from None
    except (TypeError, AttributeError, ValueError, OverflowError, RecursionError):
        raise UsageError("That JSON Schema is malformed or nested too deeply.") from None
    return schema
