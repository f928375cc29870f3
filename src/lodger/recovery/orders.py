"""Whether a message asked for a change, going by it and by how the reply reads."""

import re

from lodger.core.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from lodger.core.patterns import deferred
from lodger.core.stems import root
from lodger.core.text import is_question
from lodger.recovery import claims, cues
from lodger.recovery.languages import ANY, ENGLISH, LANGUAGES, THANKS, Words
from lodger.recovery.scene import Scene

LONGEST_ORDER = 400  # characters; a longer message holds a text to work on
LONGEST_EXCUSE = 400  # a longer reply is an answer
LONGEST_CONFIRMATION = 160
RECENT_MESSAGES = 6

_FILE_NAME = deferred(r"\w\.(?:txt|md|csv|log|pdf|docx|xlsx|json|conf|ini|toml|ya?ml)(?![a-z])")
_QUOTED = deferred(r'"[^"]*"|“[^”]*”|«[^»]*»|「[^」]*」|: .*|：.*', re.DOTALL)
_DIGIT = deferred(r"\d")
_LONG_WORD = deferred(r"[^\W\d]{5,}")
_TELLING_WORD = deferred(r"[\u0e00-\U0003ffff]{2}|\b[^\W\d]{4,5}[^\W\d\u0e00-\U0003ffff]*")
WITHDRAWN = deferred(
    r"(?i)(?:^|[.,;!?]|\b(?:please|wait|no|but))\s*(?:don['’]?t|do not)\b(?! forget| let)"
    r"|\b(?:never ?mind|no,? wait|wait,? no|actually,? no)\b"
)
_DEED = deferred(
    r"(?i)(?:^\W*|\bi(?:['’]ve| have) (?:now |just )?)(?!noted|agreed|need|glad)\w{3,}ed\b"
)
_BARE_DEED = deferred(r"(?i)\bi(?:['’]ve| have) (?=\w+ed\b|set\b|put\b)(\w{3})[^:\n\"“`]*\Z")
_PROMISE = deferred(
    r"(?i)\bi(?:['’]ll| will) (?:\w+ ){1,3}you\b[^.]{0,40}\b(?:at|in|on|every) \d"
    r"|\bi(?:['’]ve| have) scheduled"
)
_QUESTION_WORD = deferred(r"(?i)^\W*(?:what|which|when|where|who|why|how|did|is|was|has|should)\b")
IS_ENGLISH = deferred(r"(?i)\b(?:the|what|how|and|my|you|it|this|that|with|is|of|was)\b")


def wants_change(text: str, scene: Scene) -> bool:
    wish = scene.wishes[0]
    if len(wish) > LONGEST_ORDER:
        return False
    is_order = bool(claims.orders(scene)) or _has_cues(text, scene)
    if not is_order and len(text) <= LONGEST_CONFIRMATION and not _asks(scene):
        is_order = not Words(wish).hold(THANKS) and (
            _reports_deed(text, scene) or _returns_to_deed(scene) or _confirms(text, wish)
        )
    if not is_order:
        return False
    is_preamble = len(parts := cues.sentences(wish)) > 1 and _opens_as_question(parts[-1])
    return not (
        is_preamble
        or scene.user_says(WITHDRAWN)
        or claims.composes(scene)
        or claims.is_settled(scene)
    )


def _has_cues(text: str, scene: Scene) -> bool:
    """Of one language, since a word of one is often another word in the next."""
    wish = _QUOTED.sub(" ", scene.wishes[0])
    said, reply = Words(wish), Words(text if len(text) <= LONGEST_CONFIRMATION else "")
    is_short = len(text) <= LONGEST_EXCUSE
    for row in LANGUAGES if said.hold(ANY.orders, ANY.verbs) else ():
        if said.hold(row.orders):
            return is_short
        if not said.hold(row.verbs):
            continue
        has_object = said.hold(row.things) or _FILE_NAME.search(wish)
        if has_object and is_short and row is not ENGLISH and not _asks(scene):
            return True
        is_clear = has_object or _follows_deed(scene)  # as in "cancel it"
        if is_clear and reply.hold(row.did) and not _opens_as_question(wish):
            return True
    return False


def _reports_deed(text: str, scene: Scene) -> bool:
    """The reply tells of a deed, and the talk is of something that the tools keep."""
    wish = scene.wishes[0]
    said, reply, has_number = Words(wish), Words(text), _DIGIT.search(wish)
    is_sequel = _follows_deed(scene)
    bare = _BARE_DEED.search(text)
    is_echo = bare and said.hold(bare[1].lower())  # "bin them", and then "I've binned them"
    if is_echo or _PROMISE.search(text) or (is_sequel and _DEED.search(text)):
        return not claims.NO_CLAIM.search(text)
    echoes_number = has_number and not set(re.findall(r"\d+", wish)).isdisjoint(
        re.findall(r"\d+", text)
    )
    return reply.hold(ANY.did) and any(
        reply.hold(row.did)
        and (
            said.hold(row.things)
            or reply.hold(row.things)
            or (is_sequel and has_number)
            or (row is not ENGLISH and (is_sequel or echoes_number))
        )
        for row in LANGUAGES
    )


def _follows_deed(scene: Scene) -> bool:
    """One of the last few exchanges changed something."""
    recent = scene.request.messages[: scene.rules.turn_start][-RECENT_MESSAGES:]
    return any(isinstance(message, ToolResult) and message.acts for message in recent)


def _confirms(text: str, wish: str) -> bool:
    """In any language, "remind me at 8" comes back as the same number and the verb, inflected."""
    numbers = set(re.findall(r"\d+", wish))
    if not numbers or is_question(text) or IS_ENGLISH.search(wish):
        return False
    repeated, answer = set(re.findall(r"\d+", text)) - {"00"}, text.casefold()
    words = _LONG_WORD.findall(wish.casefold())
    return (
        bool(repeated)
        and repeated <= numbers
        and any(
            word[at : at + 4] in answer and word not in _LONG_WORD.findall(answer)
            for word in words[:1] + words[-1:]
            for at in range(len(word) - 3)
        )
    )


def _returns_to_deed(scene: Scene) -> bool:
    """The message names a reminder or a fact of this conversation."""
    wish, asked = scene.wishes[0], ""
    for message in scene.request.messages[: scene.rules.turn_start]:
        if isinstance(message, UserMessage):
            asked = message.text
        for call in message.calls if isinstance(message, AssistantMessage) else ():
            if _is_named(call, asked, wish):
                return True
    return False


def _is_named(call: ToolCall, asked: str, wish: str) -> bool:
    """By its subject and by a word of the request for it, such as "reminder" for "remind me"."""
    if call.name not in ("schedule", "memory") or not claims.is_attempt(call):
        return False
    subject, said = stems(str(call.args.get("task") or call.args.get("text") or "")), stems(wish)
    if call.name == "memory":
        return bool(subject) and subject < said
    return bool(subject & said) and bool(said & (stems(asked) - subject) or _DIGIT.search(wish))


def _asks(scene: Scene) -> bool:
    return scene.user_says(claims.QUESTION) or is_question(scene.wishes[0])


def _opens_as_question(text: str) -> bool:
    """Unlike "can you…?", which asks for a deed."""
    return bool(_QUESTION_WORD.search(text))


def stems(text: str) -> set[str]:
    return set(map(root, _TELLING_WORD.findall(text[:20_000].casefold())))
