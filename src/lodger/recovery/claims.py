"""Finds a reply's claim to have saved or scheduled something that no tool did.

A true claim must never be denied, so every doubt goes to the reply.
"""

import re
from typing import NamedTuple

from lodger.core.messages import ToolCall, UserMessage
from lodger.core.patterns import deferred
from lodger.recovery import cues, wording
from lodger.recovery.menu import holds_any
from lodger.recovery.scene import Scene, outcomes

LONGEST_REPLY = 2000  # characters at each end that are read for claims

_I_HAVE = r"\bi(?:['’]ve| have)?(?: (?:just|now|also|already|successfully|gone ahead and))* "
_IS = r"(?:has been|have been|is|are|was|['’]s)(?: (?:now|all|successfully))* "
_FILE = r"(?:\bfile\b|\b[\w-]+\.[a-z]{1,4}\b)"
_PLEASE = (
    r"(?im)(?:^|[.!?,:;]|\b(?:please|and|then|also|now|(?:can|could|will|would) you|you to)\b)\s*"
)


class Kind(NamedTuple):
    done: str
    tool: str
    also: tuple[str, ...]  # other tools of lodger's that would make the claim true
    asked: str  # the user asks for it
    plain: str  # a claim, whatever was asked
    implied: str  # a claim, if the user asked for it


KINDS = (
    Kind(
        "scheduled",
        "schedule",
        (),
        _PLEASE + r"(?:remind (?:me|us)(?! (?:what|who|where|when|how|why|which|again|of)\b)"
        r"|schedule\b|(?:set|create|add)(?: up| me)? an? (?:\w+ )?(?:reminder|alarm|timer)"
        r"|(?:wake|ping|notify|alert) me)|erinnere mich|rappelle-moi|recuérdame",
        rf"(?i){_I_HAVE}(?:set|scheduled|created|added)(?: up)? (?:an?|the|your|that) (?:\w+ )?"
        rf"(?:reminder|alarm|timer)|\b(?:reminder|alarm|timer) (?:{_IS})?(?:set|scheduled"
        rf"|created)\b"
        r"|\bi(?:['’]ll| will) (?:remind|ping|notify) you (?:\w+ ){0,8}?(?:at|in|on|every"
        r"|tomorrow)\b",
        rf"(?i){_I_HAVE}(?:set|scheduled|added|created)\b|{_IS}(?:scheduled|set)\b"
        r"|\bi(?:['’]ll| will) (?:\w+ ){0,3}(?:remind|ping|notify|wake|alert|send) you"
        r"|\byou(?:['’]ll| will) (?:be reminded|get|receive)|^\W*(?P<bare>scheduled|all set|done)\b"
        r"|ich erinnere dich|je te rappellerai|te recordaré",
    ),
    Kind(
        "saved",
        "memory",
        ("write_file", "edit_file", "schedule"),
        _PLEASE + r"(?:remember(?! (?:what|who|where|when|how|me\?))"
        r"|memori[sz]e|don['’]t forget|keep in mind|(?:make|take) a note|note (?:that|down|this)"
        rf"|(?:save|store)\b(?![^\n]*{_FILE}))|merke? dir|souviens-toi|recuerda que",
        rf"(?i)(?:{_I_HAVE}|{_IS}|^\W*)(?:saved|stored|added|committed|recorded)\b[^.]{{0,80}}"
        r"\b(?:to|in|into) (?:my |your |long-term )*memory\b|\bmemory (?:has been )?updated"
        rf"|{_I_HAVE}(?:saved|stored|memori[sz]ed) (?:that|this|it|your)\b"
        r"|\bi(?:['’]ll| will) remember (?:that|this|it|your)\b",
        rf"(?i){_I_HAVE}(?:saved|stored|noted|recorded|remembered|memori[sz]ed|made a note|added)\b"
        rf"|{_IS}(?:saved|stored|noted|recorded)\b|^\W*(?P<bare>saved|stored|noted|remembered)\b"
        r"|\bi(?:['’]ll| will) (?:\w+ ){0,3}?(?:remember|keep (?:that|this|it) in mind)"
        r"|habe [^.]{0,40}(?:gespeichert|gemerkt)|j['’]ai (?:noté|enregistré)|he guardado",
    ),
    Kind(
        "written",
        "write_file",
        ("edit_file", "move_file", "memory"),
        _PLEASE + rf"(?:save|store|write|put|create|add|append|update|edit|change)\b[^\n]*{_FILE}",
        rf"(?i){_I_HAVE}(?:saved|written|wrote|appended)\b[^.]{{0,80}}\b(?:to|in"
        rf"|as) [^.]{{0,20}}{_FILE}",
        rf"(?i){_I_HAVE}(?:saved|written|wrote|created|added|appended|updated|edited)\b[^.]{{0,80}}"
        rf"{_FILE}|{_I_HAVE}saved\b|{_IS}(?:saved|written|created|updated)\b|^\W*(?P<bare>saved)\b",
    ),
)
# Any other tool, such as a command, a skill or an MCP tool, may have done anything.
_KNOWN_EFFECTS = frozenset(
    [
        "memory",
        "schedule",
        "write_file",
        "edit_file",
        "move_file",
        "delete_file",
        "read_file",
        "list_dir",
        "web_fetch",
        "web_search",
        "send_file",
    ]
)
_LOOKS_ONLY = frozenset({"search", "list", "recall", "get", "history", "show", "find"})
_NO_CLAIM = (
    r"(?i)\b(?:not|never|nothing|no(?! problem| worries)|cannot|unable|failed|would|could)\b"
    r"|n['’]t\b(?! forget| worry)"
)
_CONDITIONAL = r"(?i)\?|\b(?:if you|once|(?:tell|give|send) me|let me know)\b"
_NEWS = r"(?i)^(?:i['’]m|i (?:am|have|live|like|love|work|prefer)|my)\b"
_EARLIER = r"(?i)\b(?:already|earlier|before|previous\w*|yesterday|last (?:time|week)|ago|still)\b"
_QUESTION = r"(?i)\?|^\W*(?:what|which|when|where|who|how|did|do|have|is|are|tell me|list|show)\b"
_COMPOSES = (
    r"(?i)\b(?:translate|draft|compose|rewrite|rephrase|summari[sz]e|pretend|role-?play|say"
    r"|repeat|write (?:me )?an? )"
)
_FILLER = frozenset(
    [
        "please",
        "remember",
        "remind",
        "that",
        "this",
        "save",
        "note",
        "about",
        "the",
        "and",
        "you",
        "can",
        "could",
        "for",
        "again",
    ]
)
_SET_APART = deferred(r"```.*?(?:```|\Z)|^>.*?$|\"[^\"\n]*\"|“[^”\n]*”", re.DOTALL | re.MULTILINE)
# Every claim holds one of these.
_HINTS = re.findall(
    r"\w+",
    "saved stored noted note remember memor remind schedul set writ wrote created added appended"
    " updated edited recorded committed mind done ping notify wake alert send get receive"
    " erinner gespeichert gemerkt rappel noté enregistr guardado recordar",
)


class Claim(NamedTuple):
    kind: Kind
    words: str  # as they stand in the reply


def false_claim(text: str, scene: Scene) -> Claim | None:
    if len(text) > 2 * LONGEST_REPLY:
        text = f"{text[:LONGEST_REPLY]}\n{text[-LONGEST_REPLY:]}"
    if not holds_any(text, *_HINTS):
        return None
    said = [
        sentence
        for sentence in cues.sentences(_SET_APART.sub("…", text))
        if holds_any(sentence, *_HINTS) and not cues.says(_CONDITIONAL, sentence)
    ]
    for kind in KINDS:
        if _done_by(kind, scene, scene.rules.turn_start):
            continue
        asked = scene.user_says(kind.asked)
        for sentence in said:
            claim = re.search(kind.plain, sentence) or (asked and re.search(kind.implied, sentence))
            if not claim or cues.says(_NO_CLAIM, sentence[: claim.end()]):
                continue
            if not _may_be_true(kind, sentence, asked, scene):
                return Claim(kind, claim.groupdict().get("bare") or sentence)
    return None


def corrected(text: str, claim: Claim) -> str:
    rest = re.sub(rf"{re.escape(claim.words)}[\s.,:;!]*", "", text, count=1).strip()
    return f"{rest}\n\n{wording.NOT_DONE.format(claim.kind.done)}".strip()


def _done_by(kind: Kind, scene: Scene, start: int = 0) -> list[ToolCall]:
    """The calls from message `start` on that may have done it."""
    return [
        call
        for call, result in outcomes(scene.request.messages[start:])
        if result.status in ("ok", "unknown") and _may_do(call, kind)
    ]


def _may_do(call: ToolCall, kind: Kind) -> bool:
    if call.name not in (kind.tool, *kind.also):
        return call.name not in _KNOWN_EFFECTS
    return bool(call.args) and str(call.args.get("action")) not in _LOOKS_ONLY


def _may_be_true(kind: Kind, sentence: str, asked: bool, scene: Scene) -> bool:
    """No tool did it in this turn, but the reply may speak of an earlier one."""
    users = [m for m in scene.request.messages if isinstance(m, UserMessage)]
    earlier = _done_by(kind, scene)
    records = [" ".join(m.note for m in users), *(str(call.args) for call in earlier)]
    wanted = _content_words(scene.wishes[0])
    if wanted and any(wanted <= _content_words(record) for record in records):
        return True
    related = any(wanted & _content_words(record) for record in records)
    # A summary hides what was done, and a look at the store may have shown it.
    unknown = bool(scene.rules.quoted) or any(m.origin == "lodger" for m in users)
    unknown |= any(
        call.name in (kind.tool, "read_file", "list_dir") and result.status == "ok"
        for call, result in outcomes(scene.turn)
    )
    if cues.says(_EARLIER, sentence):
        return not asked or bool(earlier) or related or unknown
    if asked:
        return False
    if scene.user_says(_QUESTION) or scene.user_says(_COMPOSES) or unknown:
        return True
    return bool(earlier) and (related or not scene.user_says(_NEWS))


def _content_words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}|\d+", text.lower())) - _FILLER
