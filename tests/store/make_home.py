"""Writes the stored home of today's format: `python -m tests.store.make_home`.

Run it once after raising `FORMAT_VERSION`, and commit the result. An older home is never rewritten.
"""

import asyncio
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from lodger.core.turn import Submission
from lodger.service.commands import dispatch
from lodger.store.schema import FORMAT_VERSION
from tests.support.home import Clock, Home, say, submit, until
from tests.support.model_server import ModelServer, call
from tests.support.postgres import shared_postgres

SKILL = "---\nname: greet\ndescription: Greet someone.\n---\nSay hello warmly.\n"


async def live_a_little(home, model):
    home.write("notes.txt", "The spare key is with Noor.\n")
    home.write("../identity.md", "You are brief.\n")
    home.write("../config.toml", "max_steps = 12\n")
    home.write("../skills/greet/SKILL.md", SKILL)
    home.run("memory", "add", "The cat is called Pilchard.").check_returncode()
    home.run(
        "schedule", "add", "--kind", "reminder", "0 9 * * *", "Feed the cat"
    ).check_returncode()
    home.run("watch", "add", "exec:cat notes.txt", "Who has the key?").check_returncode()
    token = home.lines("hook", "add", "door", "Who rang?")[0]["token"]
    async with home.running(Clock()) as app:
        app.hooks.receive(app.hooks.opened_by("door", token), token, "Noor rang.", "")
        model.play([call("read_file", path="notes.txt"), "Noor has it. 🔑"])
        await say(app, "Who has the spare key?", "keys", route="telegram:7")
        model.play([call("send_file", path="notes.txt"), "Here it is."])
        await say(app, "Send me my notes.", "sent")
        await dispatch(app.service, Submission("sent", "/rename My notes"), "rename-once")
        app.service.notify("sent", "", "Reminder: water the fern")
        app.store.rules.add([("exec", "uptime")])
        app.store.state.set("telegram.offset", "41")
        model.play([call("exec", command="echo ran >> ran.txt")])
        submit(app, "Note that you ran.", "waiting", approvals="ask")
        await until(app.service.approvals.pending)


def main():
    target = Path(__file__).parent / "homes" / f"format-{FORMAT_VERSION}"
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as model:
        home = Home(Path(scratch), **model.env())
        home.set(sandbox=False)  # so that a command asks first
        asyncio.run(live_a_little(home, model))
        shutil.copytree(home.path, target / "home", ignore=shutil.ignore_patterns("run", "cache"))
        home.set(database_url=shared_postgres().new_database())
        asyncio.run(live_a_little(home, model))
        options = ["--inserts", "--no-owner", home.settings.database_url]
        dump = subprocess.check_output(["pg_dump", *options], text=True)
    (target / "postgresql.sql").write_text(re.sub(r"(?m)^(--.*|\\.*restrict .*|)\n", "", dump))


if __name__ == "__main__":
    main()
