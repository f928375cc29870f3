"""Decides whether a call runs, asks or is refused, from its effects and its origin. Pure."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from lodger.config import Membership, Settings
from lodger.core.folders import is_within
from lodger.core.grants import DESPITE_TAINT, FOLDER, Grants, Rule
from lodger.core.messages import CallOrigin
from lodger.core.tools import Effect

TAINT_REASON = "This conversation holds text from outside, which may be steering the agent."
QUOTED_REASON = "This very call stands in text that the agent read, and you did not write it."
MAIL_REASON = "It sends a mail in your name, which can't be taken back."
UNDECLARED_REASON = "This tool doesn't say what it does."
CLOSED_REASON = "lodger's own settings, secrets and database are closed to tools."
CONFINED_REASON = "A member's agent runs nothing outside the sandbox, and has no added tools."

# A rule for these would cover any content at all, so they are approved one call at a time.
_NO_RULE = frozenset({"memory", "schedule", "skill", "destroy", "draft", "event", "event_change"})
_NO_RULE |= {"message"}
# Whatever the owner would answer, a member's call has no other effect.
_FOR_MEMBERS = frozenset(
    {"none", "prelude", "delegate", "read", "write", "destroy", "sandboxed", "fetch"}
    | {"memory", "schedule", "message", "skill"}
)
_MADE_BY_CODE = frozenset({"glance", "typed"})  # no text can have put these in a model's mouth
_PROCESS_FILES = re.compile(r"/proc/(\d+|self|thread-self|kcore)(/|$)")  # these hold keys
_LETTER = "0-9a-z_\u00c0-\u07ff"  # not CJK, which is written against a host with no space
_NEEDS = {
    "read": "It reads outside the workspace.",
    "write": "It writes outside the workspace.",
    "destroy": "It changes or removes files.",
    "exec": "It runs outside the sandbox, with your rights.",
    "skill": "It changes a skill, which later conversations will follow.",
    "event_change": "It changes your calendar, and /undo can't take that back.",
    "declared": "It asks for the network or for secrets.",
    "external": "This tool may change something outside lodger.",
}


@dataclass(frozen=True)
class Situation:
    """Every path has its symlinks resolved."""

    workspace: Path
    home: Path
    automatic: bool = False  # ask only when tainted
    tainted: bool = False
    rules: frozenset[Rule] = frozenset()
    named_text: str = ""  # all that the owner typed, and the hosts in the settings
    closed: tuple[Path, ...] = ()  # lodger's own files outside the home
    never_ask: bool = False  # not even when tainted
    origin: CallOrigin = "native"
    quoted: bool = False  # the call stands in text that is not the owner's
    shared: Path | None = None  # the household's folder
    member: Membership | None = None

    @classmethod
    def of(cls, settings: Settings, closed: tuple[Path, ...]) -> "Situation":
        """A clean conversation with no rules."""
        places = cls(settings.workspace, settings.home, closed=closed, shared=settings.shared)
        return replace(places, member=settings.member)


@dataclass(frozen=True)
class Verdict:
    action: Literal["allow", "ask", "deny"]
    reason: str = ""
    rules: tuple[Rule, ...] = ()  # what an answer of "always" stores; with none it means "once"
    wider: tuple[Rule, ...] = ()  # what an answer of "wider" stores


ALLOW = Verdict("allow")


def decide(effects: Sequence[Effect], situation: Situation, wider: Rule | None = None) -> Verdict:
    """The strictest verdict of any effect."""
    if situation.member and not (effects and {e.kind for e in effects} <= _FOR_MEMBERS):
        return Verdict("deny", CONFINED_REASON)
    effects = [effect for effect in effects if effect.kind == "declared"] or effects
    verdicts = [_judge(effect, situation) for effect in effects]
    for verdict in verdicts:
        if verdict.action == "deny":
            return verdict
    asks = [verdict for verdict in verdicts if verdict.action == "ask"]
    if not effects:
        asks.append(Verdict("ask", UNDECLARED_REASON))
    if is_copied := situation.quoted and situation.origin not in _MADE_BY_CODE:
        asks.append(Verdict("ask", QUOTED_REASON))
    if not asks or situation.never_ask:
        return ALLOW
    reason = " ".join(dict.fromkeys(ask.reason for ask in asks))
    if is_copied or any(effect.kind == "destroy" for effect in effects):
        return Verdict("ask", reason)  # nor may its other effects leave a rule
    rules = tuple(dict.fromkeys(rule for ask in asks for rule in ask.rules))
    return Verdict("ask", reason, rules, _widened(rules, wider, situation))


def _widened(rules: Sequence[Rule], wider: Rule | None, situation: Situation) -> tuple[Rule, ...]:
    if len(rules) != 1:
        return ()
    kind, target = rules[0]
    if kind == "declared":  # its own output may taint, and its next call would ask again
        return ((kind + DESPITE_TAINT, target),)
    if wider is None:
        return ()
    is_strong = situation.tainted and wider[0] != FOLDER
    return ((wider[0] + DESPITE_TAINT * is_strong, wider[1]),)


def _judge(effect: Effect, situation: Situation) -> Verdict:
    if effect.kind in ("read", "write"):
        return _judge_file(effect, situation)
    if effect.kind == "fetch":
        return _judge_fetch(effect.target.lower().rstrip("."), situation)
    if effect.kind in ("none", "prelude", "delegate"):
        return ALLOW
    if effect.kind == "program":
        is_covered = Grants(situation.rules).covers(effect.target, situation.tainted)
        return ALLOW if is_covered else _judge(Effect("exec", effect.target), situation)
    is_owners_call = effect.kind == "declared" and situation.origin == "typed"
    if is_owners_call and (effect.kind, effect.target) in situation.rules:
        return ALLOW  # no text from outside chose its arguments
    if effect.kind == "mail":
        return Verdict("ask", f"{MAIL_REASON} {TAINT_REASON * situation.tainted}".strip())
    return _consent(effect, _NEEDS.get(effect.kind, ""), situation)


def _judge_file(effect: Effect, situation: Situation) -> Verdict:
    path = Path(effect.target)
    if not path.is_absolute() or ".." in path.parts:
        return Verdict("deny", CLOSED_REASON)
    if situation.shared in path.parents or (path == situation.shared and effect.kind == "read"):
        return _consent(effect, "", situation)
    if _is_closed(path, situation):
        return Verdict("deny", CLOSED_REASON)
    if is_within(path, situation.home / "skills"):
        return ALLOW if effect.kind == "read" else _judge(Effect("skill", str(path)), situation)
    if effect.kind == "read" and any(map(path.is_relative_to, Grants(situation.rules).folders)):
        return ALLOW
    inside = path.is_relative_to(situation.workspace)
    return _consent(effect, "" if inside else _NEEDS[effect.kind], situation)


def _judge_fetch(host: str, situation: Situation) -> Verdict:
    rule = ("fetch", host)
    if not situation.tainted or rule in situation.rules or _is_named(host, situation.named_text):
        return ALLOW
    return Verdict("ask", f"You never named {host}. {TAINT_REASON}", (rule,))


def _consent(effect: Effect, need: str, situation: Situation) -> Verdict:
    """`need` says why the effect asks even in an untainted conversation, if it does."""
    plain, strong = (effect.kind, effect.target), (effect.kind + DESPITE_TAINT, effect.target)
    rules = frozenset() if effect.kind in _NO_RULE else situation.rules
    if strong in rules:
        return ALLOW
    if situation.tainted and effect.kind != "read":
        reason, rule = f"{need} {TAINT_REASON}".strip(), strong
    elif need and not situation.automatic and plain not in rules:
        reason, rule = need, plain
    else:
        return ALLOW
    return Verdict("ask", reason, () if effect.kind in _NO_RULE else (rule,))


def _is_closed(path: Path, situation: Situation) -> bool:
    home, workspace = situation.home, situation.workspace
    if _PROCESS_FILES.match(str(path)):
        return True
    if is_within(path, home / "tools", *situation.closed):
        return True
    in_own_workspace = home in workspace.parents and path.is_relative_to(workspace)
    if situation.member and not path.is_relative_to(home):
        return is_within(path, home.parent, *situation.member.private)
    return is_within(path, home) and not (in_own_workspace or is_within(path, home / "skills"))


def _is_named(host: str, text: str) -> bool:
    """The whole host, give or take `www.`; not the tail of a host, a path or a mail address."""
    bare = host.removeprefix("www.")
    spellings = {bare}
    with suppress(UnicodeError):
        spellings.add(bare.encode("idna").decode("idna"))
    names = "|".join(map(re.escape, spellings))
    before, after = rf"(?<=://)|(?<![{_LETTER}.@/=-])", rf"[{_LETTER}@-]|\.[{_LETTER}]"
    pattern = rf"(?:{before})(?:www\.)?(?:{names})(?!{after})"
    return bool(bare) and re.search(pattern, text, re.IGNORECASE) is not None
