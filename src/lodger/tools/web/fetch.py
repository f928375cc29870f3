"""Downloads a page within limits, checking the address at every redirect."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass

import httpx2

from lodger import __version__
from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.tools.threads import in_background
from lodger.tools.web.addresses import (
    Resolver,
    WebError,
    check_offline,
    checked_addresses,
    resolve,
)
from lodger.tools.web.bodies import FetchedPage
from lodger.tools.web.readable import readable

MAX_URL_CHARS = 4000
MAX_PAGE_BYTES = 2_000_000  # after decompression
MAX_PDF_BYTES = 20_000_000
MAX_REDIRECTS = 5
FETCH_SECONDS = 30
CONNECT_SECONDS = 8
USER_AGENT = f"Mozilla/5.0 (compatible; lodger/{__version__})"
_HEADERS = {
    "User-Agent": USER_AGENT,
    "Accept": "text/html,application/xhtml+xml,text/*;q=0.9,*/*;q=0.5",
    "Accept-Encoding": "gzip",
}


def parse_url(text: str) -> httpx2.URL:
    if len(text) > MAX_URL_CHARS:
        raise UsageError(f"The address is over {MAX_URL_CHARS:,} characters. Give a shorter one.")
    text = text.strip().strip("<>\"'`")
    has_scheme = re.match(r"[a-z][a-z\d+.-]*:(?!\d+(/|$))", text, re.IGNORECASE)
    try:
        url = httpx2.URL(text if has_scheme else f"https://{text.removeprefix('//')}")
        usable = url.scheme in ("http", "https") and 0 < (url.port or 1) < 65536
        usable = usable and bool(url.host and re.fullmatch(r"[\w.:-]+", host_of(url)))
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise UsageError(
            "That is not a web address. Give one that starts with http:// or https://."
        )
    if url.userinfo:
        raise UsageError("An address with a user name or password is not fetched. Leave them out.")
    return url


def host_of(url: httpx2.URL) -> str:
    return url.raw_host.decode("ascii").lower().rstrip(".")


async def read_body(response: httpx2.Response, most: int) -> tuple[bytes, bool]:
    """The first `most` bytes after decompression, and whether there were more."""
    body = bytearray()
    async with aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            if len(body) > most or response.num_bytes_downloaded > most * 2:
                return bytes(body[:most]), True
    return bytes(body), False


def _new_transport(secure: bool) -> httpx2.AsyncBaseTransport:
    # A proxy would look the name up again, so none is used. Loading certificates is slow.
    return httpx2.AsyncHTTPTransport(verify=secure)


@dataclass(frozen=True)
class Fetcher:
    allowed: Sequence[str] = ()
    resolver: Resolver = resolve
    transport: Callable[[bool], httpx2.AsyncBaseTransport] = _new_transport
    seconds: float = FETCH_SECONDS
    offline: bool = False

    async def text(self, url: httpx2.URL, stay_on_host: bool = False) -> str:
        page = await self.download(url, stay_on_host)
        text = await in_background(lambda: readable(page))
        return f"{text}\n[Only the first {len(page.body):,} bytes were read.]" if page.cut else text

    async def download(
        self, url: httpx2.URL, stay_on_host: bool = False, most: int = MAX_PAGE_BYTES
    ) -> FetchedPage:
        trail = [url]
        try:
            async with asyncio.timeout(self.seconds):
                while isinstance(found := await self._visit(trail[-1], most), httpx2.URL):
                    trail.append(found)
                    _check_redirect(trail, stay_on_host)
                return found
        except WebError as error:
            failure = error
        except (TimeoutError, httpx2.TimeoutException):
            failure = WebError(f"{host_of(trail[-1])} took too long to answer. Try again later.")
        except httpx2.ConnectError as error:
            why = "its certificate is not valid" if "CERTIFICATE" in str(error) else "no connection"
            failure = WebError(f"Can't reach {host_of(trail[-1])}: {why}.")
        except httpx2.HTTPError:
            failure = WebError(f"{host_of(trail[-1])} sent a broken reply.")
        failure.untrusted = len(trail) > 1
        raise failure

    async def addresses(self, url: httpx2.URL) -> list[str]:
        """Those of its host, if they may be reached."""
        port = url.port or (443 if url.scheme == "https" else 80)
        if self.offline:
            check_offline(host_of(url), port, self.allowed)
        return await checked_addresses(host_of(url), port, self.allowed, self.resolver)

    async def _visit(self, url: httpx2.URL, most: int) -> FetchedPage | httpx2.URL:
        """The page, or where it has moved."""
        addresses = await self.addresses(url)
        async with self.transport(url.scheme == "https") as transport:
            response = await pinned_request(transport, url, addresses)
            try:
                if response.has_redirect_location:
                    return _destination(url, response.headers["location"])
                if not response.is_success:
                    code = response.status_code
                    reason = httpx2.codes.get_reason_phrase(code)
                    raise WebError(f"{host_of(url)} answered {code} {reason}".strip() + ".")
                if response.headers.get("content-encoding", "").count(","):
                    raise httpx2.DecodingError("compressed more than once")
                media_type = response.headers.get("content-type", "").partition(";")[0]
                media_type = media_type.strip().lower()
                is_pdf = media_type == "application/pdf" or url.path.lower().endswith(".pdf")
                body, cut = await read_body(response, MAX_PDF_BYTES if is_pdf else most)
            finally:
                await response.aclose()
        return FetchedPage(str(url), body, media_type, response.charset_encoding, cut)


def own_fetcher(settings: Settings, url: httpx2.URL) -> Fetcher:
    """For an address in the settings, which may be a private one, unless lodger is offline."""
    port = url.port or (443 if url.scheme == "https" else 80)
    host = f"[{host_of(url)}]" if ":" in host_of(url) else host_of(url)
    own = () if settings.offline else (f"{host}:{port}",)
    return Fetcher((*settings.fetch_allow, *own), offline=settings.offline)


async def pinned_request(
    transport: httpx2.AsyncBaseTransport,
    url: httpx2.URL,
    addresses: list[str],
    headers: Mapping[str, str] = _HEADERS,
    body: bytes | None = None,
) -> httpx2.Response:
    """Connects to an address that was checked; the name serves only for `Host` and TLS."""
    request = httpx2.Request(
        "GET" if body is None else "POST",
        url.copy_with(host=addresses[0], fragment=None),
        headers={"Host": url.netloc.decode("ascii"), **headers},
        content=body,
        extensions={"sni_hostname": host_of(url), "timeout": {"connect": CONNECT_SECONDS}},
    )
    try:
        return await transport.handle_async_request(request)
    except (httpx2.ConnectError, httpx2.ConnectTimeout):
        if len(addresses) == 1:
            raise
        return await pinned_request(transport, url, addresses[1:], headers, body)


def _destination(url: httpx2.URL, location: str) -> httpx2.URL:
    try:
        return parse_url(str(url.join(location)))
    except (UsageError, httpx2.InvalidURL, ValueError):
        raise WebError(f"{host_of(url)} redirects to something that is no web page.") from None


def _check_redirect(trail: list[httpx2.URL], stay_on_host: bool) -> None:
    if len(trail) > MAX_REDIRECTS + 1:
        raise WebError(f"{host_of(trail[0])} redirects more than {MAX_REDIRECTS} times.")
    first, last = (host_of(url).removeprefix("www.") for url in (trail[0], trail[-1]))
    if stay_on_host and first != last:
        raise WebError(f"The page has moved to another site. To read it, fetch {trail[-1]}")
