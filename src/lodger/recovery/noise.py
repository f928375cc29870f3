"""What a model puts in its answer without meaning it: tokens, invented turns, lodger's notes."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from lodger.core.messages import UserMessage
from lodger.core.model import Request
from lodger.core.patterns import deferred
from lodger.recovery.markers import CONTROL, is_html
from lodger.recovery.menu import holds_any
from lodger.recovery.reasoning import FINAL_HEAD, MAX_BLOCKS, Shielded, is_mentioned

RECENT = 12  # messages whose notes a model may still echo
SHORTEST_NUDGE = 20  # characters; a shorter one could be anybody's words

_NAME = r"[|｜]?[^\W\d][\w▁]{2,40}+[|｜]?"
_RESERVED = (
    r"(?i:<(?:pad|unk|(?:unused|reserved|special|extra_id|dummy)\w{0,20}\d)>|<0x\w\w>)"
    r"|\[(?:(?:PAD|UNK)\d*+|(?:unused|control_)\d++)\]"
)
# Any token over and over, or one from a tokenizer's spare slots. The last may be cut off.
FILLER = (
    rf"(?:(?P<filler><{_NAME}>|\[{_NAME}\])(?:(?P=filler){{2,}}+|(?:\s(?P=filler)){{7,}}+)"
    rf"|(?P<stem>[<\[][^\W\d]{{3,30}}+)\d++[>\]](?:(?P=stem)\d++[>\]]){{4,}}+"
    rf"|(?:{_RESERVED})(?:\s?(?:{_RESERVED}))*+)(?:\s?[<\[][\w|]*+\Z)?"
)
_ROLE = r"(?:user|human|assistant|model|system|chatbot)"
SPEAKER = r"(?m:^)(?:#{2,3} |\*\*)?(?:User|Human|USER|HUMAN)(?:\*\*)?:"
_STRAY = deferred(
    rf"(?:{FILLER}|{CONTROL})(?P<speaker>(?i:{_ROLE})(?=\n|<[|｜])"
    r"|\w{1,20}+(?=<[|｜]\w{0,9}(?:sep|middle|message|header)))?"
    r"|</(?:\w+:)?(?:tool_calls?|function(?:_calls?)?|invoke)>"
)
_TURN = deferred(
    rf"(?i){_ROLE}|turn|im_(?:start|end)|eo[tsm]|bos|end.?of.?(?:text|sentence)|\|end\||inst\]|</?s>"
)
_FINAL = deferred(rf"(?:<\|end\|>)?{FINAL_HEAD}")
_SPEAKER = deferred(SPEAKER)
_ANSWERER = deferred(r"(?im)^(?:#{2,3} |\*\*)?(?:assistant|ai)(?:\*\*)?:")
_WANTS_DIALOGUE = deferred(r"(?i)dialog|convers|chat|script|example|sample|\buser\b|assistant")
_LABEL = deferred(r"[(\[][^\W\d][^:\n()\[\]]{1,40}+:(?=\s)")
_LEADING_NOTE = deferred(rf"(?s)({_LABEL.pattern}.*?\])\n")
_BRACKETS = deferred(r"[()\[\]\n]")


class Noise(NamedTuple):
    start: int
    end: int
    ends_turn: bool = False
    gap: str = ""  # what takes its place


class RecentNotes:
    """What lodger itself has lately put in the user's seat."""

    def __init__(self, request: Request) -> None:
        said = [m for m in request.messages[-RECENT:] if isinstance(m, UserMessage)]
        lines = {line for message in said for line in message.note.splitlines()}
        lines |= {m.text for m in said if m.origin == "lodger" and "\n" not in m.text}
        self.wish = next((m.text for m in reversed(said) if m.origin == "user"), "")
        # A note with a label is known by that, since a model alters the rest as it copies.
        labels = {line: label[0] for line in lines if (label := _LABEL.match(line))}
        self._whole = {line for line in lines if len(line) >= SHORTEST_NUDGE} - labels.keys()
        self._labels = {label for label in labels.values() if label not in self.wish}
        at = 0
        while not request.tools and (note := _LEADING_NOTE.match(self.wish, at)):
            self._whole.add(note[1])  # in guided mode the notes open the message
            at = note.end()
        self.openings = self._labels | self._whole

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for opening in self.openings:
            at = 0
            for _ in range(MAX_BLOCKS):
                if (start := text.find(opening, at)) < 0:
                    break
                at = start + len(opening)
                at = _note_end(text, at) if opening in self._labels else at
                yield start, at


def _note_end(text: str, at: int) -> int:
    depth = 1
    for mark in _BRACKETS.finditer(text, at):
        depth += 1 if mark[0] in "([" else -1
        if not depth or mark[0] == "\n":
            return mark.end()
    return len(text)


def without_noise(text: str, request: Request, shielded: Shielded) -> str:
    """Drops stray tokens, echoed notes, and a next turn that the model went on to invent."""
    notes = RecentNotes(request)
    echoes = [Noise(*span) for span in notes.spans(text) if not shielded(span[0])]
    found = sorted([*echoes, *_tokens(text, shielded), *_dialogue(text, notes.wish, shielded)])
    kept: list[str] = []
    copied, spoken = 0, False
    for noise in found:
        kept.append(text[copied : noise.start])
        spoken = spoken or bool(kept[-1].strip())
        if noise.ends_turn and spoken:
            return "".join(kept).strip()
        kept.append(noise.gap)
        copied = max(copied, noise.end)
    return "".join([*kept, text[copied:]]).strip() if found else text


def _tokens(text: str, shielded: Shielded) -> Iterator[Noise]:
    if ">" not in text and "]" not in text:
        return
    paired = cache(lambda name: f"<{name}" in text and f"</{name}>" in text)
    done = 0
    for token in islice(_STRAY.finditer(text), MAX_BLOCKS):
        name = token[0].partition(">")[0].strip("</")
        is_markup = is_html(token[0]) or ("|" not in name and token[0][0] == "<" and paired(name))
        if (
            token.start() < done
            or is_markup
            or shielded(token.start())
            or is_mentioned(text, token)
        ):
            continue
        if final := _FINAL.match(text, token.start()):
            yield Noise(token.start(), done := final.end(), gap="\n\n")  # the same turn goes on
        else:
            yield Noise(*token.span(), ends_turn=bool(token["speaker"] or _TURN.search(token[0])))


def _dialogue(text: str, wish: str, shielded: Shielded) -> Iterator[Noise]:
    """The model finished its answer, and then wrote both sides of a talk that nobody asked for."""
    speaker = _SPEAKER.search(text) if holds_any(text, "user", "human") else None
    if not speaker or shielded(speaker.start()) or not _ANSWERER.search(text, speaker.end()):
        return
    answer = text[: speaker.start()].rstrip()
    if answer and answer[-1] not in ":：" and not _WANTS_DIALOGUE.search(f"{wish} {answer[-200:]}"):
        yield Noise(speaker.start(), len(text))
