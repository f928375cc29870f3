"""The stream gate: lets prose through at once, and holds what may be a call or reasoning.

The gate decides only when text is shown. What the reply is, is decided from the whole of it, so no
way of splitting a reply can change the answer.
"""

import re
from functools import lru_cache

from lodger.core.model import Request
from lodger.core.patterns import deferred
from lodger.recovery import guards, noise, reasoning
from lodger.recovery.dialects import MAX_GLUE, OBJECT, Finder
from lodger.recovery.layout import Layout, Region, fence_end
from lodger.recovery.literals import MAX_TOKENS, ExhaustedError
from lodger.recovery.markers import CALL_MARKER, CONTROL, GLUE_WORDS, wrapping_before
from lodger.recovery.menu import squash
from lodger.recovery.nameless import bare_arguments
from lodger.recovery.narration import NARRATION
from lodger.recovery.salvage import UNKNOWN_PYTHON, find
from lodger.recovery.scene import Scene

CONTEXT = 24  # characters already shown that are kept, to see where a sentence starts
MAX_EXAMPLES = 30  # calls in code or quotes that are let through; after them, the rest waits
MAX_STREAMED = 64_000  # characters shown as they come; the rest arrives with the end
PATIENCE = 200  # held text longer than this is looked at again only as it grows by an eighth

_UNFINISHED = deferred(
    r"<(?:<?[^<>\s][^<>\n]{0,160}+)?\Z|[\[✿◁⟦⟪【][/|]?\w{0,30}+\|?\Z"
    r"|(?:\[[^\W\d]\w{2,40}+\]\s?){1,8}+(?:\[\w*+)?\Z|(?<=\n)[#* ]{0,4}+[UH][A-Za-z]{0,4}+\**\Z"
    r"""|\{\s*+(?:["'“‘][^\n"'”’]{0,64}+["'”’]?|[\w-]{0,64}+)\s*+\Z"""
    r"|(?:%%?|@@?|§)/?\w{0,30}+[%@]?\Z|Action:[^\n]{0,80}+\n*+[A-Za-z *]{0,14}+\Z"
)
_ENDS_IN_TAG = deferred(r"(?:%%|@@|§)/?\w{1,30}+(?:%%|@@|§)\Z")
_LAST_WORD = deferred(r"(?<![\w-])(?<![\w-]\.)[\w-]++(?:\.[\w-]*+)?\Z", re.ASCII)
_PLAIN = deferred(r"[\w ,'’]*+")
_UNDECIDED = deferred(
    r"\[?[a-z_][\w.]*+(?:\(\s*+\w*+)?|analysis[A-Z]|T(?:h(?:o(?:u(?:g(?:ht?)?)?)?)?)?"
)
_NARRATION_OVER = deferred(r"[^\n]{300}|[^\n]*?(?:\n|\]\(|\] \w)|[^\n(]*?\) \w")
_FENCE = deferred(r"[^`~\n]{0,12}(```++|~~~++)")
_INVISIBLE = " \t\r\n\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufffd"


@lru_cache(maxsize=32)
def _suspects(names: str) -> re.Pattern[str]:
    stray = r"</(?:\w+:)?(?:tool_call|function|invoke)|Action Input:"
    return re.compile(
        rf"(?=[<\[(][\w|｜/]|[{{`✿#*]|(?a:\b)\w)(?:(?P<object>{OBJECT})|{CALL_MARKER}|{CONTROL}"
        rf"|{reasoning.INNER}|(?<=\n){noise.SPEAKER}|{stray}"
        rf"|(?=\W)(?:{noise.FILLER}|(?P<narration>{NARRATION}))|{names})"
    )


@lru_cache(maxsize=32)
def _beginnings(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word[:size] for word in map(squash, words) for size in range(len(word) + 1))


class StreamGate:
    def __init__(self, scene: Scene, request: Request) -> None:
        self._scene, self._menu = scene, (menu := scene.menu)
        self._notes = noise.RecentNotes(request).openings
        self._suspects = _suspects(menu.pattern)
        self._beginnings = _beginnings((*menu.names, *GLUE_WORDS))
        self._shown: list[str] = []
        self._context = ""
        self._held: list[str] = []
        self._cleared = 0  # how much of the held text has proved innocent
        self._room = MAX_STREAMED
        self._wait = 0  # characters to come before the next look
        self._shut = False
        self._thought = False
        self._budget = MAX_TOKENS
        self._examples = 0
        self._in_fence = False  # it holds a call, which can be judged once the fence closes

    def feed(self, chunk: str) -> str:
        """The text that may be shown now. Whatever is still held at the end is judged then."""
        if self._shut:
            return ""
        self._held.append(chunk)
        self._wait -= len(chunk)
        if self._wait > 0 or (self._in_fence and "`" not in chunk and "~" not in chunk):
            return ""
        self._in_fence = False
        held, ready = "".join(self._held), True
        if not self._shown:
            held, ready = self._past_opening(held)
        if ready and len(held) > MAX_STREAMED:
            self._shut, ready = True, False
        free = self._release(held) if ready else ""
        held = held[len(free) :]
        self._held, self._wait = [held], len(held) // 8 if len(held) > PATIENCE else 0
        if free:
            self._shown.append(free)
            self._room -= len(free)
            self._shut |= self._room < 0
            self._context = (self._context + free)[-CONTEXT:]
            self._cleared = max(0, self._cleared - len(free))
        return free

    def _past_opening(self, held: str) -> tuple[str, bool]:
        """Drops the reasoning that opens a reply, and says whether the answer may have begun."""
        size, at = len(held), 0
        while opening := reasoning.leading_opener(held, at):
            if not (closer := opening[1].search(held, opening[0])):
                return held[at:], False
            at, self._thought = closer.end(), True
        held = held[at:].lstrip()
        if head := reasoning.ANSWER_HEAD.match(held):
            held = held[head.end() :].lstrip()
        if self._thought and (tag := re.match(r"<(?:answer|final|response)>\s*", held)):
            held = held[tag.end() :]
        if len(held) != size:
            self._cleared = 0
        self._shut = (
            held.startswith(("Thought:", "thought\n")) or UNKNOWN_PYTHON.match(held) is not None
        )
        undecided = not held.strip(_INVISIBLE) or _UNDECIDED.fullmatch(
            held.rpartition("\n")[2] if held.startswith("```") else held
        )
        return held, not (self._shut or undecided or bare_arguments(held, self._scene))

    def _release(self, held: str) -> str:
        text, start = self._context + held, len(self._context)
        note = self._first_note(text, start)
        mid_sentence = self._context[-1:].isalpha() and _PLAIN.fullmatch(held)
        if mid_sentence and not self._suspects.search(text, start):
            return text[start : min(note, self._last_word(text, start))].rstrip()
        unfinished = _UNFINISHED.search(text, max(start, len(text) - 170))
        if unfinished and unfinished[0][0] in "%@§" and _ENDS_IN_TAG.search(text, start):
            unfinished = None
        limit = unfinished.start() if unfinished else self._last_word(text, start)
        doubt = self._first_doubt(text, start, min(note, limit))
        wrapping = wrapping_before(text, 0, doubt, line_start=len(self._context) < CONTEXT)
        return text[start : wrapping.edge].rstrip()

    def _first_note(self, text: str, start: int) -> int:
        """Where one of lodger's notes starts, or may be starting; else the end."""
        first = len(text)
        for opening in self._notes:
            at = text.find(opening[0], start)
            while 0 <= at < first and not opening.startswith(text[at : at + len(opening)]):
                at = text.find(opening[0], at + 1)
            first = min(first, at) if at >= 0 else first
        return first

    def _last_word(self, text: str, start: int) -> int:
        """Where the last word starts, if it may yet become a name or a marker; else the end."""
        word = _LAST_WORD.search(text, max(start, len(text) - 80))
        if word is None:
            return len(text)
        plain = squash(word[0])
        joined = plain.startswith(("function", "tool", "assistant", "default")) or "_" in word[0]
        attached = text[word.start() - 1 : word.start()] in (">", "]", ":", "=")
        may_grow = joined or (not word[0].endswith(".") and (attached or plain in self._beginnings))
        return word.start() if may_grow else len(text)

    def _first_doubt(self, text: str, start: int, limit: int) -> int:
        """Where the text stops being surely prose."""
        finder = Finder(text, self._menu)
        finder.literals.budget = self._budget
        while (
            suspect := self._suspects.search(text, start + self._cleared)
        ) and suspect.start() <= limit:
            try:
                end = self._innocent_until(suspect, finder, limit, start)
            except ExhaustedError:
                end, self._shut = None, True
            if end is None:
                limit = suspect.start()
                break
            self._cleared = end - start
        self._budget = finder.literals.budget
        return limit

    def _innocent_until(
        self, suspect: re.Match[str], finder: Finder, limit: int, start: int
    ) -> int | None:
        """The end of a suspect that is no call; None if it is one, or may yet be."""
        text = finder.text
        finder.literals.spend(1000)
        if suspect["narration"]:
            undecided = not _NARRATION_OVER.match(text, suspect.end())
            return None if undecided or finder.read(suspect)[0] else suspect.end()
        if suspect["object"] or suspect["name"]:
            found, end = finder.read(suspect)
            if not found and "logSummary" not in text[suspect.start() : end]:
                if suspect["name"]:
                    return None if _glue_runs_out(finder, suspect.end(), limit) else end
                whole = text[end - 1] == "}" and not finder.literals.unclosed and end < len(text)
                broken = text[end:].strip() and re.compile(r"[}\n]").search(text, end)
                return end if whole or broken else None
            if not self._is_example(text[start:], suspect.start() - start):
                # A vague one, such as "use memory" at the end so far, may yet turn out to be prose.
                maybe_prose = found and all(call.vague and not call.args for call in found)
                self._shut = not (maybe_prose or self._in_fence)
                return None
        elif not self._is_example(text[start:], suspect.start() - start):
            self._shut = not self._in_fence
            return None
        return suspect.end()

    def _is_example(self, held: str, at: int) -> bool:
        """It is set apart after prose with no prelude, so it will be shown whatever follows."""
        shown = "".join(self._shown)
        before = shown + held[:at]
        if not re.search(r"`|~~~|(?:^|\n)>", before[-20_000:]):
            return False
        self._examples += 1
        if self._examples > MAX_EXAMPLES:
            raise ExhaustedError
        region = Layout(f"{before}x").at(len(before))
        if region is None or region.language.startswith("tool"):
            return False
        wrapping = wrapping_before(before, 0, len(before))
        if wrapping.explicit and re.search(r"[<\w]", before[wrapping.edge : region.start]):
            return False  # the code is inside the call's own markers
        amid_prose = wrapping.edge > 0
        if region.kind == "quote":
            return True
        stance = guards.stance(before)
        if amid_prose and stance == "neutral" and region.is_block:
            return self._is_made_up(shown + held, region)
        return amid_prose and stance != "intends"

    def _is_made_up(self, text: str, fence: Region) -> bool:
        """The fence is closed, and no call in it serves the request."""
        run = _FENCE.match(text, fence.start)
        end = fence_end(text, run.end(), run[1]) if run else len(text)
        self._in_fence = end is None
        calls = find(text[fence.start : end], self._scene) if end else []
        return bool(end) and not any(guards.serves_request(call, self._scene) for call in calls)


def _glue_runs_out(finder: Finder, at: int, limit: int) -> bool:
    """Arguments may still come."""
    for _ in range(MAX_GLUE):
        after = finder.glue(at)
        if after is None:
            return at >= limit or not re.compile(r"\s").search(finder.text, at)
        at = after
    return False
