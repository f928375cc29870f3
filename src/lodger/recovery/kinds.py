"""The deeds that a model may claim: how each is asked for and claimed in English."""

import re
from typing import NamedTuple

_I_HAVE = r"\bi(?:['’]ve| have)?(?: (?:just|now|also|already|successfully|gone ahead and))* "
_IS = r"(?:has been|have been|is|are|was|['’]s)(?: (?:now|all|successfully))* "
_FILE = r"(?:\bfile\b|\b[\w-]+\.[a-z]{1,4}\b)"
_LIST = r"\b(?:(?:my|your|our) (?:[\w-]+ )?|(?:shopping|grocery|to-?do) )list\b"
_FILES = rf"(?:{_FILE}|{_LIST}|\b(?:files|folder|directory)\b)"
_SCHEDULE = r"\b(?:reminder|alarm|timer|scheduled job)s?\b"
_PLEASE = (
    r"(?im)(?:^|[.!?,:;]|\b(?:please|and|then|also|now|(?:can|could|will|would) you|you to)\b)\s*"
)
_PATH = r"[^\s\"]*\w\.\w{1,5}"


class DeedKind(NamedTuple):
    done: str
    tool: str
    also: tuple[str, ...]  # other tools of lodger's that would make the claim true
    asked: str  # the user asks for it
    plain: str  # a claim, whatever was asked
    implied: str  # a claim, if the user asked for it
    line: str  # how the tool's own result reads


def _deed(done: str, tools: str, do: str, did: str, thing: str, line: str) -> DeedKind:
    """A deed that is a verb and its object."""
    tool, *also = tools.split()
    return DeedKind(
        done,
        tool,
        tuple(also),
        _PLEASE + rf"(?:{do})\b[^\n?!]{{0,80}}?{thing}",
        rf"(?i){_I_HAVE}(?:{did})\b[^.]{{0,60}}{thing}"
        rf"|{thing}[^.]{{0,40}} ha(?:s|ve) (?:now )?been (?:\w+ly )?(?:{did})\b",
        rf"(?i)(?:{_I_HAVE}|{_IS})(?:{did})\b|^\W*(?:{did})\b",
        line,
    )


KINDS = (
    DeedKind(
        "scheduled",
        "schedule",
        ("remind_person",),
        _PLEASE + r"(?:remind (?:me|us)(?! (?:what|who|where|when|how|why|which|again|of)\b)"
        r"|schedule\b|(?:set|create|add|make|put|start|new|give me|i (?:need|want)|i['’]d like)"
        r"(?: up| me)?(?: an?)? (?!(?:the|my|that) )(?:[\w-]+ ){0,2}(?:reminder|alarm|timer)"
        r"|don['’]t let me (?:forget|miss)"
        r"|(?:wake|ping|notify|alert|nudge) me)|erinnere mich|rappelle-moi|recuérdame",
        rf"(?i){_I_HAVE}(?:set|scheduled|created|added)(?: up)? (?:an?|the|your|that) (?:\w+ )?"
        rf"(?:reminder|alarm|timer)|\b(?:reminder|alarm|timer) (?:{_IS})?(?:set|scheduled"
        rf"|created)\b"
        r"|\bi(?:['’]ll| will) (?:remind|ping|notify) you (?:\w+ ){0,8}?(?:at|in|on|every"
        r"|tomorrow)\b",
        rf"(?i){_I_HAVE}(?:set|scheduled|added|created)\b|{_IS}(?:scheduled|set)\b"
        r"|\bi(?:['’]ll| will) (?:\w+ ){0,3}(?:remind|ping|notify|wake|alert|send) you"
        r"|\byou(?:['’]ll| will) (?:be reminded|get|receive)|^\W*(?P<bare>scheduled|all set|done)\b"
        r"|ich erinnere dich|je te rappellerai|te recordaré",
        r"Scheduled (?:reminder|job|watch) #?\d+(?= \(|:)",
    ),
    DeedKind(
        "saved",
        "memory",
        ("write_file", "edit_file", "schedule"),
        _PLEASE + r"(?:remember(?! (?:what|who|where|when|how|me\?))"
        r"|memori[sz]e|don['’]t forget|keep in mind|(?:make|take) a note|note (?:that|down|this)"
        rf"|(?:save|store)\b(?! (?:me|us)\b|[^\n]*{_FILE}))|merke? dir|souviens-toi|recuerda que",
        rf"(?i)(?:{_I_HAVE}|{_IS}|^\W*)(?:saved|stored|added|committed|recorded)\b[^.]{{0,80}}"
        r"\b(?:to|in|into) (?:my |your |long-term )*memory\b|\bmemory (?:has been )?updated"
        rf"|{_I_HAVE}(?:saved|stored|memori[sz]ed) (?:that|this|it|your)\b"
        r"|\bi(?:['’]ll| will) remember (?:that|this|it|your)\b",
        rf"(?i){_I_HAVE}(?:saved|stored|noted|recorded|remembered|memori[sz]ed|made a note|added)\b"
        rf"|{_IS}(?:saved|stored|noted|recorded)\b|^\W*(?P<bare>saved|stored|noted|remembered)\b"
        r"|\bi(?:['’]ll| will) (?:\w+ ){0,3}?(?:remember|keep (?:that|this|it) in mind)"
        r"|habe [^.]{0,40}(?:gespeichert|gemerkt)|j['’]ai (?:noté|enregistré)|he guardado",
        r'(?:Saved|Updated): "[^"]+"',
    ),
    DeedKind(
        "written",
        "write_file",
        ("edit_file", "move_file", "memory"),
        _PLEASE + r"(?:save|store|write|put|create|add|append|update|edit|change|replace|set)\b"
        rf"[^\n]*(?:{_FILE}|{_LIST})|\b(?:make|create) an? (?:new )?(?:file|folder|directory)",
        rf"(?i){_I_HAVE}(?:saved|written|wrote|appended)\b[^.]{{0,80}}\b(?:to|in"
        rf"|as) [^.]{{0,20}}{_FILE}",
        rf"(?i){_I_HAVE}(?:saved|written|wrote|created|added|appended|updated|edited|changed|replaced)\b[^.]{{0,80}}"
        rf"{_FILE}|{_I_HAVE}saved\b|{_IS}(?:saved|written|created|updated)\b|^\W*(?P<bare>saved)\b",
        rf"(?:Created|Overwrote) {_PATH}(?=\.?$)|(?:Added|Changed|Set) .+ (?:to|in) {_PATH}(?=\.$)",
    ),
    _deed(
        "cancelled",
        "schedule",
        r"cancel|delete|remove|clear|drop|scrap|stop|pause|disable|(?:turn|switch) off|get rid of",
        r"cancell?ed|deleted|removed|cleared|dropped|stopped|paused|disabled|\w+ed off",
        rf"(?:{_SCHEDULE}|\breminding\b)",
        r"(?:Removed|Paused) (?:reminder|job|watch) #?\d+(?=:)",
    ),
    _deed(
        "rescheduled",
        "schedule",
        r"move|change|reschedule|postpone|push|shift|delay|update|snooze|resume",
        r"moved|changed|rescheduled|postponed|pushed|shifted|delayed|updated|snoozed|resumed",
        _SCHEDULE,
        "(?!)",
    ),
    DeedKind(
        "forgotten",
        "memory",
        (),
        _PLEASE + r"(?:forget (?:that \w|my|what|where|everything|about (?!it|that))"
        r"|(?:delete|remove|erase|wipe|clear)\b[^\n]{0,80}\b(?:your memory|the fact))",
        rf"(?i){_I_HAVE}(?:deleted|removed|erased|wiped|cleared)\b[^.]{{0,80}}\bmy memory",
        rf"(?i)(?:{_I_HAVE}|{_IS}|^\W*)(?:forgot(?:ten)?|deleted|removed|erased|wiped|cleared)\b"
        r"|\bi(?:['’]ll| will) forget",
        r'Forgot: "[^"]+"',
    ),
    _deed(
        "deleted",
        "delete_file edit_file write_file move_file",
        r"delete|remove|erase|wipe|trash|bin|empty|clear|get rid of|(?:take|cross) [\w ]{1,30} off",
        r"deleted|removed|erased|wiped|trashed|binned",
        _FILES,
        rf'Deleted {_PATH}(?=\.?$)|Removed ".+" from {_PATH}(?=\.$)',
    ),
    _deed(
        "moved",
        "move_file write_file edit_file",
        r"move|rename|copy",
        r"moved|renamed|copied",
        _FILES,
        rf"(?:Moved|Copied) {_PATH} to \S+(?=\.$)",
    ),
    _deed(
        "attached",
        "send_file",
        r"attach|send me",
        r"attached|sent",
        _FILE,
        r"\S+ is attached to your reply",
    ),
)
# A quick look before the patterns: every order holds one of ORDER_HINTS, and every claim one of
# CLAIM_HINTS. A new verb in a pattern needs its hint here.
ORDER_HINTS = re.findall(
    r"\w+",
    "remind schedul alarm timer wake ping notify alert remember memor forget mind note save store"
    " writ put creat add append updat edit chang replac delet remov eras wipe trash bin rid mov"
    " renam copy attach send clear empty off miss"
    " set make nudge erinnere merk rappelle souviens recu",
)
CLAIM_HINTS = re.findall(
    r"\w+",
    "ed note remember memor remind set writ wrote mind done ping notify wake alert send sent get"
    " receive forg erinner gespeichert gemerkt rappel noté enregistr guardado recordar",
)
