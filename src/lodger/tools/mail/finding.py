"""Finds mails by an id or by words, and puts the likeliest first."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lodger.tools.mail.account import MailError
from lodger.tools.mail.decoding import header
from lodger.tools.mail.imap import Envelope, ImapConnection
from lodger.tools.mail.mailbox import id_of
from lodger.tools.mail.query import Term

MOST_COUNTED = 500  # mails for each word, when the words are tried one by one


class Hits(NamedTuple):
    envelopes: list[Envelope]
    has_more: bool = False
    missing: tuple[str, ...] = ()  # the words that the first lacks


def by_id(inbox: ImapConnection, wanted: str) -> Envelope:
    uid = int(wanted[1:].partition("-")[0])
    if id_of(inbox, uid) == wanted and 0 < uid < inbox.next_uid:
        for envelope in inbox.envelopes([uid]):
            return envelope
    raise MailError(f"The inbox has no mail {wanted} any more. Search for it by its words.")


def with_all(inbox: ImapConnection, terms: Sequence[Term], most: int, *criteria: str) -> Hits:
    uids = inbox.newest(most + 1, terms, *criteria)
    if len(uids) > most and [term.key for term in terms] == ["TEXT"]:
        # Newer mails that only mention Dana must not hide the last one from her.
        uids = [*inbox.newest(1, [Term("FROM", terms[0].text)], *criteria), *uids]
    uids = list(dict.fromkeys(uids))
    ranked = sorted(inbox.envelopes(uids[:most]), key=lambda each: _fit(each, terms), reverse=True)
    return Hits(ranked, len(uids) > most)


def with_most(inbox: ImapConnection, terms: Sequence[Term], most: int) -> Hits:
    """For when no mail has all the words. A rare word counts for more than a common one."""
    if len(terms) == 1 and terms[0].stem == terms[0]:
        return Hits([])
    holders = {term: set(inbox.newest(MOST_COUNTED, [term.stem])) for term in terms}
    scores: Counter[int] = Counter()
    for uids in holders.values():
        weight = round(100 * math.log(2 * MOST_COUNTED / max(len(uids), 1)))
        scores.update(dict.fromkeys(uids, weight))
    best = sorted(scores, key=lambda uid: (scores[uid], uid), reverse=True)[:most]
    if not (envelopes := inbox.envelopes(best)):
        return Hits([])
    first = f"UID {envelopes[0].uid}"  # it may be older than the mails that were counted
    missing = tuple(term.text for term in terms if not inbox.search([term.stem], first))
    return Hits(envelopes, missing=missing)


def _in_sender(envelope: Envelope, terms: Sequence[Term]) -> int:
    sender = header(envelope.headers, "From").casefold()
    return sum(term.text.casefold() in sender for term in terms)


def _fit(envelope: Envelope, terms: Sequence[Term]) -> tuple[int, int]:
    return _in_sender(envelope, terms), envelope.uid
