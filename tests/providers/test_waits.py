"""What a turn says while a slow model loads and reads."""

import asyncio
import os
import pty
import select
import threading

import pytest

from lodger.core.events import Started, TurnEvent, Waiting
from lodger.service.bus import LocalBus
from tests.support.home import say, submit
from tests.support.model_server import Say

LONG = "The ferry leaves when the tide allows. " * 100
READING = [
    {"total": 3000, "cache": 1000, "processed": 1000, "time_ms": 0},
    {"total": 3000, "cache": 1000, "processed": 1200, "time_ms": 40_000},
]  # five tokens a second, and so 360 s to go


def as_llama(model):
    row = {"id": "scripted", "owned_by": "llamacpp"}
    model.routes["/v1/models"] = lambda _: Say(body={"data": [row]})


def as_ollama(model, home, hold=None, **counts):
    """Answers with Ollama's own counts and times."""
    home.env |= model.env("ollama")
    model.play(Say(body={"message": {"content": "Hi."}, "done": True, **counts}, hold=hold))


async def first_wait(app, release, text="Hello.", session="test", until=lambda wait: True):
    turn, found = submit(app, text, session), None
    async with asyncio.timeout(50):
        async for event in app.service.follow(turn):
            if isinstance(event, Waiting) and not found and until(event):
                found = event
                release.set()
    release.clear()
    return found


@pytest.mark.parametrize("mode", ["native", "guided"])
async def test_llama_servers_own_progress_gives_the_time_left(home, model, mode):
    as_llama(model)
    home.set(tool_mode=mode)
    go = threading.Event()
    model.play([Say("Hi.", progress=READING, pause=go), "Hi."])
    async with home.running() as app:
        wait = await first_wait(app, go, until=lambda wait: wait.seconds_left)
    assert wait.stage == "reading"
    assert 300 < wait.seconds_left <= 360


async def test_the_estimate_comes_from_measured_speed_and_leaves_out_what_is_cached(home, model):
    go = threading.Event()
    as_ollama(model, home, go, prompt_eval_count=1000, prompt_eval_duration=1000 * 10**9)
    async with home.running() as app:
        unmeasured = await first_wait(app, go, LONG)
    assert (unmeasured.stage, unmeasured.seconds_left) == ("reading", None)
    as_ollama(model, home, go)
    async with home.running() as app:  # as another process would
        follow_up = await first_wait(app, go, "And then? " * 30)
        fresh = await first_wait(app, go, LONG.upper(), "other")
    assert 0 < follow_up.seconds_left < fresh.seconds_left / 4


async def test_a_read_that_someone_elses_request_has_cached_is_no_measure(home, model):
    as_ollama(model, home, prompt_eval_count=1000, prompt_eval_duration=1000 * 10**9)
    await home.ask(LONG)
    as_ollama(model, home, prompt_eval_count=2000, prompt_eval_duration=2 * 10**9)
    home.write("../identity.md", "You are another prompt.")
    await home.ask(LONG, "other")
    as_ollama(model, home, go := threading.Event())
    home.write("../identity.md", "You are a third.")
    async with home.running() as app:
        assert (await first_wait(app, go, LONG, "third")).seconds_left > 500


async def test_setup_times_the_model_for_the_very_first_message(home, model):
    as_ollama(model, home, prompt_eval_count=100, prompt_eval_duration=100 * 10**9)
    home.set(tool_mode="guided")
    assert home.run("setup", "--model", "ollama/scripted").returncode == 0
    as_ollama(model, home, go := threading.Event())
    async with home.running() as app:
        assert (await first_wait(app, go)).seconds_left > 300


async def test_an_unloaded_model_adds_its_load_and_has_no_cache(home, model):
    go = threading.Event()
    model.routes["/api/ps"] = lambda _: Say(body={"models": []})
    times = {"prompt_eval_duration": 200 * 10**9, "load_duration": 500 * 10**9}
    as_ollama(model, home, **times, prompt_eval_count=1000)
    await home.ask("Hello.")
    as_ollama(model, home, go)
    async with home.running() as app:
        wait = await first_wait(app, go)
    assert wait.stage == "loading_and_reading"
    assert 640 < wait.seconds_left < 760


async def test_an_unknown_server_gets_no_claim_and_a_fast_model_stores_nothing(home, model):
    go = threading.Event()
    model.play([Say("Hi.", hold=go), "Hi."])
    async with home.running() as app:
        wait = await first_wait(app, go)
        await say(app, "Again.")
        assert not app.store.state.with_prefix("pace:")
    assert (wait.stage, wait.seconds_left) == ("working", None)
    assert "return_progress" not in model.requests[0].body


async def test_a_turn_behind_another_says_so(home, model):
    go = threading.Event()
    as_ollama(model, home, go)
    async with home.running() as app:
        submit(app, "First.", "other")
        await asyncio.to_thread(model.wait_for, 1)
        assert (await first_wait(app, go, until=lambda w: w.stage == "queued")).text


async def test_a_late_reader_gets_only_the_latest_wait_and_no_time_that_has_passed():
    bus = LocalBus()
    for event in (Started("Hi"), Waiting("loading", "", 50), Waiting("reading", "", 0.01)):
        bus.publish(TurnEvent("s", 1, event))
    await asyncio.sleep(0.02)
    with bus.subscribe("s") as events:
        heard = [events.get_nowait().event for _ in range(events.qsize())]
    assert heard == [Started("Hi"), Waiting("reading", "", None)]


@pytest.mark.parametrize("piped", [False, True])
def test_the_terminal_shows_it_and_a_pipe_gets_only_the_reply(home, model, piped):
    as_llama(model)
    go = threading.Event()
    model.play(Say("Hi.", progress=READING, pause=go))
    screen, terminal = pty.openpty()
    home.env["TERM"] = "xterm"
    ask = home.start("ask", "Hello.", stderr=terminal, **{} if piped else {"stdout": terminal})
    seen = b""
    while b"Reading the conversation, about 6 min left" not in seen:
        assert select.select([screen], [], [], 50)[0], seen
        seen += os.read(screen, 4096)
    go.set()
    assert ask.communicate()[0] == ("Hi.\n" if piped else None)
    os.close(screen)
    os.close(terminal)
