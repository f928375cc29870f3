"""What the sender of a message typed, apart from what their client added."""

import re
from html.parser import HTMLParser
from urllib.parse import unquote

from lodger.channels.matrix.events import Content
from lodger.service.commands import COMMANDS

PILL = "https://matrix.to/#/"
# Older clients put the message that is replied to in front, and it is not the sender's own.
_QUOTED_REPLY = re.compile(r"\A> (?:\* )?<@.*(?:\n>.*)*\n*")


def words_of(content: Content) -> str:
    """A link's hidden address follows its words."""
    text = content.body
    if content.relation.in_reply_to.event_id:
        text = _QUOTED_REPLY.sub("", text)
    for label, address in _links(content):
        if not address.startswith(PILL) and address not in text:
            text = text.replace(label, f"{label} ({address})", 1) if label else text
    return text


def mentions(content: Content, user_id: str) -> bool:
    if content.mentions and user_id in content.mentions.user_ids:
        return True
    return bool(_pills(content, user_id) or re.search(_whole(user_id), words_of(content)))


def without_mention(text: str, content: Content, user_id: str, name: str) -> str:
    """A mention that opens or ends the message goes. One inside it is part of the sentence."""
    names = [user_id, *_pills(content, user_id), *([name] if mentions(content, user_id) else [])]
    spelt = "|".join(_whole(each) for each in sorted(filter(None, names), key=len, reverse=True))
    mention = rf"(?:\[(?:{spelt})\]\({re.escape(PILL)}\S+\)|@??(?:{spelt}))"
    text, opened = re.subn(rf"\A\s*{mention}[:,]?\s*", "", text)
    return text if opened else re.sub(rf"\s{mention}\Z", "", text.rstrip())


def with_slash(text: str) -> str:
    """Matrix clients keep a leading slash for their own commands, so `!stop` is `/stop`."""
    found = re.match(r"!(\w+)(\s|\Z)", text)
    return f"/{text[1:]}" if found and found[1].lower() in COMMANDS else text


def _whole(name: str) -> str:
    return rf"{re.escape(name)}(?![\w-]|\.\w)"


def _pills(content: Content, user_id: str) -> list[str]:
    links = _links(content)
    return [label for label, to in links if unquote(to.partition("?")[0]) == PILL + user_id]


def _links(content: Content) -> list[tuple[str, str]]:
    finder = _LinkFinder()
    finder.feed(content.formatted_body.rpartition("</mx-reply>")[2])
    return finder.links


class _LinkFinder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[tuple[str, str]] = []
        self._label = self._address = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self._label, self._address = "", dict(attrs).get("href") or ""

    def handle_data(self, data: str) -> None:
        self._label += data

    def handle_endtag(self, tag: str) -> None:
        if tag == "a" and self._address:
            self.links.append((self._label, self._address))
            self._address = ""
