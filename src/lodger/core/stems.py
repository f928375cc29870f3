"""The one stemmer.

The index of messages, the cache of file search and the hashes of forgotten facts all hold these
stems. The hashes can't be made again, so `stem` must go on giving what it gives.
"""

from functools import lru_cache

from lodger.core.patterns import deferred

ROOT_LETTERS = 5

_ENDING = deferred(r"(?<=\w{3})(?:ing|ed|(?<![su])s)$|(?<=\w{3})(?:[аяыи]ми?|[ое]м|[аеиоуыьэюя]+)$")
_SILENT_END = deferred(r"(?<=\w{3})e$|(?<=\w([bdgmnpt]))\1$")
_RESTS_OF_ENDINGS = ("", "g", "ng", "ing", "d", "ed", "s", "м", "и")


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Makes the common inflections of an English or Russian word alike. It takes lower case."""
    bare = _SILENT_END.sub("", _ENDING.sub("", _ENDING.sub("", word)))
    return bare[:-1] + "i" if len(bare) > 3 and bare.endswith("y") else bare


def root(word: str, letters: int = ROOT_LETTERS) -> str:
    """What a word or a stem shares with its relatives in any language: "allergy" with "allergic".

    Guards take the root of the word itself, since `stem` makes "note" and "not" alike.
    """
    return word[:letters]


def stems_if_finished(begun: str) -> set[str]:
    """The stems that a word may have if its typing stopped within its ending, as in "runni"."""
    return {stem(begun + rest) for rest in _RESTS_OF_ENDINGS}
