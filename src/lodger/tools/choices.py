"""Reads a model's word for one of a few choices."""

from collections.abc import Mapping

from lodger.core.errors import ToolError


def choice(word: str, synonyms: Mapping[str, str], argument: str) -> str:
    """The choice that `word` stands for, or "" if it is blank."""
    word = word.strip().lower()
    for name, others in synonyms.items():
        if word == name or word in others.split():
            return name
    if word:
        raise ToolError(f"The argument {argument!r} must be one of {', '.join(synonyms)}.")
    return ""
