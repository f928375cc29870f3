"""Which sources a briefing holds."""

import os
from pathlib import Path
from typing import get_args

from lodger.config import BriefingSource, Settings

_USUAL_TODO = ("todo.md", "todo.txt", "to-do.md", "to-do.txt")


def chosen_sources(settings: Settings) -> list[BriefingSource]:
    if settings.briefing:
        return list(dict.fromkeys(settings.briefing))
    needs = _needs(settings) | {"todo": todo_path(settings)}
    return [source for source in get_args(BriefingSource) if needs.get(source, True)]


def is_set_up(settings: Settings) -> bool:
    return bool(settings.briefing or settings.todo_file or any(_needs(settings).values()))


def todo_path(settings: Settings) -> Path | None:
    if settings.todo_file:
        return Path(os.path.abspath(settings.workspace / os.path.expanduser(settings.todo_file)))
    found = sorted(name for name in os.listdir(settings.workspace) if name.lower() in _USUAL_TODO)
    return settings.workspace / found[0] if found else None


def _needs(settings: Settings) -> dict[str, object]:
    return {
        "weather": settings.weather_place,
        "calendar": settings.calendar_url,
        "mail": settings.imap_url,
        "feeds": settings.feeds,
    }
