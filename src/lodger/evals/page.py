"""The web page of an errand, served on loopback."""

import asyncio
import html
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass


@dataclass
class Page:
    text: str
    address: str = ""  # `HOST:PORT`, at which every path gives it

    @property
    def url(self) -> str:
        return f"http://{self.address}/page"


@asynccontextmanager
async def served(text: str) -> AsyncIterator[Page]:
    page = Page(text)

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            await reader.readuntil(b"\r\n\r\n")
            main = f"<main><p>{html.escape(page.text)}</p></main>"
            body = f"<!doctype html><html><body>{main}</body></html>".encode()
            head = (
                "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n"
                f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
            )
            writer.write(head.encode() + body)
            await writer.drain()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        page.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield page
