"""What a turn changed, and taking that back."""

from functools import partial
from typing import Literal

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routing import PathId, Routes
from lodger.core.markdown import code
from lodger.core.turn import Turn
from lodger.service.undoing import carry_out
from lodger.tools.threads import beside_store
from lodger.undo.review import ChangeReview, TurnChanges
from lodger.undo.undo import ConflictChoice, UndoRequest

routes = Routes()


class UndoChoice(Struct):
    """`answer` follows an outcome of `asking`: overwrite the later changes, or keep them."""

    answer: ConflictChoice | None = None


class UndoReport(Struct):
    """`message` is Markdown. `unchanged`: it was already done, or is no longer possible."""

    outcome: Literal["done", "asking", "failed", "unchanged"]
    message: str
    complete: bool = False  # it is done, and nothing was left out


@routes("GET /api/turns/{turnId}/changes")
async def get_changes(app: App, turn_id: PathId, lines: bool = True) -> TurnChanges:
    """The files, facts and schedules that a turn changed, and whether undo still reaches them."""
    review = ChangeReview(app.store, app.settings, app.redact)
    return await beside_store(app.store, partial(review.of, app.store.turns.get(turn_id), lines))


@routes("POST /api/turns/{turnId}/undo")
async def undo_turn(app: App, turn_id: PathId, body: UndoChoice) -> UndoReport:
    """Take back this turn and no other, so it is safe to repeat."""
    return await _report(app, app.store.turns.get(turn_id), body.answer, redo=False)


@routes("POST /api/turns/{turnId}/redo")
async def redo_turn(app: App, turn_id: PathId, body: UndoChoice) -> UndoReport:
    """Bring back what an undo of this turn took away."""
    return await _report(app, app.store.turns.get(turn_id), body.answer, redo=True)


async def _report(app: App, turn: Turn, answer: ConflictChoice | None, redo: bool) -> UndoReport:
    outcome = await carry_out(
        app.service, UndoRequest(turn.session_id, redo, answer, turn_id=turn.id)
    )
    if outcome is None:
        verb = "redo" if redo else "undo"
        return UndoReport("unchanged", f"There is nothing of this turn left to {verb}.")
    complete = outcome.state == "done" and not (outcome.conflicts or outcome.remarks)
    return UndoReport(outcome.state, app.redact(outcome.in_words(code, turn.session_id)), complete)
