"""One look at a source, compared with the look before."""

import hashlib
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from lodger.config import Settings
from lodger.core.errors import LodgerError, ToolError
from lodger.core.secrets import Redactor
from lodger.core.text import SAMPLE_BYTES, digest, storable
from lodger.safe_files import open_regular, scan_folder
from lodger.store.schedules import WatchSource
from lodger.store.sightings import Sighting
from lodger.tools.document_kinds import document_kind
from lodger.tools.documents import file_text
from lodger.tools.text_files import sniff
from lodger.tools.threads import in_background
from lodger.tools.watching import logs
from lodger.tools.watching.differences import changed_lines

KEPT_CHARS = 300_000
KEPT_ENTRIES = 2000
MOST_LETTERS = 20
_CLOSED = "lodger's own settings, secrets and database can't be watched."
_NOT_YOURS = "A member can watch only files in their workspace and in the shared folder."


@dataclass(frozen=True)
class Look:
    sighting: Sighting
    heading: str = ""
    news: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Looker:
    settings: Settings
    redact: Redactor
    run_command: Callable[[str], Awaitable[str]]
    is_closed: Callable[[Path], bool]

    async def look(self, source: WatchSource, last: Sighting) -> Look:
        """A look that fails keeps what was seen before, and says why."""
        try:
            look = await self._look(source, structs.replace(last, failure=""))
        except (LodgerError, ToolError) as error:
            return Look(structs.replace(last, failure=self.redact(storable(str(error)))))
        news = [self.redact(line) for line in look.news] if last.known else []
        return Look(structs.replace(look.sighting, known=True), look.heading, news)

    async def _look(self, source: WatchSource, last: Sighting) -> Look:
        if source.kind == "web":
            return await self._web(source.target, last)
        if source.kind == "command":
            output = await self.run_command(source.target)
            heading = f"The output of `{source.target}` has changed"
            return await in_background(lambda: self._compared(output, last, heading))
        if source.kind == "mail":
            return await in_background(lambda: self._mail(source.target, last))
        return await in_background(lambda: self._file(Path(source.target), last))

    async def _web(self, address: str, last: Sighting) -> Look:
        from lodger.tools.web.feeds import is_feed, read_feed
        from lodger.tools.web.fetch import Fetcher, parse_url
        from lodger.tools.web.readable import readable

        fetcher = Fetcher(self.settings.fetch_allow, offline=self.settings.offline)
        page = await fetcher.download(parse_url(address))
        if (stamp := digest(page.body, 16)) == last.stamp:
            return Look(last)
        last = structs.replace(last, stamp=stamp)
        if last.entries is None and not is_feed(page.body):
            text = await in_background(lambda: readable(page, whole=True))
            heading = f"The page {address} has changed"
            return await in_background(lambda: self._compared(text, last, heading))
        feed = await in_background(lambda: read_feed(page))
        entries = {digest(entry.id, 16): entry for entry in feed.entries}
        seen = set(last.entries or ())
        news = [entry.text for name, entry in entries.items() if name not in seen]
        kept = tuple(dict.fromkeys([*entries, *(last.entries or ())]))[:KEPT_ENTRIES]
        heading = f"New in the feed {feed.title or address}"
        return Look(structs.replace(last, entries=kept, text=None), heading, news)

    def _mail(self, query: str, last: Sighting) -> Look:
        from lodger.tools.mail.mailbox import Mailbox

        cursor, count, letters = Mailbox(self.settings).arrivals(last.cursor, query, MOST_LETTERS)
        news = [f"From {each.sender}: {each.subject}\n{each.preview}".strip() for each in letters]
        if count > len(letters):
            news.append(f"And {count - len(letters):,} more.")
        return Look(structs.replace(last, cursor=cursor), "New mail", news)

    def _file(self, given: Path, last: Sighting) -> Look:
        workspace, path = self.settings.workspace, Path(os.path.realpath(given))
        name = storable(str(given).removeprefix(f"{workspace}/"))
        if self.is_closed(path):
            raise ToolError(_NOT_YOURS if self.settings.member else _CLOSED)
        if given.is_relative_to(workspace) and not path.is_relative_to(workspace):
            raise ToolError(f"{name} has become a link that leads out of the workspace.")
        try:
            return self._read(path, name, last)
        except FileNotFoundError:
            if last.place == logs.NOWHERE or not last.known:  # all that it comes to hold is new
                return Look(Sighting(place=logs.NOWHERE, text=None if logs.is_log(path) else ""))
            raise ToolError(f"{name} no longer exists.") from None
        except OSError as error:
            raise ToolError(f"Can't read {name}: {(error.strerror or '').lower()}.") from None

    def _read(self, path: Path, name: str, last: Sighting) -> Look:
        if last.place and last.text is None:
            lines, place = logs.gained(path, last.place)
            return Look(structs.replace(last, place=place), f"New lines in {name}", lines)
        status, heading = os.stat(path), f"{name} has changed"
        if path.is_dir():
            with scan_folder(path) as entries:
                names = sorted(storable(entry.name) for entry in entries)
            return self._compared("\n".join(names), structs.replace(last, place=None), heading)
        stamp = f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"
        if stamp == last.stamp:
            return Look(last)
        last = structs.replace(last, stamp=stamp, place=None)
        with open_regular(path) as file:
            head = file.read(SAMPLE_BYTES)
            is_document = document_kind(path, head) is not None
            if not is_document and sniff(head) is None:
                file.seek(0)
                whole = hashlib.file_digest(file, "sha256").hexdigest()[:12]  # type: ignore[call-overload]
                return self._compared(f"{status.st_size:,} bytes, digest {whole}", last, heading)
            is_long = status.st_size > KEPT_CHARS
            if is_document or not (is_long or logs.is_log(path)):
                return self._compared(file_text(path, KEPT_CHARS), last, heading)
            place = logs.end_of(file)
        # From here on it is read as a log.
        news = self._compared(file_text(path, SAMPLE_BYTES), last, heading).news
        return Look(Sighting(place=place), heading, news)

    def _compared(self, text: str, last: Sighting, heading: str) -> Look:
        text = self.redact(storable(text))
        seen = digest(" ".join(text.split()), 16)
        if seen == last.digest:
            return Look(last)
        kept = text[:KEPT_CHARS]
        news = changed_lines(last.text or "", kept) if last.known else []
        if not news and kept != text:
            news = [f"The change lies beyond the first {KEPT_CHARS:,} characters."]
        return Look(structs.replace(last, text=kept, digest=seen), heading, news)
