"""All that a reader would see of an HTML mail. The web's reader keeps only a page's article."""

import re
from html.parser import HTMLParser

_UNSEEN = {"script", "style", "template", "title", "svg"}
_CELLS = {"td", "th"}
_BLOCKS = {"p", "div", "br", "li", "tr", "table", "pre", "blockquote", "hr", "dt", "dd", "section"}
_BLOCKS |= {f"h{level}" for level in range(1, 7)}
_FILLERS = re.compile("[\u00ad\u034f\u200b\ufeff]|(?<!\\w)\u200c")  # they pad a preview line
LONGEST_LINK = 100  # characters; a longer one is for tracking, and costs many tokens


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen = self._link = ""
        self._link_start = 0
        self._is_verbatim = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen = self._unseen or tag
        elif tag == "a":
            self._link, self._link_start = dict(attrs).get("href") or "", len(self.parts)
        self._is_verbatim |= tag == "pre"
        self.parts.append("\n" if tag in _BLOCKS else " " if tag in _CELLS else "")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._unseen:
            self._unseen = ""
        elif tag == "a":
            link, self._link = self._link, ""
            if link.startswith("http") and len(link) <= LONGEST_LINK:
                words = "".join(self.parts[self._link_start :]).strip()
                self.parts.append(f" ({link})" if words and link.rstrip("/") not in words else "")
        self._is_verbatim &= tag != "pre"
        self.parts.append("\n" if tag in _BLOCKS else "")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.parts.append(data if self._is_verbatim else data.replace("\n", " "))


def html_text(html: str) -> str:
    reader = _Reader()
    reader.feed(
        html.replace("<![", "<!")
    )  # the parser fails on marked sections that it doesn't know
    reader.close()
    lines = _FILLERS.sub("", "".join(reader.parts)).split("\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
