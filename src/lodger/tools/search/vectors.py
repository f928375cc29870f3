"""Keeps the passages' vectors, a byte for each dimension, and finds those nearest to a query."""

from __future__ import annotations

from collections.abc import Sequence
from sqlite3 import Connection, DatabaseError
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from lodger.meaning.encoder import Vectors
    from lodger.tools.search.scope import Scope

PendingPassages = tuple[int, str, str]  # a passage's row, path and text

_BLOCK = 1024  # rows that are turned into floats at a time


class PassageVectors:
    """Mirrors the stored vectors in memory. Holding the cache's lock makes that thread-safe."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._start_over(b"", 0)

    def waiting(self, db: Connection, preferred: Sequence[int], most: int) -> list[PendingPassages]:
        """Passages without a vector: the preferred ones, and then those of the newest files."""
        self._claim(db)
        select = "SELECT id, path, text FROM passages WHERE NOT embedded"
        first = [row for each in preferred for row in db.execute(f"{select} AND id = ?", (each,))]
        newest = db.execute(f"{select} ORDER BY modified DESC, id LIMIT ?", (most,))
        return list(dict.fromkeys([*first, *newest]))[:most]

    def save(self, db: Connection, passages: Sequence[PendingPassages], vectors: Vectors) -> None:
        """Skips a passage that was deleted, or embedded by another process, in the meantime."""
        self._claim(db)
        peaks = np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-9)
        small = np.rint(vectors / peaks * 127).astype(np.int8)
        mark = "UPDATE passages SET embedded = 1 WHERE (id, path, text, embedded) = (?, ?, ?, 0)"
        for passage, vector in zip(passages, small, strict=True):
            if db.execute(mark, passage).rowcount:
                db.execute(
                    "INSERT INTO vectors (passage, vector) VALUES (?, ?)",
                    (passage[0], vector.tobytes()),
                )

    def cosines(
        self, db: Connection, query: Vectors, also: Sequence[int], most: int, scope: Scope
    ) -> dict[int, float]:
        """By row, for the `most` nearest passages and those in `also`."""
        self._load(db, len(query))
        cosines = np.empty(len(self._rows), np.float32)
        for at in range(0, len(cosines), _BLOCK):
            block = self._matrix[at : at + _BLOCK].astype(np.float32)
            lengths = np.sqrt(np.einsum("ij,ij->i", block, block)).clip(min=1)
            cosines[at : at + _BLOCK] = np.einsum("ij,j->i", block, query) / lengths
        order = np.argsort(-cosines)
        if unseen := scope.unseen_rows(db):
            order = order[~np.isin(self._rows[order], unseen)]
        chosen = [*order[:most], *np.flatnonzero(np.isin(self._rows, also))]
        return {int(self._rows[at]): min(float(cosines[at]), 1) for at in chosen}

    def _claim(self, db: Connection) -> None:
        """Another model's vectors can't be compared with this one's."""
        claim = "UPDATE about SET model = :new, edition = randomblob(8) WHERE model != :new"
        if db.execute(claim, {"new": self._model}).rowcount:
            db.execute("DELETE FROM vectors")
            db.execute("UPDATE passages SET embedded = 0 WHERE embedded")

    def _start_over(self, edition: bytes, width: int) -> None:
        self._edition, self._newest = edition, 0
        self._rows = np.empty(0, np.int64)
        self._matrix = np.empty((0, width), np.int8)

    def _load(self, db: Connection, width: int) -> None:
        self._claim(db)
        edition = db.execute("SELECT edition FROM about").fetchone()[0]
        if edition != self._edition:
            self._start_over(edition, width)
        select = "SELECT id, passage, vector FROM vectors WHERE id > ? ORDER BY id"
        if new := db.execute(select, (self._newest,)).fetchall():
            numbers, rows, blobs = zip(*new, strict=True)
            if any(not isinstance(blob, bytes) or len(blob) != width for blob in blobs):
                raise DatabaseError("a vector has the wrong size")
            added = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, width)
            self._matrix = np.concatenate([self._matrix, added])
            self._rows, self._newest = np.concatenate([self._rows, rows]), numbers[-1]
        if db.execute("SELECT count(*) FROM vectors").fetchone()[0] != len(self._rows):
            kept = np.isin(
                self._rows, [row for (row,) in db.execute("SELECT passage FROM vectors")]
            )
            self._rows, self._matrix = self._rows[kept], self._matrix[kept]
