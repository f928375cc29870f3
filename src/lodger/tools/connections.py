"""The owner's own services that lodger can be connected to, and a trial of each."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from lodger.config import Settings
from lodger.core.errors import LodgerError, ToolError, UsageError
from lodger.core.secrets import Redactor

TRIAL_SECONDS = 45


class ConnectionStatus(Struct, frozen=True):
    """`text` says what was found, what is wrong, or how to set it up. Its JSON names are public."""

    name: str
    state: Literal["ok", "failed", "off"]
    text: str


@dataclass(frozen=True)
class Connection:
    name: str
    step: str  # of `lodger setup`
    is_set: Callable[[Settings], object]
    check: Callable[[Settings], Awaitable[str]]  # says what it found

    async def status(self, settings: Settings) -> ConnectionStatus:
        if not self.is_set(settings):
            return ConnectionStatus(self.name, "off", f"Run `lodger setup {self.step}` to add it.")
        redact = Redactor(settings.secrets)
        try:
            async with asyncio.timeout(TRIAL_SECONDS):
                return ConnectionStatus(self.name, "ok", redact(await self.check(settings)))
        except (LodgerError, ToolError) as error:
            return ConnectionStatus(self.name, "failed", redact(str(error)))
        except TimeoutError:
            return ConnectionStatus(self.name, "failed", f"No answer in {TRIAL_SECONDS} seconds.")


async def statuses(settings: Settings) -> list[ConnectionStatus]:
    return await asyncio.gather(*(each.status(settings) for each in CONNECTIONS.values()))


async def _mail(settings: Settings) -> str:
    from lodger.tools.mail.checking import check_mail

    return await check_mail(settings)


async def _calendar(settings: Settings) -> str:
    from lodger.tools.calendar.checking import check_calendars

    return await check_calendars(settings)


async def _weather(settings: Settings) -> str:
    from lodger.tools.briefing.weather import weather_today

    return await weather_today(settings)


async def _feeds(settings: Settings) -> str:
    from lodger.tools.briefing.news import fetch_feed

    async def title(address: str) -> str:
        host = urlsplit(address).hostname or address
        try:
            return (await fetch_feed(settings, address)).title or host
        except LodgerError as error:
            raise UsageError(f"{host}: {error} Check LODGER_FEEDS.") from None

    return ", ".join(await asyncio.gather(*map(title, settings.feeds)))


async def _todo(settings: Settings) -> str:
    from lodger.tools.briefing.todo import open_items

    return f"{len(await asyncio.to_thread(open_items, settings))} open in {settings.todo_file}"


CONNECTIONS = {
    each.name: each
    for each in (
        Connection("mail", "mail", lambda s: s.imap_url or s.smtp_url, _mail),
        Connection("calendar", "calendar", lambda s: s.calendar_url, _calendar),
        Connection("weather", "briefing", lambda s: s.weather_place, _weather),
        Connection("feeds", "briefing", lambda s: s.feeds, _feeds),
        Connection("todo", "briefing", lambda s: s.todo_file, _todo),
    )
}
