"""Sees one message through in a terminal: its events, its approvals and Ctrl-C."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from lodger.core.errors import UsageError
from lodger.core.events import Answered, Approval, Asking, Done, Event, Progress, Text
from lodger.core.record import TurnRecord
from lodger.core.turn import Submission, Turn
from lodger.service.background import cancel_all
from lodger.service.commands import dispatch
from lodger.service.service import Service


class TurnPrinter(Protocol):
    def show(self, event: Event) -> None: ...

    def close(self) -> None: ...


async def converse(service: Service, submission: Submission, view: TurnPrinter) -> TurnRecord:
    try:
        turn = await dispatch(service, submission)
        if isinstance(turn, Turn):
            return await see_through(service, turn, view.show)
        view.show(Text(turn.response))
        view.show(Done(turn))
        return turn
    finally:
        view.close()


async def see_through(service: Service, turn: Turn, show: Callable[[Event], None]) -> TurnRecord:
    loop = asyncio.get_running_loop()
    stoppers = (signal.SIGINT, signal.SIGTERM)
    for number in stoppers:
        loop.add_signal_handler(number, service.stop_turn, turn)
    if (first := service.store.turns.next_in(turn.session_id)) and first.id < turn.id:
        show(Progress("An earlier message in this conversation comes first."))
    watching = asyncio.create_task(_watch(service, turn, show))
    try:
        await service.work_until(turn)
        return await watching
    finally:
        await cancel_all([watching])
        for number in stoppers:
            loop.remove_signal_handler(number)


async def _watch(service: Service, turn: Turn, show: Callable[[Event], None]) -> TurnRecord:
    prompts: list[asyncio.Task[None]] = []
    try:
        async for event in service.follow(turn):
            if isinstance(event, Answered | Done):
                await cancel_all(prompts)  # it may have been answered on another channel
            show(event)
            if isinstance(event, Asking):
                prompts.append(asyncio.create_task(_prompt(service, event.approval)))
            elif isinstance(event, Done):
                record = event.record
        return record
    except BrokenPipeError:
        service.stop_turn(turn)
        raise
    finally:
        await cancel_all(prompts)


async def _prompt(service: Service, approval: Approval) -> None:
    from lodger.channels.cli.approvals import read_answer

    answer = await read_answer(approval)
    with suppress(UsageError):  # too late: it has expired or was answered elsewhere
        service.approvals.answer(approval.id, answer)
