"""Finds events by the words that the owner calls them."""

from collections.abc import Sequence

from lodger.store.terms import key_terms, query_terms, stored_terms
from lodger.tools.calendar.calendars import FoundEntry

_GENERIC = set(key_terms("appointment event entry meeting calendar next"))


def named(words: str, found: Sequence[FoundEntry]) -> list[FoundEntry]:
    """Those whose title and place hold every word; failing that, every word that tells."""
    terms = {(f.entry.title, f.entry.location): set[str]() for f in found}
    for key, held in terms.items():
        text = " ".join(key)
        held.update(stored_terms(f"{text} {text.replace('-', '')}"))
    spellings = [set(query_terms(each)) for each in (words, words.replace("-", ""))]
    for wanted in filter(None, (*spellings, *(each - _GENERIC for each in spellings))):
        if fitting := [f for f in found if wanted <= terms[f.entry.title, f.entry.location]]:
            return fitting
    return []


def tells(words: str) -> bool:
    """False for words such as "my appointments", which name no event in particular."""
    return bool(set(query_terms(words)) - _GENERIC)


def resembling(words: str, found: Sequence[FoundEntry]) -> list[FoundEntry]:
    wanted = set(key_terms(words)) - _GENERIC
    return [each for each in found if wanted & set(stored_terms(each.entry.title))]


def spoken_of(message: str, found: Sequence[FoundEntry]) -> str:
    """The words by which a message names an event: its whole title, or two words of it."""
    said = set(stored_terms(message))
    for title in dict.fromkeys(each.entry.title for each in found):
        terms = set(key_terms(title)) - _GENERIC
        if terms and len(terms & said) >= min(len(terms), 2):
            return " ".join(word for word in message.split() if set(key_terms(word)) & terms)
    return ""


def by_series(found: Sequence[FoundEntry]) -> list[list[FoundEntry]]:
    groups: dict[tuple[int, int], list[FoundEntry]] = {}
    for each in found:
        groups.setdefault((each.occurrence.part, each.occurrence.series), []).append(each)
    return list(groups.values())
