"""The words of a message, with what only its formatting holds: addresses, ticks and tables."""

from collections.abc import Iterator
from typing import Any

from lodger.channels.telegram.updates import Checklist, TelegramMessage
from lodger.core.messages import Json

MEDIA = ("photo", "document", "video", "animation", "audio", "voice_note")
QUOTATIONS = ("blockquote", "expandable_blockquote", "pullquote")


def words_of(message: TelegramMessage) -> str:
    if message.rich_message:
        return _blocks(message.rich_message.get("blocks"))
    if message.checklist:
        return _checklist(message.checklist)
    return with_addresses(message.words, message.entities or message.caption_entities)


def with_addresses(text: str, entities: list[Json]) -> str:
    """Each link's address follows its words. Telegram counts in UTF-16 units."""
    data = text.encode("utf-16-le", "surrogatepass")
    links = (
        (2 * e["offset"], 2 * (e["offset"] + e["length"]), str(e["url"]))
        for e in entities
        if e.get("url") and isinstance(e.get("offset"), int) and isinstance(e.get("length"), int)
    )
    for start, end, url in sorted(links, key=lambda link: -link[1]):
        if data[start:end] != url.encode("utf-16-le", "surrogatepass"):
            data = data[:end] + f" ({url})".encode("utf-16-le", "surrogatepass") + data[end:]
    return data.decode("utf-16-le", "replace")


def media_in(blocks: Any) -> Iterator[tuple[str, Any]]:
    """The files of a rich message, each with its kind."""
    for block in _objects(blocks):
        yield from ((kind, block[kind]) for kind in MEDIA if block.get(kind))
        yield from media_in(block.get("blocks") or block.get("items"))


def _checklist(checklist: Checklist) -> str:
    tasks = (
        f"- {_box(bool(task.completion_date))}{with_addresses(task.text, task.text_entities)}"
        for task in checklist.tasks
    )
    title = with_addresses(checklist.title, checklist.title_entities)
    return "\n".join([f"Checklist: {title}", *tasks])


def _box(ticked: bool) -> str:
    return "[x] " if ticked else "[ ] "


def _objects(values: Any) -> list[Json]:
    return [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []


def _blocks(blocks: Any, gap: str = "\n\n") -> str:
    return gap.join(filter(None, map(_block, _objects(blocks))))


def _block(block: Json) -> str:
    """Read by its fields, so that a kind of block that is new still gives its words."""
    rows = (" | ".join(map(_inline, _objects(row))) for row in block.get("cells") or ())
    place = block.get("location")
    pieces = (
        _inline(block.get("summary")),
        _inline(block.get("text") or block.get("expression")),
        _blocks(block.get("blocks")),
        *map(_item, _objects(block.get("items"))),
        *rows,
        *map(_inline, _objects(block.get("buttons"))),
        place and f"Location: latitude {place.get('latitude')}, longitude {place.get('longitude')}",
        _inline(block.get("caption")),
        _inline(block.get("credit")),
    )
    text = "\n".join(filter(None, pieces))
    if block.get("type") == "pre":
        return f"```{block.get('language') or ''}\n{text}\n```"
    if block.get("type") in QUOTATIONS:
        return "\n".join(f"> {line}" for line in text.splitlines())
    return text


def _item(item: Json) -> str:
    box = _box(bool(item.get("is_checked"))) if item.get("has_checkbox") else ""
    text = _blocks(item.get("blocks"), "\n").replace("\n", "\n  ")
    return f"{item.get('label') or '-'} {box}{text}"


def _inline(text: Any) -> str:
    if isinstance(text, list):
        return "".join(map(_inline, text))
    if not isinstance(text, dict):
        return text if isinstance(text, str) else ""
    fields = ("text", "alternative_text", "expression", "button")
    words = "".join(_inline(text.get(name)) for name in fields)
    hidden = text.get("url") or text.get("email_address") or _inline(text.get("credit"))
    return f"{words} ({hidden})" if hidden and hidden != words else words
