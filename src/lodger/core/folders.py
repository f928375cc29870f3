"""Compares paths for the guards."""

from pathlib import Path


def is_within(path: Path, *folders: Path | str) -> bool:
    """Ignores letter case, as some file systems do. A folder is within itself."""
    folded = Path(str(path).casefold())
    return any(folded.is_relative_to(str(folder).casefold()) for folder in folders)
