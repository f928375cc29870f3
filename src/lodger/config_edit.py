"""Changes one setting in the home folder, and leaves the owner's other lines as they are."""

import io
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from lodger.config import PREFIX, read_settings_file
from lodger.core.errors import UsageError
from lodger.core.secrets import is_secret

Value = str | int | float | bool | Sequence[int] | Sequence[str]


def save_setting(home: Path, name: str, value: Value | None) -> Path:
    """Set a field of `Settings`, or unset it with None. Returns the file that now holds it.

    A secret goes to `.env` and anything else to `config.toml`. The setting leaves the other file,
    where it would shadow the new value or linger as a stale secret.
    """
    secret = name == "notify" or is_secret(name)
    in_dotenv = secret and value is not None
    save_variable(home, PREFIX + name.upper(), str(value) if in_dotenv else None)
    _edit_toml(home / "config.toml", name, None if secret else value)
    return home / (".env" if secret else "config.toml")


def save_variable(home: Path, variable: str, value: str | None) -> None:
    """Set a line of `.env`, such as a provider's usual key variable, or remove it with None."""
    from dotenv.parser import parse_stream

    path = home / ".env"
    before = read_settings_file(path)
    quoted = (value or "").replace("\\", "\\\\").replace("'", "\\'")
    pending = "" if value is None else f"{variable}='{quoted}'\n"
    after = ""
    for entry in parse_stream(io.StringIO(before)):
        line = entry.original.string
        if (entry.key or "").upper() == variable.upper():
            line, pending = "\n" * line[: -len(line.lstrip())].count("\n") + pending, ""
        after += line
    if pending and after and not after.endswith("\n"):
        after += "\n"
    if after + pending != before:
        _write(path, after + pending)


def _edit_toml(path: Path, name: str, value: Value | None) -> None:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    before = read_settings_file(path)
    try:
        document = tomlkit.parse(before)
    except TOMLKitError as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Correct it first.") from None
    spellings = [
        key
        for key in document
        if key.lower().replace("-", "_").removeprefix(PREFIX.lower()) == name
    ]
    if value is not None:
        key = spellings.pop() if spellings else name
        document[key] = value if isinstance(value, str | int | float) else list(value)
    for key in spellings:
        del document[key]
    if (after := tomlkit.dumps(document)) != before:
        _write(path, after)


def _write(path: Path, text: str) -> None:
    """All or nothing, for the owner's eyes only, and through a symlink if it is one."""
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving") as folder:
            draft = Path(folder) / target.name
            draft.touch(mode=0o600)
            with draft.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise UsageError(
            f"Can't write {path}: {error.strerror}. Check the disk and the folder's permissions."
        ) from None
