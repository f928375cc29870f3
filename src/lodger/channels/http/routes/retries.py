"""Answering an earlier message again, as it was or edited."""

import asyncio
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct, structs
from starlette.requests import Request

from lodger.agent.slash import parse_slash
from lodger.app import App
from lodger.channels.http.routes.files import attach_upload
from lodger.channels.http.routes.turns import KEY, MAX_ATTACHMENTS, ApprovalMode, TurnView, view_of
from lodger.channels.http.routing import PathId, Routes
from lodger.core.errors import ConflictError, UsageError
from lodger.core.turn import Submission, Turn, TurnOptions
from lodger.service.commands import COMMANDS
from lodger.service.service import check_key

if TYPE_CHECKING:
    from lodger.service.retrying.attempt import EarlierAttempt

routes = Routes()


class RetryRequest(Struct, kw_only=True):
    undo: Annotated[
        bool | None,
        Meta(description="Take back the changes first. By default, only for the last message."),
    ] = None
    approvals: ApprovalMode = "ask"


class EditRequest(RetryRequest, kw_only=True):
    message: str
    uploads: (
        Annotated[
            list[str], Meta(max_length=MAX_ATTACHMENTS, description="Leave it out to keep them.")
        ]
        | None
    ) = None


class RetryPreview(Struct):
    """How many later messages would be set aside, what can be taken back, and what can't."""

    later: int
    changes: list[str]
    lasting: list[str]


@routes("GET /api/turns/{turnId}/retry")
async def preview_retry(app: App, turn_id: PathId) -> RetryPreview:
    """What a retry or an edit of this turn would replace. Changes nothing."""
    attempt = _attempt(app, turn_id)
    return RetryPreview(attempt.later, attempt.changes(_quoted), attempt.lasting(_quoted))


@routes("POST /api/turns/{turnId}/retry", status=202, headers=KEY)
async def retry_turn(app: App, request: Request, turn_id: PathId, body: RetryRequest) -> TurnView:
    """Answer its message again. It and all later turns stay, marked with `replacedBy`."""
    return await _resend(app, request, turn_id, body)


@routes("POST /api/turns/{turnId}/edit", status=202, headers=KEY)
async def edit_turn(app: App, request: Request, turn_id: PathId, body: EditRequest) -> TurnView:
    """As a retry, but with other words."""
    return await _resend(app, request, turn_id, body)


async def _resend(app: App, request: Request, turn_id: int, body: RetryRequest) -> TurnView:
    key = check_key(request.headers.get("idempotency-key"))
    if key and (earlier := app.store.turns.find_by_key(key)):
        _check_is_repeat(app, earlier, turn_id, body)
        return view_of(earlier, app.store.records.final(earlier.id))
    attempt, options = _attempt(app, turn_id), TurnOptions(body.approvals)
    if isinstance(body, EditRequest):
        attempt.sent[turn_id] = await _edited(app, attempt.sent[turn_id], body)
    # All that can refuse the message comes before anything is taken back.
    app.service.checked(structs.replace(attempt.sent[turn_id], options=options))
    wants_undo = not attempt.later if body.undo is None else body.undo
    undos = await attempt.take_back() if wants_undo else []
    if undos and undos[-1].state != "done":
        told = [undo.in_words(_quoted, attempt.turn.session_id) for undo in undos]
        way_on = "Nothing was sent. Settle that with /undo, or send it without taking changes back."
        raise ConflictError("\n\n".join([*told, way_on]))
    return view_of(attempt.resend("", options, key, undos))


def _attempt(app: App, turn_id: int) -> "EarlierAttempt":
    from lodger.service.retrying.attempt import EarlierAttempt

    return EarlierAttempt(app.service, turn_id)


async def _edited(app: App, old: Submission, body: EditRequest) -> Submission:
    from lodger.service.retrying.message import edited

    name, _ = parse_slash(body.message) or ("", "")
    if name in COMMANDS and body.message != old.text:
        raise UsageError(f"An edit can't turn a message into a command. Send /{name} by itself.")
    new = edited(old, body.message)
    if body.uploads is not None and tuple(body.uploads) != old.uploads:
        new = structs.replace(new, uploads=(), images=())
        for path in body.uploads:
            new = await asyncio.to_thread(attach_upload, app, new, path)
    return new


def _check_is_repeat(app: App, earlier: Turn, turn_id: int, body: RetryRequest) -> None:
    record = app.store.records.final(turn_id)
    text = app.redact(body.message) if isinstance(body, EditRequest) else ""
    if not (record and record.replaced_by == earlier.id and text in earlier.submission.text):
        raise ConflictError("That idempotency key was used for another message.")


def _quoted(text: str) -> str:
    return f"“{text}”"
