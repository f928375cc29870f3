import asyncio
import os
import secrets
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from lodger.core.errors import ToolError
from lodger.tools.process import KEPT_BYTES
from lodger.tools.shell import LONGEST_COMMAND
from tests.support import needs
from tests.support.home import until
from tests.support.workbench import Workbench, put, running

both_ways = pytest.mark.parametrize("outside", [False, True])
REPOSITORY = Path(__file__).parents[2]

RUNNER = """
import asyncio, pathlib, sys
from tests.support.workbench import Workbench
bench = Workbench(pathlib.Path(sys.argv[1]))
print(asyncio.run(bench.text("exec", command=input(), outside=sys.argv[2] == "True")))
"""


def start_lodger(root, command, outside, **variables):
    process = subprocess.Popen(
        [sys.executable, "-c", RUNNER, root, str(outside)],
        cwd=REPOSITORY,
        env=os.environ | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    print(command, file=process.stdin, flush=True)
    return process


def long_time():
    """A number of seconds that marks one test's processes."""
    return f"100.{secrets.randbelow(10**12)}"


@pytest.fixture(autouse=True)
def bubblewrap():
    needs("bwrap")


@both_ways
async def test_output_exit_code_and_workspace(bench, outside):
    output = await bench.call("exec", command="cat; echo a >f; cat f >&2; exit 3", outside=outside)
    assert (output.text, output.failed) == ("a\nThe command failed with exit code 3.", True)
    assert (bench.workspace / "f").read_text() == "a\n"
    assert await bench.verdict("exec", command="ls", outside=outside) == ("allow", "ask")[outside]


@pytest.mark.parametrize("fault", ["missing", "broken", "off"])
async def test_without_a_working_sandbox_every_command_asks(tmp_path, fault):
    put(tmp_path / "broken/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1").chmod(0o755)
    variables = {"LODGER_SANDBOX": "off"} if fault == "off" else {"PATH": str(tmp_path / fault)}
    bench = Workbench(tmp_path, **variables)
    assert await bench.verdict("exec", command="echo hi") == "ask"
    assert (await bench.prepare("exec", command="echo hi")).summary == "echo hi"
    cause = {"missing": "not installed", "broken": "no namespaces", "off": "switched off"}[fault]
    assert cause in bench.catalogue.sandbox.problem


async def test_a_flood_of_output_keeps_its_start_and_end(bench):
    text = await bench.text("exec", command="echo first; yes | head -c 20000000; echo last")
    assert text.startswith("first")
    assert text.endswith("last")
    assert "bytes left out" in text
    assert len(text) < 2 * KEPT_BYTES + 100


@both_ways
async def test_a_time_out_keeps_the_output_and_ends_the_children(tmp_path, outside):
    bench, mark = Workbench(tmp_path, LODGER_EXEC_TIMEOUT="1.5"), long_time()
    command = f"echo begun; trap '' TERM; setsid sleep {mark} & timeout 99 sleep {mark}; true"
    output = await bench.call("exec", command=command, outside=outside)
    assert output.text == "begun\nThe command was stopped: it timed out after 1.5 s."
    await until(lambda: not running(mark))


@both_ways
async def test_a_stop_ends_the_children(bench, outside):
    mark = long_time()
    command = f"sleep {mark} & touch begun; wait"
    call = asyncio.create_task(bench.call("exec", command=command, outside=outside))
    await until((bench.workspace / "begun").exists)
    assert running(mark)
    call.cancel()
    await until(lambda: call.cancelled() and not running(mark))


@both_ways
async def test_a_background_child_neither_holds_up_nor_outlives_the_call(bench, outside):
    mark = long_time()
    assert await bench.text("exec", command=f"sleep {mark} & echo hi", outside=outside) == "hi"
    await until(lambda: not running(mark))


@both_ways
async def test_children_die_when_lodger_is_killed(tmp_path, outside):
    mark = long_time()
    with start_lodger(tmp_path, f"sleep {mark} & touch begun; wait", outside) as lodger:
        await until((tmp_path / "work/begun").exists)
        assert running(mark)
        lodger.kill()
    await until(lambda: not running(mark))


@both_ways
def test_no_keys_in_the_environment(tmp_path, outside):
    names = ("OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "GH_TOKEN", "PGPASSWORD", "LODGER_ANY")
    keys = dict.fromkeys(names, "hunter2") | {"DB": "postgresql://me:hunter2@db/x"}
    text = start_lodger(tmp_path, "env", outside, COLOUR="teal", **keys).communicate()[0]
    assert "PATH=" in text
    assert "hunter2" not in text
    assert ("COLOUR=teal" in text) is outside


@pytest.mark.parametrize(
    ("home", "workspace"),
    [("me/.lodger", "me/.lodger/workspace"), ("me/work/a/state", "me/work"), ("state", "work")],
)
async def test_both_homes_are_hidden_wherever_the_workspace_is(tmp_path, home, workspace):
    private = put(tmp_path / "me/diary", "dear diary")
    bench = Workbench(tmp_path, home, workspace, HOME=str(private.parent))
    settings = put(bench.home / "config.toml", "# my settings")
    await bench.call("exec", command="mv a b")
    command = f"cat {private} {settings} */state/config.toml; echo x >{settings}; echo x >mine"
    text = await bench.text("exec", command=command)
    assert "dear diary" not in text
    assert "my settings" not in text
    assert "Read-only file system" in text
    assert settings.read_text() == "# my settings"
    assert (bench.workspace / "mine").exists()
    assert "Read-only file system" in await bench.text("exec", command=f"touch {private}")


async def test_a_database_in_the_workspace_is_hidden(tmp_path):
    database = put(tmp_path / "work/l.db", "every conversation")
    bench = Workbench(tmp_path, LODGER_DATABASE_URL=f"sqlite:///{database}")
    assert "every conversation" not in await bench.text("exec", command="cat l.db; rm -f l.db")
    assert database.read_text() == "every conversation"


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
async def test_a_socket_of_the_host_is_reached_only_from_outside(bench, family):
    needs("perl")
    with socket.socket(getattr(socket, family)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else str(bench.workspace / "s"))
        listener.listen()
        port = listener.getsockname()[1]
        address = f'INET->new("127.0.0.1:{port}")' if family == "AF_INET" else 'UNIX->new("s")'
        command = f"perl -MIO::Socket -e 'IO::Socket::{address} or die $!'"
        inside = await bench.call("exec", command=command)
        assert inside.failed
        assert "outside set to true" in inside.text
        assert not (await bench.call("exec", command=command, outside=True)).failed


async def test_the_machines_figures_are_true_in_the_sandbox(bench):
    needs("free")
    command = "df --output=size / .; free | awk '/Mem/ {print $2}'; uptime -s | cut -c1-10"
    inside = await bench.call("exec", command=command)
    assert not inside.failed
    assert inside.text == await bench.text("exec", command=command, outside=True)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("list_dir reports", "Call the list_dir tool directly"),
        ("read_file('a')", "Call the read_file tool directly"),
        ("server-health", "dispatch_skill"),
        (" ", "empty"),
        ("echo \0", "character"),
        pytest.param("x" * (LONGEST_COMMAND + 1), "Save it as a file", id="too long"),
    ],
)
async def test_what_is_no_command_is_corrected_before_anything_asks(bench, command, words):
    with pytest.raises(ToolError, match=words):
        await bench.prepare("exec", command=command)


async def test_a_tool_named_later_in_a_command_is_corrected_too(bench):
    assert "list_dir is a tool" in await bench.text("exec", command="cd . && list_dir reports")
    assert await bench.text("exec", command="exec echo list_dir") == "list_dir"


async def test_printing_an_upload_is_untrusted(bench):
    put(bench.workspace / "uploads/a", "text")
    assert (await bench.call("exec", command="cat uploads/a")).untrusted
    assert not (await bench.call("exec", command="date")).untrusted


def test_apparmors_refusal_gets_its_own_fix(tmp_path):
    refusal = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
    put(tmp_path / "bin/bwrap", f"#!/bin/sh\necho {refusal} >&2; exit 1").chmod(0o755)
    problem = Workbench(tmp_path, PATH=str(tmp_path / "bin")).catalogue.sandbox.problem
    assert "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict" in problem
