"""Shares a search's results out among conversations, so that a talkative one hides no other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lodger.store.matches import Match, Matches

LARGEST_PAGE = 12_000


@dataclass
class Spread:
    conversations: int
    each: int  # the most messages of one
    fill: bool = True  # whether to read on for more of each, once there are enough conversations
    only: Sequence[str] = ()
    groups: dict[str, list[Match]] = field(default_factory=dict)  # by conversation
    ranked: dict[Match, None] = field(default_factory=dict)  # all of them, in the order found

    def draw(self, matches: Matches) -> None:
        size, read = matches.cheap_page, 0
        while not matches.exhausted:
            full = [session for session, group in self.groups.items() if len(group) == self.each]
            if len(self.groups) < self.conversations:
                page = matches.page(size, skip=full, only=self.only)
            elif self.fill and (short := self.groups.keys() - full):
                page = matches.page(size, only=short)
            else:
                return
            self.take(page)
            read += size
            # Each page has a high price of its own, so the next is meant to be the last.
            missing = (self.conversations - len(self.groups)) / max(len(self.groups), 1)
            size = min(max(int(1.5 * read * missing), matches.cheap_page), LARGEST_PAGE)

    def take(self, matches: Iterable[Match]) -> None:
        for match in matches:
            if match.session_id in self.groups or len(self.groups) < self.conversations:
                group = self.groups.setdefault(match.session_id, [])
                if len(group) < self.each and match not in self.ranked:
                    group.append(match)
                    self.ranked[match] = None
