"""Approval buttons, and the stop button of a preview."""

from contextlib import suppress
from typing import cast, get_args

from lodger.channels.chat.markup import BOLD, PRE, Span
from lodger.channels.telegram.api import ApiError, BotApi
from lodger.channels.telegram.sender import NO_LINK_PREVIEW
from lodger.channels.telegram.updates import Address, DraftStop, Press
from lodger.core.errors import UsageError
from lodger.core.events import Answer, Approval
from lodger.core.messages import Json
from lodger.core.record import headline
from lodger.core.text import printable, storable
from lodger.service.service import Service

ACKNOWLEDGE_SECONDS = 5
LABELS: dict[Answer, str] = {"once": "Approve", "always": "Always", "wider": "Wider", "no": "Deny"}
OUTCOMES: dict[Answer, str] = {
    "once": "Approved.",
    "always": "Always allowed.",
    "wider": "Wider grant made.",
    "no": "Denied.",
}


def question(approval: Approval) -> list[Span]:
    """Not Markdown: the owner must see exactly what would run."""
    return [
        Span(storable(printable(f"Allow {approval.tool}?")), (BOLD,)),
        Span(storable(printable(f" {approval.reason}\n"))),
        Span(storable(printable(approval.summary)), (PRE,)),
        *(
            Span(storable(printable(f"\n{LABELS[answer]}: {granted}")))
            for answer, granted in approval.grants.items()
        ),
    ]


def keyboard(approval: Approval, always: bool) -> Json:
    row = [
        {"text": label, "callback_data": f"{answer}:{approval.id}"}
        for answer, label in LABELS.items()
        if {"always": always, "wider": approval.wider}.get(answer, True)
    ]
    return {"inline_keyboard": [row]}


def answer(service: Service, press: Press) -> str:
    """Returns what to tell the owner."""
    choice, _, approval_id = press.data.partition(":")
    if choice not in get_args(Answer):
        return "That button no longer works."
    try:
        service.approvals.answer(approval_id, cast(Answer, choice))
    except UsageError as error:
        return headline(str(error), 60)
    return OUTCOMES[cast(Answer, choice)]


async def acknowledge(api: BotApi, press: Press, outcome: str) -> None:
    with suppress(ApiError):  # Telegram forgets a press within a minute
        params = {"callback_query_id": press.id, "text": outcome}
        await api.call("answerCallbackQuery", params, ACKNOWLEDGE_SECONDS)


async def retire(api: BotApi, press: Press, outcome: str) -> None:
    """Put the outcome in place of the buttons."""
    if message := press.message:
        params: Json = {"chat_id": message.chat.id, "message_id": message.message_id}
        params["reply_markup"] = {"inline_keyboard": []}
        if message.text:
            params |= {"text": f"{message.text}\n\n{outcome}", "entities": message.entities}
            params |= NO_LINK_PREVIEW
        with suppress(ApiError):
            method = "editMessageText" if message.text else "editMessageReplyMarkup"
            await api.call(method, params, ACKNOWLEDGE_SECONDS)


def stop_draft(service: Service, stop: DraftStop) -> None:
    """A draft has its turn's id."""
    turn = service.store.turns.find(stop.draft_id)
    route = turn.submission.route if turn else ""
    if turn and route.startswith("telegram:") and Address.of(route).chat == stop.chat.id:
        service.stop_turn(turn)
