"""Gathers each source of a briefing, side by side. One that fails is named, and the rest go on."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from urllib.parse import quote, urlsplit

from lodger.config import BriefingSource, Settings
from lodger.core.errors import LodgerError, ToolError
from lodger.core.markdown import escaped
from lodger.core.record import headline
from lodger.schedules.planner import Planner
from lodger.tools.briefing.choice import chosen_sources
from lodger.tools.briefing.health import health_lines
from lodger.tools.briefing.todo import open_items
from lodger.tools.reminding import for_model
from lodger.tools.threads import in_background

SOURCE_SECONDS = 45
MOST_LINES = 12
MOST_LETTERS = MOST_ENTRIES = 5

_FROM_STRANGERS = {"calendar", "mail", "feeds"}
_ROUND = str.maketrans("<>", "()")
_TITLES = {"todo": "To do", "health": "Server"}
log = logging.getLogger("lodger")


@dataclass
class Section:
    source: BriefingSource
    lines: list[str] = field(default_factory=list)  # Markdown
    otherwise: str = ""
    failures: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        lines = self.lines[: None if self.source == "feeds" else MOST_LINES]
        if more := len(self.lines) - len(lines):
            lines.append(f"And {more} more.")
        lines += [
            f"Could not be read: {escaped(failure.replace('`', ''))}" for failure in self.failures
        ]
        title = _TITLES.get(self.source, self.source.capitalize())
        return "\n".join([f"**{title}**", *(f"- {line}" for line in lines or [self.otherwise])])

    @property
    def is_untrusted(self) -> bool:
        return self.source in _FROM_STRANGERS and bool(self.lines or self.failures)


Filler = Callable[[Section], Awaitable[None]]


class Gathering:
    def __init__(self, planner: Planner, turn_id: int | None) -> None:
        self._planner, self._turn_id = planner, turn_id
        self._settings: Settings = planner.settings
        self.now = datetime.fromtimestamp(planner.store.clock(), self._settings.zone)
        self._midnight = datetime.combine(self.now.date(), time(), self.now.tzinfo)

    async def sections(self) -> list[Section]:
        fillers: dict[BriefingSource, Filler] = {
            "weather": self._weather,
            "calendar": self._calendar,
            "reminders": self._reminders,
            "todo": self._todo,
            "mail": self._mail,
            "feeds": self._feeds,
            "health": self._health,
        }
        sections = [Section(source) for source in chosen_sources(self._settings)]
        await asyncio.gather(*(self._guarded(each, fillers[each.source]) for each in sections))
        return sections

    async def _guarded(self, section: Section, fill: Filler, host: str = "") -> None:
        """One feed, named by its `host`, times out before its section, so the others are kept."""
        name, seconds = (f"{host}: ", SOURCE_SECONDS - 1) if host else ("", SOURCE_SECONDS)
        try:
            async with asyncio.timeout(seconds):
                await fill(section)
        except (LodgerError, ToolError) as error:
            section.failures.append(str(error) if host in str(error) else f"{name}{error}")
        except TimeoutError:
            section.failures.append(f"{name}No answer within {SOURCE_SECONDS} seconds.")
        except Exception as error:
            log.exception("The briefing's %s failed", section.source)
            section.failures.append(f"{name}lodger hit an error ({type(error).__name__}).")

    async def _weather(self, section: Section) -> None:
        from lodger.tools.briefing.weather import weather_today

        _require(self._settings.weather_place, "LODGER_WEATHER_PLACE")
        section.lines.append(f"{escaped(await weather_today(self._settings))} (Open-Meteo)")

    async def _calendar(self, section: Section) -> None:
        from lodger.tools.calendar.calendars import Calendars
        from lodger.tools.calendar.entries import entry_line

        _require(self._settings.calendar_url, "LODGER_CALENDAR_URL", "calendar")
        day = self._midnight, self._midnight + timedelta(days=1)
        entries, section.failures = await Calendars(self._settings).between(*day)
        section.lines = [escaped(entry_line(entry, self.now.date())) for entry in entries]
        section.otherwise = "Nothing today."

    async def _reminders(self, section: Section) -> None:
        coming = sorted(
            (datetime.fromisoformat(each.next), for_model(each).task)
            for each in self._planner.listed()
            if each.kind == "reminder" and each.next
        )
        today = [(due, task) for due, task in coming if due.date() <= self.now.date()]
        section.lines = [f"{due:%H:%M} {escaped(headline(task))}" for due, task in today]
        section.otherwise = "None today."
        if coming and not today:
            due, task = coming[0]
            section.otherwise += f" Next, on {due:%a} {due.day} {due:%b at %H:%M}: "
            section.otherwise += escaped(headline(task))

    async def _todo(self, section: Section) -> None:
        items = await in_background(lambda: open_items(self._settings))
        section.lines = [escaped(headline(item, 200)) for item in items]
        section.otherwise = "Nothing is open."

    async def _mail(self, section: Section) -> None:
        from lodger.tools.mail.mailbox import Mailbox

        _require(self._settings.imap_url, "LODGER_IMAP_URL", "mail")
        count, letters = await in_background(lambda: Mailbox(self._settings).unread(MOST_LETTERS))
        section.lines = [escaped(f"{e.sender.translate(_ROUND)}: {e.subject}") for e in letters]
        if count > len(letters):
            section.lines.append(f"And {count - len(letters):,} more unread.")
        section.otherwise = "Nothing is unread."

    async def _feeds(self, section: Section) -> None:
        _require(self._settings.feeds, "LODGER_FEEDS")
        parts = {address: Section("feeds") for address in self._settings.feeds}
        await asyncio.gather(*map(self._feed, parts, parts.values()))
        for part in parts.values():
            section.lines += part.lines
            section.failures += part.failures
        section.otherwise = "Nothing new."

    async def _feed(self, address: str, part: Section) -> None:
        from lodger.tools.briefing.news import fetch_feed, unshown

        host = urlsplit(address).hostname or address  # the rest may hold a private key

        async def fill(_: Section) -> None:
            feed = await fetch_feed(self._settings, address)
            name = escaped(headline(feed.title or host, 40))
            entries = unshown(self._planner.store, address, feed, self._turn_id)
            part.lines = [f"{name}: {_linked(e.title, e.link)}" for e in entries[:MOST_ENTRIES]]
            if more := entries[MOST_ENTRIES:]:
                part.lines.append(f"{name}: and {len(more)} more.")

        await self._guarded(part, fill, host)

    async def _health(self, section: Section) -> None:
        lines = await in_background(lambda: health_lines(self._settings))
        section.lines = [escaped(line) for line in lines]


def _require(value: object, variable: str, step: str = "briefing") -> None:
    if not value:
        raise ToolError(f"{variable} is not set. Run `lodger setup {step}`.")


def _linked(title: str, link: str) -> str:
    is_plain = escaped(title) == title and not set(title) & set("[]\\")
    if not (is_plain and link.startswith(("https://", "http://"))):
        return escaped(title)
    return f"[{title}]({quote(link, safe=':/?&=#%+,;@~')})"
