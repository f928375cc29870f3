"""Splits a request into tokens, and tells file names, addresses, times and quotations apart."""

import re
from typing import NamedTuple

QUOTE, URL, FILE, FOLDER, TIME, NUMBER = "<quote>", "<url>", "<file>", "<dir>", "<time>", "<num>"
_TOKEN = re.compile(
    r"""(?P<quote>```.*?```|`[^`]+`|"[^"]*"|“[^“”]*”
        |(?<!\w)['‘](?:[^'’\n]|['’](?=\w)){1,2000}['’](?!\w))
    |(?P<url>(?:https?://|www\.)[^\s<>"]*[^\s<>".,;:!?)']
        |(?<![\w@./~-])[\w.-]+\.(?:com|org|net|edu|gov|io)(?![\w@]|\.\w)(?:/\S*[\w/])?)
    |(?P<time>\d{1,2}(?::\d\d)?\s?[ap]m\b|\d{1,2}:\d\d\b)
    |(?P<file>(?<![\w@./~-])(?!(?:e\.g|i\.e|[ap]\.m)\b)
        [\w./~-]*\.[a-z][a-z0-9]{0,7}(?![\w@/]|\.\w))
    |(?P<dir>(?<![\w./~-])(?=[\w.~-]*/)(?![\d/]+\b(?!/?[a-z]))[\w./~-]*[\w/])
    |(?P<num>\d+(?:[.,]\d+)*(?:st|nd|rd|th)?\b)
    |(?P<word>\w+(?:[-'’]\w+)*|:)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_CONTRACTED = re.compile(r"(what|how|who|where|when|that|it|there)'?s")
_ENDING = re.compile(r"(?<=...)('s|ing|ies|ed|es|s|e|y)$")
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[\u3040-\u9fff]|[^\W\d_a-zA-Z]+")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


QUESTION_WORDS = word_set("what which who whom whose how when where why")
FUNCTION_WORDS = QUESTION_WORDS | word_set(
    "a an the of in on at to for from with by and or is are was were be been it its this that "
    "these those i me my you your we our do does did can could would will should please as if "
    "has have had there about some any am not no so into just now then also"
)
# Too common in requests and in descriptions to show that one fits the other.
_EMPTY_WORDS = FUNCTION_WORDS | word_set(
    "given using use based specific specified certain get find calculate retrieve compute tell "
    "give need want know like"
)


class Token(NamedTuple):
    key: str  # the word in lower case, or its shape
    start: int
    end: int


def tokens(text: str) -> list[Token]:
    found = []
    for match in _TOKEN.finditer(text):
        kind, word = match.lastgroup, match[0].lower().replace("’", "'")
        if kind == "quote":
            inner = _TOKEN.fullmatch(unquoted(match[0]))
            kind = inner.lastgroup if inner and inner.lastgroup in ("file", "url", "dir") else kind
        if kind != "word":
            found.append(Token(f"<{kind}>", *match.span()))
        elif word != "its" and (short := _CONTRACTED.fullmatch(word)):
            middle = match.start() + len(short[1])
            found += [Token(short[1], match.start(), middle), Token("is", middle, match.end())]
        else:
            found.append(Token(word, *match.span()))
    return found


def unquoted(text: str) -> str:
    if fenced := re.fullmatch(r"```(?:\w*\n)?(.*?)```", text, re.DOTALL):
        return fenced[1]
    match = _TOKEN.fullmatch(text)
    return text[1:-1] if match and match.lastgroup == "quote" else text


def mentions(text: str, *shapes: str) -> list[str]:
    """The distinct tokens of these shapes, in order."""
    found = (unquoted(text[t.start : t.end]) for t in tokens(text) if t.key in shapes)
    return list(dict.fromkeys(found))


def without_places(text: str) -> str:
    for place in mentions(text, FILE, FOLDER, URL):
        text = text.replace(place, " ")
    return text


def stem(word: str) -> str:
    return word if word.startswith("<") else _ENDING.sub("", word)[:6]


def topics(text: str) -> set[str]:
    """The stems that say what a text, or an identifier in any case style, is about."""
    words = (word.lower() for word in _PARTS.findall(text))
    return {
        stem(word)[:5]
        for word in words
        if word not in _EMPTY_WORDS and (len(word) > 1 or not word.isascii())
    }
