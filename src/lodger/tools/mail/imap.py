"""One connection to the owner's mailbox. It opens folders read-only, so nothing becomes read."""

import imaplib
import re
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal, NamedTuple

from imap_tools.errors import MailboxLoginError, UnexpectedCommandStatusError
from imap_tools.mailbox import BaseMailBox, MailBox, MailBoxStartTls, MailBoxUnencrypted

from lodger.tools.mail.account import MailError, MailServer
from lodger.tools.mail.decoding import parse
from lodger.tools.mail.query import Term

FIRST_WINDOW = 250  # mails; each further search goes back eight times as far
_HEADERS = "BODY.PEEK[HEADER.FIELDS (FROM REPLY-TO SUBJECT MESSAGE-ID REFERENCES)]<0.32768>"
_USUAL_NAMES = {"Sent": ("sent", "sent items", "sent messages"), "Drafts": ("drafts", "draft")}

Use = Literal["Sent", "Drafts"]


class Envelope(NamedTuple):
    uid: int
    arrived: float
    size: int
    headers: Message


class _LiteralFeeder:
    """imaplib sends one literal a command, unless it is given a method to ask for each."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        self._pieces = iter(pieces)

    def following(self, _: bytes) -> bytes:
        return next(self._pieces)


class ImapConnection:
    def __init__(self, box: BaseMailBox) -> None:
        self._box = box
        self.validity = 0  # of the open folder: its UIDs mean other mails once this changes
        self.next_uid = 1

    def unseen(self) -> int:
        """Before `open`, since a server need not count an open folder."""
        return self._box.folder.status("INBOX", ["UNSEEN"]).get("UNSEEN", 0)

    def open(self, folder: str = "INBOX") -> None:
        self._box.folder.set(folder, readonly=True)
        self.validity = self._told("UIDVALIDITY")
        self.next_uid = self._told("UIDNEXT") or max(self.search([]), default=0) + 1

    def search(self, terms: Sequence[Term], *criteria: str) -> list[int]:
        """The UIDs, newest first. A term goes as a counted literal, so it can only be text."""
        texts = [term.text.encode() for term in terms]
        keys = [f"{term.key} {{{len(text)}}}" for term, text in zip(terms, texts, strict=True)]
        charset = [] if b"".join(texts).isascii() else ["CHARSET", "UTF-8"]
        if terms:
            after = [*(f" {key}".encode() for key in keys[1:]), b""]
            pieces = [text + key for text, key in zip(texts, after, strict=True)]
            client: Any = self._box.client
            client.literal = _LiteralFeeder(pieces).following
        lines = self._command("SEARCH", *charset, "UNDELETED", *criteria, *keys[:1])
        return sorted((int(uid) for line in lines if line for uid in line.split()), reverse=True)

    def newest(self, most: int, terms: Sequence[Term], *criteria: str) -> list[int]:
        """Recent mail first: a server with no index reads every mail that it is asked about."""
        found: list[int] = []
        high, window = self.next_uid - 1, FIRST_WINDOW
        while high > 0 and len(found) < most:
            low = max(high - window + 1, 1)
            found += self.search(terms, f"UID {low}:{high}", *criteria)
            high, window = low - 1, window * 8
        return found[:most]

    def envelopes(self, uids: Sequence[int]) -> list[Envelope]:
        """In the order given, less those that are gone."""
        found = {}
        for facts, data in self._fetch(uids, f"INTERNALDATE RFC822.SIZE {_HEADERS}"):
            uid = int(_fact(facts, r"UID (\d+)") or 0)
            date = parsedate_tz(_fact(facts, r'INTERNALDATE "([^"]+)"'))
            size = int(_fact(facts, r"RFC822\.SIZE (\d+)") or 0)
            found[uid] = Envelope(uid, mktime_tz(date) if date else 0, size, parse(data))
        return [found[uid] for uid in uids if uid in found]

    def source(self, uid: int, most: int) -> bytes:
        """At most that many bytes from a mail's start."""
        return b"".join(data for _, data in self._fetch([uid], f"BODY.PEEK[]<0.{most}>"))

    def folder_for(self, use: Use) -> str:
        """The one that the server marks for this use, or one of a usual name, or a new one."""
        folders = self._box.folder.list()
        for folder in folders:
            if f"\\{use}".lower() in map(str.lower, folder.flags):
                return folder.name
        for folder in folders:
            if re.sub(r"^inbox\W", "", folder.name.lower()) in _USUAL_NAMES[use]:
                return folder.name
        self._box.folder.create(use)
        return use

    def append(self, folder: str, data: bytes, *flags: str) -> None:
        self._box.append(data, folder, flag_set=flags)

    def _fetch(self, uids: Sequence[int], items: str) -> Iterator[tuple[str, bytes]]:
        lines = self._command("FETCH", ",".join(map(str, uids)), f"(UID {items})") if uids else []
        for line, following in zip(lines, [*lines[1:], b""], strict=False):
            if isinstance(line, tuple):  # a server may put facts on either side of the literal
                rest = following if isinstance(following, bytes) else b""
                yield (line[0] + rest).decode("latin-1"), line[1]

    def _command(self, name: str, *words: str) -> list[Any]:
        status, lines = self._box.client.uid(name, *words)
        if status != "OK":
            raise UnexpectedCommandStatusError((status, lines), "OK")
        return list(lines)

    def _told(self, code: str) -> int:
        return int(self._box.client.response(code)[1][-1] or 0)


@contextmanager
def connected(server: MailServer, timeout: float) -> Iterator[ImapConnection]:
    """Whatever goes wrong on the way comes out as a `MailError`."""
    if not (server.user and server.password):
        raise MailError(
            "The mailbox needs a user and a password. Write LODGER_IMAP_URL as "
            "imaps://USER@HOST, and set LODGER_MAIL_PASSWORD."
        )
    try:
        box = _connect(server, timeout)
        try:
            box.client.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            _log_in(box, server)
            yield ImapConnection(box)
            with suppress(OSError, imaplib.IMAP4.error):
                box.client.logout()
        finally:
            with suppress(OSError):
                box.client.shutdown()
    except (OSError, UnicodeError, imaplib.IMAP4.abort) as error:
        raise server.unreachable(error) from None
    except (UnexpectedCommandStatusError, imaplib.IMAP4.error) as error:
        raise MailError(
            f"{server.host} refused the request ({server.quoted(_words_of(error))}). "
            "Try again later, or check the mailbox in your mail program."
        ) from None


def _connect(server: MailServer, timeout: float) -> BaseMailBox:
    if server.security == "tls":
        return MailBox(server.host, server.port, timeout, ssl_context=server.tls())
    if server.security == "none":
        return MailBoxUnencrypted(server.host, server.port, timeout)
    try:
        return MailBoxStartTls(server.host, server.port, timeout, server.tls())
    except (imaplib.IMAP4.abort, ValueError) as error:
        if "TLS" in str(error) and not isinstance(error, OSError):
            raise server.lacks_starttls() from None
        raise


def _log_in(box: BaseMailBox, server: MailServer) -> None:
    is_plain = re.fullmatch(r"[ -~]+", server.user + server.password)
    try:
        (box.login if is_plain else box.login_utf8)(server.user, server.password, None)
    except imaplib.IMAP4.abort:
        raise
    except (MailboxLoginError, imaplib.IMAP4.error) as error:
        raise server.refused_login(_words_of(error)) from None


def _words_of(error: Exception) -> object:
    return error.command_result[1][-1] if isinstance(error, UnexpectedCommandStatusError) else error


def _fact(facts: str, pattern: str) -> str:
    found = re.search(pattern, facts)
    return found[1] if found else ""
