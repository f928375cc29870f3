"""Fits an edit to the file as it is, which a tiny model can't: `old` must stand there just once."""

import re

from lodger.core.messages import Json
from lodger.providers.guided.clauses import opening
from lodger.providers.guided.referents import is_pronoun
from lodger.providers.guided.words import QUOTE, mentions, topics, unquoted, without_places

_SETTING = re.compile(r"""(\s*["']?[\w .-]+?["']?\s*[=:]\s*)(["']?)(.*?)\2(,?\s*)""")
_LONGEST_SETTING = 200
_AROUND_KEY = " \t\"'=:"
_INSTEAD = re.compile(r"([^\s,]+),? (?:instead of|rather than|and not) (\S+?)[.!]?$")
_ARTICLE = re.compile(r"(?i)^(?:the|my) (?:value of )?| (?:value|setting|number)$")


def planned(text: str, clause: str, args: Json, earlier: str) -> Json:
    """`old`, and `new` where code can tell it, from what the patterns have read in the clause."""
    old, new = args.get("old"), args.get("new")
    quotes = mentions(clause, QUOTE)
    if old is None and len(quotes) == 2 and quotes[0] in text:
        old, new = quotes
    elif (
        (old is None or (old and old not in text))
        and (swap := _INSTEAD.search(clause))
        and unquoted(swap[2]) in text
    ):
        old, new = unquoted(swap[2]), unquoted(swap[1])
    if old == "":
        return args
    if old and is_pronoun(old):  # "change it to 99", after a question about the port
        old = likeliest_line(text, earlier) or (text.strip() if "\n" not in text.strip() else "")
        setting = _setting(old)
        old = setting[1].strip(_AROUND_KEY) if setting else old
    if old and new is not None and (edit := fitted(text, old, new, opening(clause) == "set")):
        return {"old": edit[0], "new": edit[1]}
    line = likeliest_line(text, clause)
    if line and new == "":
        return {"old": f"{line}\n" if f"{line}\n" in text else line, "new": ""}
    return {"old": line} if line else args


def fitted(text: str, old: str, new: str, sets: bool = False) -> tuple[str, str] | None:
    """The replacement that does what "change OLD to NEW" means, or None if OLD is not there.

    Where OLD names a setting, its value changes. With `sets`, it can mean nothing else.
    """
    key = _ARTICLE.sub("", old).casefold()
    for line in text.splitlines():
        setting = _setting(line)
        if new and setting and setting[1].strip(_AROUND_KEY).casefold() == key:
            return line, f"{setting[1]}{setting[2]}{new}{setting[2]}{setting[4]}"
    if sets:
        return None
    word = rf"(?<!\w){re.escape(old)}(?!\w)"
    whole_line = [] if new else [rf"(?im)^[-* ]*{re.escape(old)}[ \t]*(?:\n|\Z)"]
    for pattern in (*whole_line, word, f"(?i){word}"):
        if found := list(re.finditer(pattern, text)):
            start, end = found[0].start(), found[-1].end()
            if text.count(text[start:end]) > 1:  # also inside a longer word
                start, end = text.rfind("\n", 0, start) + 1, (text + "\n").index("\n", end - 1)
            return text[start:end], re.sub(pattern, lambda _: new, text[start:end])
    return None


def restyled(old: str, new: str) -> str:
    """The model's new line for a setting, with the key and the layout of the old one."""
    setting = _setting(old)
    key = re.escape(setting[1].strip(_AROUND_KEY)) if setting else ""
    value = re.search(rf"""{key}["']?\s*[=:]\s*["']?(.*?)["'}},]*$""", new)
    if not (setting and value) or "\n" in new:
        return new
    return f"{setting[1]}{setting[2]}{value[1]}{setting[2]}{setting[4]}"


def _setting(line: str) -> re.Match[str] | None:
    """The key with its separator, a quotation mark, the value, and what trails it."""
    return _SETTING.fullmatch(line) if len(line) <= _LONGEST_SETTING else None


def likeliest_line(text: str, clause: str) -> str:
    """The line that shares the most words and numbers with the clause, if any does."""
    wanted = facts(without_places(clause))
    line = max(text.splitlines(), key=lambda line: len(wanted & facts(line)), default="")
    return line if wanted & facts(line) else ""


def facts(text: str) -> set[str]:
    """The words and numbers that carry a text's meaning."""
    return topics(text) | set(re.findall(r"\d+", text))
