"""Telegram's rules for a message's text, written apart from the code that has to meet them."""

import re

OPENING = re.compile(
    r"<(b|strong|i|em|u|ins|s|strike|del|code|pre|blockquote|tg-spoiler)>"
    r'|<(a) href="[^"<>]+">|<(code) class="language-[^"<>]+">'
)
NAMED = {"&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"'}


class RefusalError(Exception):
    def __init__(self, description, code=400, **parameters):
        super().__init__(description)
        self.code, self.parameters = code, parameters


def check_text(raw, parse_mode="HTML"):
    """The text as a reader sees it. What Telegram would silently drop is refused too."""
    text = _parse(raw) if parse_mode == "HTML" else raw
    if not text.strip().strip("\u200b\u200d\ufeff"):
        raise RefusalError("Bad Request: message text is empty")
    if len(text.encode("utf-16-le")) // 2 > 4096 or len(raw.encode()) > 32768:
        raise RefusalError("Bad Request: message is too long")
    return text


def _parse(raw):
    text, opened, entities = [], [], 0
    for piece in re.findall(r"<[^<>]*>|&#?\w+;|[<>&]|[^<>&]+", raw):
        if tag := OPENING.fullmatch(piece):
            name = tag[tag.lastindex]
            in_code = opened[-1:] == ["code"] or (opened[-1:] == ["pre"] and name != "code")
            if in_code or (name in ("blockquote", "a") and name in opened):
                raise RefusalError(f"Bad Request: can't parse entities: {name} is nested")
            opened.append(name)
            entities += 1
        elif opened and piece == f"</{opened[-1]}>":
            opened.pop()
        elif piece in NAMED:
            text.append(NAMED[piece])
        elif re.fullmatch(r"&#\d+;", piece):
            text.append(chr(int(piece[2:-1])))
        elif piece[0] in "<>&":
            raise RefusalError(f"Bad Request: can't parse entities: {piece!r}")
        else:
            text.append(piece)
    if opened or entities > 100:
        raise RefusalError("Bad Request: can't parse entities: unclosed, or too many")
    return "".join(text)
