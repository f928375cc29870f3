"""Which passages one search may see. The index also holds folders that only other turns have."""

from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

# A granted file goes by its absolute path, and "0" is the character after "/".
_GRANTED = "path >= '/' AND path < '0'"


class Scope(NamedTuple):
    folders: Sequence[Path] = ()  # beside the workspace
    trusted_only: bool = False

    def holds(self, path: str) -> bool:
        return path[0] != "/" or any(path.startswith(f"{folder}/") for folder in self.folders)

    def unseen(self) -> tuple[str, list[str]]:
        """A query for the rows that it must not see, and that query's values."""
        query = f"SELECT id FROM passages WHERE {_GRANTED}"
        query += " AND instr(path, ?) != 1" * len(self.folders)
        if self.trusted_only:
            query += " UNION ALL SELECT id FROM passages WHERE untrusted"
        return query, [f"{folder}/" for folder in self.folders]

    def unseen_rows(self, db: Connection) -> list[int]:
        return [row for (row,) in db.execute(*self.unseen())]
