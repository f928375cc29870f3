"""Sending a message, and following its turn."""

import asyncio
from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.requests import Request

from lodger.app import App
from lodger.channels.http.outlet import Outlet
from lodger.channels.http.relay import Relay
from lodger.channels.http.routes.files import attach_upload
from lodger.channels.http.routing import PathId, Routes
from lodger.channels.http.schemas import check_schema
from lodger.channels.http.streams import EventStream, while_connected
from lodger.core.errors import ConflictError
from lodger.core.events import Done, Text, TurnEvent
from lodger.core.messages import Json
from lodger.core.record import TurnRecord
from lodger.core.turn import Submission, Turn, TurnOptions
from lodger.service.commands import dispatch
from lodger.service.service import new_session_id

MAX_ATTACHMENTS = 10
KEY = {"Idempotency-Key": "A message sent again with the same key runs once."}

ApprovalMode = Literal["ask", "grant", "deny"]
routes = Routes()


class NewMessage(Struct, rename="camel"):
    message: Annotated[str, Meta(examples=["What is in my workspace?"])]
    session_id: Annotated[str | None, Meta(description="Leave it out to start afresh.")] = None
    uploads: Annotated[
        list[str], Meta(max_length=MAX_ATTACHMENTS, description="Paths from POST /api/uploads.")
    ] = []
    approvals: Annotated[
        ApprovalMode | None,
        Meta(description="By default `ask`, but `deny` where the client could not see a question."),
    ] = None
    schema: Annotated[Json | None, Meta(description="A JSON Schema that the reply must fit.")] = (
        None
    )


class ChatRequest(NewMessage):
    stream: bool = False


class TurnView(Struct, rename="camel"):
    """A turn, with its record once it has ended. A slash command has the id 0."""

    turn_id: int
    session_id: str
    user_input: str
    uploads: tuple[str, ...] = ()
    record: TurnRecord | None = None


@routes("POST /api/chat", headers=KEY)
async def chat(app: App, request: Request, body: ChatRequest) -> TurnRecord | EventStream:
    """Send a message and wait for its turn record. With `stream`, get the turn's events."""
    turn = await _accept(app, request, body, watched=body.stream)
    if body.stream:
        return _events_of(app, turn)
    if not isinstance(turn, Turn):
        return turn
    # If the client hangs up, the reply goes in the inbox.
    return await while_connected(request.receive, app.service.result(turn))


@routes("POST /api/turns", status=202, headers=KEY)
async def start_turn(app: App, request: Request, body: NewMessage) -> TurnView:
    """Send a message without waiting. Once this returns, it is stored and will be answered."""
    turn = await _accept(app, request, body, watched=True)
    if isinstance(turn, Turn):
        return view_of(turn, app.store.records.final(turn.id))
    return TurnView(0, turn.session_id, turn.user_input, record=turn)


@routes("GET /api/turns/{turnId}")
async def get_turn(app: App, turn_id: PathId) -> TurnView:
    """A turn, with its record once it has ended."""
    turn, record = app.store.turns.get(turn_id), app.store.records.final(turn_id)
    if record:
        app.service.inbox.saw_reply(turn_id)
    return view_of(turn, record)


@routes("GET /api/turns/{turnId}/events")
async def follow_turn(app: App, turn_id: PathId, waiting: bool = False) -> EventStream:
    """A turn's events up to `done`, however late you join."""
    return _events_of(app, app.store.turns.get(turn_id), waiting)


@routes("GET /api/events")
async def follow_all(app: App, session_id: str | None = None, waiting: bool = False) -> EventStream:
    """Live events of every conversation, or of one. Those of running turns come first."""

    async def produce(outlet: Outlet) -> None:
        relay = Relay(outlet, app.store.records.final, waiting)
        with app.service.bus.subscribe(session_id) as events:
            while True:
                relay.pass_on(await events.get())

    return EventStream(produce, app.redact)


def view_of(turn: Turn, record: TurnRecord | None = None) -> TurnView:
    return TurnView(turn.id, turn.session_id, turn.submission.text, turn.submission.uploads, record)


async def _accept(app: App, request: Request, body: NewMessage, watched: bool) -> Turn | TurnRecord:
    # A client that only waits for the record never sees a question, so it would hang on one.
    approvals = body.approvals or ("ask" if watched else "deny")
    options = TurnOptions(approvals, stream=watched, schema=check_schema(body.schema))
    submission = Submission(body.session_id or new_session_id(), body.message, options=options)
    for path in body.uploads:
        submission = await asyncio.to_thread(attach_upload, app, submission, path)
    turn = await dispatch(app.service, submission, request.headers.get("idempotency-key"))
    if isinstance(turn, Turn) and body.session_id and body.session_id != turn.session_id:
        raise ConflictError("That idempotency key was used in another conversation.")
    return turn


def _events_of(app: App, turn: Turn | TurnRecord, waiting: bool = False) -> EventStream:
    async def produce(outlet: Outlet) -> None:
        relay = Relay(outlet, app.store.records.final, waiting)
        if isinstance(turn, Turn):
            async for event in app.service.follow(turn):
                relay.pass_on(TurnEvent(turn.session_id, turn.id, event))
        else:
            relay.pass_on(TurnEvent(turn.session_id, 0, Text(turn.response)))
            relay.pass_on(TurnEvent(turn.session_id, 0, Done(turn)))

    return EventStream(produce, app.redact)
