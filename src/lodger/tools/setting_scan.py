"""Finds each setting of a configuration file, and exactly where its value stands. Pure."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_LINE = 2000
QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_LEAD = r"(?P<indent>[ \t]*+)(?:export +|- +)?"
_ASSIGNED = (
    re.compile(rf"{_LEAD}(?P<key>{QUOTED}|[\w$@][\w.@/-]*+)(?P<separator>[ \t]*+[=:][ \t]*+)"),
    re.compile(rf"{_LEAD}(?P<key>\w++(?: \w++)++)(?P<separator> ++= *+|[=:] ++)"),
)
_SPACED = re.compile(r"(?P<indent>[ \t]*+)(?P<key>[^\W\d][\w.-]*+)(?P<separator>[ \t]++)(?=\S)")
_SECTION = re.compile(r"\s*+\[++([^\[\]=,]++)\]++\s*+(?:[#;].*)?$")
_VALUE = re.compile(
    rf"(?P<value>(?=# )|(?>{QUOTED}|.)*?)"
    r"(?:[ \t]*+[,;])?(?:(?:[ \t]++|(?=# ))(?:#|;|//).*|[ \t]*+)$"
)
_JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*+:)?|[{}\[\]]|[^\s,{}\[\]"]++')
_OPENS_A_BLOCK = re.compile(r"""[|>][+-]?|"{3}.*|'{3}.*|.*[\[{(\\]|\[[^\]]*|\{[^}]*""")


class Setting(NamedTuple):
    path: tuple[str, ...]  # its sections, then its key
    start: int  # of the value, quotes included
    end: int
    separator: str
    is_block: bool = False  # the value goes on below this line, or holds other settings

    @property
    def name(self) -> str:
        return ".".join(self.path)


def json_settings(text: str) -> Iterator[Setting]:
    """`text` is valid JSON, in any layout."""
    opened: list[tuple[str | None, int]] = []
    key: str | None = None
    for token in _JSON_TOKEN.finditer(text):
        if token[2]:
            key = json.loads(token[1])
            continue
        start = token.start()
        if token[0] in ("{", "["):
            opened.append((key, start))
        else:
            if token[0] in ("}", "]"):
                key, start = opened.pop()
            if key is not None:
                path = (*(outer for outer, _ in opened if outer is not None), key)
                yield Setting(path, start, token.end(), ":", is_block=token[0] == "}")
        key = None


def line_settings(lines: list[str]) -> list[Setting]:
    """INI, TOML, YAML, env files and the like. Nesting is read from headers and indentation."""
    found: list[Setting] = []
    section: tuple[str, ...] = ()
    parents: list[tuple[int, int]] = []  # indentation, and place in `found`
    end = 0
    for whole in lines:
        start, end, line = end, end + len(whole), whole.rstrip("\r\n")
        if len(line) > LONGEST_LINE or not line.strip() or line.lstrip().startswith(("#", ";")):
            continue
        if header := _SECTION.match(line):
            section, parents = (header[1].strip(),), []
            continue
        is_item = line.lstrip().startswith("- ")  # YAML lets a list stand level with its key
        depth = len(line) - len(line.lstrip()) + is_item
        while parents and parents[-1][0] >= depth:
            parents.pop()
        if parents:
            found[parents[-1][1]] = found[parents[-1][1]]._replace(is_block=True)
        head = next(filter(None, (form.match(line) for form in (*_ASSIGNED, _SPACED))), None)
        if head is None:
            continue
        value = value_in(line[head.end() :])
        outer = found[parents[-1][1]].path if parents else section
        is_block = _OPENS_A_BLOCK.fullmatch(value) is not None
        if is_block or not value:
            parents.append((depth, len(found)))
        start += head.end()
        path = (*outer, head["key"].strip("\"'"))
        found.append(Setting(path, start, start + len(value), head["separator"], is_block))
    # Any line of prose or code looks like `key value`, so that form must be the file's usual one.
    assigned = [setting for setting in found if setting.separator.strip()]
    return assigned if 2 * len(assigned) > len(found) else found


def value_in(rest: str) -> str:
    """What follows a key on one line, less a closing comma and a comment."""
    match = _VALUE.match(rest)
    return match["value"] if match else rest
