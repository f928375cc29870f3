"""WebDAV requests to the owner's server. Its password goes to no other site."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit
from xml.etree.ElementTree import Element, ParseError, fromstring

import httpx2

from lodger.tools.calendar.document import MOST_BYTES, CalendarError
from lodger.tools.web.fetch import (
    CONNECT_SECONDS,
    FETCH_SECONDS,
    MAX_REDIRECTS,
    USER_AGENT,
    read_body,
)

NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav", "a": "http://apple.com/ns/ical/"}
XMLNS = " ".join(f'xmlns:{short}="{name}"' for short, name in NAMES.items())
_SPREAD_OUT = (".icloud.com", ".icloud.com.cn")  # each account lives on one of many hosts
_NO_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")
_UNSURE = "It may have made the change all the same, so look before you try again."


@dataclass(frozen=True)
class DavReply:
    status: int
    url: httpx2.URL  # after redirects
    body: bytes


@dataclass(frozen=True)
class Resource:
    url: httpx2.URL
    properties: Element  # those that the server has

    def all(self, path: str) -> list[Element]:
        return self.properties.findall(path, NAMES)

    def text(self, path: str) -> str:
        return self.properties.findtext(path, "", NAMES).strip()

    def links(self, name: str) -> list[httpx2.URL]:
        return [self.url.join(a.text.strip()) for a in self.all(f"{name}/d:href") if a.text]


class DavSite:
    def __init__(self, address: str, password: str) -> None:
        parts = urlsplit(address)
        self.host, self.user = str(parts.hostname), unquote(parts.username or "")
        self._address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._password = unquote(parts.password or "") or password
        self.auth: httpx2.Auth = httpx2.BasicAuth(self.user, self._password)

    @property
    def url(self) -> httpx2.URL:
        return httpx2.URL(self._address)

    @asynccontextmanager
    async def session(self, changes: bool = False) -> AsyncIterator["DavSession"]:
        unsure = f" {_UNSURE}" if changes else " Try again later."
        try:
            async with (
                asyncio.timeout(FETCH_SECONDS),
                httpx2.AsyncClient(
                    headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"},
                    timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
                    trust_env=False,
                    transport=httpx2.AsyncHTTPTransport(),
                ) as client,
            ):
                yield DavSession(self, client)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            why = "its certificate is not valid" if "CERTIFICATE" in str(error) else "no connection"
            raise CalendarError(
                f"Can't reach the calendar at {self.host}: {why}. Check the server and the address."
            ) from None
        except TimeoutError:
            raise CalendarError(f"{self.host} took too long to answer.{unsure}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ParseError):
            raise CalendarError(f"{self.host} sent a broken reply.{unsure}") from None

    def own(self, url: httpx2.URL) -> httpx2.URL:
        """The address to use for one that the server gave, if it may have the password."""
        home, url = self.url, url.copy_with(userinfo=b"")
        if (url.host, url.port) == (home.host, home.port) and url.scheme in ("http", "https"):
            # A server behind a proxy often names itself with http.
            return url.copy_with(scheme="https") if home.scheme == "https" else url
        family = next((end for end in _SPREAD_OUT if home.host.endswith(end)), f".{home.host}")
        if url.scheme == "https" and not url.port and f".{url.host}".endswith(family):
            return url
        raise CalendarError(
            f"{self.host} points to another site, {url.netloc.decode()[:100]}, which gets no "
            "password. If that site is yours, put its address in LODGER_CALENDAR_URL.",
            untrusted=True,
        )

    def takes_up(self, challenge: str) -> bool:
        """Whether there is a new way to log in."""
        if "digest" not in challenge.lower() or isinstance(self.auth, httpx2.DigestAuth):
            return False
        self.auth = httpx2.DigestAuth(self.user, self._password)
        return True

    def refusal(self) -> CalendarError:
        if not self._password:
            return CalendarError(f"{self.host} needs a password. Set LODGER_CALENDAR_PASSWORD.")
        return CalendarError(
            f"{self.host} refused the user or the password. Check LODGER_CALENDAR_PASSWORD; "
            "many services need an app password."
        )


@dataclass(frozen=True)
class DavSession:
    site: DavSite
    client: httpx2.AsyncClient

    async def send(
        self, method: str, url: httpx2.URL, headers: Mapping[str, str], body: bytes = b""
    ) -> DavReply:
        site = self.site
        for _ in range(MAX_REDIRECTS + 2):
            url = site.own(url)
            async with self.client.stream(
                method, url, headers=headers, content=body, auth=site.auth
            ) as response:
                if response.has_redirect_location:
                    url = url.join(response.headers["location"])
                elif response.status_code != 401:
                    data, is_cut = await read_body(response, MOST_BYTES)
                    if is_cut:
                        raise CalendarError(f"{site.host} sent too much. Ask for fewer days.")
                    return DavReply(response.status_code, url, data)
                elif not site.takes_up(response.headers.get("www-authenticate", "")):
                    raise site.refusal()
        raise CalendarError(f"{site.host} redirects without end. Check the calendar's address.")

    async def query(self, method: str, url: httpx2.URL, depth: int, xml: str) -> DavReply:
        headers = {"Depth": str(depth), "Content-Type": "application/xml; charset=utf-8"}
        return await self.send(method, url, headers, f'<?xml version="1.0"?>{xml}'.encode())


def resources(reply: DavReply) -> list[Resource]:
    # Servers pass on an event's control characters, one of which would spoil the whole reply.
    root = fromstring(_NO_XML.sub(b" ", reply.body).lstrip())
    if root.tag != "{DAV:}multistatus":
        raise ParseError("no multistatus")
    found = []
    for response in root.iterfind("d:response", NAMES):
        properties = Element("prop")
        for group in response.iterfind("d:propstat", NAMES):
            if " 200" in group.findtext("d:status", " 200", NAMES):
                properties.extend(group.findall("d:prop/*", NAMES))
        url = reply.url.join(response.findtext("d:href", "", NAMES).strip())
        found.append(Resource(url, properties))
    return found
