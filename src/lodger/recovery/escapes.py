"""Mends a file's text whose line breaks the model escaped once too often."""

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery.literals import unescape
from lodger.recovery.scene import Scene

# In a string of code or a formula, an escape is meant. An apostrophe in a word opens nothing.
_PART = deferred(
    r"""(?P<kept>"(?:[^"\\]|\\.){0,2000}+"|(?:(?<!\w)|(?<=\b[rfb]))'[^']{0,2000}+'(?!\w)"""
    r"|`[^`]{1,2000}+`(?!`)|\$(?![\d(])[^$]{1,200}+\$)|\\[nrt]"
)
# A path, a pattern, a formula or a command that reads escapes itself.
_MEANT = deferred(
    r"""\\[^nrt"'u]|\\u(?![0-9a-fA-F]{4})|(?:\A|[\s=])(?:[A-Z]:|\.\.?)\\|\w \\n|\\n\w+\{"""
    r"|\A(?:printf|echo -e|sed|tr) [^\\]*+\\n(?!\Z)[^\s\\]*+(?:\\n[^\s\\]*+)*+\Z"
)


def with_line_breaks(name: str, args: Json, scene: Scene) -> Json:
    """Only a text of one line is touched, and only if nobody else wrote such an escape in it."""
    text = args.get("content")
    if name != "write_file" or scene.rules.lent or not isinstance(text, str):
        return args
    if "\\n" not in text or "\n" in text.rstrip("\n") or "\\n" in scene.wishes[0]:
        return args
    if any(text.strip() in message.text for message in scene.request.messages):
        return args
    if text.count('\\"') == text.count('"') > 1 and "\n" in (whole := unescape(text)):
        return args | {"content": whole}  # all of it was escaped twice
    bare = _PART.sub(lambda part: "x" if part["kept"] else part[0], text)
    if "\\n" not in bare or _MEANT.search(bare):
        return args
    return args | {"content": _PART.sub(lambda part: part["kept"] or unescape(part[0]), text)}
