"""Reads the two files that hold settings."""

import io
import re
import tomllib
from pathlib import Path

from lodger.config.settings import PREFIX
from lodger.core.errors import UsageError
from lodger.core.secrets import is_secret
from lodger.core.text import decode_text


def read_settings_file(path: Path) -> str:
    try:
        # Text pasted from a web page brings its code fence and its no-break spaces.
        text = re.sub(r"(?m)^```\w*$", "", decode_text(path.read_bytes()))
        return re.sub(r"(?m)^[^=\n]*=[ \xa0]*", lambda key: key[0].replace("\xa0", " "), text)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check its permissions.") from None


def read_toml(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(read_settings_file(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f'{path} is not valid TOML: {error}. Write one setting a line, as in model = "local".'
        ) from None


def read_dotenv(path: Path) -> dict[str, str]:
    text = read_settings_file(path)
    if not text.strip():
        return {}
    from dotenv.parser import parse_stream

    values = {}
    for entry in parse_stream(io.StringIO(text)):
        if entry.error or (entry.key and entry.value is None):
            written = entry.original.string
            line = entry.original.line + written.count("\n") - written.lstrip().count("\n")
            raise UsageError(f"Can't read line {line} of {path}. Write it as NAME=value.")
        if entry.key and entry.value is not None:
            known = entry.key.upper().startswith(PREFIX) or is_secret(entry.key)
            values[entry.key.upper() if known else entry.key] = entry.value
            values.setdefault(entry.key, entry.value)
    return values
