"""The process: starting, stopping, and what it leaves behind."""

import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from lodger.channels.server import keep_running
from lodger.service.background import cancel_all
from tests.support.home import until
from tests.support.model_server import Say
from tests.support.server import Served


def test_first_start_makes_a_token_and_never_prints_it(home):
    with Served(home, token=None) as server:
        record = server.chat(f"My token is {server.token}")
        assert (record["response"], record["userInput"]) == ("Hello.", "My token is [secret]")
        assert server.get("/api/status")["pid"] == server.process.pid
        second = home.run("serve", "--port", "0")
    assert second.returncode == 2
    assert "already running" in second.stderr
    assert len(server.token) >= 32
    assert server.token not in server.log
    assert f"{server.url}/#code=" in server.log
    assert not (home.path / "run" / "server.json").exists()


def test_a_port_in_use_is_explained(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = home.run("serve", "--port", str(taken.getsockname()[1]))
    assert done.returncode == 2
    assert "is in use" in done.stderr
    assert "Traceback" not in done.stderr


def test_sigterm_answers_waiting_clients_and_the_turn_resumes(home, model):
    never = threading.Event()
    model.play([Say("Too late.", hold=never), "Resumed."])
    with Served(home) as server, ThreadPoolExecutor() as pool:

        def send():
            key = {"Idempotency-Key": "once"}
            return server.http.post("/api/chat", json={"message": "Hi"}, headers=key)

        waiting = pool.submit(send)
        model.wait_for(1)
        with server.http.stream("GET", "/api/events") as events:
            server.process.terminate()
            assert json.loads(next(events.iter_lines())[6:])["event"]["type"] == "started"
            assert waiting.result().status_code == 503
            assert server.process.wait(60) == 0
        server.stop()
        server.start()
        assert send().json()["response"] == "Resumed."
    never.set()
    assert len(model.requests) == 2
    assert "ERROR" not in server.log


async def test_a_task_that_dies_is_logged_and_started_again(caplog):
    starts = []

    async def work():
        starts.append(1)
        raise RuntimeError("broken")

    task = asyncio.create_task(keep_running("scheduler", work, first_pause=0.001))
    await until(lambda: len(starts) >= 3)
    await cancel_all([task])
    assert "The scheduler task failed" in caplog.text
    assert "starts again" in caplog.text
