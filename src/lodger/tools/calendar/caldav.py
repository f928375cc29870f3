"""Finds a server's calendars, reads their events, and writes on condition that nothing changed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote

import httpx2

from lodger.core.text import one_line
from lodger.tools.calendar.dav import XMLNS, DavSession, DavSite, Resource, resources
from lodger.tools.calendar.document import EMPTY, CalendarDocument, CalendarError, Events, value_of
from lodger.tools.calendar.shelves import CHANGED, Item, Shelf
from lodger.tools.threads import in_background

_DESCRIBE = f"""<d:propfind {XMLNS}><d:prop><d:resourcetype/><d:displayname/>
<d:current-user-principal/><d:current-user-privilege-set/><c:calendar-home-set/>
<c:calendar-user-address-set/><c:supported-calendar-component-set/><a:calendar-order/>
</d:prop></d:propfind>"""
_EVENTS = f"""<c:calendar-query {XMLNS}><d:prop><d:getetag/><c:calendar-data/></d:prop><c:filter>
<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT">
<c:time-range start="{{:%Y%m%dT%H%M%SZ}}" end="{{:%Y%m%dT%H%M%SZ}}"/>
</c:comp-filter></c:comp-filter></c:filter></c:calendar-query>"""
_MAY_WRITE = ("all", "write", "write-content", "bind")


@dataclass(frozen=True)
class Collection:
    site: DavSite
    url: httpx2.URL

    async def add(self, new: Events, zones: Sequence[str]) -> None:
        data = CalendarDocument(EMPTY).replaced((), new, zones)
        url = self.url.join(f"{value_of(new[0], 'UID')}.ics")
        await self._change(url, {"If-None-Match": "*"}, data)

    async def replace(self, item: Item, old: Events, new: Events, zones: Sequence[str]) -> None:
        if not item.etag:
            raise CalendarError(
                f"{self.site.host} doesn't say when an event changes, so I can't safely change it."
            )
        data = item.document.replaced(old, new, zones) if new or item.document.count > 1 else None
        # The tag is from the XML. A proxy that compresses spoils the one in a header.
        await self._change(httpx2.URL(item.url), {"If-Match": item.etag}, data)

    async def _change(self, url: httpx2.URL, headers: dict[str, str], data: bytes | None) -> None:
        async with self.site.session(changes=True) as session:
            if data is None:
                reply = await session.send("DELETE", url, headers)
            else:
                headers |= {"Content-Type": "text/calendar; charset=utf-8"}
                reply = await session.send("PUT", url, headers, re.sub(b"\r?\n", b"\r\n", data))
        if reply.status in (404, 412) and "If-Match" in headers:
            raise CalendarError(CHANGED)
        if reply.status not in (200, 201, 204):
            fix = "You may only read that calendar." if reply.status == 403 else "See its log."
            raise CalendarError(f"{self.site.host} refused the change ({reply.status}). {fix}")


async def server_shelves(site: DavSite, start: datetime, end: datetime) -> list[Shelf]:
    async with site.session() as session:
        found, addresses = await _discover(session)
        calendars = sorted(filter(_holds_events, found), key=_rank)
        if not calendars:
            raise CalendarError(f"{site.host} has no calendar for {site.user}. Create one there.")
        shelves = [await _read(session, calendar, start, end) for calendar in calendars]
    for shelf in shelves:
        shelf.addresses = frozenset({site.user.lower(), *addresses})
    return shelves


async def _discover(session: DavSession) -> tuple[list[Resource], list[str]]:
    """From a calendar, a folder of them, a principal or the server's root."""
    site = session.site
    here = await _describe(session, site.url)
    if not any(_holds_events(each) or each.links("d:current-user-principal") for each in here):
        here = await _describe(session, site.url.join("/.well-known/caldav")) or here
    if not here:
        raise _nothing_there(site)
    principal = here[0]
    if not principal.links("c:calendar-home-set"):
        for url in principal.links("d:current-user-principal")[:1]:
            principal = next(iter(await _describe(session, url)), principal)
    named = principal.all("c:calendar-user-address-set/d:href")
    addresses = [(each.text or "").lower().removeprefix("mailto:") for each in named]
    if _holds_events(here[0]):
        return here[:1], addresses
    homes = principal.links("c:calendar-home-set") or [here[0].url]
    return [each for home in homes for each in await _describe(session, home, 1)], addresses


async def _describe(session: DavSession, url: httpx2.URL, depth: int = 0) -> list[Resource]:
    reply = await session.query("PROPFIND", url, depth, _DESCRIBE)
    if reply.status == 429 or (reply.status >= 500 and reply.status != 501):
        raise CalendarError(f"{session.site.host} answered {reply.status}. Try again later.")
    if reply.status == 404 and url == session.site.url and url.path != "/":
        raise _nothing_there(session.site)  # a mistyped calendar must not become another one
    return resources(reply) if reply.status == 207 else []


def _nothing_there(site: DavSite) -> CalendarError:
    return CalendarError(
        f"{site.host} has no CalDAV calendar at that address. Check LODGER_CALENDAR_URL."
    )


async def _read(session: DavSession, calendar: Resource, start: datetime, end: datetime) -> Shelf:
    url = calendar.url.copy_with(raw_path=calendar.url.raw_path.rstrip(b"/") + b"/")
    rights = "d:current-user-privilege-set/d:privilege"
    is_writable = not calendar.all(rights) or any(
        calendar.all(f"{rights}/d:{r}") for r in _MAY_WRITE
    )
    writer = Collection(session.site, url) if is_writable else None
    shelf = Shelf(_name(calendar), unquote(str(url)), writer)
    query = _EVENTS.format(start.astimezone(UTC), end.astimezone(UTC))
    reply = await session.query("REPORT", url, 1, query)
    if reply.status == 207:
        found = [r for r in resources(reply) if r.url.path.rstrip("/") != url.path.rstrip("/")]
        shelf.items = await in_background(lambda: [_item(each) for each in found])
        if all(item.document.count for item in shelf.items):
            return shelf
    how = "held some events back" if reply.status == 207 else f"answered {reply.status}"
    message = f"Can't read all of {shelf.name}: {session.site.host} {how}."
    shelf.failure = CalendarError(message, untrusted=True)
    return shelf


def _item(resource: Resource) -> Item:
    document = CalendarDocument(f"{resource.text('c:calendar-data')}\n".encode())
    return Item(document, str(resource.url), resource.text("d:getetag"))


def _holds_events(resource: Resource) -> bool:
    kinds = [each.get("name") for each in resource.all("c:supported-calendar-component-set/*")]
    return bool(resource.all("d:resourcetype/c:calendar")) and (not kinds or "VEVENT" in kinds)


def _name(calendar: Resource) -> str:
    return one_line(
        calendar.text("d:displayname") or calendar.url.path.strip("/").split("/")[-1], 60
    )


def _rank(calendar: Resource) -> tuple[float, str]:
    """As the owner's apps order them."""
    order = calendar.text("a:calendar-order")[:9]
    return int(order) if order.isdecimal() else float("inf"), _name(calendar).casefold()
