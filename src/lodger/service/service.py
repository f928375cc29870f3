"""What every channel talks to: accept a message, follow its turn, stop it, send a notice."""

import asyncio
import re
import secrets
import time
from collections.abc import AsyncIterator, Callable

from msgspec import structs

from lodger.agent.setup import Agent
from lodger.core.delivery import Delivery
from lodger.core.errors import (
    ConflictError,
    ForbiddenError,
    NotFoundError,
    StorageError,
    TooLargeError,
    UsageError,
)
from lodger.core.events import Answered, Asking, Done, Event, Retract, Text, TurnEvent, catch_up
from lodger.core.ports import Bus, TurnQueue
from lodger.core.record import Status, TurnRecord, headline, timestamp
from lodger.core.text import storable
from lodger.core.turn import Submission, Turn
from lodger.schedules.destinations import Destinations
from lodger.service.approvals import ApprovalDesk
from lodger.service.inbox import Filing
from lodger.service.outbox import Outbox
from lodger.service.referrals import NO_SELF_APPROVAL, OwnersService, ReferringDesk
from lodger.service.runner import Runner
from lodger.service.sent_copies import keep_uploads
from lodger.store.conversations import ConversationKind
from lodger.store.store import Store

MAX_MESSAGE_CHARS = 1_000_000
MAX_SESSION_CHARS = 128
MAX_KEY_CHARS = 255
POLL_SECONDS = 0.5


def new_session_id() -> str:
    return f"{time.strftime('%m%d')}-{secrets.token_hex(4)}"


def check_session_id(session_id: str) -> str:
    if not re.fullmatch(rf"[^/\x00-\x1f\x7f\ud800-\udfff]{{1,{MAX_SESSION_CHARS}}}", session_id):
        raise UsageError(
            f"A session name needs 1 to {MAX_SESSION_CHARS} characters, "
            "with no slash and no control character."
        )
    return session_id


def check_key(key: str | None) -> str | None:
    if key is not None and not 0 < len(key) <= MAX_KEY_CHARS:
        raise UsageError(f"An idempotency key needs 1 to {MAX_KEY_CHARS} characters.")
    return key


class Service:
    def __init__(
        self,
        store: Store,
        agent: Agent,
        queue: TurnQueue,
        bus: Bus,
        destinations: Destinations,
        owner: Callable[[], OwnersService],
    ) -> None:
        self.store, self.agent, self.queue, self.bus = store, agent, queue, bus
        self.outbox = Outbox(store, destinations)
        self.inbox = self.outbox.inbox
        desk, member = (store, self.outbox, agent.settings.approval_timeout), agent.settings.member
        self.approvals = ReferringDesk(*desk, member, owner) if member else ApprovalDesk(*desk)
        self.runner = Runner(store, agent, bus, self.outbox, self.approvals)
        self.runner.on_finish.append(self.inbox.add_reply)

    def submit(self, submission: Submission, key: str | None = None) -> Turn:
        """Store a message; once this returns it will be answered. A repeated `key` adds nothing."""
        submission, key = self.checked(submission), check_key(key)
        with self.store.transaction():
            if key and (earlier := self.store.turns.find_by_key(key)):
                if earlier.submission.text != submission.text:
                    raise ConflictError("That idempotency key was used for another message.")
                return earlier
            kind: ConversationKind = "chat" if submission.options.firing is None else "job"
            title = headline(submission.text, 60)
            self.store.conversations.ensure(submission.session_id, title, kind, submission.route)
            self.store.conversations.change(submission.session_id)  # it is now the newest
            turn = self.store.turns.add(submission, key)
            keep_uploads(self.store, self.agent.settings.workspace, turn)
            self.queue.enqueue(turn)
        return turn

    def check(self, submission: Submission) -> None:
        """What holds for a command as for a turn."""
        check_session_id(submission.session_id)
        if submission.options.approvals == "grant" and self.agent.settings.member:
            raise ForbiddenError(NO_SELF_APPROVAL)

    async def follow(self, turn: Turn) -> AsyncIterator[Event]:
        """The turn's events, up to `Done`, wherever it runs and however late one joins."""
        shown: list[str] = []  # the pieces, which every reader shares
        with self.inbox.awaiting(turn.id), self.bus.subscribe(turn.session_id) as events:
            record = self._ending(turn)
            while record is None:
                try:
                    async with asyncio.timeout(POLL_SECONDS):
                        heard = await events.get()
                except TimeoutError:
                    record = self._ending(turn)
                    continue
                # An earlier turn's question holds this one up, so its reader must see it.
                if heard.turn_id != turn.id and not isinstance(heard.event, Asking | Answered):
                    continue
                match heard.event:
                    case Done(record):
                        break
                    case Text(text):
                        shown.append(text)
                    case Retract():
                        shown.clear()
                yield heard.event
        for event in catch_up("".join(shown), record.response):
            yield event
        yield Done(record)

    async def result(self, turn: Turn) -> TurnRecord:
        ends = [event.record async for event in self.follow(turn) if isinstance(event, Done)]
        return ends[0]

    async def work(self) -> None:
        """Run turns until cancelled."""
        await self.queue.work(self.runner.run)

    async def work_until(self, turn: Turn) -> None:
        await self.queue.work_until(turn, self.runner.run)

    def stop(self, session_id: str) -> int:
        """Stop a conversation's running and waiting turns, and say how many there were."""
        unfinished = self.store.turns.unfinished(session_id)
        for turn in reversed(unfinished):
            self.stop_turn(turn)
        return len(unfinished)

    def stop_turn(self, turn: Turn) -> None:
        self.store.turns.change(turn.id, stopped=True)
        self.runner.interrupt(turn.id)

    def notify(
        self,
        session_id: str,
        route: str,
        text: str,
        status: Status = "ok",
        files: tuple[str, ...] = (),
        trusted: bool = True,
        files_of: int = 0,
        filing: Filing | None = None,
    ) -> TurnRecord:
        """Say something unprompted, such as a reminder. Part of the caller's transaction."""
        record = self.own_record(session_id, "", text, status)
        record = structs.replace(record, files=files, trusted=trusted, files_of=files_of)
        with self.store.transaction():
            self.store.conversations.ensure(session_id, headline(text, 60), route=route)
            self.store.conversations.change(session_id)
            self.store.records.add(record)
            if files_of:
                self.store.sent_files.pass_on(files_of, session_id, files_of)
            self.inbox.add_notice(record, filing or Filing())
            self.outbox.post(route, Delivery(session_id, record.response, files, files_of=files_of))
            event = TurnEvent(session_id, 0, Done(record))
            self.store.db.after_commit(lambda: self.bus.publish(event))
        return record

    def own_record(
        self, session_id: str, asked: str, text: str, status: Status = "ok"
    ) -> TurnRecord:
        """The record of words from lodger itself, with no model behind them."""
        text = self.agent.redact(text)
        now = timestamp(self.store.clock())
        return TurnRecord(now, session_id, status, "", 0, asked, text, headline(text))

    def _ending(self, turn: Turn) -> TurnRecord | None:
        try:
            status = self.store.turns.status(turn.id)
            if status is None:
                raise NotFoundError(f"The conversation {turn.session_id!r} was deleted.")
            return self.store.records.final(turn.id) if status.done else None
        except StorageError:
            return None  # the turn outlasts a database that is briefly away

    def checked(self, submission: Submission) -> Submission:
        """The message as it would be stored."""
        self.check(submission)
        if len(submission.text) > MAX_MESSAGE_CHARS:
            raise TooLargeError(
                f"The message is over {MAX_MESSAGE_CHARS:,} characters. "
                "Put the text in a workspace file and name that instead."
            )
        if not (submission.text.strip() or submission.images or submission.uploads):
            raise UsageError("The message is empty. Say what you want done.")
        return structs.replace(submission, text=self.agent.redact(storable(submission.text)))
