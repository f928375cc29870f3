"""Parts a model's reasoning and control tokens from what it says to the user."""

import re
from collections.abc import Callable
from functools import cache

from lodger.core.patterns import deferred
from lodger.recovery.markers import CONTROL
from lodger.recovery.menu import holds_any

MAX_BLOCKS = 1000  # reasoning blocks and control tokens removed from one reply

_THINK = r"(?:\w{1,12}:)?think(?:ing)?"
_NAMES = rf"{_THINK}|thoughts?|reasoning|reflection|scratch_?pad|inner_monologue"
_CHANNEL = r"<\|channel\|?>\s?"
_ROLE = r"(?:<\|start\|>)?(?:assistant)?"
_SHAPES = (  # how reasoning opens, and how it closes
    (rf"<\|?(?:{_NAMES})\|?>", rf"<\|?/(?:{_NAMES})\|?>|</\|(?:{_NAMES})\|>"),
    (r"\[think(?:ing)?\]", r"\[/think(?:ing)?\]"),
    (r"◁think▷", r"◁/think▷"),
    (
        r"<[|｜](?:(?:start|begin)\w{0,5}(?:think|thought)\w*|think\w*[_▁](?:start|begin)|inner_prefix)[|｜]>",
        r"<[|｜](?:end\w{0,5}(?:think|thought)\w*|think\w*[_▁]end|inner_suffix)[|｜]>",
    ),
    (
        rf"{_ROLE}{_CHANNEL}(?:analysis<\|message\|>|thought\b)",
        r"<\|end\|>|<channel\|>|(?=<\|start\|>|<\|channel\|>)",
    ),
    (r"analysis(?=(?-i:[A-Z][a-z ]))", r"assistantfinal|(?=assistantcommentary)"),
)
OPENER = "|".join(f"(?P<shape{index}>{shape[0]})" for index, shape in enumerate(_SHAPES))
_LEADING = deferred(rf"\s*+(?:{OPENER})", re.IGNORECASE)
_CLOSERS = [re.compile(closer, re.IGNORECASE) for _, closer in _SHAPES]
INNER = rf"(?i:<(?P<closing>/)?{_THINK}>|\[(?P<ending>/)?think\])"
_INNER = deferred(INNER)
_INNER_CLOSER = deferred(rf"</{_THINK}>|\[/think\]", re.IGNORECASE)
ANSWER_HEAD = deferred(
    rf"\s*+(?:{_ROLE}{_CHANNEL}final\s?(?:<\|constrain\|>\w+)?<\|message\|>"
    r"|<\|im_start\|>assistant\n|<start_of_turn>model\n|<\|start_header_id\|>assistant<\|\w+\|>"
    r"|<\|(?:assistant|START_RESPONSE|START_TEXT|begin_of_\w+)\|>)"
)
_ANSWER_TAG = deferred(r"\s*<(answer|final|response)>(.*?)(?:</\1>\s*)?", re.DOTALL)
_REACT = deferred(r"Thought:(.*?)\n(?:Final )?Answer:", re.DOTALL)
_STRAY = deferred(rf"{CONTROL}|</(?:\w+:)?(?:tool_calls?|function(?:_calls?)?|invoke)>")
_TURN_END = deferred(r"im_end|eot_id|end_?of_?(?:text|turn)|end▁of▁sentence|im_start|<\|user")

Shielded = Callable[[int], bool]  # whether a position lies in code, a quotation or a call


def leading_opener(text: str, at: int = 0) -> tuple[int, re.Pattern[str]] | None:
    """If reasoning opens at `at`: where its words start, and what will close it."""
    opener = _LEADING.match(text, at)
    if opener is None or opener.lastgroup is None:
        return None
    return opener.end(), _CLOSERS[int(opener.lastgroup.removeprefix("shape"))]


def split_leading(text: str) -> tuple[str, str]:
    """The reasoning that opens a reply, and the rest."""
    thoughts: list[str] = []
    at = 0
    while len(thoughts) < MAX_BLOCKS and (opening := leading_opener(text, at)):
        start, closer = opening
        end = closer.search(text, start)
        thoughts.append(text[start : end.start() if end else len(text)])
        at = end.end() if end else len(text)
    if head := ANSWER_HEAD.match(text, at):
        at = head.end()
    rest = text[at:].strip()
    if thoughts and rest.startswith("<") and (tagged := _ANSWER_TAG.fullmatch(rest)):
        rest = tagged[2].strip()
    if (react := _REACT.match(rest)) and "Action" not in react[1]:
        thoughts.append(react[1])
        rest = rest[react.end() :].strip()
    return "\n".join(thoughts), rest


def has_inner(text: str) -> bool:
    return holds_any(text, "think") and _INNER.search(text) is not None


def split_inner(text: str, shielded: Shielded) -> tuple[str, str]:
    """Reasoning further in, or whose opening tag was in the prompt; and the rest."""
    thoughts: list[str] = []
    kept: list[str] = []
    copied = at = 0
    for _ in range(MAX_BLOCKS):
        if not (tag := _INNER.search(text, at)):
            break
        at = tag.end()
        if shielded(tag.start()) or _is_mentioned(text, tag):
            continue
        if tag["closing"] or tag["ending"]:
            before = text[copied : tag.start()]
            (kept if thoughts else thoughts).append(before)
        else:
            closer = _INNER_CLOSER.search(text, at)
            kept.append(text[copied : tag.start()])
            thoughts.append(text[at : closer.start() if closer else len(text)])
            at = closer.end() if closer else len(text)
        copied = at
    return "\n".join(thoughts), "".join([*kept, text[copied:]]).strip()


def has_controls(text: str) -> bool:
    return ">" in text and _STRAY.search(text) is not None


def without_controls(text: str, shielded: Shielded) -> str:
    """Drops stray control tokens, and a next turn that the model went on to invent."""
    kept, copied = [], 0
    paired = cache(lambda name: "|" not in name and f"<{name}" in text and f"</{name}>" in text)
    for _, token in zip(range(MAX_BLOCKS), _STRAY.finditer(text), strict=False):
        if paired(token[0].strip("</>")) or shielded(token.start()) or _is_mentioned(text, token):
            continue
        kept.append(text[copied : token.start()])
        copied = token.end()
        if _TURN_END.search(token[0]) and kept[-1].strip():
            return "".join(kept).strip()
    return "".join([*kept, text[copied:]]).strip()


def _is_mentioned(text: str, tag: re.Match[str]) -> bool:
    """It stands as a word in a sentence, as in "the <think> tag"."""
    before, after = text[max(0, tag.start() - 2) : tag.start()], text[tag.end() : tag.end() + 2]
    return bool(re.fullmatch(r"[\w,:] |.[\"'(“]", before) and re.match(r" \w|[.,;:)\"'”]", after))
