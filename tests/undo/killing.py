"""Runs a real lodger command that gets `kill -9` just before its Nth step on files."""

import multiprocessing
import os
import signal
import sys

STEPS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.symlink", "os.link"}
STEPS |= {"os.listdir", "os.utime", "fcntl.flock", "subprocess.Popen"}

_context = multiprocessing.get_context("forkserver")  # so that the imports are done once
_context.set_forkserver_preload(
    [f"lodger.{name}" for name in ("channels.cli.ask", "channels.cli.undo", "undo.recorder")]
    + [f"lodger.{name}" for name in ("providers.factory", "tools.catalogue")]
)


def run_until(step, home, *words):
    """True if it was killed before its end."""
    process = _context.Process(target=_run, args=(step, home.env, words))
    process.start()
    process.join()
    return process.exitcode == -signal.SIGKILL


def _run(step, env, words):
    from lodger.channels.cli.main import main

    os.environ.clear()
    os.environ.update(env)
    left, begun = [step], []

    def count(event, args):
        if event == "open" and str(args[0]).endswith("undo/lock"):
            begun.append(True)
        if begun and event in STEPS:
            left[0] -= 1
            if left[0] < 0:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    sys.argv = ["lodger", *words]
    main()
