"""Starts lodger's real commands with their imports already done, so that restarts are quick."""

import multiprocessing
import os
import sys

PRELOADED = [
    "__main__",
    "lodger.channels.cli.main",
    "lodger.channels.cli.serve",
    "lodger.channels.cli.worker",
    "lodger.meaning.meaning",
    "lodger.providers.factory",
    "lodger.providers.openai",
    "lodger.service.postgres.queue",
    "lodger.service.scheduler",
    "lodger.tools.calculate",
    "lodger.tools.catalogue",
    "lodger.tools.memory",
    "lodger.tools.notes",
    "lodger.tools.schedule",
    "lodger.tools.web.tools",
    "lodger.undo.recorder",
    "charset_normalizer",
    "sqlalchemy.dialects.postgresql",
    "httpcore2",
    "anyio._backends._asyncio",
    "uvicorn.protocols.http.h11_impl",
    "yaml",
    "greenback",
]

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(PRELOADED)


class Forked:
    """As much of `subprocess.Popen` as the rig uses."""

    def __init__(self, env, command, log):
        self._process = _context.Process(target=_run, args=(env, command, log))
        self._process.start()
        self.kill, self.wait = self._process.kill, self._process.join

    def poll(self):
        return self._process.exitcode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait()


def _run(env, command, log):
    from lodger.channels.cli.main import main

    os.environ.clear()
    os.environ.update(env)
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.argv = ["lodger", command]
    main()
