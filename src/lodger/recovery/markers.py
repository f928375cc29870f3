"""The wrapping that models put around a call, known by its shape and not by its spelling."""

import re
from typing import NamedTuple

from lodger.core.patterns import deferred

REACH = 400  # the most characters of wrapping on either side of a call
NEAR = 20

TAG = (
    r"<<?[^<>\s][^<>\n]{0,160}+>>?|\[/?[A-Z][A-Z_]{2,30}+\]|\[/?(?:tool|function)[\w ]{0,20}+\]"
    r"|[✿◁⟦⟪【][^\s✿◁⟦⟪【▷⟧⟫】]{1,40}+[✿▷⟧⟫】]|(?:%%|@@|§)/?\w{1,30}+(?:%%|@@|§)"
)
# A model's own control tokens, such as <|im_end|>, which no answer needs.
CONTROL = (
    r"<[|｜][^<>\s]{1,60}+>|<\w{1,40}+[|｜]>|\[\|\w{1,40}+\|\]|\[/?INST\]"
    r"|</?(?:s|(?:\w{1,12}:)?[be]os|(?:start|end)_of_turn|bot_end)>"
)
# These announce a call, whatever follows them.
CALL_MARKER = (
    r"(?ai:<(?=[\w|｜])[|｜]{0,2}(?:[\w-]{1,20}+[:｜|]{1,2} ?|[a-z]{1,12}+_)?"
    r"(?:(?:tool|function)s?[_▁ -]?(?:call|use|request|code|prefix)|python_(?:tag|start)"
    r"|use_(?:mcp_)?tool|call\|>\w|sep\|>\{"
    r"|action_start|start_action|recipient\||open\|>(?:call|tool)|function(?:/|>>?)\w"
    r"|(?:function|invoke|tool)(?:=|(?: \w{1,20}+=\S{1,40}+)??[ _Ġ▁]?name=))"
    r"|\[(?:tool|function)[_ ]?(?:call|request|use)s?\]|\[calling tool|```tool_(?:code|call)"
    r"|\bto=functions\.|\bfunctools\[|✿function✿|\bcall:[\w-]{1,64}+\{"
    r"|\baction:[^\n]{1,80}+\n++action[ _]input:)"
)
CALL_MARKER_WORDS = ("call", "tool", "func", "invoke", "action", "python_", "recipient", "sep|")
# What follows one of these is a result that the model made up.
INVENTED_RESULT = deferred(
    r"(?im)^\W{0,4}(?:observation|(?:tool |function )?(?:result|output|response))\W{0,3}:"
    r"|[<\[✿][|｜]?(?:(?:tool|function)[_▁](?:response|result|output)|observation|result)"
)

_WORDS = (
    "tools?|functions?|functools|func|fn|call(?:s|ing)?|invok(?:e|ing)|actions?|requests?|use|name"
    "|arguments?|args?|parameters?|params?|input|json|xml|yaml|python|code|assistant|commentary"
    "|analysis|to|type|index|id|begin|start|end|print|default|api|await|recipient|skills?|with"
)
_GLUE_WORD = deferred(rf"(?:{_WORDS}|[_\d])+", re.IGNORECASE)
GLUE_WORDS = tuple(re.findall(r"[a-z]{2,}", _WORDS.replace("(?:s|ing)", "ing")))
TOKEN = deferred(rf"(?P<tag>{TAG})|(?P<word>\w++)|(?P<space>\s++)|(?P<mark>.)")
_CALL_WORD = deferred(r"call|invok|(?:tool|func(?!tion)|function|action)(?!s\W*:)", re.IGNORECASE)
_HTML = deferred(
    r"</?(?:[abipqu]|br|hr|h\d|em|strong|span|div|li|[ou]l|t[dhr]|code|pre|kbd|samp|tt|details)\b",
    re.IGNORECASE,
)
_OPEN_TAG = deferred(r"<(?:[^<>\s][^<>\n]{0,160}[=:]\s?[\"']?|[^<>\s]{0,60}+)\Z")
_TORN_TAG = deferred(r"(?P<tag>(?:<|\[/)[^<>\s]{0,60}+\Z)")
_TAG_END = deferred(r"[>\]✿▷⟧⟫】%@§]")
_SENTENCE_END = ".!?:。！？："


class Wrapping(NamedTuple):
    edge: int  # where the prose next to the call stops
    marked: bool  # it holds a marker, and not mere punctuation
    explicit: bool  # a marker speaks of tools or calls


def is_glue(word: str) -> bool:
    return len(word) <= 32 and _GLUE_WORD.fullmatch(word) is not None


def is_html(tag: str) -> bool:
    return _HTML.match(tag) is not None


def without_open_tag(lead: str) -> str:
    """A call's name may stand inside a tag, whose start is then no part of the prose."""
    return _OPEN_TAG.sub("", lead)


def _is_marker_tag(token: re.Match[str]) -> bool:
    return token.lastgroup == "tag" and not is_html(token[0])


def wrapping_before(text: str, floor: int, at: int, line_start: bool = True) -> Wrapping:
    """The markers that lead up to `at`. `line_start` says whether a line begins at `floor`."""
    start = max(floor, at - REACH)
    open_tag = _OPEN_TAG.search(text, max(start, at - 170), at)
    at = open_tag.start() if open_tag else at
    # Prose is usually close by, but a window that starts inside a tag would misread it.
    near = max(start, at - NEAR)
    tokens, first = _back_to_prose(text, start if _TAG_END.search(text, near, at) else near, at)
    if first < 2 and near > start:
        tokens, first = _back_to_prose(text, start, at)
    if first or not line_start:
        # The rest of the prose's own sentence is no wrapping, whatever its words.
        while first < len(tokens) and not _opens_wrapping(tokens, first):
            first += 1
    kept = tokens[first:]
    edge = kept[0].start() if kept else at
    explicit = _CALL_WORD.search(text, edge, open_tag.end() if open_tag else at) is not None
    return Wrapping(edge, explicit or bool(open_tag) or any(map(_is_marker_tag, kept)), explicit)


def _back_to_prose(text: str, start: int, end: int) -> tuple[list[re.Match[str]], int]:
    """The tokens of a stretch, and the index of the first after its last word of prose."""
    tokens = list(TOKEN.finditer(text, start, end))
    first = len(tokens)
    while first and not _is_prose(tokens, first - 1):
        first -= 1
    return tokens, first


def wrapping_after(text: str, at: int, ceiling: int) -> int:
    """Where prose starts again after a call that ends at `at`."""
    tokens = list(TOKEN.finditer(text, at, min(ceiling, at + REACH)))
    if ceiling == len(text) <= at + REACH and (torn := _TORN_TAG.search(text, at)):
        tokens = [*(token for token in tokens if token.end() <= torn.start()), torn]
    last = next((i for i in range(len(tokens)) if _is_prose(tokens, i)), None)
    if last is None:
        return tokens[-1].end() if tokens else at
    while (
        last and tokens[last - 1].lastgroup in ("word", "space") and "\n" not in tokens[last - 1][0]
    ):
        last -= 1
    return tokens[last].start()


def _is_prose(tokens: list[re.Match[str]], index: int) -> bool:
    token = tokens[index]
    if token.lastgroup != "word" or is_glue(token[0]):
        return False
    if token[0].isupper() and "_" in token[0] and _CALL_WORD.search(token[0]):
        return False
    # One word between a marker and the next, or between a marker and the call, is an id or a role.
    if not 0 < index < len(tokens) - 1 or not _is_marker_tag(tokens[index - 1]):
        return True
    last = index + 2 == len(tokens) and tokens[index + 1][0] in " :"
    return not (last or _is_marker_tag(tokens[index + 1]))


def _opens_wrapping(tokens: list[re.Match[str]], index: int) -> bool:
    token = tokens[index]
    if token.lastgroup == "space":
        return "\n" in token[0] or (index > 0 and tokens[index - 1][0] in _SENTENCE_END)
    return token.lastgroup == "tag" or token[0] in "<[{`"
