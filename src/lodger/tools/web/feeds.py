"""Reads RSS and Atom."""

import calendar
import html
import io
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from lodger.core.record import headline
from lodger.core.text import one_line, storable
from lodger.tools.web.addresses import WebError
from lodger.tools.web.bodies import FetchedPage, decode_page

MOST_ENTRIES = 500
MOST_LISTED = 30
SUMMARY_CHARS = 240

_ROOT = re.compile(r"<(?![?!])([\w.:-]+)")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_TAG = re.compile(r"<[^<>]*>")


@dataclass(frozen=True)
class FeedEntry:
    id: str
    title: str
    link: str
    published: float | None
    summary: str

    @property
    def text(self) -> str:
        day = f" ({datetime.fromtimestamp(self.published, UTC):%Y-%m-%d})" if self.published else ""
        return "\n".join(filter(None, [self.title + day, self.link, self.summary]))


@dataclass(frozen=True)
class Feed:
    title: str
    entries: list[FeedEntry]  # newest first

    @property
    def text(self) -> str:
        listed = [f"{n}. {entry.text}" for n, entry in enumerate(self.entries[:MOST_LISTED], 1)]
        if older := self.entries[MOST_LISTED:]:
            listed.append(f"And {len(older)} older entries.")
        return "\n\n".join(filter(None, [self.title, *(listed or ["The feed has no entries."])]))


def is_feed(body: bytes) -> bool:
    """By its root element, since servers send feeds under every media type."""
    head = body[:4096].replace(b"\0", b"").decode("latin-1")
    root = _ROOT.search(_COMMENT.sub("", head))
    return root is not None and root[1].rpartition(":")[2].lower() in ("rss", "feed", "rdf")


def read_feed(page: FetchedPage) -> Feed:
    import feedparser

    if not is_feed(page.body):
        raise WebError("That address holds no RSS or Atom feed. Give the feed's own address.")
    headers = {"content-location": page.url, "content-type": "application/xml; charset=utf-8"}
    body = storable(decode_page(page.body, page.charset)).strip().encode()
    # Given bytes or text, the library would take them for a file's name or an address.
    parsed = feedparser.parse(io.BytesIO(body), response_headers=headers)
    entries = [_entry(each) for each in parsed.entries]
    if all(entry.published for entry in entries):
        entries.sort(key=lambda entry: -(entry.published or 0))
    return Feed(_line(parsed.feed, "title", 100), entries[:MOST_ENTRIES])


def _entry(parsed: Any) -> FeedEntry:
    summary, link = _line(parsed, "summary", SUMMARY_CHARS), _line(parsed, "link", 500)
    title = _line(parsed, "title", 200) or headline(summary) or "(No title.)"
    moment = parsed.get("published_parsed") or dict(parsed).get("updated_parsed")
    published = calendar.timegm(moment) if moment and 1970 < moment.tm_year < 9999 else None
    name = storable(parsed.get("id") or f"{link} {title}")
    return FeedEntry(name, title, link, published, "" if summary == title else summary)


def _line(parsed: Any, name: str, width: int) -> str:
    text = parsed.get(name) or ""
    if "html" in parsed.get(f"{name}_detail", {}).get("type", ""):
        text = html.unescape(_TAG.sub(" ", text))
    return one_line(text, width)
