"""The owner's inbox, for the tool, briefings and watches. Its methods block."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from msgspec import Struct

from lodger.config import Settings
from lodger.core.text import one_line
from lodger.tools.mail.account import TIMEOUT, MailServer
from lodger.tools.mail.decoding import contacts, contents, header, parse
from lodger.tools.mail.imap import Envelope, ImapConnection, Use, connected
from lodger.tools.mail.query import Term, terms_of

PREVIEW_CHARS = 300
PREVIEW_BYTES = 2**16  # so little is safe to decode in this process


class Letter(Struct, frozen=True):
    """Each field is one line, and all but `id` and `date` are a stranger's words."""

    id: str
    sender: str
    subject: str
    date: float  # when it arrived
    preview: str = ""


class Mailbox:
    """Each method raises `MailError`."""

    def __init__(self, settings: Settings, timeout: float = TIMEOUT) -> None:
        self._settings, self._timeout = settings, timeout

    def unread(self, most: int) -> tuple[int, list[Letter]]:
        """How many there are, and the newest."""
        with self._connected() as inbox:
            count = inbox.unseen()
            inbox.open()
            uids = inbox.newest(min(most, count), [], "UNSEEN")
            letters = [letter_of(inbox, each) for each in inbox.envelopes(uids)]
        # The server's count includes mail that is marked as deleted.
        return (count if len(uids) == most else len(uids)), letters

    def arrivals(self, cursor: str, query: str, most: int) -> tuple[str, int, list[Letter]]:
        """The next cursor, how many mails with these words came since `cursor`, and the newest."""
        with self.inbox() as inbox:
            following = f"{inbox.validity}:{inbox.next_uid}"
            validity, _, first = cursor.partition(":")
            is_known = validity == str(inbox.validity) and first.isdecimal()
            if not (is_known and 0 < int(first) < inbox.next_uid):
                return following, 0, []
            uids = inbox.search(terms_of(query), f"UID {first}:{inbox.next_uid - 1}")
            newest = inbox.envelopes(uids[:most])
            return following, len(uids), [letter_of(inbox, e, _preview(inbox, e)) for e in newest]

    def keep(self, use: Use, data: bytes, message_id: str) -> str:
        """Puts a mail in the folder for that use, unless the server has, and names the folder."""
        with self._connected() as connection:
            folder = connection.folder_for(use)
            connection.open(folder)
            if not connection.search([Term("HEADER Message-ID", message_id)]):
                connection.append(folder, data, "\\Seen", *["\\Draft"] * (use == "Drafts"))
        return folder

    @contextmanager
    def inbox(self) -> Iterator[ImapConnection]:
        with self._connected() as connection:
            connection.open()
            yield connection

    def _connected(self) -> AbstractContextManager[ImapConnection]:
        return connected(MailServer.of(self._settings, "imap"), self._timeout)


def id_of(inbox: ImapConnection, uid: int) -> str:
    """It holds the folder's UIDVALIDITY, so that it never comes to mean another mail."""
    return f"m{uid}-{inbox.validity:x}"


def letter_of(inbox: ImapConnection, envelope: Envelope, preview: str = "") -> Letter:
    senders = contacts(envelope.headers, "From")
    # The name is cut on its own, so that a long one can't push the address out of sight.
    sender = ", ".join(str(each._replace(name=one_line(each.name, 60))) for each in senders[:2])
    return Letter(
        id_of(inbox, envelope.uid),
        one_line(sender, 200) or "(no sender)",
        one_line(header(envelope.headers, "Subject"), 150) or "(no subject)",
        envelope.arrived,
        preview,
    )


def _preview(inbox: ImapConnection, envelope: Envelope) -> str:
    start = inbox.source(envelope.uid, PREVIEW_BYTES)
    try:
        return one_line(contents(parse(start))[0], PREVIEW_CHARS)
    except Exception:  # no mail, however it is made, may stop a watch from moving on
        return ""
