"""Parts a model's reasoning from what it says to the user."""

import re
from collections.abc import Callable

from lodger.core.patterns import deferred
from lodger.recovery.menu import holds_any

MAX_BLOCKS = 1000  # reasoning blocks and control tokens removed from one reply

_THINK = r"(?:\w{1,12}:)?think(?:ing)?"
_NAMES = rf"{_THINK}|thoughts?|reasoning|reflection|scratch_?pad|inner_monologue"
_CHANNEL = r"<\|channel\|?>\s?"
_ROLE = r"(?:<\|start\|>)?(?:assistant)?"
_MUSING = r"[\w:▁-]{0,20}?(?:think|thought|reasoning)[\w:▁-]{0,20}+"
FINAL_HEAD = rf"{_ROLE}{_CHANNEL}final(?:\s?(?:<\|constrain\|>\w+)?<\|message\|>|\n)"
_SHAPES = (  # how reasoning opens, and how it closes
    (rf"<\|?(?:{_NAMES})\|?>", rf"<\|?/(?:{_NAMES})\|?>|</?\|?(?:{_NAMES})\|>"),
    (rf"\[(?:{_NAMES})\]", rf"\[/(?:{_NAMES})\]"),
    (r"◁think▷", r"◁/think▷"),
    (
        r"<[|｜](?:(?:start|begin)\w{0,5}(?:think|thought)\w*|think\w*[_▁](?:start|begin)|inner_prefix)[|｜]>",
        r"<[|｜](?:end\w{0,5}(?:think|thought)\w*|think\w*[_▁]end|inner_suffix)[|｜]>",
    ),
    (
        rf"{_ROLE}(?:{_CHANNEL}(?:analysis|{_NAMES})\b(?:<\|message\|>)?|<\|channel>(?!\s*final))",
        r"<\|end\|>|<channel\|>|(?=<\|start\|>|<\|channel\|>)",
    ),
    (r"<\|open\|>think\w*<\|sep\|>", r"<\|close\|>think\w*<\|sep\|>"),
    # Any other token that speaks of thinking, up to the next one that does.
    (
        rf"<(?![^<>]{{0,40}}end)(?:[|｜]{_MUSING}[|｜]?|{_THINK}[:_-]\w{{1,20}}+)>",
        rf"</?[|｜]?/?{_MUSING}[|｜]?>",
    ),
    (r"analysis(?=(?-i:[A-Z][a-z ]))", r"assistantfinal|(?=assistantcommentary)"),
)
OPENER = "|".join(f"(?P<shape{index}>{shape[0]})" for index, shape in enumerate(_SHAPES))
_LEADING = deferred(rf"\s*+(?:{OPENER})", re.IGNORECASE)
_CLOSERS = [re.compile(closer, re.IGNORECASE) for _, closer in _SHAPES]
INNER = (
    rf"(?i:<(?P<closing>/)?{_THINK}>|\[(?P<ending>/)?think\]"
    r"|<\|channel>(?!\s*final)|(?P<channel><channel\|>))"
)
_INNER = deferred(INNER)
_INNER_CLOSER = deferred(rf"</{_THINK}>|\[/think\]|<channel\|>", re.IGNORECASE)
ANSWER_HEAD = deferred(
    rf"\s*+(?:{FINAL_HEAD}|<\|channel>\s*final\s*(?:<channel\|>)?|<\|open\|>response<\|sep\|>"
    r"|<\|im_start\|>assistant\n|<start_of_turn>model\n|<\|start_header_id\|>assistant<\|\w+\|>"
    r"|<\|(?:assistant|START_RESPONSE|START_TEXT|begin_of_\w+)\|>)"
)
_ANSWER_TAG = deferred(r"\s*<(answer|final|response)>(.*?)(?:</\1>\s*)?", re.DOTALL)
_REACT = deferred(r"Thought:(.*?)\n(?:Final )?Answer:", re.DOTALL)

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
    return holds_any(text, "think", "channel") and _INNER.search(text) is not None


def split_inner(text: str, shielded: Shielded) -> tuple[str, str]:
    """Reasoning further in, or whose opening tag was in the prompt; and the rest."""
    thoughts: list[str] = []
    kept: list[str] = []
    copied = at = 0
    for _ in range(MAX_BLOCKS):
        if not (tag := _INNER.search(text, at)):
            break
        at = tag.end()
        if shielded(tag.start()) or is_mentioned(text, tag):
            continue
        if tag["channel"] and not text[at:].strip():
            break  # it closes the answer's own channel
        if tag["closing"] or tag["ending"] or tag["channel"]:
            before = text[copied : tag.start()]
            (kept if thoughts else thoughts).append(before)
        else:
            closer = _INNER_CLOSER.search(text, at)
            kept.append(text[copied : tag.start()])
            thoughts.append(text[at : closer.start() if closer else len(text)])
            at = closer.end() if closer else len(text)
        copied = at
    return "\n".join(thoughts), "".join([*kept, text[copied:]]).strip()


def is_mentioned(text: str, tag: re.Match[str]) -> bool:
    """It stands as a word in a sentence, as in "the <think> tag"."""
    before, after = text[max(0, tag.start() - 2) : tag.start()], text[tag.end() : tag.end() + 2]
    return bool(re.fullmatch(r"[\w,:] |.[\"'(“]", before) and re.match(r" \w|[.,;:)\"'”]", after))
