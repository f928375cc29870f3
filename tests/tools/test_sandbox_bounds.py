"""Every load here is small and ends by itself, whether or not a bound stops it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.workbench import Workbench

PYTHON = "/usr/bin/python3"
HOLD = PYTHON + " -c 'import time; held = b\"x\" * ({} << 20); time.sleep(20)'"
THREADS = "import threading as t, time\nfor _ in range(30): t.Thread(target=time.sleep, args=(20,)).start()"  # noqa: E501
FORKS = 'import os, time\nheld = b"x" * (30 << 20)\nos.fork(); os.fork(); time.sleep(0.5)'
MEMORY, PROCESSES = "limit of 64 MiB", "limit of 20 processes"

AS_NOBODY = """
import asyncio, os, pathlib, sys
from tests.support.workbench import Workbench
bounds = {"LODGER_EXEC_MEMORY": "64", "LODGER_EXEC_PROCESSES": "20"}
def run(folder, command):
    return asyncio.run(Workbench(pathlib.Path(folder), **bounds).text("exec", command=command))
run(sys.argv[1] + "/first", ":")  # imports all while it still may
if os.getuid() == 0:
    os.setgroups([]), os.setgid(65534), os.setuid(65534)
print(run(sys.argv[1], sys.argv[2]))
"""


@pytest.fixture(autouse=True)
def programs():
    needs("bwrap")
    needs(PYTHON)


@pytest.fixture
def tight(tmp_path):
    return Workbench(tmp_path, LODGER_EXEC_MEMORY="64", LODGER_EXEC_PROCESSES="20")


@pytest.mark.parametrize(
    ("command", "told"),
    [
        (HOLD.format(100), MEMORY),
        (f"for _ in 1 2 3; do {HOLD.format(30)} & done; wait", MEMORY),
        ("head -c 100M /dev/zero >/tmp/a", MEMORY),
        ("head -c 40M /dev/zero | tee /var/tmp/a >/dev/shm/a; sleep 20", MEMORY),
        ("for _ in $(seq 30); do setsid sleep 20 & done; sleep 20", PROCESSES),
        (f"{PYTHON} -c '{THREADS}'", PROCESSES),
        ("echo >/dev/kept", "Read-only"),
        (f"{PYTHON} -c 'import os; os.memfd_create(\"a\")'", "not implemented"),
    ],
    ids=["one", "several", "tmp", "folders", "processes", "threads", "dev", "memfd"],
)
async def test_a_bound_is_named_when_it_is_hit(tight, command, told):
    output = await tight.call("exec", command=command)
    assert output.failed
    assert told in output.text
    assert await tight.text("exec", command="echo next") == "next"


@pytest.mark.parametrize(
    ("command", "told"),
    [(HOLD.format(100), MEMORY), ("for _ in $(seq 30); do sleep 20 & done; wait", PROCESSES)],
    ids=["memory", "processes"],
)
def test_an_ordinary_user_is_bound_too(command, told):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        run = [sys.executable, "-c", AS_NOBODY, folder, command]
        assert told in subprocess.check_output(run, cwd=Path(__file__).parents[2], text=True)


@pytest.mark.parametrize(
    "command",
    [
        f"{PYTHON} -c 'import mmap, time; reserved = mmap.mmap(-1, 1 << 30); time.sleep(0.2)'",
        f"{PYTHON} -c '{FORKS}'",
        f"{PYTHON} -c 'import multiprocessing as m; m.Pool(2).map(abs, [1, 2])'",
        "for _ in $(seq 60); do /bin/true; done; head -c 80M /dev/zero >on-disk; sleep 0.1",
    ],
    ids=["reserved", "shared by forks", "pool", "one after another"],
)
async def test_only_what_is_really_held_counts(tight, command):
    output = await tight.call("exec", command=command)
    assert not output.failed, output.text
