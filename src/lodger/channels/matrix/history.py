"""The events of a room that lodger has yet to read, however many a sync left out."""

import math
from collections.abc import AsyncIterator

from lodger.channels.matrix.client import MatrixClient
from lodger.core.messages import Json

PAGE = 100
MOST_BEFORE_JOINING = 1000
MEMBER = "m.room.member"


async def unread(
    client: MatrixClient,
    room_id: str,
    after: str,
    upto: str,
    timeline: Json | None,
    since_invited: bool,
) -> list[Json]:
    """Oldest first, between two sync tokens. `timeline` is a sync's own account of just that span.

    In a room that lodger has joined meanwhile, they start at its invitation if `since_invited`,
    and otherwise at the joining.
    """
    if timeline is not None and not timeline.get("limited"):
        events = list(timeline.get("events", []))
    else:
        events = [event async for event in _backwards(client, room_id, upto, after)][::-1]
    joins = [at for at, event in enumerate(events) if _is_joining(event, client.user_id)]
    if not joins:
        return events
    before = events[joins[-1]].get("unsigned", {})
    if since_invited and before.get("prev_content", {}).get("membership") == "invite":
        newest_first: list[Json] = []
        async for event in _backwards(client, room_id, upto):
            if event.get("event_id") == before.get("replaces_state"):
                return newest_first[::-1]
            newest_first.append(event)
            if len(newest_first) > len(events) + MOST_BEFORE_JOINING:
                break
    return events[joins[-1] :]


def unanswered(events: list[Json], user_id: str, running_seconds: float) -> list[Json]:
    """Those after the last thing that lodger said before this process began.

    What it has said since is no answer to them: another server may be emptying the outbox.
    """
    for at, event in reversed(list(enumerate(events))):
        is_earlier = event.get("unsigned", {}).get("age", math.inf) / 1000 > running_seconds
        if event.get("sender") == user_id and event.get("type") != MEMBER and is_earlier:
            return events[at + 1 :]
    return events


def _is_joining(event: Json, user_id: str) -> bool:
    if event.get("type") != MEMBER or event.get("state_key") != user_id:
        return False
    before = event.get("unsigned", {}).get("prev_content", {}).get("membership")
    return bool(event["content"].get("membership") == "join" and before != "join")


async def _backwards(
    client: MatrixClient, room_id: str, start: str, stop: str = ""
) -> AsyncIterator[Json]:
    while start:
        span = {"from": start, "to": stop} if stop else {"from": start}
        page = await client.get_json(
            "v3", "rooms", room_id, "messages", dir="b", limit=PAGE, **span
        )
        for event in page.get("chunk", []):
            yield event
        start = page.get("end", "") if page.get("end") != start else ""
