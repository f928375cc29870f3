"""The entries of the owner's feeds that no briefing has shown yet."""

import msgspec

from lodger.config import Settings
from lodger.core.text import digest
from lodger.store.store import Store
from lodger.tools.threads import in_background
from lodger.tools.web.feeds import Feed, FeedEntry, read_feed
from lodger.tools.web.fetch import own_fetcher, parse_url

KEPT_ENTRIES = 2000


async def fetch_feed(settings: Settings, address: str) -> Feed:
    url = parse_url(address)
    page = await own_fetcher(settings, url).download(url)
    return await in_background(lambda: read_feed(page))


def unshown(store: Store, address: str, feed: Feed, turn_id: int | None) -> list[FeedEntry]:
    """Notes them as shown by this turn. Unless that turn delivers them, they are new again."""
    key, entries = f"feed:{digest(address, 12)}", {digest(e.id, 12): e for e in feed.entries}
    with store.transaction():
        shown = msgspec.json.decode(store.state.get(key) or "{}", type=dict[str, int])
        lost = {turn for turn in set(shown.values()) if _is_undelivered(store, turn)}
        shown = {name: turn for name, turn in shown.items() if turn not in lost}
        new = [name for name in entries if name not in shown]
        if turn_id is None:
            return [entries[name] for name in new]
        kept = list(dict.fromkeys([*entries, *shown]))[:KEPT_ENTRIES]
        # A turn's number is needed only until it is known to have been delivered.
        noted = {name: 0 if name in shown else turn_id for name in kept}
        store.state.set(key, msgspec.json.encode(noted).decode())
    return [entries[name] for name in new]


def _is_undelivered(store: Store, turn_id: int) -> bool:
    if not turn_id or store.turns.status(turn_id) is None:
        return False
    record = store.records.final(turn_id)
    return record is None or record.status != "ok"
