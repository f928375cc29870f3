"""Watches each call that may change something, and says what it changed."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial

from msgspec.structs import replace

from lodger.config import Settings
from lodger.core.changes import Change
from lodger.core.messages import ToolCall
from lodger.core.record import headline
from lodger.core.secrets import Redactor
from lodger.core.text import storable
from lodger.core.tools import Action, Effect
from lodger.core.turn import Turn
from lodger.store.history import net_rows
from lodger.store.store import Store
from lodger.store.waiting import until_saved
from lodger.tools.threads import in_background
from lodger.undo.listing import Remark, bounded, file_changes, row_changes
from lodger.undo.nodes import Node, net
from lodger.undo.steps import RecordedStep, StepLock
from lodger.undo.tracker import Tracker
from lodger.undo.vault import Vault

log = logging.getLogger("lodger")

UNSANDBOXED = "whatever the command {} did beyond the workspace, since it ran outside the sandbox"
_EDITING_TOOL = "edit_file"
_parent: ContextVar[tuple[Turn, str] | None] = ContextVar("parent", default=None)


class CallRecorder:
    def __init__(self, store: Store, settings: Settings, redact: Redactor) -> None:
        self._history, self._tracker = store.history, Tracker(settings, store.clock)
        self._redact, self._keeps_copies = redact, settings.undo_mib > 0

    @asynccontextmanager
    async def watching(
        self, turn: Turn, call: ToolCall, action: Action, changes: list[Change]
    ) -> AsyncIterator[None]:
        turn, call_key = _booked_to(turn, call)
        step, beyond = self._reach(self._tracker.key(turn), call_key, call, action)
        self._admit(turn, *beyond)  # first, since a crash may follow
        running = await self._begin(turn, step) if step else None
        token = _parent.set((turn, call_key))
        try:
            with self._history.recording(turn, call_key):
                yield
        finally:
            _parent.reset(token)
            has_files = running is not None or any(e.kind == "delegate" for e in action.effects)
            changes += await self._changes(turn, call_key, call, has_files, running)

    async def interrupted(self, turn: Turn, call: ToolCall) -> tuple[Change, ...]:
        return await self._changes(*_booked_to(turn, call), call, True, None)

    def _reach(
        self, turn_key: str, call_key: str, call: ToolCall, action: Action
    ) -> tuple[RecordedStep | None, list[Remark]]:
        """What to watch in the workspace, and what the call does where no undo reaches."""
        paths, beyond, anywhere = [], [], False
        for effect in action.effects or (Effect("external"),):
            if effect.kind == "write" and (inner := self._tracker.within(effect.target)):
                paths.append(inner)
            elif effect.kind == "write":
                beyond.append(("the change to {}, outside the workspace", effect.target))
            elif effect.kind == "skill":
                beyond.append(("the change to the skill {}", effect.target))
            elif effect.kind in ("exec", "program"):
                beyond.append((UNSANDBOXED, headline(effect.target, 80)))
            elif effect.kind == "message":
                beyond.append(("the reminder for {}", effect.target))
            elif effect.kind == "mail":
                beyond.append(("the mail to {}", headline(effect.target, 80)))
            elif effect.kind in ("draft", "event", "event_change"):
                beyond.append(("the change to your {}", call.name))
            elif effect.kind == "external":
                beyond.append(("whatever the tool {} did or sent outside the workspace", call.name))
            anywhere |= effect.kind in ("sandboxed", "exec", "program", "external")
        if anywhere and not self._keeps_copies:
            return None, [*beyond, ("any change to files, since {} is 0", "LODGER_UNDO_MIB")]
        if anywhere:
            return RecordedStep(turn_key, call_key, command=self._redact(action.summary)), beyond
        return RecordedStep(
            turn_key, call_key, paths, reaches_out=bool(beyond)
        ) if paths else None, beyond

    async def _begin(self, turn: Turn, step: RecordedStep) -> StepLock | None:
        """A full disk must not stop the very command that would free it."""
        beginning = asyncio.ensure_future(in_background(partial(self._tracker.begin, step)))
        try:
            return await asyncio.shield(beginning)
        except asyncio.CancelledError:
            beginning.add_done_callback(_call_off)
            raise
        except OSError as error:
            self._failed(turn, error)
            return None

    async def _changes(
        self, turn: Turn, call_key: str, call: ToolCall, has_files: bool, running: StepLock | None
    ) -> tuple[Change, ...]:
        def of_files() -> list[Change]:
            if running:
                self._tracker.end(running)
            with self._tracker.settled() as vault:
                edits = net(vault.edits(self._tracker.key(turn), call_key))
                is_edit = call.name == _EDITING_TOOL
                return file_changes(edits, lambda old, new: is_edit or _extends(vault, old, new))

        changes = []
        try:
            changes = await in_background(of_files) if has_files else []
        except OSError as error:
            self._failed(turn, error)
        if changes:
            until_saved(partial(self._add_to_entry, turn, has_files=True))
        if found := until_saved(partial(self._history.find, turn.id)):
            changes += row_changes(net_rows(e for e in found.rows if e.call.startswith(call_key)))
        redact = self._redact
        return tuple(replace(c, name=redact(c.name), to=redact(c.to)) for c in bounded(changes))

    def _failed(self, turn: Turn, error: OSError) -> None:
        log.warning("No copy could be kept for undo: %s.", error.strerror)
        self._admit(
            turn, ("changes to files, of which no copy could be kept: {}", str(error.strerror))
        )

    def _admit(self, turn: Turn, *beyond: Remark) -> None:
        if beyond:
            new = [(text, self._redact(storable(name))) for text, name in beyond]
            until_saved(partial(self._add_to_entry, turn, *new))

    def _add_to_entry(self, turn: Turn, *beyond: Remark, has_files: bool = False) -> None:
        with self._history.changing(turn) as entry:
            entry.beyond = list(dict.fromkeys([*entry.beyond, *beyond]))
            entry.has_files |= has_files


def _booked_to(turn: Turn, call: ToolCall) -> tuple[Turn, str]:
    """A subagent's changes are those of the call that started it."""
    parent = _parent.get() if turn.options.subagent else None
    owner, prefix = parent or (turn, "")
    return owner, f"{prefix}{call.id!a}/"


def _call_off(beginning: asyncio.Future[StepLock]) -> None:
    if not (beginning.cancelled() or beginning.exception()):
        beginning.result().path.unlink(missing_ok=True)
        beginning.result().close()


def _extends(vault: Vault, old: Node, new: Node) -> bool:
    """The new file begins with all of the old one."""
    if not (old.digest and new.digest and new.size > old.size):
        return False
    pairs = zip(vault.read(old.digest), vault.read(new.digest), strict=False)
    return all(after.startswith(before) for before, after in pairs)
