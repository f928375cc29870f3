"""Reads a call that is told as a sentence in brackets: [Calling read_file with path "a.txt"]."""

import re

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery import cues
from lodger.recovery.arguments import by_position
from lodger.recovery.literals import UnreadableError
from lodger.recovery.markers import is_glue
from lodger.recovery.readers import Arguments, Head

REACH = 100  # characters of telling, on either side of the name

NARRATION = r"(?:(?m:^)[\[(]|(?:(?<=[.!] )|(?<=[。！]))\[)(?=[^\W\d])"
_ACTS = deferred(r"(?i)\b(?:call(?:s|ed|ing)?|invok\w+|us(?:e[sd]?|ing)|ran|run\w*|execut\w+)\b")
_OWN_VOICE = deferred(r"(?i)i|am|m|now|the|a|an|assistant|have|has|just|ll|will|and|following")
_WORD = deferred(r"[\s,:(`'\"]*?(?:(?P<json>\{)|(?P<id>\(?id\W{1,2}[\w-]++\)?)|(?P<word>\w++))")
_TO_VALUE = deferred(r"""["'`]?(?:\s*+(?P<sign>[=:])\s*+| (?:set to |of |is )?(?=["'`“]))""")
_QUOTED = deferred(r""" (?=["'`“])""")
_BARE = deferred(r"`([^`\n]*+)`|([^\s,\[\]()]++)")
_END = deferred(r"[`)]?(?: (?:tool|function))?[.…\s]*+[\])][ \t]*+(?=\n|\Z)")


def read_narration(head: Head, start: int) -> Arguments | None:
    """`start` is where the bracket opens. What can't be read for certain is left unreadable."""
    text = head.text
    lead = text[start + 1 : head.start]
    after = _ACTS.match(text, head.end + 1) if text.startswith(" ", head.end) else None
    if not (lead or after) or any(mark in lead for mark in "[]{}()\n"):
        return None
    acts = bool(after or _ACTS.search(lead)) or cues.INTENT.search(lead)
    if not acts and "_" not in head.tool:
        return None
    told, args, end = _told(head)
    if any(cue.search(f"{lead} {told}") for cue in (cues.DECLINED, cues.HYPOTHETICAL)):
        return None
    if cues.REPORTED.search(lead):
        return None
    # A word that is not understood may be a "not", so it leaves the call to be asked for again.
    words = re.findall(r"\w+", _ACTS.sub("", f"{lead} {told}"))
    plain = all(is_glue(word) or _OWN_VOICE.fullmatch(word) for word in words)
    whole = args is not None and set(head.menu.required(head.tool)) <= args.keys()
    if whole and plain and (closer := _END.match(text, end)):
        return Arguments(args, closer.end(), vague=not args)
    line_end = found if (found := text.find("\n", end)) >= 0 else len(text)
    head.literals.spend(line_end - end)
    line = text[start:line_end].rstrip()
    closed = line.endswith(("]", ")"))
    broken_off = acts and line.count(line[0]) > line.count("]" if line[0] == "[" else ")")
    if "](" in line or not (closed or broken_off):
        return None
    return Arguments(None, line_end, closed, vague=True)


def _told(head: Head) -> tuple[str, Json | None, int]:
    """The words after the name, the arguments among them, and where those end."""
    text, at = head.text, head.end
    words: list[str] = []
    args: Json = {}
    limit = at + REACH
    try:
        while at < limit and not _END.match(text, at) and (token := _WORD.match(text, at)):
            head.literals.spend()
            at, word = token.end(), token["word"]
            if token["json"]:
                whole, at = head.literals.value(token.start("json"))
                return " ".join(words), None if args or head.literals.unclosed else whole, at
            if word and head.declares(word) and (gap := _TO_VALUE.match(text, at)):
                args[word], at = _value(head, gap.end())
                limit = at + REACH
            elif not args and _QUOTED.match(text, at) and word in ("on", "with", "for"):
                value, at = _value(head, at + 1)
                if head.declares(value) or not _END.match(text, at):
                    at = token.end()
                    continue
                return " ".join(words), by_position(head.menu, head.tool, [value]), at
            elif word:
                words.append(word)
    except UnreadableError:
        return " ".join(words), None, at
    return " ".join(words), args, at


def _value(head: Head, at: int) -> tuple[str, int]:
    if head.text.startswith(('"', "'", "“"), at):
        return head.literals.value(at)
    if not (bare := _BARE.match(head.text, at)):
        raise UnreadableError(at)
    return bare[1] or bare[2] or "", bare.end()
