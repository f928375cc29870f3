"""Searches files by words and meaning, from an index that keeps itself current."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Protocol

from lodger.config import Settings
from lodger.tools.closed import open_folders
from lodger.tools.search.cache import Cache
from lodger.tools.search.passages import Passage, with_path
from lodger.tools.search.refresh import forget_beyond, refresh
from lodger.tools.search.scan import scan
from lodger.tools.search.scope import Scope
from lodger.tools.search.words import best_by_words, term_shares
from lodger.tools.shared_folder import shared_link

if TYPE_CHECKING:
    from lodger.meaning.encoder import Vectors
    from lodger.tools.search.vectors import PassageVectors

__all__ = ["FileIndex", "Passage", "keep_only"]

READING_SECONDS = 20  # within one search
EMBEDDING_SECONDS = 1.7  # the same; the batch that is under way comes on top
_CANDIDATES = 40  # by words, and as many by meaning
_PLAIN_NAME = re.compile(r"\w+/(?:\w{1,20}/)?(?=.{,40}$)[^\W_]+(?:[ _-][^\W_]+){,2}\.\w{1,4}")
_BATCH = 4


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def ready(self) -> bool: ...

    def vectors(self, texts: Sequence[str]) -> Vectors: ...


class FileIndex:
    """Its methods block, and any thread may call them. They raise ToolError if the disk fails."""

    def __init__(self, settings: Settings, meaning: Embedder) -> None:
        self.workspace = settings.workspace
        self.unread = 0  # files that the latest search or catching up had no time for
        self.is_behind = False  # a search left some reading or embedding undone
        self._settings = settings
        self._meaning = meaning
        self._cache = Cache(settings.home)
        self._latest = Scope()  # what catching up covers
        self._vectors: PassageVectors | None = None

    def search(
        self, query: str, limit: int = 4, trusted_only: bool = False, granted: Sequence[Path] = ()
    ) -> list[Passage]:
        """Best first. Weak matches are included, for the caller to judge by their scores."""
        most = max(_CANDIDATES, limit)
        scope = self._latest = Scope(open_folders(self._settings, granted), trusted_only)

        def by_words(db: Connection) -> tuple[dict[str, float], list[int]]:
            self._refresh(db, scope, READING_SECONDS)
            shares = term_shares(db, query)
            return shares, best_by_words(db, list(shares), most, scope)

        shares, rows = self._cache.use(by_words)
        cosines, self.is_behind = dict.fromkeys(rows, 0.0), bool(self.unread)
        if query.strip() and (vectors := self._usable_vectors()):
            deadline = time.monotonic() + EMBEDDING_SECONDS
            wanted = self._meaning.vectors([query])[0]
            self.is_behind |= self._embed(vectors, rows, deadline)
            cosines |= self._cache.use(lambda db: vectors.cosines(db, wanted, rows, most, scope))
        found = self._cache.use(lambda db: _passages(db, shares, cosines))
        allowed = (each for each in found if not (trusted_only and each.untrusted))
        matches = (each for each in allowed if each.words or each.meaning > 0)
        return sorted(matches, key=lambda each: (-each.score, -each.meaning))[:limit]

    def names(self, granted: Sequence[Path] = ()) -> list[str]:
        """Every trusted file, with text or without: the workspace's first, shallowest first.

        A shared file counts if its name is too short and plain to hold an order.
        """
        link = shared_link(self._settings)
        trusted = (
            path
            for path, file in scan(self._settings, granted).items()
            if not file.untrusted or (link and link.holds(path) and _PLAIN_NAME.fullmatch(path))
        )
        return sorted(trusted, key=lambda path: (path[0] == "/", path.count("/"), path))

    def catch_up(self, seconds: float) -> bool:
        """Reads and embeds for about that long. True if more is left."""
        deadline = time.monotonic() + seconds
        if self._cache.use(lambda db: self._refresh(db, self._latest, seconds)):
            return True
        vectors = self._usable_vectors()
        self.is_behind = vectors is not None and self._embed(vectors, (), deadline)
        return self.is_behind

    def close(self) -> None:
        """Frees the memory. No file stays open between calls."""
        self._vectors = None

    def _refresh(self, db: Connection, scope: Scope, seconds: float) -> int:
        self.unread = unread = refresh(db, self._settings, scope, seconds)
        return unread

    def _usable_vectors(self) -> PassageVectors | None:
        if self._vectors is None and self._meaning.ready:
            from lodger.tools.search.vectors import PassageVectors  # numpy is slow, and optional

            self._vectors = PassageVectors(self._meaning.name)
        return self._vectors

    def _embed(self, vectors: PassageVectors, preferred: Sequence[int], deadline: float) -> bool:
        """Does at least one batch, and frees the cache while the model runs. True if more waits."""
        next_batch = partial(vectors.waiting, preferred=preferred, most=_BATCH)
        batch = self._cache.use(next_batch)
        while batch:
            made = self._meaning.vectors([with_path(path, text) for _, path, text in batch])
            self._cache.use(partial(vectors.save, passages=batch, vectors=made))
            batch = self._cache.use(next_batch)
            if time.monotonic() > deadline:
                break
        return bool(batch)


def keep_only(settings: Settings, granted: Sequence[Path]) -> None:
    """Takes the text of any other granted folder out of the index."""
    Cache(settings.home).use(partial(forget_beyond, scope=Scope(granted)))


def _passages(
    db: Connection, shares: Mapping[str, float], cosines: Mapping[int, float]
) -> list[Passage]:
    select = """
        SELECT path, line, text, untrusted, terms
        FROM passages JOIN words ON words.rowid = id WHERE id = ?
    """
    passages = []
    for row, cosine in cosines.items():
        for path, line, text, untrusted, terms in db.execute(select, (row,)):
            held = set(terms.split())
            words = round(sum((share for term, share in shares.items() if term in held), 0.0), 6)
            passages.append(Passage(path, line, text, bool(untrusted), words, cosine))
    return passages
