"""Looks around before a small model sees a message: files, reminders and facts that bear on it."""

import asyncio
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePosixPath

from lodger.core.errors import LodgerError, ToolError
from lodger.core.messages import Seen, Thing, ToolCall
from lodger.core.moves import Glance, Move
from lodger.core.record import headline
from lodger.core.secrets import Redactor
from lodger.core.text import is_question
from lodger.core.tools import Offer
from lodger.meaning.meaning import Meaning
from lodger.schedules.planner import Planner
from lodger.schedules.recurrence import in_words
from lodger.store.terms import fold
from lodger.tools.recall import Recall
from lodger.tools.search.index import FileIndex, Passage
from lodger.tools.threads import beside_store

FILES, PATHS = "Files", "Paths"  # paths need not exist
REMINDERS, FACTS, NOW = "Reminders", "Facts", "Now"
LONGEST_READ = 600  # characters of the message
MOST_OPENED = 2
MOST_SHOWN = 4  # of each topic
MOST_CHOICES = 30
RELEVANT = 0.4  # a file's score: that of its best passage, and that of its name
RELEVANT_TOO = 0.6  # beside a file that is named
NEAR_THE_BEST = 0.7
NAMED = 0.4
UNRELATED = 0.2  # the likeness of any name to any message
NAMES_READ = 60
RELATED_REMINDER = 0.25
CALENDAR_SECONDS, COMING = 4, timedelta(days=120)
_ADDRESS = re.compile(r"(?:https?://|www\.)[^\s<>\"]*[^\s<>\"'.,;:!?)]")
_PATH = re.compile(  # "p.m." and "e.g." are none
    r"(?<![\w:/.@$-])(?!\w\.\w\.)[\w~./-]*[\w-]\.[a-zA-Z][a-zA-Z0-9]{0,7}(?![a-zA-Z0-9/])"
)


@dataclass(frozen=True)
class Surroundings:
    index: FileIndex
    planner: Planner
    recall: Recall
    meaning: Meaning
    redact: Redactor

    async def glance(
        self, offer: Offer, uploads: Sequence[str], said: str, likeliest: Move
    ) -> Glance:
        """A job or a subagent sees only what its own tools and grants could show it."""
        look = partial(self._glance, offer, uploads, said[:LONGEST_READ], likeliest)
        found = await beside_store(self.planner.store, look)
        seeks = likeliest.does == "finds" or (not likeliest.tool and is_question(said))
        if seeks and "calendar" in offer.tools:
            return Glance(found.seen, (*await self._events(said[:LONGEST_READ]), *found.calls))
        return found

    async def _events(self, said: str) -> list[ToolCall]:
        """Only a hit is shown, since what a calendar holds taints the conversation."""
        from lodger.tools.calendar.calendars import Calendars
        from lodger.tools.calendar.matching import spoken_of

        settings = self.planner.settings
        now = datetime.fromtimestamp(self.planner.store.clock(), settings.zone)
        with suppress(LodgerError, ToolError, TimeoutError):
            async with asyncio.timeout(CALENDAR_SECONDS):
                reading = await Calendars(settings).read(now, now + COMING)
            if words := spoken_of(said, reading.found):
                return [ToolCall("", "calendar", {"title": words}, "glance")]
        return []

    def _glance(self, offer: Offer, uploads: Sequence[str], said: str, likeliest: Move) -> Glance:
        tools, granted = offer.tools, offer.grants.folders
        # Reading costs seconds, and a reminder about a bill needs no look at the bill.
        topics = {slot.topic for slot in likeliest.slots}
        seeks_file = likeliest.does == "finds" and likeliest.tool != "calendar"
        search = not likeliest.tool or seeks_file or bool(topics & {FILES, PATHS})
        is_watch = "Sources" in topics  # "my backup log" must be found, but need not be read
        search |= is_watch and not _ADDRESS.search(said)
        now = in_words(self.planner.store.clock(), self.planner.settings.zone)
        listed = self.index.names(granted) if "read_file" in tools else []
        names = [name for name in listed if self.redact(name) == name]
        files, calls = self._files(said, names, uploads, search, granted)
        written = list(dict.fromkeys(_PATH.findall(said)))[:MOST_CHOICES]
        paths = dict.fromkeys([*(thing.value for thing in files), *written])
        sources = _ADDRESS.findall(said) or [*paths, *["inbox"] * ("mail" in tools and not written)]
        found = {
            FILES: files,
            PATHS: [Thing(path, path) for path in list(paths)[:MOST_CHOICES]],
            "Sources": [Thing(each, each) for each in sources],
            "Written": [Thing(path, path) for path in written],
            "Folders": [Thing(path, path) for path in _folders(said, names, granted)],
            REMINDERS: self._reminders(said) if "schedule" in tools else [],
            FACTS: self._facts(said),
            NOW: [Thing(now, now, now)] if likeliest.verb == "clock" else [],
        }
        seen = tuple(Seen(topic, tuple(things)) for topic, things in found.items() if things)
        return Glance(seen, tuple(call for call in calls if call.name in tools and not is_watch))

    def _files(
        self,
        said: str,
        names: Sequence[str],
        uploads: Sequence[str],
        search: bool,
        granted: Sequence[Path],
    ) -> tuple[list[Thing], list[ToolCall]]:
        written = {path: _meant(path, names) for path in _PATH.findall(said)[:MOST_SHOWN]}
        named = [*uploads, *filter(None, written.values())]
        passages = self._passages(said, granted) if names and search else []
        scores = self._by_name(said, names) if search else {}
        for passage in {each.path: each for each in reversed(passages)}.values():
            scores[passage.path] = scores.get(passage.path, 0) + passage.score
        scores = {path: score for path, score in scores.items() if path not in named}
        least = max(
            RELEVANT_TOO if named else RELEVANT, max(scores.values(), default=0) * NEAR_THE_BEST
        )
        relevant = sorted((p for p in scores if scores[p] >= least), key=lambda p: -scores[p])
        things = [Thing(path, path, path) for path in dict.fromkeys([*named, *relevant])]
        things[MOST_SHOWN:] = [Thing(each, each, each) for each in _groups(said, names)]
        if written and not named:  # no other file may stand in for one that is missing
            things = [Thing(path, path) for path in written]
        if not named and passages and relevant[:1] == [passages[0].path] and passages[0].line > 1:
            return things, [ToolCall("", "search_files", {"query": said}, "glance")]
        opened = list(dict.fromkeys([*named, *relevant]))[:MOST_OPENED]
        return things, [ToolCall("", "read_file", {"path": path}, "glance") for path in opened]

    def _passages(self, said: str, granted: Sequence[Path]) -> list[Passage]:
        with suppress(ToolError):  # without its index, the model can still name a file
            return self.index.search(said, MOST_SHOWN, trusted_only=True, granted=granted)
        return []

    def _by_name(self, said: str, names: Sequence[str]) -> dict[str, float]:
        """With it, "my to-do list" finds todo.txt, and so does "what's left to get done?"."""
        titles = {name: re.sub(r"[\W_]+", " ", fold(PurePosixPath(name).stem)) for name in names}
        words = re.findall(r"[^\W_]+", fold(said))
        spoken = {*words, *map("".join, pairwise(words))}
        scores = {n: NAMED for n, title in titles.items() if title.replace(" ", "") in spoken}
        nearest = list(titles)[:NAMES_READ]
        likeness = self.meaning.likeness(said, [titles[name] for name in nearest])
        for name, alike in zip(nearest, likeness, strict=True):
            scores[name] = scores.get(name, 0) + max(alike - UNRELATED, 0)
        return scores

    def _reminders(self, said: str) -> list[Thing]:
        listed = self.planner.listed()[-MOST_CHOICES * 5 :]
        likeness = self.meaning.likeness(said, [f"{each.kind}: {each.task}" for each in listed])
        # The newest is what "make that five" speaks of.
        scores = dict(zip(listed, likeness, strict=True))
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


def _groups(said: str, names: Sequence[str]) -> list[str]:
    """The folders, and the kinds of file, that the message speaks of."""
    words = set(re.findall(r"[\w-]+", _PATH.sub("", fold(said))))
    groups: dict[str, None] = {}
    for path in map(PurePosixPath, names):
        if fold(path.suffix[1:]) in words:
            groups[str(path.with_name(f"*{path.suffix}"))] = None
        if fold(path.parent.name) in words:
            groups[f"{path.parent}/"] = None
    return list(groups)[:MOST_SHOWN]


def _folders(said: str, names: Sequence[str], granted: Sequence[Path]) -> list[str]:
    """Those that the message speaks of; failing that, the nearest."""
    words = set(re.findall(r"[\w-]+", fold(said)))
    parents = dict.fromkeys(folder for name in names for folder in PurePosixPath(name).parents)
    known = [f for f in parents if not f.is_absolute() or any(map(f.is_relative_to, granted))]
    spoken = [str(folder) for folder in known if fold(folder.name) in words]
    spelt = re.findall(r"(?<!\S)[\w~.-]*/[\w./-]*[\w/]", said)
    return list(dict.fromkeys([*spelt, *spoken] or [".", *map(str, known)]))[:MOST_CHOICES]


def _meant(path: str, names: Sequence[str]) -> str | None:
    """The file of that path or name, in any letter case."""
    if path in names:
        return path
    wanted = fold(os.path.expanduser(path).removeprefix("./"))
    same = [name for name in names if wanted in (fold(name), fold(PurePosixPath(name).name))]
    return same[0] if same else None
