"""Webhooks. Each is a schedule that a call makes due, and its run takes all calls that wait."""

import hmac
import re
import secrets
from typing import Literal

from msgspec import Struct, structs

from lodger.core.errors import BusyError, ConflictError, NotFoundError, UsageError
from lodger.core.secrets import MASK
from lodger.core.text import digest
from lodger.schedules.planner import Planner
from lodger.store.hooks import Hook
from lodger.store.schedules import Authority, Schedule, ScheduleOrigin, Timing

MAX_BODY_BYTES = 2**20
KEPT_CHARS = 20_000  # of a body, as text
MOST_HOOKS = 100
MOST_WAITING = 500
QUIET_SECONDS, LONGEST_WAIT = 2, 10  # a run waits this long for the rest of a burst
SAME_BODY_SECONDS = 600
KEY_SECONDS = 7 * 86400

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class HookListing(Struct, frozen=True, rename="camel", omit_defaults=True):
    """`token` is given once, when it is made. `id` is its schedule's. Its JSON names are public."""

    id: int
    name: str
    task: str
    path: str
    state: Literal["active", "paused", "done"]
    session_id: str
    waiting: int
    token: str = ""
    to: tuple[str, ...] = ()


class Webhooks:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._store = planner, planner.store

    def add(
        self, name: str, task: str, origin: ScheduleOrigin, authority: Authority
    ) -> HookListing:
        store, name, token = self._store, name.strip().lower(), secrets.token_urlsafe(24)
        if not _NAME.fullmatch(name):
            raise UsageError(
                "A webhook's name needs 1 to 64 letters, digits, - or _, as in backup."
            )
        task, when = self._planner.checked_task(task), f"POST /hooks/{name}"
        with store.transaction():
            store.db.lock("schedules")
            if store.hooks.find(name):
                raise ConflictError(f"There is a webhook {name!r}. Remove it, or use another name.")
            if len(store.hooks.all()) >= MOST_HOOKS:
                raise ConflictError(f"There are {MOST_HOOKS} webhooks. Remove some first.")
            new = Schedule(0, task, "hook", when, Timing(0), origin, authority.for_strangers())
            hook = Hook(name, store.schedules.add(new).id, digest(token))
            store.hooks.add(hook)
            return structs.replace(self._listing(hook), token=token)

    def listed(self) -> list[HookListing]:
        return [self._listing(hook) for hook in self._store.hooks.all()]

    def remove(self, name: str) -> HookListing:
        with self._store.transaction():
            if (hook := self._store.hooks.find(name.strip().lower())) is None:
                raise NotFoundError(f"There is no webhook {name!r}. `lodger hook list` shows them.")
            listing = self._listing(hook)
            self._planner.remove(hook.schedule_id)
        return listing

    def opened_by(self, name: str, token: str) -> Hook | None:
        hook = self._store.hooks.find(name.lower()) if _NAME.fullmatch(name.lower()) else None
        offered = digest(token)
        return hook if hook and hmac.compare_digest(hook.digest, offered) else None

    def receive(self, hook: Hook, token: str, text: str, delivery_id: str) -> bool:
        """Once this returns, the call will be run. False for a repeat, which adds nothing.

        Without an id from its sender, a call is a repeat if it equals the one just before it. So
        "open, shut, open" is three calls.
        """
        store, now, number = self._store, self._store.clock(), hook.schedule_id
        key = digest(f"id {delivery_id}" if delivery_id else f"body {text}")
        text = self._planner.redact(text.replace(token, MASK))[:KEPT_CHARS]
        with store.transaction():
            schedule = store.schedules.get(number)
            latest, came = store.hooks.latest_call(number)
            if delivery_id and store.hooks.has_call(number, key):
                return False
            if latest == key and abs(now - came) < SAME_BODY_SECONDS:
                return False
            count, since = store.hooks.waiting(number)
            if count >= MOST_WAITING:
                raise BusyError(f"{MOST_WAITING} calls wait for this webhook. Try again later.")
            store.hooks.add_call(number, key, text, now)
            due = min(now + QUIET_SECONDS, (since or now) + LONGEST_WAIT)
            store.schedules.save(structs.replace(schedule, due=due))
        return True

    def take_news(self, schedule: Schedule) -> str:
        """All calls that wait, as one text; empty if there are none."""
        from lodger.service.news import news_text
        from lodger.tools.watching.differences import ROOM

        calls = self._store.hooks.take_calls(schedule.id, self._store.clock() - KEY_SECONDS)
        if not calls:
            return ""
        heading = f"The webhook {name_of(schedule)} got "
        if calls[1:]:
            heading += f"{len(calls)} calls"
            lines = ["; ".join(call.splitlines()) for call in calls]
        else:
            heading, lines = f"{heading}this", calls[0].splitlines()
        room = ROOM * (2 if calls[1:] else 1)  # each call may be the one that matters
        return news_text(heading, lines, schedule.task, self._planner.settings.workspace, room)

    def _listing(self, hook: Hook) -> HookListing:
        schedule = self._store.schedules.get(hook.schedule_id)
        return HookListing(
            id=schedule.id,
            name=hook.name,
            task=schedule.task,
            path=f"/hooks/{hook.name}",
            state=schedule.state,
            session_id=schedule.origin.session_id,
            waiting=self._store.hooks.waiting(schedule.id)[0],
            to=schedule.origin.to,
        )


def name_of(schedule: Schedule) -> str:
    return schedule.when.rpartition("/")[2]
