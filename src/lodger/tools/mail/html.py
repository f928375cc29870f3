"""All that a reader would see of an HTML mail. The web's reader keeps only a page's article."""

import re
from collections.abc import Mapping

# The standard library's parser takes a minute over 60 kB of unclosed tags.
from lxml import etree  # type: ignore[import-untyped]

_UNSEEN = {"script", "style", "template", "title", "svg"}
_CELLS = {"td", "th"}
_BLOCKS = {"p", "div", "br", "li", "tr", "table", "pre", "blockquote", "hr", "dt", "dd", "section"}
_BLOCKS |= {f"h{level}" for level in range(1, 7)}
_FILLERS = re.compile("[\u00ad\u034f\u200b\ufeff]|(?<!\\w)\u200c")  # they pad a preview line
LONGEST_LINK = 100  # characters; a longer one is for tracking, and costs many tokens


class _TextCollector:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._unseen = self._link = ""
        self._link_start = 0
        self._is_verbatim = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in _UNSEEN:
            self._unseen = self._unseen or tag
        elif tag == "a":
            self._link, self._link_start = attributes.get("href", ""), len(self._parts)
        self._is_verbatim |= tag == "pre"
        self._parts.append("\n" if tag in _BLOCKS else " " if tag in _CELLS else "")

    def end(self, tag: str) -> None:
        if tag == self._unseen:
            self._unseen = ""
        elif tag == "a":
            link, self._link = self._link, ""
            if link.startswith("http") and len(link) <= LONGEST_LINK:
                words = "".join(self._parts[self._link_start :]).strip()
                self._parts.append(f" ({link})" if words and link.rstrip("/") not in words else "")
        self._is_verbatim &= tag != "pre"
        self._parts.append("\n" if tag in _BLOCKS else "")

    def data(self, data: str) -> None:
        if not self._unseen:
            self._parts.append(data if self._is_verbatim else data.replace("\n", " "))

    def close(self) -> str:
        lines = _FILLERS.sub("", "".join(self._parts)).split("\n")
        return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def html_text(html: str) -> str:
    parser = etree.HTMLParser(target=_TextCollector(), encoding="utf-8", huge_tree=True)
    parser.feed(html.encode(errors="replace") or b" ")
    return str(parser.close())
