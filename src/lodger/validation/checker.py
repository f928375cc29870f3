"""The process that applies schemas: a line of JSON in, a line out. It imports nothing of lodger."""

import json
import re
import resource
import signal
import sys
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

import regex
from jsonschema import Draft202012Validator, FormatChecker, SchemaError, exceptions, validators
from referencing import Registry

CPU_SECONDS = 1.0  # for one question
PATTERN_SECONDS = 0.1  # for one match
MOST_BYTES = 512 * 2**20
IDLE_SECONDS = 60
MOST_TOLD = 3
LONGEST_MESSAGE = 200

# `regex` would read the braces of `/{id}` as fuzzy matching.
_PLAIN_BRACE = re.compile(r"(\\[pPN]\{[\w &=^-]*\}|\\.)|\{(?!\d+,?\d*\}|,\d+\})")
_FORMATS = FormatChecker(())


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> regex.Pattern[str]:
    """Unlike `re`, it knows `\\p{L}` and `(?<name>`, and can time out."""
    return regex.compile(_PLAIN_BRACE.sub(lambda match: match[1] or r"\{", pattern))


def _search(pattern: str, text: str) -> regex.Match[str] | None:
    return _compiled(pattern).search(text, timeout=PATTERN_SECONDS)


@_FORMATS.checks("regex", raises=regex.error)
def _is_pattern(pattern: object) -> bool:
    return not isinstance(pattern, str) or bool(_compiled(pattern))


def _mismatches(question: dict[str, Any]) -> list[Any]:
    schema = question["schema"]
    kind: Any = validators.validator_for(schema, Draft202012Validator)
    validator = kind(schema, registry=Registry())  # empty, so that no address is fetched
    if "value" not in question:
        kind.check_schema(schema, format_checker=_FORMATS)
        return []
    errors = islice(validator.iter_errors(question["value"]), MOST_TOLD)
    best = (exceptions.best_match([error]) for error in errors)
    return [(list(each.absolute_path), each.json_path, _cut(each.message)) for each in best]


def _answer(line: str) -> dict[str, Any]:
    try:
        return {"mismatches": _mismatches(json.loads(line))}
    except SchemaError as error:
        return {"fault": _cut(error.message)}
    except TimeoutError:
        return {"fault": "one of its patterns takes too long to match"}
    except (MemoryError, RecursionError):
        return {"fault": "it is too large, nested too deeply, or refers to itself without end"}
    except Exception as error:  # a broken schema fails in many ways
        return {"fault": f"it is malformed ({_cut(str(error))})"}


def _cut(message: str) -> str:
    """A message begins with the value, and ends with what is wrong with it."""
    half = LONGEST_MESSAGE // 2
    return message if len(message) <= LONGEST_MESSAGE else f"{message[:half]}…{message[-half:]}"


def main() -> None:
    re.search = _search  # type: ignore[assignment]  # jsonschema has no setting for this
    with suppress(ValueError, OSError):  # macOS refuses
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    # Either signal ends the process, even inside C code.
    signal.alarm(IDLE_SECONDS)
    for line in sys.stdin:
        signal.alarm(IDLE_SECONDS)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        print(json.dumps(_answer(line)), flush=True)


if __name__ == "__main__":
    main()
