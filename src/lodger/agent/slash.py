"""Reads `/NAME args`."""

import re
from collections.abc import Iterable

from lodger.core.model import SkillSpec

_SLASH = re.compile(r"\s*/([\w-]{1,64})(?:\s+(.*))?", re.DOTALL)


def parse_slash(text: str) -> tuple[str, str] | None:
    match = _SLASH.fullmatch(text)
    return (match[1].lower(), (match[2] or "").strip()) if match else None


def skill_named(name: str, skills: Iterable[SkillSpec]) -> SkillSpec | None:
    """Telegram's commands can't hold a hyphen, so an underscore stands for one."""
    wanted = name.replace("_", "-")
    return next((s for s in skills if s.name.lower().replace("_", "-") == wanted), None)
