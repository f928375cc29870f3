"""A turn that keeps killing its process is set aside. No other turn is."""

import signal
import sys
import threading
from contextlib import suppress

import httpx2
import pytest

from lodger.service.probation import GUILTY
from tests.support import eventually
from tests.support.cluster import Cluster, echo
from tests.support.model_server import Say, call

TOOLS = '''
import ctypes, os, re, time
from lodger import tool

@tool(read_only=True)
def crash() -> str:
    """Look at something."""
    return ctypes.string_at(0)

@tool
def leave(attempt: int) -> str:
    """Change something."""
    os._exit(9)

@tool(read_only=True)
async def doze() -> str:
    """Blocks the event loop."""
    time.sleep(600)

@tool(read_only=True)
def spin() -> str:
    """Holds the GIL."""
    re.fullmatch("(a+)+b", "a" * 99)
'''
IMPATIENT = (
    "import lodger.service.watchdog as w; w.FROZEN_SECONDS = 3;"
    "from lodger.channels.cli.main import main; main()"
)


def restart_until_done(cluster, turn):
    """As a supervisor would. Returns the number of deaths."""
    server, deaths = cluster.server, 0

    def is_done():
        return cluster.store.turns.status(turn).done

    while eventually(lambda: is_done() or server.process.poll() is not None) and not is_done():
        deaths += 1
        assert deaths < 3 * GUILTY
        server.kill()
        with suppress(httpx2.HTTPError, AssertionError):  # it may die before it answers
            server.start()
    return deaths


def test_only_the_killer_is_set_aside_and_its_conversation_goes_on(home, model):
    home.write("../tools/bad.py", TOOLS)
    verdict = threading.Event()

    def script(request):
        if "hemlock" in request.text:
            return call("crash")
        return Say(echo(request), hold=verdict if "bystander" in request.last else None)

    model.play(script)
    with Cluster(home, slots=8) as cluster:
        cluster.server.chat("earlier", "one")
        bystander = cluster.send("bystander", "two")
        model.wait_for(2)
        killer = bystander + 1
        with suppress(httpx2.HTTPError):
            cluster.send("hemlock", "one")
        assert restart_until_done(cluster, killer) >= GUILTY
        verdict.set()

        record = cluster.record(killer)
        assert (record["status"], record["userInput"]) == ("intervention_required", "hemlock")
        assert "set this message aside" in record["response"]
        assert cluster.record(bystander)["response"] == "Heard bystander."
        assert cluster.server.chat("later", "one")["response"] == "Heard later."
        assert "Heard earlier." in model.requests[-1].text
        assert "in crash" in cluster.server.log
        assert cluster.store.state.with_prefix("deaths") == {}


def test_a_terminal_gets_past_it_and_answers_the_messages_behind_it(home, model):
    home.write("../tools/bad.py", TOOLS)

    def script(request):
        if "hemlock" not in request.text:
            return echo(request)
        return call("leave", attempt=request.number) if request.number < 2 else call("crash")

    model.play(script)
    words = ["ask", "--yes", "--session", "one"]
    assert home.run(*words, "hemlock").returncode == 9
    codes = [home.run(*words, "hello").returncode for _ in range(GUILTY)]
    assert codes == [9] + [-signal.SIGSEGV] * (GUILTY - 2) + [0]
    first, *rest = home.lines("log")
    assert first["status"] == "intervention_required"
    assert [made["name"] for made in first["toolCalls"]] == ["leave", "leave", "crash"]
    assert [record["response"] for record in rest] == ["Heard hello."] * GUILTY


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_a_slow_turn_outlives_kills_at_random_moments_and_any_orderly_stop(home, model, how):
    hold = threading.Event()
    model.play([Say("At last.", hold=hold)])
    with Cluster(home) as cluster:
        turn = cluster.send("Think hard", "one")
        for life in range(GUILTY + 2):
            if how == "stop" or life < 3:  # later kills come whether or not the turn is running
                model.wait_for(life + 1)
            getattr(cluster.server, how)()
            cluster.server.start()
        hold.set()
        assert cluster.record(turn)["response"] == "At last."


@pytest.mark.parametrize("tool", ["doze", "spin"])
def test_a_frozen_server_ends_itself_and_says_where_it_was(home, model, tool):
    home.write("../tools/bad.py", TOOLS)
    home.command = [sys.executable, "-c", IMPATIENT]
    model.play([Say(calls=[(tool, {})], delay=0.2)])
    with Cluster(home) as cluster:
        cluster.send("Go", "one")
        assert cluster.server.process.wait(200) != 0
        assert f"in {tool}" in cluster.server.log


def test_on_postgresql_it_is_set_aside_by_a_later_worker(home, model, postgres_url):
    home.write("../tools/bad.py", TOOLS)
    model.play(lambda request: call("crash") if "hemlock" in request.text else echo(request))
    with Cluster(home, postgres_url) as cluster:
        killer, behind = cluster.send("hemlock", "one"), cluster.send("later", "one")
        for _ in range(GUILTY):
            home.start("worker").communicate(timeout=120)
            cluster.store.db.run("UPDATE procrastinate_workers SET last_heartbeat = 'epoch'")
        cluster.add_worker()
        assert cluster.record(killer)["status"] == "intervention_required"
        assert cluster.record(behind)["response"] == "Heard later."
