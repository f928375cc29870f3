"""The `memory` tool."""

import re
from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct

from lodger.core.errors import ToolError
from lodger.core.text import QUESTION_MARKS
from lodger.core.tools import HARMLESS, Action, Effect, Tool, ToolContext, ToolOutput
from lodger.store.facts import Fact
from lodger.store.store import Store
from lodger.store.terms import key_terms
from lodger.tools.choices import choice
from lodger.tools.notes import all_that_fit
from lodger.tools.recall import Recall
from lodger.tools.threads import beside_store
from lodger.tools.typed import TypedTool

MOST_FOUND = 5
MOST_LISTED = 30

_ACTIONS = {
    "save": "add remember store set write create note",
    "search": "find recall get list read query lookup retrieve show",
    "update": "change edit replace correct",
    "forget": "delete remove erase",
}
_LEAD_IN = re.compile(r"^(please )?(remember|note|forget)( that| about|:)? ", re.IGNORECASE)
_SUBJECT = re.compile(r".+?(?: (?:is|are|lives?|works?)\b|:)", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+?)(?: is|:) \S*\d\S*", re.IGNORECASE)
_SPEAKERS = {"user": "user", "assistant": "you", "tool": "a tool"}


class MemoryArgs(Struct):
    action: Annotated[str, Meta(extra_json_schema={"enum": list(_ACTIONS)})] = ""
    text: str = ""
    old: str = ""  # the fact that `text` replaces: its number, its text, or words from it


class Memory:
    def __init__(self, store: Store, recall: Recall) -> None:
        self._store, self._facts, self._recall = store, store.facts, recall
        self.tool: Tool = TypedTool(
            "memory",
            "Facts and past chats",
            MemoryArgs,
            self._prepare,
        )

    def _prepare(self, args: MemoryArgs, context: ToolContext) -> Action:
        request, old, given = context.turn.submission.text, args.old.strip(), args.text.strip()
        text = _LEAD_IN.sub("", given)
        action = choice(args.action, _ACTIONS, "action") or self._implied(text, old, request)
        if action == "search":
            return Action(text, HARMLESS, lambda: self._search(text, request))
        if action == "forget":
            # A fact may itself begin with "Note that".
            fact = self._the_one(old or (given if self._facts.named(given) else text))
            return _change(
                f"Forget: {fact.text}", lambda: f'Forgot: "{self._facts.forget(fact.id).text}"'
            )
        text = self._facts.checked(text)
        if old:
            return self._replacing(self._the_one(old), text)
        about = _subject if action == "update" else _numbered_subject
        if outdated := self._only_one_about(text, about):
            return self._replacing(outdated, text)
        return Action(f"Remember: {text}", (Effect("memory"),), lambda: self._save(text))

    def _implied(self, text: str, old: str, request: str) -> str:
        """The action of a call that names none, where only one makes sense."""
        if old and text:
            return "save"
        if not old and (not text or text.endswith(QUESTION_MARKS)):
            return "search"
        is_asked = request.rstrip().endswith(QUESTION_MARKS)
        is_keyword = len(text.split()) == 1 and len(key_terms(text)) <= 1
        if is_asked and is_keyword:
            return "search"
        if old or is_asked or is_keyword or self._facts.named(text):
            raise ToolError(f"Nothing changed. Give the action: one of {', '.join(_ACTIONS)}.")
        return "save"

    def _replacing(self, old: Fact, text: str) -> Action:
        def replace() -> str:
            return f'Updated: "{self._facts.replace(old.id, text).text}" (was "{old.text}")'

        return _change(f"Replace: {old.text}\nWith: {text}", replace)

    async def _save(self, text: str) -> ToolOutput:
        fact = self._facts.add(text)
        similar = await beside_store(self._store, lambda: self._recall.similar(fact))
        also = f'\nStill saved too, unless you replace it: "{similar.text}"' if similar else ""
        return ToolOutput(f'Saved: "{fact.text}"{also}')

    def _the_one(self, words: str) -> Fact:
        """Never a guess, since a wrong one would destroy a fact."""
        named = self._facts.named(words)
        if len(named) == 1:
            return named[0]
        if close := (named or self._facts.matching(words))[:MOST_FOUND]:
            raise ToolError(f"Nothing changed. Which fact? Give its number.\n{_listed(close)}")
        raise ToolError("Nothing changed: no saved fact matches.")

    def _only_one_about(self, text: str, about: Callable[[str], set[str]]) -> Fact | None:
        subject = about(text)
        same = (
            [f for f in self._facts.matching(text) if about(f.text) == subject] if subject else []
        )
        return same[0] if len(same) == 1 and same[0].text != text else None

    async def _search(self, query: str, request: str) -> ToolOutput:
        hits = self._store.search.for_model(query, MOST_FOUND, request)
        if all_that_fit(self._store) is None:
            facts = await beside_store(
                self._store, lambda: self._recall.relevant(query, MOST_FOUND)
            )
        else:  # the model has them all in its note, so meaning would add nothing
            facts = self._facts.matching(query, MOST_FOUND)
        parts = [f"Saved facts:\n{_listed(facts)}"] if facts else []
        if hits:
            lines = (f"{hit.ts[:10]}, {_SPEAKERS[hit.role]}: {hit.snippet}" for hit in hits)
            parts.append("\n".join(["Past conversations:", *lines]))
        if not parts and (known := self._facts.all()):
            lead = "Nothing matches. " if query else ""
            parts.append(f"{lead}Saved facts ({len(known)}):\n{_listed(known[-MOST_LISTED:])}")
        untrusted = any(hit.untrusted for hit in hits)
        return ToolOutput("\n".join(parts) or "Nothing found.", untrusted=untrusted)


def _subject(text: str) -> set[str]:
    """What a fact is about: its words up to the verb, as in "my gym is" or "I live"."""
    match = _SUBJECT.match(text)
    return set(key_terms(match[0])) if match else set()


def _numbered_subject(text: str) -> set[str]:
    """Of "my locker code is 4821", which a new code surely outdates. Not of "my son is 7"."""
    match = _NUMBERED.fullmatch(text)
    subject = set(key_terms(match[1])) if match else set()
    return subject if len(subject) > 1 else set()


def _change(summary: str, apply: Callable[[], str]) -> Action:
    async def run() -> ToolOutput:
        return ToolOutput(apply())

    return Action(summary, (Effect("memory"),), run)


def _listed(facts: list[Fact]) -> str:
    return "\n".join(f'{fact.id}. "{fact.text}"' for fact in facts)
