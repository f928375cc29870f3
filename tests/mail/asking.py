"""Turns in which a scripted model uses the mail tool."""

from tests.support.home import submit, until
from tests.support.model_server import call


def calling(model, *calls):
    """The model makes these calls in turn, and then ends."""
    model.play([*(call("mail", **args) for args in calls), "That is all."])


async def result_of(home, model, approvals="deny", **args):
    """The record of a turn's one call."""
    calling(model, args)
    [made] = (await home.ask("see to my mail", approvals=approvals)).tool_calls
    return made


async def answered(home, answer, meanwhile=lambda: None, said="see to my mail"):
    """The turn's one question, and its record."""
    async with home.running() as app:
        turn = submit(app, said, approvals="ask")
        [question] = await until(app.service.approvals.pending)
        meanwhile()
        app.service.approvals.answer(question.id, answer)
        return question, await app.service.result(turn)
