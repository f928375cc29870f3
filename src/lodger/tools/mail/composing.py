"""A mail to send. What the owner is shown and what is sent come from the same frozen values."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email import policy
from email.header import Header
from email.message import EmailMessage, Message
from email.utils import format_datetime, formataddr, parseaddr

from lodger.config import Settings
from lodger.core.text import one_line
from lodger.tools.mail.account import MailError, MailServer
from lodger.tools.mail.decoding import Contact, raw_header

MOST_REFERENCES = 20
_ATOM = r"(?:(?!=\?)[A-Za-z0-9#$&'*+/=?^_`{|}~-])+"  # no encoded word, and no route by % or !
_ADDRESS = re.compile(rf"{_ATOM}(?:\.{_ATOM})*@[a-z0-9-]+(?:\.[a-z0-9-]+)*")
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
# Headers are written as given: the library would decode "=?…?=" in them, line breaks and all.
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")


@dataclass(frozen=True)
class OutgoingMail:
    sender: Contact
    to: tuple[str, ...]  # bare addresses: a name beside one could be a stranger's disguise
    cc: tuple[str, ...]
    subject: str
    text: str
    thread: tuple[str, ...] = ()  # the ids of the mails before it; it answers the last

    @property
    def recipients(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.to, *self.cc]))

    @property
    def shown(self) -> str:
        fields = {"From": self.sender, "To": ", ".join(self.to), "Cc": ", ".join(self.cc)}
        lines = [f"{name}: {value}" for name, value in fields.items() if value]
        return "\n".join([*lines, f"Subject: {self.subject}", "", self.text])

    def written(self, now: datetime, key: str = "") -> tuple[str, bytes]:
        """Its Message-ID, and its bytes."""
        message_id = f"<{key or secrets.token_hex(12)}@{self.sender.address.rpartition('@')[2]}>"
        is_plain = self.subject.isascii() and "=?" not in self.subject
        subject = Header(self.subject, "ascii" if is_plain else "utf-8", header_name="Subject")
        headers = {
            "From": formataddr(self.sender),
            "To": ",\n ".join(self.to),
            "Cc": ",\n ".join(self.cc),
            "Subject": subject.encode() if self.subject else "",
            "Date": format_datetime(now),
            "Message-ID": message_id,
            "In-Reply-To": "".join(self.thread[-1:]),
            "References": "\n ".join(self.thread),
        }
        message = EmailMessage(_POLICY)
        for name, value in headers.items():
            if value:
                message.set_raw(name, value)
        message.set_content(self.text)
        return message_id, message.as_bytes()


def checked_address(address: str) -> str:
    """With its domain in ASCII, where a look-alike letter shows."""
    local, _, domain = address.rpartition("@")
    with suppress(UnicodeError):
        plain = f"{local}@{domain.encode('idna').decode().lower()}"
        if len(plain) <= 254 and _ADDRESS.fullmatch(plain):
            return plain
    raise MailError(f'"{one_line(address, 80)}" is no mail address. Write it as name@example.org.')


def own_address(settings: Settings) -> Contact:
    if settings.mail_from:
        name, address = parseaddr(one_line(settings.mail_from, 400))
    else:
        servers = [MailServer.of(settings, "smtp")] if settings.smtp_url else []
        servers += [MailServer.of(settings, "imap")] if settings.imap_url else []
        known = [each.user for each in servers if "@" in each.user]
        likely = [f"{each.user}@{each.domain}" for each in servers if each.user]
        name, address = "", next(iter(known + likely), "")
    try:
        return Contact(name, checked_address(address))
    except MailError:
        raise MailError(
            "Your own address is not known. Set LODGER_MAIL_FROM, as in Ana Lee <ana@example.org>."
        ) from None


def thread_of(original: Message) -> tuple[str, ...]:
    own = _MESSAGE_ID.findall(raw_header(original, "Message-ID"))[:1]
    earlier = _MESSAGE_ID.findall(raw_header(original, "References"))
    del earlier[1:-MOST_REFERENCES]  # the first names the thread
    return (*earlier, *own) if own else ()
