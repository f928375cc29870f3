"""Replies that must be JSON: lodger's envelope, or a user's own schema."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.core.text import storable
from lodger.recovery.literals import ExhaustedError, Literals, UnreadableError, unescape
from lodger.recovery.menu import squash

MAX_CANDIDATES = 20  # JSON values in one reply that are tried against the schema

ENVELOPE_SCHEMA: Json = {
    "type": "object",
    "properties": {"response": {"type": "string"}, "logSummary": {"type": "string"}},
    "required": ["response", "logSummary"],
    "additionalProperties": False,
}
_OPENING = deferred(r"[{\[]")
_FENCED = deferred(r"```\w*+\n(.*)\n```", re.DOTALL)
_RESPONSE = deferred(
    r"""\{\s*+(?:["']?log_?summary[^\n]{0,300}?,\s*+)?["']?response["']?\s*+:\s*+["']""", re.I
)
_RESPONSE_END = deferred(r"""["']\s*+(?:,?\s*+["']?log_?summary|,?\s*+\}[\s`]*+\Z)""", re.I)


class Parsed(NamedTuple):
    text: str  # the reply to show
    summary: str = ""
    repaired: bool = False
    error: str = ""  # if set, `text` is only the best that there is


def read_envelope(text: str) -> Parsed:
    for value, exact in _candidates(text):
        fields = (
            {squash(key): item for key, item in value.items()} if isinstance(value, dict) else {}
        )
        if "response" in fields:
            response, summary = fields["response"] or "", fields.get("logsummary")
            shown = response if isinstance(response, str) else _dump(response)
            whole = exact and isinstance(summary, str)
            return Parsed(
                storable(shown).strip(),
                storable(summary) if isinstance(summary, str) else "",
                not whole,
            )
        if "logsummary" in fields:
            rest = [item for key, item in fields.items() if key != "logsummary"]
            best = next(
                (item for item in (*rest, fields["logsummary"]) if isinstance(item, str)), ""
            )
            return Parsed(storable(best).strip(), error='It has no "response".')
    if opening := _RESPONSE.search(text):
        # Quotes inside the string were not escaped, or it was cut off.
        end = _RESPONSE_END.search(text, opening.end())
        body = unescape(text[opening.end() : end.start() if end else len(text)]).strip()
        return Parsed(body, repaired=True, error="" if end else "Its JSON is not complete.")
    return Parsed(text, error="It is not JSON.")


def is_envelope(text: str) -> bool:
    return bool(_RESPONSE.search(text, 0, 400)) and text[0] in "{`" and "logSummary" in text


def read_schema(text: str, schema: Json) -> Parsed:
    from lodger.validation import SchemaFaultError, mismatches

    error = ""
    for value, exact in _candidates(text):
        try:
            found = mismatches(value, schema)
        except SchemaFaultError as fault:
            return Parsed(text, error=str(fault))
        if not found:
            return Parsed(text if exact else _dump(value), repaired=not exact)
        error = error or f"At {found[0].json_path}: {found[0].message}."
    return Parsed(text, error=error or "It is not JSON.")


def _candidates(text: str) -> Iterator[tuple[Any, bool]]:
    """The JSON values in a text, each with whether it is all of the text, well formed."""
    fenced = _FENCED.fullmatch(text)
    with suppress(ValueError, RecursionError):
        yield json.loads(fenced[1] if fenced else text, parse_constant=int), not fenced
        return
    literals, at = Literals(text), 0
    for _ in range(MAX_CANDIDATES):
        if not (opening := _OPENING.search(text, at)):
            return
        try:
            value, at = literals.value(opening.start())
            yield value, False
        except UnreadableError as error:
            at = max(error.at, opening.end())
        except ExhaustedError:
            return


def _dump(value: Any) -> str:
    return storable(json.dumps(value, ensure_ascii=False))
