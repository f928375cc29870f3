"""The actions that only look: unread, search and read."""

import tempfile
from collections.abc import Sequence
from datetime import datetime

from lodger.config import Settings
from lodger.core.text import one_line
from lodger.core.tools import HARMLESS, Action, ToolOutput
from lodger.tools.documents import document_text
from lodger.tools.mail import finding
from lodger.tools.mail.arguments import MailArgs
from lodger.tools.mail.imap import ImapConnection
from lodger.tools.mail.mailbox import Letter, Mailbox, letter_of
from lodger.tools.mail.query import terms_of
from lodger.tools.threads import in_background

USUALLY_LISTED, MOST_LISTED = 5, 25
GLIMPSE_CHARS = 2000  # of the best hit of a search
WHOLE_CHARS = 200_000  # the toolbox saves what doesn't fit the context
# In bytes. Of a larger mail only the start is fetched, where its own text is.
LARGEST_GLIMPSED, LARGEST_READ, START = 5_000_000, 35_000_000, 250_000


class MailLookup:
    def __init__(self, settings: Settings, args: MailArgs, room: int) -> None:
        self._mailbox, self._zone, self._args = Mailbox(settings), settings.zone, args
        self._most = min(args.limit, MOST_LISTED) if args.limit > 0 else USUALLY_LISTED
        self._is_whole = args.action == "read" or bool(args.id)
        self._room = room

    def action(self) -> Action:
        look = self._find if self._args.query or self._args.action != "unread" else self._unread

        async def run() -> ToolOutput:
            return ToolOutput(await in_background(look))

        return Action(f"Look in the mailbox {self._args.query}".strip(), HARMLESS, run, True)

    def _unread(self) -> str:
        count, letters = self._mailbox.unread(self._most)
        if not count:
            return "No unread mail."
        newest = f". The newest {len(letters)}" if count > len(letters) else ""
        return f"{count} unread mail{'s' * (count > 1)}{newest}:\n{self._lines(letters)}"

    def _find(self) -> str:
        with self._mailbox.inbox() as inbox:
            hits = self._hits(inbox)
            if not hits.envelopes:
                return self._nothing()
            size = hits.envelopes[0].size
            is_cut = size > (LARGEST_READ if self._is_whole else LARGEST_GLIMPSED)
            source = inbox.source(hits.envelopes[0].uid, START if is_cut else LARGEST_READ)
            first, *others = (letter_of(inbox, each) for each in hits.envelopes)
        before, after = [f"Mail {first.id}"], []
        if hits.missing:
            lacked = ", ".join(hits.missing)
            before.insert(0, f"No mail has all the words. The nearest lacks: {lacked}.")
        if is_cut:
            way = "Open it in a mail program" if size > LARGEST_READ else "Read it by its id"
            after.append(f"[Only the start of this mail of {size // 10**6} MB was read. {way}.]")
        if others:
            more = ", and there are older ones" if hits.has_more else ""
            kind = "Less alike" if hits.missing else "Also found"
            after.append(f"{kind}{more}:\n{self._lines(others)}")
        room = self._room - len("".join(before + after))
        return "\n\n".join(["\n".join([*before, self._text(source, room, is_cut)]), *after])

    def _hits(self, inbox: ImapConnection) -> finding.Hits:
        if self._args.id:
            return finding.Hits([finding.by_id(inbox, self._args.id)])
        terms = terms_of(self._args.query)
        if self._args.action == "unread":
            return finding.with_all(inbox, terms, self._most, "UNSEEN")
        hits = finding.with_all(inbox, terms, self._most)
        return hits if hits.envelopes else finding.with_most(inbox, terms, self._most)

    def _nothing(self) -> str:
        if not self._args.query:
            return "The inbox is empty."
        kind = "unread mail" if self._args.action == "unread" else "mail"
        return f"No {kind} in the inbox has these words: {one_line(self._args.query, 200)}"

    def _text(self, source: bytes, room: int, is_cut: bool) -> str:
        most = WHOLE_CHARS if self._is_whole else max(min(GLIMPSE_CHARS, room), GLIMPSE_CHARS // 4)
        with tempfile.TemporaryFile() as file:
            file.write(source)
            file.flush()
            text = document_text(file, "letter" if is_cut else "mail", "The mail", most + 1)
        if len(text) <= most:
            return text.strip()
        way = "" if self._is_whole else " Read it by its id for the rest."
        return f"{text[:most]}…\n[The mail goes on.{way}]"

    def _lines(self, letters: Sequence[Letter]) -> str:
        return "\n".join(
            f"- {each.sender}: {each.subject} "
            f"({datetime.fromtimestamp(each.date, self._zone):%Y-%m-%d %H:%M}, {each.id})"
            for each in letters
        )
