"""Looks around before a small model sees a message: files, reminders and facts that bear on it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from lodger.core.errors import ToolError
from lodger.core.messages import Seen, Thing, ToolCall
from lodger.core.moves import Glance
from lodger.core.record import headline
from lodger.core.secrets import Redactor
from lodger.meaning.meaning import Meaning
from lodger.schedules.planner import Planner
from lodger.store.terms import fold
from lodger.tools.recall import Recall
from lodger.tools.search.index import FileIndex, Passage
from lodger.tools.threads import in_background

LONGEST_READ = 600  # characters of the message
MOST_OPENED = 2
MOST_SHOWN = 4  # of each topic
MOST_CHOICES = 30
RELEVANT = 0.33  # a passage's score
RELATED_REMINDER = 0.25
_PATH = re.compile(r"(?<![\w:/.@-])[\w~./-]*[\w-]\.[a-zA-Z][a-zA-Z0-9]{0,7}(?![a-zA-Z0-9/])")


@dataclass(frozen=True)
class Surroundings:
    index: FileIndex
    planner: Planner
    recall: Recall
    meaning: Meaning
    redact: Redactor

    async def glance(self, tools: Collection[str], uploads: Sequence[str], said: str) -> Glance:
        """A job or a subagent sees only what its own tools could show it."""

        def look() -> Glance:
            with closing(self.planner.store):  # only this thread's connection
                return self._glance(tools, uploads, said[:LONGEST_READ])

        return await in_background(look)

    def _glance(self, tools: Collection[str], uploads: Sequence[str], said: str) -> Glance:
        files, calls = self._files(said, uploads) if "read_file" in tools else ([], [])
        found = {
            "Files": files,
            "Reminders": self._reminders(said) if "schedule" in tools else [],
            "Facts": self._facts(said),
        }
        seen = tuple(Seen(topic, tuple(things)) for topic, things in found.items() if things)
        return Glance(seen, tuple(call for call in calls if call.name in tools))

    def _files(self, said: str, uploads: Sequence[str]) -> tuple[list[Thing], list[ToolCall]]:
        names = [name for name in self.index.names() if self.redact(name) == name]
        written = list(dict.fromkeys(_PATH.findall(said)))[:MOST_SHOWN]
        named = [*uploads, *filter(None, (_meant(path, names) for path in written))]
        passages = self._passages(said) if names else []
        relevant = list(dict.fromkeys(p.path for p in passages))
        shown = list(dict.fromkeys([*named, *relevant]))[:MOST_SHOWN]
        things = [Thing(path, path, path) for path in shown]
        things += [Thing(path, path) for path in written if not _meant(path, names)]
        opened = list(dict.fromkeys([*named, *relevant[:1]]))[:MOST_OPENED]
        if opened and not named and passages[0].line > 1:
            return things, [ToolCall("", "search_files", {"query": said}, "glance")]
        return things, [ToolCall("", "read_file", {"path": path}, "glance") for path in opened]

    def _passages(self, said: str) -> list[Passage]:
        with suppress(ToolError):  # without its index, the model can still name a file
            found = self.index.search(said, MOST_SHOWN, trusted_only=True)
            import os
            if os.environ.get("GDEBUG"):
                with open(os.environ["GDEBUG"], "a") as f:
                    print("P  ", said[:50], [(p.path, round(p.words, 2), round(p.meaning, 2), round(p.score,2)) for p in found[:3]], file=f)
            return [p for p in found if p.score >= max(RELEVANT, found[0].score * 0.7)]
        return []

    def _reminders(self, said: str) -> list[Thing]:
        listed = self.planner.listed()[-MOST_CHOICES * 5 :]
        likeness = self.meaning.likeness(said, [f"{each.kind}: {each.task}" for each in listed])
        # The newest is what "make that five" speaks of.
        scores = {each: score for each, score in zip(listed, likeness, strict=True)}
        ranked = sorted(listed, key=lambda each: (each is not listed[-1], -scores[each]))
        tasks, things = Counter(headline(each.task) for each in listed), []
        for place, each in enumerate(ranked[:MOST_CHOICES]):
            task = headline(each.task)
            whole = f"{task} ({self.planner.describe(each)})"
            related = place == 0 or (place < MOST_SHOWN and scores[each] >= RELATED_REMINDER)
            things.append(Thing(task if tasks[task] == 1 else whole, str(each.id), whole * related))
        return things

    def _facts(self, said: str) -> list[Thing]:
        facts = self.recall.relevant(said, MOST_SHOWN)
        return [Thing(headline(f.text, 200), str(f.id), headline(f.text, 200)) for f in facts]


def _meant(path: str, names: Sequence[str]) -> str | None:
    """The file of that path or name, in any letter case."""
    if path in names:
        return path
    wanted = fold(path.removeprefix("./"))
    same = [name for name in names if wanted in (fold(name), fold(PurePosixPath(name).name))]
    return same[0] if same else None
