import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from lodger.daemon.files import RunFiles
from lodger.daemon.supervisor import OLD_LOGS, open_log
from lodger.providers.local.runtime import Runtime
from tests.support import eventually
from tests.support.server import Served
from tests.telegram.bot_api import TOKEN, BotApi
from tests.telegram.html_rules import RefusalError

STAND_IN_RUNTIME = f"""#!{sys.executable}
import os, socket, time
listening = socket.create_server(("127.0.0.1", int(os.environ["OLLAMA_HOST"].split(":")[1])))
time.sleep(280)
"""


@pytest.fixture
def files(home):
    home.set(port=0)
    yield RunFiles(home.path)
    home.run("stop")


def test_start_gives_a_working_link_that_stays_out_of_the_log(home, files):
    started = home.run("start")
    assert started.returncode == 0, started.stderr
    link = next(line for line in started.stdout.splitlines() if "Sign in" in line).split()[-1]
    code, url = link.rpartition("=")[2].rpartition("#")[2], files.listening().url
    assert httpx2.post(f"{url}/api/sign-in", json={"secret": code}, trust_env=False).is_success
    assert "is serving" in files.log.read_text()
    assert "Sign in" not in files.log.read_text()
    pid = files.listening().pid
    again = home.run("start")
    assert "already running" in again.stdout
    assert files.listening().pid == pid

    (home.path / "config.toml").write_text("broken =")
    assert home.run("restart").returncode == 2
    assert files.listening().pid == pid
    assert home.run("stop").stdout == "Stopped the server.\n"
    assert not files.server_is_alive()
    assert home.run("status").returncode == 1


def test_a_crashed_server_comes_back_but_not_with_wrong_settings(home, files):
    home.run("start")
    first = files.listening().pid
    os.kill(first, signal.SIGKILL)
    second = eventually(lambda: (server := files.listening()) and server.pid != first and server)
    (status,) = home.lines("status")
    assert (status["state"], status["pid"], status["restarts"]) == ("running", second.pid, 1)

    (home.path / "config.toml").write_text("colour = 3")
    os.kill(second.pid, signal.SIGKILL)
    eventually(lambda: files.supervision() is None)
    waits = [
        line.split()[-2] for line in files.log.read_text().splitlines() if "restarting" in line
    ]
    assert waits == ["1", "2"]
    assert "Unknown setting 'colour'" in home.run("status").stdout


def test_start_says_why_it_failed(home, files):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = home.run("start", "--port", str(taken.getsockname()[1]))
    assert done.returncode == 2
    assert "is in use" in done.stderr
    assert files.supervision() is None


def test_restart_keeps_the_port_and_the_runtime_and_stop_ends_both(home, files, tmp_path):
    (tmp_path / "ollama").write_text(STAND_IN_RUNTIME)
    (tmp_path / "ollama").chmod(0o755)
    home.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    runtime = Runtime(home.env | {"PATH": str(tmp_path)})
    runtime.start()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    home.run("start", "--port", str(port))
    before = files.listening()
    assert home.run("restart").returncode == 0
    after = files.listening()
    assert (after.url, after.pid == before.pid) == (before.url, False)
    assert runtime.url()
    assert "Stopped the model runtime." in home.run("stop").stdout
    assert runtime.url() is None


def test_stop_finds_a_server_whose_supervisor_was_killed(home, files):
    home.run("start")
    os.kill(files.supervision().pid, signal.SIGKILL)
    assert home.run("stop").stdout == "Stopped the server.\n"
    assert not files.server_is_alive()


def test_stale_records_get_no_bystander_signalled_or_asked(home, files, model):
    bystander = subprocess.Popen(["sleep", "280"], start_new_session=True)
    home.children.append(bystander)
    files.run.mkdir()
    (files.run / "server.lock").touch()
    (files.run / "server.json").write_text(json.dumps({"pid": bystander.pid, "url": model.url}))
    record = {"pid": bystander.pid, "words": ["serve"], "restarts": 0}
    (files.run / "supervisor.json").write_text(json.dumps(record))
    assert home.lines("status")[0]["state"] == "stopped"
    assert home.run("stop").stdout == "The server was not running.\n"
    assert not model.paths
    assert home.run("start").returncode == 0
    assert bystander.poll() is None


def test_status_shows_telegrams_fault_and_stop_ends_a_foreground_server(home):
    with BotApi() as bot:
        home.env |= bot.env()
        bot.faults["getUpdates"] = [RefusalError("Conflict: other getUpdates", 409)] * 100
        with Served(home) as server:
            eventually(lambda: server.get("/api/status")["telegram"]["fault"])
            shown = home.run("status").stdout
            assert "failing as @lodger_test_bot" in shown
            assert "409" in shown
            assert home.run("stop").stdout == "Stopped the server.\n"
            assert server.process.wait() == 0
            assert TOKEN not in shown + server.log


def test_logs_rotate_and_old_ones_are_dropped(tmp_path):
    log = open_log(tmp_path / "logs" / "server.log", max_bytes=100)
    for number in range(100):
        log.info(f"line {number} is 100% there")
    log.handlers[0].close()
    kept = list(Path(tmp_path, "logs").iterdir())
    assert len(kept) == 1 + OLD_LOGS
    assert all(path.stat().st_size <= 100 for path in kept)
    assert (tmp_path / "logs" / "server.log").read_text().endswith("line 99 is 100% there\n")
