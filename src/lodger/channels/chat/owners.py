"""The owner's ids in each chat app: those in the settings, and those paired since the start."""

from pathlib import Path

from lodger.chat_apps import is_field, row_named, variable_of
from lodger.config import Settings, load_settings
from lodger.config_edit import save_setting, save_variable


class Owners:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._paired: dict[str, list[str]] = {}

    def of(self, transport: str) -> list[str]:
        return [*row_named(transport).owners(self._settings), *self._paired.get(transport, ())]

    def add(self, transport: str, sender: str) -> None:
        """Added to what the files say now, so an id that was taken out does not come back."""
        row, home = row_named(transport), self._settings.home
        now = load_settings(self._settings.env, home=home)
        ids = [*row.owners(now), *self._paired.get(transport, ()), sender]
        save(home, row.users, list(dict.fromkeys(ids)))
        self._paired.setdefault(transport, []).append(sender)


def save(home: Path, name: str, value: str | list[str]) -> None:
    """A setting that a row names."""
    if not is_field(name):
        save_variable(home, variable_of(name), value if isinstance(value, str) else ",".join(value))
    elif isinstance(value, list) and Settings.__annotations__[name] == tuple[int, ...]:
        save_setting(home, name, list(map(int, value)))
    else:
        save_setting(home, name, value)
