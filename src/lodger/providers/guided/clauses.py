"""Cuts a message into the things that it asks for. Quoted and pasted text is never one of them."""

import re
from collections.abc import Set

from lodger.providers.guided.words import (
    QUESTION_WORDS,
    Token,
    tokens,
    topics,
    without_places,
    word_set,
)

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
_JUST_SHOW = topics(
    "read show open print display cat fetch download visit load go contents contain say file page "
    "back again whole look inside written text list first second last one only"
)
_READ_BACK = re.compile(r"(?i)(?<=\w)[.,]? (?:and )?then (read it(?: back)?(?: to me)?)\W*$")
_THEN_REPORT = re.compile(
    r"(?i)[^\n\"?]+ and (?:then )?((?:tell me|give me|let me know|find out) [^\n\"]+)"
)
_LIST_ITEM = re.compile(r"^[ \t]*(?:\d[.)]|[-*])[ \t]+", re.MULTILINE)


def split(text: str, openers: Set[str]) -> list[str]:
    """`openers` are the words with which the examples begin an order."""
    if (items := _list_items(text, openers)) is not None:
        return items[:MOST_CLAUSES]
    if len(text) < LONGEST_INSTRUCTION and (check := _READ_BACK.search(text)):
        return [*split(text[: check.start()], openers), check[1]]  # harmless even after a colon
    found = tokens(text[:LONGEST_INSTRUCTION])
    clauses: list[str] = []
    start, index = 0, 1
    while index < len(found) and len(clauses) < MOST_CLAUSES - 1:
        before = found[index - 1]
        gap = text[before.end : found[index].start]
        if before.key == ":" or "\n\n" in gap or re.search(r"[\"“`>{]", gap):
            break
        head = _past_links(found, index)
        links = {token.key for token in found[index:head]}
        # "At noon, tell me ..." is one order: a comma parts only two of them.
        ordered = any(t.key in openers for t in found[:index] if t.start >= start)
        gap = gap if ordered or links else gap.replace(",", "")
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


def only_asks_to_see(clause: str) -> bool:
    """As "open a.txt" does, and "who signed a.txt?" does not."""
    clause = without_places(clause)
    asks_more = re.search(r"(?i)\b(?:who|when|where|why|how|which|about|and)\b", clause)
    return not asks_more and topics(clause) <= _JUST_SHOW


def still_open(text: str) -> str:
    """What is left of "read a.txt and tell me the rent" once the file is read."""
    match = _THEN_REPORT.fullmatch(text) if len(text) < LONGEST_INSTRUCTION else None
    return f"{match[1][0].upper()}{match[1][1:]}" if match else text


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
