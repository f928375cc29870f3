"""HTTP to one model server. A reply in JSON, NDJSON or SSE becomes one stream of objects."""

import asyncio
import base64
import json
import math
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx2
import msgspec

from lodger import __version__
from lodger.core.hosts import proxy_for
from lodger.core.messages import Json
from lodger.core.text import to_json
from lodger.providers.endpoint import Endpoint
from lodger.providers.faults import ServerError, WireError, broken, key_fix, unreachable

MAX_REPLY_BYTES = 64 * 2**20
CONNECT_SECONDS = 5
LOOKUP_SECONDS = 10
DRAIN_SECONDS = 0.2
ANTHROPIC_VERSION = "2023-06-01"
DONE: Json = {}  # stands for `data: [DONE]`, and is compared by identity


class ModelClient:
    def __init__(self, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        self.endpoint = endpoint
        self._env = env
        self._transport: httpx2.AsyncHTTPTransport | None = None

    async def fetch(
        self, path: str, body: Json | None = None, wait: float = LOOKUP_SECONDS
    ) -> Json:
        """A quick question about the server or its models."""
        async with aclosing(self.objects(path, body, wait)) as objects:
            found = [item async for item in objects]
        if not found or found[0].get("error"):
            raise ServerError(found[0] if found else "an empty reply")
        return found[0]

    async def objects(self, path: str, body: Json | None, wait: float) -> AsyncGenerator[Json]:
        """Raises `ServerError` or `WireError`. `wait` is the longest silence, in seconds."""
        with self._worded_failures(wait):
            response = await self._send(path, body, wait)
            try:
                if response.status_code != 200:
                    raise await _complaint(response)
                async with aclosing(self._read(response, wait)) as items:
                    async for item in items:
                        yield item
            finally:
                await response.aclose()

    async def aclose(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.aclose()

    async def _send(self, path: str, body: Json | None, wait: float) -> httpx2.Response:
        endpoint = self.endpoint
        if endpoint.provider.needs_key and endpoint.official and not endpoint.key:
            raise WireError("auth", f"{endpoint.name} needs a key. {key_fix(endpoint)}")
        query = urlsplit(endpoint.url).query
        request = httpx2.Request(
            "GET" if body is None else "POST",
            endpoint.address + path + (f"{'&' if '?' in path else '?'}{query}" if query else ""),
            headers=_headers(endpoint),
            content=None if body is None else to_json(body).encode(),
            extensions={"timeout": {"connect": CONNECT_SECONDS, "read": wait, "write": wait}},
        )
        # The bare transport follows no redirect, so a key goes nowhere else.
        self._transport = self._transport or httpx2.AsyncHTTPTransport(
            verify=endpoint.url.startswith("https:"),  # loading certificates is slow
            proxy=_proxy(endpoint, self._env),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        )
        return await self._transport.handle_async_request(request)

    async def _read(self, response: httpx2.Response, wait: float) -> AsyncGenerator[Json]:
        splitter, size, heard = Splitter(), 0, time.monotonic()
        chunks = response.aiter_bytes()
        async for chunk in chunks:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise WireError(
                    "refused",
                    f"{self.endpoint.name} sent a reply of over {MAX_REPLY_BYTES >> 20} MiB. "
                    "Check the server.",
                )
            for item in splitter.feed(chunk):
                yield item
                heard = time.monotonic()
                if item is DONE or item.get("done") is True or item.get("type") == "message_stop":
                    # Reading to the end frees the connection, but a server may keep it open.
                    with suppress(TimeoutError, httpx2.HTTPError):
                        async with asyncio.timeout(DRAIN_SECONDS):
                            async for _ in chunks:
                                pass
                    return
            if time.monotonic() - heard > wait:  # keep-alive comments are not progress
                raise httpx2.ReadTimeout("only comments")
        for item in splitter.close():
            yield item

    @contextmanager
    def _worded_failures(self, wait: float) -> Iterator[None]:
        endpoint = self.endpoint
        try:
            yield
        except httpx2.ConnectTimeout:
            error = unreachable(endpoint, "no answer")
            error.attempts = 2
            raise error from None
        except (httpx2.ConnectError, httpx2.ProxyError, httpx2.InvalidURL) as error:
            why = "connection refused" if "attempts failed" in str(error) else str(error)
            raise unreachable(endpoint, why or "connection failed") from None
        except httpx2.TimeoutException:
            raise WireError(
                "unreachable",
                f"{endpoint.name} said nothing for {wait:g} s. "
                "Raise LODGER_MODEL_TIMEOUT, or choose a smaller model.",
            ) from None
        except (httpx2.HTTPError, OSError):
            raise broken(endpoint, "broke off its reply") from None
        except GarbledError:
            fix = f"Check that {endpoint.url_source} is the address of its API"
            raise broken(endpoint, f"sent a reply that is not JSON. {fix}") from None


class GarbledError(Exception):
    pass


class Splitter:
    """Goes by the bytes, since servers mislabel replies and ignore `stream` both ways."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []  # an SSE event that spans lines
        self._document: list[bytes] = []  # JSON that spans lines

    def feed(self, chunk: bytes) -> Iterator[Json]:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            line, self._line = bytes(self._line + end), bytearray()
            yield from self._take(line.strip().removeprefix(b"\xef\xbb\xbf"))
        self._line += rest

    def close(self) -> Iterator[Json]:
        yield from self.feed(b"\n\n")
        if self._document:
            item = decode(b"\n".join(self._document))
            if not isinstance(item, dict | list):
                raise GarbledError
            yield item if isinstance(item, dict) else {"data": item}

    def _take(self, line: bytes) -> Iterator[Json]:
        if self._document:
            self._document.append(line)
        elif line.startswith(b"data:"):
            self._data.append(line[5:].strip())
            if self._data == [b"[DONE]"]:
                self._data = []
                yield DONE
            elif len(self._data) == 1 and isinstance(item := decode(self._data[0]), dict):
                self._data = []
                yield item
        elif not line:
            data, self._data = b"\n".join(self._data), []
            if isinstance(item := data and decode(data), dict):
                yield item
            elif data.startswith(b"{"):  # skipping it would drop a piece of the reply unseen
                raise GarbledError
        elif line.startswith(b"error:"):  # older llama.cpp
            yield {"error": decode(line[6:]) or line[6:].decode(errors="replace")}
        elif not line.startswith((b":", b"event:", b"id:", b"retry:")):
            if isinstance(item := decode(line), dict):
                yield item
            else:
                self._document.append(line)


def decode(data: bytes) -> Any:
    """The JSON value, or None."""
    with suppress(ValueError, msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(data)
    with suppress(ValueError, RecursionError):  # half a surrogate pair, bad UTF-8, -Infinity
        return json.loads(data.decode(errors="replace"), strict=False)
    return None


async def _complaint(response: httpx2.Response) -> ServerError:
    data = bytearray()
    with suppress(httpx2.HTTPError):
        async for chunk in response.aiter_bytes():
            data += chunk
            if len(data) > MAX_REPLY_BYTES:
                break
    body = decode(bytes(data)) or data.decode(errors="replace")
    if response.is_redirect:
        body = f"moved to {response.headers.get('location', 'another address')}"
    return ServerError(body, response.status_code, _retry_after(response.headers))


def _retry_after(headers: httpx2.Headers) -> float | None:
    from email.utils import parsedate_to_datetime

    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value)) if math.isfinite(float(value)) else None
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _headers(endpoint: Endpoint) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "User-Agent": f"lodger/{__version__}"}
    parts = urlsplit(endpoint.url)
    if parts.username:
        pair = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    if endpoint.provider.wire == "anthropic":
        headers |= {"x-api-key": endpoint.key, "anthropic-version": ANTHROPIC_VERSION}
    elif endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    return headers


def _proxy(endpoint: Endpoint, env: Mapping[str, str]) -> str | None:
    proxy = proxy_for(endpoint.url, env)
    if proxy and proxy.startswith("socks"):
        fix = "Set HTTPS_PROXY to an http:// proxy, or list the host in NO_PROXY."
        raise WireError("unreachable", f"Can't reach {endpoint.name} by a SOCKS proxy. {fix}")
    return proxy
