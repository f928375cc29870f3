"""The actions that write: send, reply and draft."""

import re
from contextlib import suppress
from datetime import datetime
from functools import partial

from lodger.config import Settings
from lodger.core.errors import ToolError
from lodger.core.ports import Clock
from lodger.core.text import one_line, storable
from lodger.core.tools import HARMLESS, LOOK_FIRST, Action, Effect, ToolContext, ToolOutput
from lodger.tools.mail import addressing, smtp
from lodger.tools.mail.account import MailError, MailServer
from lodger.tools.mail.arguments import MailArgs
from lodger.tools.mail.composing import OutgoingMail, own_address, thread_of
from lodger.tools.mail.decoding import contacts, header
from lodger.tools.mail.ledger import Ledger, folded_digest
from lodger.tools.mail.mailbox import Mailbox, letter_of
from lodger.tools.threads import in_background

LONGEST_TEXT, LONGEST_SUBJECT = 20_000, 300


class Sending:
    def __init__(
        self, settings: Settings, clock: Clock, args: MailArgs, context: ToolContext
    ) -> None:
        self._settings, self._clock, self._args, self._context = settings, clock, args, context
        self._mailbox, self._ledger = Mailbox(settings), Ledger(settings.home, context.turn)
        self._sender = own_address(settings)
        self._to = addressing.people_in(args.to, self._sender.address)
        self._cc = addressing.people_in(args.cc, self._sender.address)
        self._text = re.sub(r"\r\n?", "\n", storable(args.text)).strip()
        # Beside a recipient, a model's words for a search are only a topic.
        is_named = bool(args.id or (args.query and not self._to))
        self._is_reply = args.action == "reply" or is_named
        self._looks = self._is_reply or any("@" not in each for each in self._to + self._cc)

    def action(self) -> Action:
        self._check()
        if not self._looks:
            return self._final(self._mail(self._to, self._cc, self._args.subject), [])

        async def look() -> ToolOutput:
            return ToolOutput("", follow_up=self._final(*await in_background(self._looked_up)))

        return Action("Look up whom the mail is for", LOOK_FIRST, look, untrusted=True)

    def _check(self) -> None:
        args = self._args
        if self._is_reply and not (args.id or args.query):
            raise ToolError("Which mail? Give its id, or its sender and key words as query.")
        if not (self._is_reply or self._to or args.action == "draft"):
            raise ToolError("Whom is the mail for? Give the address as to.")
        if not self._text:
            raise ToolError("The mail has no text. Give what it should say as text.")
        if len(self._text) > LONGEST_TEXT:
            raise ToolError(f"The text is over {LONGEST_TEXT:,} characters. Shorten it.")
        if len(args.subject.strip().splitlines()) > 1 or len(args.subject) > LONGEST_SUBJECT:
            raise ToolError("The subject must be one short line. Put the rest in text.")
        if self._looks and not self._settings.imap_url:
            raise ToolError("Give each recipient's address: there is no mailbox to look in.")
        if self._context.careful:
            addressing.check_copied(self._to + self._cc, self._context.turn.submission.text)

    def _looked_up(self) -> tuple[OutgoingMail, list[str]]:
        args = self._args
        with self._mailbox.inbox() as inbox:

            def addresses(people: list[str]) -> list[str]:
                return [p if "@" in p else addressing.address_of(inbox, p) for p in people]

            cc = addresses(self._cc)
            if not self._is_reply:
                return self._mail(addresses(self._to), cc, args.subject), []
            original = addressing.original_for(inbox, args.id, args.query)
            letter = letter_of(inbox, original)
        authors = {each.address.lower() for each in contacts(original.headers, "From")}
        notes = [f"It answers the mail from {letter.sender}."]
        to = [each for each in self._to if "@" in each]
        if authors.issuperset(map(str.lower, to)):
            to = addressing.answer_goes_to(original)
            if not authors.issuperset(map(str.lower, to)):
                notes.append("That mail asks for replies to go to another address.")
        subject = header(original.headers, "Subject")
        subject = subject if subject.lower().startswith("re:") else f"Re: {subject}"
        return self._mail(to, cc, subject, thread_of(original.headers)), notes

    def _mail(
        self, to: list[str], cc: list[str], subject: str, thread: tuple[str, ...] = ()
    ) -> OutgoingMail:
        subject = one_line(subject, LONGEST_SUBJECT) or one_line(self._text.split("\n")[0], 60)
        people = tuple(dict.fromkeys(to)), tuple(dict.fromkeys(cc))
        return OutgoingMail(self._sender, *people, subject, self._text, thread)

    def _final(self, mail: OutgoingMail, notes: list[str]) -> Action:
        if self._args.action == "draft":
            deed, effect, run = "Save this draft.", Effect("draft"), self._draft
        elif objection := self._ledger.objection(mail):

            async def decline() -> ToolOutput:
                return ToolOutput(objection)

            return Action(objection, HARMLESS, decline, self._looks)
        else:
            is_second = self._ledger.has_written_to(mail)
            deed = "Send a second mail to the same address." if is_second else "Send this mail."
            effect, run = Effect("mail", ", ".join(mail.recipients)), self._send
        summary = f"{' '.join([deed, *notes])}\n{mail.shown}"
        return Action(summary, (effect,), partial(run, mail), self._looks)

    async def _draft(self, mail: OutgoingMail) -> ToolOutput:
        # The same draft of the same turn gets the same Message-ID, and so is saved once.
        message_id, data = mail.written(self._now(), folded_digest(self._ledger.key + mail.shown))
        folder = await in_background(lambda: self._mailbox.keep("Drafts", data, message_id))
        return ToolOutput(f"Saved the draft {_named(mail)} in {folder}. It is not sent.")

    async def _send(self, mail: OutgoingMail) -> ToolOutput:
        message_id, data = mail.written(self._now())
        server, ledger = MailServer.of(self._settings, "smtp"), self._ledger

        def at_the_brink() -> None:
            try:
                ledger.note(mail, is_sure=False)
            except OSError as error:
                raise MailError(f"lodger's home can't be written: {error.strerror}.") from None

        try:
            await smtp.hand_over(server, mail.sender.address, mail.recipients, data, at_the_brink)
        except smtp.UnknownOutcomeError:  # no failure, since a failure invites another try
            return ToolOutput(
                f"It is unknown whether the mail {_named(mail)} went: {server.host} broke off "
                "without confirming it. It will not be sent again. Ask whether it arrived.",
                unknown=True,
            )
        except MailError as error:
            with suppress(OSError):
                ledger.take_back()
            return ToolOutput(f"Nothing was sent. {error}", failed=True, untrusted=True)
        with suppress(OSError):  # it has gone, and stays noted as unknown
            ledger.note(mail, is_sure=True)
        return ToolOutput(f"Sent {_named(mail)}.{await self._copy(data, message_id)}")

    async def _copy(self, data: bytes, message_id: str) -> str:
        try:
            if self._settings.imap_url:
                await in_background(lambda: self._mailbox.keep("Sent", data, message_id))
        except MailError as error:
            return f" No copy is in your Sent folder: {error}"
        return ""

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._clock(), self._settings.zone)


def _named(mail: OutgoingMail) -> str:
    to = f" to {', '.join(mail.recipients)}" if mail.recipients else ""
    return f'"{one_line(mail.subject, 80)}"{to}'
