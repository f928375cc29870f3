"""Puts a change into few words."""

import operator
import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile

from lodger.core.text import clipped
from lodger.store.terms import key_terms

LONGEST_LINE = 300
AROUND = 60  # characters, on each side of what changed in a long line
ROOM = 1200  # characters; a small model reads some 40 tokens a second

_VARYING = re.compile(r"\b[0-9a-f]*\d[0-9a-f]*\b|\d+", re.IGNORECASE)


def changed_lines(old: str, new: str) -> list[str]:
    """Each begins with what became of it. Blank lines and spacing don't count."""
    before, after = _lines(old), _lines(new)
    lines: list[str] = []
    for change, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        if change == "equal":
            continue
        if change == "replace" and j - i == m - k:
            lines += (_changed(*pair) for pair in zip(before[i:j], after[k:m], strict=True))
        else:
            lines += (f"Removed: {line}" for line in before[i:j])
            lines += (f"Added: {line}" for line in after[k:m])
    return lines


def condensed(lines: Sequence[str], task: str, room: int = ROOM) -> str:
    """In their order. If they don't all fit: those that the task speaks of, then the rarest.

    Lines that differ only in their numbers are of one kind, so one error stands out in a busy log.
    """
    longest = max(LONGEST_LINE, room // max(len(lines), 1) - 1)
    cut = [clipped(line, longest) for line in lines]
    if sum(len(line) + 1 for line in cut) <= room:
        return "\n".join(cut)
    kinds = [_VARYING.sub("0", line) for line in cut]
    counts, last_of = Counter(kinds), {kind: at for at, kind in enumerate(kinds)}
    wanted = set(key_terms(task))

    def interest(at: int) -> tuple[int, int, int]:
        return -len(wanted.intersection(key_terms(cut[at]))), counts[kinds[at]], -at

    firsts = sorted(last_of.values(), key=interest)
    kept = []
    for at in dict.fromkeys([*firsts, *reversed(range(len(cut)))]):
        if (room := room - len(cut[at]) - 1) < 0:
            break
        kept.append(at)
    left_out = f"(And {len(cut) - len(kept):,} more lines.)"
    return "\n".join([*(cut[at] for at in sorted(kept)), left_out])


def _lines(text: str) -> list[str]:
    return [line for raw in text.splitlines() if (line := " ".join(raw.split()))]


def _changed(old: str, new: str) -> str:
    if len(old) + len(new) > LONGEST_LINE - 20:
        same_start = _alike(old, new)
        same_end = _alike(old[same_start:][::-1], new[same_start:][::-1])
        old, new = (_middle(line, same_start, len(line) - same_end) for line in (old, new))
    return f"Was: {old}\nNow: {new}"


def _alike(old: str, new: str) -> int:
    return sum(takewhile(bool, map(operator.eq, old, new)))


def _middle(line: str, start: int, end: int) -> str:
    start = max(start - AROUND, 0)
    end = min(end + AROUND, start + LONGEST_LINE // 2 - 10)
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))
