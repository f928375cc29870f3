"""Cuts a message into the things that it asks for. Quoted and pasted text is never one of them."""

import re
from collections.abc import Set

from lodger.providers.guided.words import QUESTION_WORDS, Token, tokens, word_set

LONGEST_INSTRUCTION = 600  # characters searched for further steps
MOST_CLAUSES = 8
REPORTING = QUESTION_WORDS | word_set("tell say give let report explain describe")
_LINKS = word_set("and then also next finally afterwards after that first now please")
_COURTESY = re.compile(
    r"(?:(?:hey|hi|hello|ok|okay|thanks|great|lodger|please|kindly|now|first|just|also|then"
    r"|actually|(?:can|could|would|will) you|i(?: want| need|'d like| would like) you to"
    r"|go ahead and|\d[.)]|[-*])[,!.]?\s+)+",
    re.IGNORECASE,
)
_THANKS = re.compile(r"(?:[,.]?\s+(?:please|thanks|thank you|for me))(?=[.?!]*$)", re.IGNORECASE)
_FORBIDS = re.compile(r"(?:don['’]?t|do not|never|no need to)\s+(?!forget|let me forget)", re.I)
_LIST_ITEM = re.compile(r"^\s*(?:\d[.)]|[-*])\s+", re.MULTILINE)


def split(text: str, openers: Set[str]) -> list[str]:
    """`openers` are the words with which the examples begin an order."""
    if (items := _list_items(text, openers)) is not None:
        return items[:MOST_CLAUSES]
    found = tokens(text[:LONGEST_INSTRUCTION])
    clauses, start, index = [], 0, 1
    while index < len(found) and len(clauses) < MOST_CLAUSES - 1:
        before = found[index - 1]
        gap = text[before.end : found[index].start]
        if before.key == ":" or "\n\n" in gap or re.search(r"[\"“`>{]", gap):
            break
        head = _past_links(found, index)
        links = {token.key for token in found[index:head]}
        if head < len(found) and _begins(found[head].key, links, gap, openers):
            clauses.append(text[start : found[index].start].rstrip(" ,;\n"))
            start = found[head].start
            index = head
        index += 1
    return [plain(clause) for clause in (*clauses, text[start:])]


def plain(clause: str) -> str:
    """Without the courtesies, which say nothing about what is wanted."""
    clause = clause.strip()
    polite = _COURTESY.match(clause)
    bare = clause[polite.end() :] if polite else clause
    return (_THANKS.sub("", bare) if len(bare) < LONGEST_INSTRUCTION else bare) or clause


def instruction(clause: str) -> str:
    """The part that says what to do, without any material pasted below it."""
    return clause[:LONGEST_INSTRUCTION].partition("\n\n")[0]


def forbids(clause: str) -> bool:
    return _FORBIDS.match(clause) is not None


def opening(clause: str) -> str:
    return next((token.key for token in tokens(instruction(clause))), "")


def _list_items(text: str, openers: Set[str]) -> list[str] | None:
    """The items of a message that is a list of orders, with at most "do these steps" above."""
    lead, *items = _LIST_ITEM.split(text)
    announced = re.fullmatch(r"(?i)\s*((please )?do [\w ,]{,30}:)?\s*", lead)
    if items and announced and all(opening(plain(item)) in openers | REPORTING for item in items):
        return list(map(plain, items))
    return None


def _past_links(found: list[Token], index: int) -> int:
    while index < len(found) and found[index].key in _LINKS:
        if found[index].key == "that" and found[index - 1].key != "after":
            break
        index += 1
    return index


def _begins(word: str, links: Set[str], gap: str, openers: Set[str]) -> bool:
    if "then" in links and ("and" in links or gap.strip()):
        return True
    if word in openers:
        return bool(links & {"and", "then"} or re.search(r"[,.;!?]\s|\n", gap))
    return word in REPORTING and bool(links & {"and", "then"} or re.search(r"[.;!?]\s", gap))
