"""Checks values against JSON Schemas that strangers wrote.

A few bytes of schema can cost hours or gigabytes: a pattern that backtracks or unrolls, references
that fan out, `uniqueItems` over a long list. No list of such tricks is complete, so the work is
done in a process that can be lost.
"""

import atexit
import json
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lodger.core.errors import UsageError
from lodger.core.messages import Json
from lodger.core.text import storable


class SchemaFaultError(UsageError):
    """The schema itself is at fault, whatever the value."""


class Mismatch(NamedTuple):
    path: list[str | int]
    json_path: str
    message: str


def check_schema(schema: Json) -> None:
    """Raises `SchemaFaultError` unless it is a JSON Schema."""
    _ask({"schema": schema})


def mismatches(value: Any, schema: Json) -> list[Mismatch]:
    """The first few, or `SchemaFaultError`. A reference to an address is never fetched."""
    found = _ask({"schema": schema, "value": value})
    return [Mismatch(path, storable(where), storable(message)) for path, where, message in found]


def _ask(question: Json) -> Any:
    try:
        answer = _answer(json.dumps(question))
    except (RecursionError, ValueError):
        answer = {"fault": "it is nested too deeply, or holds a number that is too long"}
    except OSError as error:
        answer = {"fault": f"the process that checks it did not start ({error.strerror})"}
    if "fault" in answer:
        raise SchemaFaultError(f"The JSON Schema can't be used: {storable(answer['fault'])}.")
    return answer["mismatches"]


@lru_cache(maxsize=4)  # a step asks the same thing more than once
def _answer(question: str) -> Any:
    answer = _checker.ask(question)
    return json.loads(answer or '{"fault": "checking it takes too much time or memory"}')


class _Checker:
    """Started on first use. It ends itself when a question costs too much, and when it is idle."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()
        atexit.register(self._end)

    def ask(self, question: str) -> str:
        """Nothing, if the question ended it."""
        with self._lock:
            answer = self._exchange(question)
            if not answer and self._end() == -signal.SIGALRM:  # it had gone idle
                answer = self._exchange(question)
            return answer

    def _exchange(self, question: str) -> str:
        if self._process is None or self._process.poll() is not None:
            self._end()
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("checker.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                start_new_session=True,
            )
        assert self._process.stdout
        try:
            print(question, file=self._process.stdin, flush=True)
            return self._process.stdout.readline()
        except BrokenPipeError:
            return ""
        except BaseException:
            self._end()  # or its answer would go to the next question
            raise

    def _end(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        with suppress(BrokenPipeError), process:
            process.kill()
        return process.wait()


_checker = _Checker()
