"""A command that is sent again, because its answer was lost, acts once."""

import asyncio
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from lodger.core.errors import ConflictError
from lodger.core.record import TurnRecord
from lodger.core.text import storable
from lodger.core.turn import Turn
from lodger.service.slash.call import CommandCall

INTERRUPTED = (
    "That command was received before, but lodger can't tell whether it took effect, so it was "
    "not run again. Check, and send it anew if you need to."
)

_running: WeakValueDictionary[tuple[int, str], asyncio.Lock] = WeakValueDictionary()


async def once(
    call: CommandCall, key: str, run: Callable[[], Awaitable[Turn | TurnRecord]], resumes: bool
) -> Turn | TurnRecord:
    """`resumes`: run again after a crash, the command finishes what it had begun."""
    service, sent = call.service, call.service.store.commands
    text = service.agent.redact(storable(call.submission.text))
    async with _running.setdefault((id(service), key), asyncio.Lock()):
        with service.store.transaction():
            turn = service.store.turns.find_by_key(key)
            earlier = sent.begin(key, call.session_id, text)
            if earlier.text != text if earlier else turn:
                raise ConflictError("That idempotency key was used for another message.")
        if earlier:
            if earlier.answer:
                return earlier.answer
            if not resumes:
                return service.own_record(
                    call.session_id, text, INTERRUPTED, "intervention_required"
                )
        outcome = turn or await run()
        if isinstance(outcome, TurnRecord):
            sent.finish(key, outcome)
        return outcome
