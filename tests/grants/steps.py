"""Has the scripted model make one call, and answers what comes of it."""

from tests.support.home import say, submit, until
from tests.support.model_server import call


def making(tool, /, **args):
    return lambda request: "Fine." if request.after_tool else call(tool, **args)


async def outcome(app, model, tool, /, session="test", options=None, **args):
    """The call's record, with nobody there to approve it."""
    model.play(making(tool, **args))
    return (await say(app, "Go on.", session, **options or {})).tool_calls[-1]


async def answered(app, model, answer, tool, /, session="test", **args):
    """The question that the call raises, and its record after that answer."""
    model.play(making(tool, **args))
    turn = submit(app, "Go on.", session, approvals="ask")
    [approval] = await until(app.service.approvals.pending)
    app.service.approvals.answer(approval.id, answer)
    return approval, (await app.service.result(turn)).tool_calls[-1]


def taint(app, session="test"):
    app.store.conversations.ensure(session, "")
    app.store.conversations.change(session, tainted=True)


def grant(home, *words):
    [rule] = home.lines("rules", "add", *map(str, words))
    return rule


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path
