"""The mailbox of an errand: as much IMAP, on loopback, as it takes to search and to read."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from imaplib import Time2Internaldate
from time import time

from lodger.evals.errand import Mail

_LITERAL = re.compile(rb"\{(\d+)\}\r\n$")


@asynccontextmanager
async def served_mail(mails: Sequence[Mail]) -> AsyncIterator[str]:
    """Yields its address. It takes any password, and every mail is unread."""

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            writer.write(b"* OK [CAPABILITY IMAP4rev1] Ready\r\n")
            while line := await reader.readline():
                whole, words = line, []
                while literal := _LITERAL.search(line):
                    writer.write(b"+ Go on\r\n")
                    words.append((await reader.readexactly(int(literal[1]))).decode())
                    whole += (line := await reader.readline())
                tag, _, command = whole.decode().partition(" ")
                writer.writelines(b"* %b\r\n" % each for each in _answer(mails, command, words))
                verdict = "NO Read-only" if command.startswith(("APPEND", "CREATE")) else "OK Done"
                writer.write(f"{tag} {verdict}\r\n".encode())

    async with await asyncio.start_server(attend, "127.0.0.1", 0) as server:
        yield f"imap://owner@127.0.0.1:{server.sockets[0].getsockname()[1]}"


def _answer(mails: Sequence[Mail], command: str, words: list[str]) -> Iterator[bytes]:
    if command.startswith("CAPABILITY"):
        yield b"CAPABILITY IMAP4rev1"
    elif command.startswith("STATUS"):
        yield b"STATUS INBOX (UNSEEN %d)" % len(mails)
    elif command.startswith("EXAMINE"):
        yield from (b"%d EXISTS" % len(mails), b"OK [UIDVALIDITY 1]")
        yield b"OK [UIDNEXT %d]" % (len(mails) + 1)
    elif command.startswith("UID SEARCH"):
        yield b"SEARCH" + b"".join(b" %d" % uid for uid in _search(mails, command, words))
    elif command.startswith("UID FETCH"):
        for uid in map(int, command.split()[2].split(",")):
            data, date = _written(mails[uid - 1]), Time2Internaldate(time()).encode()
            facts = b"UID %d INTERNALDATE %b RFC822.SIZE %d" % (uid, date, len(data))
            yield b"%d FETCH (%b BODY[] {%d}\r\n%b)" % (uid, facts, len(data), data)
    elif command.startswith("LOGOUT"):
        yield b"BYE"


def _search(mails: Sequence[Mail], command: str, words: list[str]) -> Iterator[int]:
    span = re.search(r"UID (\d+)(?::(\d+))?", command)
    low, high = (int(span[1]), int(span[2] or span[1])) if span else (1, len(mails))
    keys = re.findall(r"(\w+) \{\d+\}", command)
    for uid, mail in enumerate(mails, 1):
        fields = {"FROM": mail.sender, "SUBJECT": mail.subject}
        fields["TEXT"] = f"{mail.sender}\n{mail.subject}\n{mail.text}"
        pairs = zip(keys, words, strict=True)
        if low <= uid <= high and all(w.lower() in fields.get(k, "").lower() for k, w in pairs):
            yield uid


def _written(mail: Mail) -> bytes:
    message = EmailMessage(SMTP)
    message["From"], message["Subject"], message["Date"] = mail.sender, mail.subject, formatdate()
    message["To"] = "owner@example.org"
    message.set_content(mail.text)
    return bytes(message)
