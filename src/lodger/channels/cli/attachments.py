"""Files named on the command line."""

import json
from collections.abc import Iterable
from pathlib import Path

import click
from msgspec import structs

from lodger.channels.uploads import AUDIO_SUFFIXES, MAX_UPLOAD_BYTES, accept_upload, with_upload
from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.messages import Json
from lodger.core.text import decode_text, printable
from lodger.core.turn import Submission


def attach(submission: Submission, files: Iterable[Path], settings: Settings) -> Submission:
    for path in files:
        data = _read(path)
        if path.suffix.lower() in AUDIO_SUFFIXES:
            from lodger.voice import transcribe

            heard = transcribe(settings, data)
            click.secho(f"Heard: {printable(heard)}", dim=True, err=True)
            submission = structs.replace(submission, text=f"{submission.text}\n\n{heard}".strip())
        else:
            submission = with_upload(
                submission, *accept_upload(settings.workspace, path.name, data)
            )
    return submission


def read_schema(path: Path) -> Json:
    from lodger.validation import SchemaFaultError, check_schema

    try:
        schema = json.loads(decode_text(_read(path)))
        if not isinstance(schema, dict):
            raise ValueError("it must be one JSON object")
        check_schema(schema)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a JSON Schema: {error}. Correct the file.") from None
    except SchemaFaultError as error:
        raise UsageError(f"{error} Correct {path}.") from None
    return schema


def _read(path: Path) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            return file.read(MAX_UPLOAD_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check the path.") from None
