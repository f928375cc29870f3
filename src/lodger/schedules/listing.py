"""A schedule as its owner sees it, as data and in words."""

import os
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from msgspec import Struct

from lodger.core.record import headline
from lodger.schedules.destinations import PAGE
from lodger.schedules.editing import EditedPart
from lodger.schedules.recurrence import in_both_zones
from lodger.store.schedules import AnyKind, Work


class Listing(Struct, frozen=True, rename="camel"):
    """Its JSON names are public. `lastWork` and `lastProblem` tell how its last run went."""

    id: int
    task: str
    kind: AnyKind
    when: str
    repeats: bool
    next: str | None
    state: Literal["active", "paused", "done"]
    session_id: str
    approvals: Literal["ask", "grant", "deny"]
    tools: tuple[str, ...]
    source: str = ""  # what a watch looks at
    to: tuple[str, ...] = ()  # empty for the usual places
    zone: str = ""  # the one that `when` is read in
    last_work: Work | None = None
    last_problem: str = ""

    @property
    def trouble(self) -> str:
        """For a line of a list. Empty if its last run went well."""
        if self.last_work in (None, "ok"):
            return ""
        return f"last run: {self.last_problem or self.last_work}"


class WatchListing(Listing, frozen=True, rename="camel"):
    """`failure` says why the last look did not work."""

    failure: str = ""


class EditedListing(Listing, frozen=True, rename="camel"):
    """`changed` is empty if the schedule was like that already."""

    changed: tuple[EditedPart, ...] = ()


def time_in_words(listing: Listing, own: ZoneInfo) -> str:
    if listing.next is None:
        return listing.state
    moment = in_both_zones(datetime.fromisoformat(listing.next).timestamp(), own, listing.zone)
    return f"{listing.when}, next on {moment}" if listing.repeats else moment


def is_unchanged(listing: Listing) -> bool:
    return isinstance(listing, EditedListing) and not listing.changed


def unchanged_line(listing: Listing, own: ZoneInfo) -> str:
    return (
        f"Nothing changed: {listing.kind} {listing.id} was like that already "
        f"({time_in_words(listing, own)}): {headline(listing.task)}"
    )


def confirming_lines(listing: Listing, own: ZoneInfo) -> list[str]:
    lines = [
        f"Scheduled {listing.kind} {listing.id} ({time_in_words(listing, own)}): {listing.task}"
    ]
    if listing.source:
        lines.append(f"It looks at {listing.source}, and says nothing until that changes.")
    if listing.source.startswith("/") and not os.path.exists(listing.source):
        lines.append("That file does not exist yet.")
    if listing.to:
        places = "the web page only" if listing.to == (PAGE,) else ", ".join(listing.to)
        lines.append(f"It delivers to {places}.")
    if listing.kind in ("job", "watch") and listing.approvals == "grant":
        lines.append("It will run with every approval granted.")
    return lines
