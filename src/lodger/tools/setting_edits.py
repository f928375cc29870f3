"""Changes the value of one setting, and leaves the rest of its line as it is. Pure."""

import difflib
import json
import re
import tomllib
from typing import Literal

import msgspec

from lodger.core.errors import ToolError
from lodger.core.secrets import may_be_secret
from lodger.tools.setting_scan import (
    LONGEST_LINE,
    QUOTED,
    Setting,
    json_settings,
    line_settings,
    value_in,
)
from lodger.tools.text_edits import EditedText, TextDocument, shortened

MOST_LISTED_KEYS = 30
_BY_TEXT = "Leave key empty, and give the text to change as old."

Syntax = Literal["json", "toml", "yaml", "shell", "plain"]


def set_value(document: TextDocument, key: str, new: str) -> EditedText:
    text, name, new = document.text, document.name, new.strip()
    if len(new) > LONGEST_LINE or "\n" in new or "\r" in new:
        raise ToolError(f"A setting's value must be one short line. {_BY_TEXT}")
    syntax = _syntax(document)
    settings = list(json_settings(text)) if syntax == "json" else line_settings(document.lines)
    setting = _chosen(settings, key.strip(), document)
    label = shortened(setting.path[-1] if document.quotable and "." not in key else key)
    if setting.is_block:
        raise ToolError(f"{label} holds more than one value. {_BY_TEXT}")
    was = text[setting.start : setting.end]
    value = _spelt(_without_key(new, setting), was, syntax)
    shown = shortened(_unquoted(value)) or '""'
    if value == was:
        return EditedText(text, f"{label} is already {shown} in {name}.")
    before, after = text[: setting.start], text[setting.end :]
    if not was:
        before += " " if setting.separator in (":", " =") else ""
        value += " " if after.startswith("#") else ""
    edited = before + value + after
    if syntax in ("json", "toml") and not _parses(edited, syntax):
        raise ToolError(f"That would leave {name} as invalid {syntax.upper()}. {_BY_TEXT}")
    may_quote = document.quotable and not may_be_secret(setting.path[-1])
    earlier = f" (it was {shortened(_unquoted(was)) or 'empty'})" if may_quote else ""
    return EditedText(edited, f"Set {label} to {shown} in {name}{earlier}.")


def _syntax(document: TextDocument) -> Syntax:
    name = document.name.lower()
    if _parses(document.text, "json"):
        return "json"
    if name.endswith(".toml") and _parses(document.text, "toml"):
        return "toml"
    if document.is_yaml:
        return "yaml"
    is_shell = re.search(r"\.env(\.\w+)?$|\.sh$", name) or re.search("(?m)^export ", document.text)
    return "shell" if is_shell else "plain"


def _parses(text: str, syntax: Syntax) -> bool:
    try:
        if syntax == "json":
            json.loads(text)
        else:
            tomllib.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _folded(key: str) -> str:
    return re.sub(r"[ _-]", "_", key.casefold())


def _chosen(settings: list[Setting], key: str, document: TextDocument) -> Setting:
    wanted = _folded(key)
    alike = [s for s in settings if f".{_folded(s.name)}".endswith(f".{wanted}")]
    # A key outside any section has no longer name to be picked by.
    whole = [s for s in alike if _folded(s.name) == wanted]
    for found in (alike, whole, [s for s in whole if s.name == key]):
        if len(found) == 1:
            return found[0]
    names = list(dict.fromkeys(setting.name for setting in alike or settings))
    if alike:
        problem = f"{document.name} sets {shortened(key)} more than once."
    else:
        problem = f"{document.name} has no key {shortened(key)}."
    if not names or (alike and len(names) == 1):
        raise ToolError(f"{problem} {_BY_TEXT}")
    if not document.quotable:
        raise ToolError(f"{problem} Read the file to see its keys.")
    listed = list(dict.fromkeys([*difflib.get_close_matches(key, names[:5000]), *names]))
    keys = ", ".join(map(shortened, listed[:MOST_LISTED_KEYS]))
    more = f" and {len(listed) - MOST_LISTED_KEYS} more" if listed[MOST_LISTED_KEYS:] else ""
    raise ToolError(f"{problem} Use one of these keys: {keys}{more}.")


def _without_key(new: str, setting: Setting) -> str:
    """A model often gives the whole line. But in `redis: redis:7` the value only starts alike."""
    key = f"(?:{re.escape(setting.name)}|{re.escape(setting.path[-1])})"
    separator = rf"\s*=|\s*:\s|(?<=[\"']):|{re.escape(setting.separator)}"
    head = re.match(rf"(?i)(?:export +)?[\"']?{key}[\"']?(?:{separator})\s*", new)
    return value_in(new[head.end() :]) if head else new


def _unquoted(value: str) -> str:
    return value[1:-1] if re.fullmatch(QUOTED, value) else value


def _spelt(new: str, was: str, syntax: Syntax) -> str:
    """In the quotes that the old value had, or in those that the new one needs."""
    value = _unquoted(new)
    quote = was[0] if _unquoted(was) != was else ""
    if quote == "'" and "'" not in value:
        return f"'{value}'"
    if not quote and (bare := _bare(value, was, syntax)):
        return bare
    if new.startswith('"') and value != new and _parses(new, "json"):
        return new  # its escapes are written already
    if syntax in ("json", "toml", "yaml"):
        return json.dumps(value, ensure_ascii=False)
    if not quote and syntax == "plain":
        return value
    return '"' + value.replace('"', r"\"") + '"'


def _bare(value: str, was: str, syntax: Syntax) -> str:
    """Empty if the value needs quotes."""
    if was in ("true", "false") and value.lower() in ("true", "false"):
        return value.lower()
    if syntax == "json":
        try:
            msgspec.json.decode(value)  # unlike `json`, it refuses NaN
        except (msgspec.DecodeError, RecursionError):
            return ""
    needs_quotes = (
        (syntax == "toml" and not _parses(f"key = [{value}]\nalone = {value}", "toml"))
        or (syntax == "yaml" and re.search(r"^[#*@%`]|: | #|:$", value))
        or (syntax == "shell" and re.search(r"""[\s#;&|<>()'"]""", value))
    )
    return "" if needs_quotes else value
