"""Works out whom a mail is for: from addresses, from names, or from the mail that it answers."""

import difflib
import re
from collections.abc import Sequence

from lodger.core.text import one_line
from lodger.tools.mail import finding
from lodger.tools.mail.account import MailError
from lodger.tools.mail.composing import checked_address
from lodger.tools.mail.decoding import contacts, header
from lodger.tools.mail.imap import Envelope, ImapConnection
from lodger.tools.mail.query import Term, terms_of

MOST_RECIPIENTS = 20
MOST_COMPARED = 20  # mails
_ADDRESS = re.compile(r"[^\s<>,;\"()]+@[^\s<>,;\"()]+")
_NAMED = re.compile(r'(?:"[^"]*"\s*|[^<>@,;"]*)<([^<>]*)>')


def people_in(field: str, own: str) -> list[str]:
    """Addresses, and names to look up. Nothing in the field is dropped but an address's name."""
    if not field.strip().isprintable() or len(field) > 2000:
        raise MailError("Give the recipients on one line, with commas between them.")
    people = []
    for part in filter(None, map(str.strip, re.split("[,;]", _NAMED.sub(r",\1,", field)))):
        if part.lower() in ("me", "myself"):
            people.append(own)
        elif "@" not in part:
            people.append(part)
        else:
            words = (word for word in part.split() if word not in ("and", "&"))
            people += [checked_address(word.removeprefix("mailto:").strip(".")) for word in words]
    if len(people) > MOST_RECIPIENTS:
        raise MailError(f"A mail takes at most {MOST_RECIPIENTS} recipients.")
    return people


def check_copied(addresses: Sequence[str], said: str) -> None:
    """A small model copies an address with a slip, which the owner too may overlook."""
    written = [each.strip(".:!?'").lower() for each in _ADDRESS.findall(said[:5000])]
    for address in map(str.lower, addresses):
        close = difflib.get_close_matches(address, written, 1, 0.85)
        if close and address not in written and close[0].isascii():
            raise MailError(f"The user wrote {close[0]}, not {address}. Use it is written.")


def address_of(inbox: ImapConnection, name: str) -> str:
    """That of the one sender of this name; never a guess among several."""
    terms = [Term("FROM", term.text) for term in terms_of(name)]
    senders = _senders(inbox.envelopes(inbox.newest(MOST_COMPARED, terms)), terms) if terms else []
    if not senders:
        raise MailError(f"The inbox has no mail from {one_line(name, 80)}. What is the address?")
    return checked_address(_only(senders, one_line(name, 80)))


def original_for(inbox: ImapConnection, mail_id: str, query: str) -> Envelope:
    """The mail to answer. Unlike a search, it must have all the words."""
    if mail_id:
        return finding.by_id(inbox, mail_id)
    terms, words = terms_of(query), one_line(query, 80)
    hits = finding.with_all(inbox, terms, MOST_COMPARED).envelopes
    if not hits:
        raise MailError(f"No mail in the inbox has all of these words: {words}. Try fewer.")
    named = [term for term in terms if _senders(hits, [term])]
    hits = [each for each in hits if _senders([each], named)] or hits
    if senders := _senders(hits, []):
        _only(senders, words)
    return max(hits, key=lambda each: each.uid)


def answer_goes_to(original: Envelope) -> list[str]:
    people = contacts(original.headers, "Reply-To") or contacts(original.headers, "From")
    if not 0 < len(people) <= MOST_RECIPIENTS:
        raise MailError("That mail names no address to answer. Send a new one instead.")
    return [checked_address(each.address) for each in people]


def _senders(envelopes: Sequence[Envelope], terms: Sequence[Term]) -> list[str]:
    """Those that have each word whole: Ann is not Joanna."""
    words = [rf"(?i)(?<![a-z]){re.escape(term.text)}(?![a-z])" for term in terms]
    fitting = (e for e in envelopes if all(re.search(w, header(e.headers, "From")) for w in words))
    addresses = (each.address.lower() for e in fitting for each in contacts(e.headers, "From")[:1])
    return list(dict.fromkeys(addresses))


def _only(senders: Sequence[str], words: str) -> str:
    if len(senders) > 1:
        raise MailError(f'Several senders fit "{words}": {", ".join(senders[:5])}. Which one?')
    return senders[0]
