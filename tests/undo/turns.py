"""Scripted turns, undo as a chat sends it, and a picture of a folder to compare."""

import os
import stat

from lodger.core.turn import Submission, Turn, TurnOptions
from lodger.service.commands import dispatch
from tests.support.home import say
from tests.support.model_server import Say


def sh(command, **more):
    return "exec", {"command": command, **more}


def write(path, content):
    return "write_file", {"path": path, "content": content}


def script(*calls):
    return [Say(calls=calls), "That is all."]


class Chat:
    def __init__(self, app, model):
        self.app, self.model = app, model

    async def turn(self, *calls, session="test", text="Go on."):
        self.model.play(script(*calls))
        return await say(self.app, text, session, approvals="grant")

    async def send(self, text, session="test", key=None, route=""):
        submission = Submission(session, text, route, options=TurnOptions("deny"))
        outcome = await dispatch(self.app.service, submission, key)
        return await self.app.service.result(outcome) if isinstance(outcome, Turn) else outcome

    async def undo(self, words="", session="test", **more):
        return (await self.send(f"/undo {words}", session, **more)).response


def listed(record):
    return sorted((change.action, change.name) for change in record.changes)


def picture(root):
    """Every path with its kind, its permissions and its bytes."""
    found = {}
    for folder, folders, files in os.walk(root):
        for name in (".", *folders, *files):
            path = os.path.normpath(os.path.join(folder, name))
            mode, content = os.lstat(path).st_mode, None
            if stat.S_ISLNK(mode):
                content = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, root)] = stat.filemode(mode), content
    return found


def remember(text, **more):
    return "memory", {"action": "save", "text": text, **more}


def names(home):
    return sorted(name for name in os.listdir(home.workspace) if name != ".results")
