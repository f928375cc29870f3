"""The `memory` tool."""

import re
from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct

from lodger.core.errors import ToolError
from lodger.core.tools import Action, Effect, Tool, ToolContext, ToolOutput
from lodger.store.facts import Fact
from lodger.store.store import Store
from lodger.store.terms import key_terms
from lodger.tools.choices import choice
from lodger.tools.typed import TypedTool

MOST_FOUND = 5
MOST_LISTED = 30

_ACTIONS = {
    "save": "add remember store set write create note",
    "search": "find recall get list read query lookup retrieve show",
    "update": "change edit replace correct",
    "forget": "delete remove erase",
}
_FORGET = re.compile(r"^\W*(please |(can|could) you )*(forget|stop remembering)\b", re.IGNORECASE)
_QUESTION = re.compile(r"^\W*(what|who|where|when|which|how|do you|did (i|we))\b", re.IGNORECASE)
_LEAD_IN = re.compile(r"^(please )?(remember|note|forget)( that| about|:)? ", re.IGNORECASE)
_SUBJECT = re.compile(r".+?(?: (?:is|are|lives?|works?)\b|:)", re.IGNORECASE)
_SPEAKERS = {"user": "user", "assistant": "you", "tool": "a tool"}


class MemoryArgs(Struct):
    action: Annotated[str, Meta(extra_json_schema={"enum": list(_ACTIONS)})] = ""
    text: str = ""
    old: str = ""  # the fact that `text` replaces: its number, or words from it


class Memory:
    def __init__(self, store: Store) -> None:
        self._store, self._facts = store, store.facts
        self.tool: Tool = TypedTool(
            "memory",
            "Save facts about the user; search them and past chats.",
            MemoryArgs,
            self._prepare,
            {
                "remember that my bike lock code is 4821": {
                    "action": "save",
                    "text": "my bike lock code is 4821",
                },
                "keep in mind I don't eat pork": {"action": "save", "text": "I don't eat pork"},
                "what did we say about the roof last week?": {"action": "search", "text": "roof"},
                "my gym is Northside now, update that": {
                    "action": "update",
                    "text": "my gym is Northside",
                },
                "forget my old address": {"action": "forget", "text": "old address"},
            },
        )

    def _prepare(self, args: MemoryArgs, context: ToolContext) -> Action:
        request, old = context.turn.submission.text, args.old.strip()
        action = choice(args.action, _ACTIONS, "action") or _likely_action(args.text, old, request)
        text = _LEAD_IN.sub("", args.text.strip())
        if action == "search":
            return Action(text, (), lambda: self._search(text, request))
        if action == "forget":
            fact = self._the_one(old or text)
            return _change(
                f"Forget: {fact.text}", lambda: _said("Forgot", self._facts.forget(fact.id))
            )
        text = self._facts.checked(text)
        replaced = self._the_one(old) if old else None
        if replaced is None and action == "update":
            replaced = self._same_subject(text)
        if replaced is None:
            return _change(f"Remember: {text}", lambda: _said("Saved", self._facts.add(text)))
        return _change(
            f"Replace: {replaced.text}\nWith: {text}",
            lambda: _said("Updated", self._facts.change(replaced.id, text)),
        )

    def _the_one(self, words: str) -> Fact:
        """Never a guess, since a wrong one would destroy a fact."""
        named = self._facts.named(words)
        if len(named) == 1:
            return named[0]
        if close := (named or self._facts.matching(words))[:MOST_FOUND]:
            raise ToolError(f"Nothing changed. Which fact? Give its number.\n{_listed(close)}")
        raise ToolError("Nothing changed: no saved fact matches.")

    def _same_subject(self, text: str) -> Fact | None:
        subject = _subject(text)
        same = [f for f in self._facts.matching(text) if subject and _subject(f.text) == subject]
        return same[0] if len(same) == 1 else None

    async def _search(self, query: str, request: str) -> ToolOutput:
        facts = self._facts.matching(query, MOST_FOUND)
        hits = self._store.search.messages(query, MOST_FOUND, other_than=request)
        parts = [f"Saved facts:\n{_listed(facts)}"] if facts else []
        if hits:
            lines = (f"{hit.ts[:10]}, {_SPEAKERS[hit.role]}: {hit.snippet}" for hit in hits)
            parts.append("\n".join(["Past conversations:", *lines]))
        if not parts and (known := self._facts.all()):
            lead = "Nothing matches. " if query else ""
            parts.append(f"{lead}Saved facts ({len(known)}):\n{_listed(known[-MOST_LISTED:])}")
        untrusted = any(hit.untrusted for hit in hits)
        return ToolOutput("\n".join(parts) or "Nothing found.", untrusted=untrusted)


def _likely_action(text: str, old: str, request: str) -> str:
    if _FORGET.match(request):
        return "forget"
    asks = not text.strip() or text.rstrip().endswith("?") or _QUESTION.match(request)
    return "search" if asks and not old else "save"


def _subject(text: str) -> set[str]:
    """What a fact is about: its words up to the verb, as in "my gym is" or "I live"."""
    match = _SUBJECT.match(text)
    return set(key_terms(match[0])) if match else set()


def _change(summary: str, apply: Callable[[], str]) -> Action:
    async def run() -> ToolOutput:
        return ToolOutput(apply())

    return Action(summary, (Effect("memory"),), run)


def _said(verb: str, fact: Fact) -> str:
    return f'{verb}: "{fact.text}"'


def _listed(facts: list[Fact]) -> str:
    return "\n".join(f'{fact.id}. "{fact.text}"' for fact in facts)
