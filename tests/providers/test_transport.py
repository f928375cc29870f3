"""Servers that fail: what is retried, what is said, and when the fallback answers."""

import asyncio
import threading
from email.utils import formatdate

import pytest

from lodger.config import load_settings
from lodger.core.errors import ModelError, UsageError
from lodger.core.model import Sampling
from lodger.providers.endpoint import find_endpoint
from lodger.providers.factory import MemoryState
from lodger.providers.fallback import COOL_DOWN_SECONDS, WithFallback
from lodger.providers.faults import ATTEMPTS
from lodger.providers.retry import MAX_WAIT_SECONDS
from tests.providers.helpers import WIRES, asking, hear
from tests.support.home import Clock, until
from tests.support.model_server import ModelServer, Say, fail


async def failure(built, request=None):
    with pytest.raises(ModelError) as raised:
        await hear(built, request)
    return raised.value


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    "fault", [fail(429), fail(529), Say("Half a rep", cut=True), Say("Half a rep", error="crashed")]
)
async def test_a_passing_fault_is_retried(connect, model, wire, stream, fault):
    model.play([fault, "Whole."])
    heard = await hear(await connect(wire), asking(stream=stream))
    assert (heard.text, heard.recoveries) == ("Whole.", ["transport_retry"])


async def test_retries_end_with_the_cause_in_plain_words(connect, model):
    page = "<html><style>p {}</style><h1>Bad \x1b[2JGateway</h1></html>"
    model.play(Say(status=502, body=page, headers={"Retry-After": "0"}))
    message = str(await failure(await connect()))
    assert "HTTP 502: Bad [2JGateway" in message
    assert len(model.requests) == ATTEMPTS


@pytest.mark.parametrize("after", [str(MAX_WAIT_SECONDS + 1), formatdate(2**32, usegmt=True)])
async def test_a_long_retry_after_is_reported_and_not_waited_out(connect, model, after):
    model.play(Say(status=429, error="daily quota", headers={"Retry-After": after}))
    error = await failure(await connect())
    assert (len(model.requests), error.retry_after > MAX_WAIT_SECONDS) == (1, True)
    assert "Try again in" in str(error)


@pytest.mark.parametrize("wire", WIRES)
async def test_a_wrong_key_is_said_once_and_never_shown(connect, model, wire):
    model.key = "the-right-key"
    error = await failure(await connect(wire, api_key="the-wrong-key"))
    assert all(word in str(error) for word in ("401", "LODGER_API_KEY"))
    assert "the-wrong-key" not in str(error)
    assert sum(path.endswith(("chat", "completions", "messages")) for path in model.paths) == 1


@pytest.mark.parametrize("wire", WIRES)
async def test_an_unknown_model_is_named_with_the_fix(connect, model, wire):
    model.models = ["other"]
    error = await failure(await connect(wire))
    assert error.fault == "not_found"
    assert ("ollama pull scripted" if wire == "ollama" else "lodger setup") in str(error)


@pytest.mark.parametrize("wire", WIRES)
async def test_a_server_that_is_down_is_named_without_its_password(connect, dead_url, wire):
    error = await failure(await connect(wire, base_url=dead_url.replace("//", "//me:pw@")))
    assert error.fault == "unreachable"
    assert (dead_url in str(error), "LODGER_BASE_URL" in str(error)) == (True, True)


@pytest.mark.parametrize(
    ("status", "error", "fault"),
    [
        (400, {"message": "x", "metadata": {"error_type": "context_length_exceeded"}}, "overflow"),
        (400, {"message": "x", "type": "exceed_context_size_error"}, "overflow"),
        (200, "Context size has been exceeded.", "overflow"),
        (400, "the request exceeds the available context size", "overflow"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', "no_tools"),
        (404, "No endpoints found that support tool use.", "no_tools"),
        (500, "tools param requires --jinja flag", "no_tools"),
        (400, "nope/x is not a valid model ID", "not_found"),
        (200, {"message": "x", "code": "401"}, "auth"),
        (402, "Pay up", "auth"),
        (429, {"message": "x", "code": "insufficient_quota"}, "auth"),
        (403, "flagged", "refused"),
        (500, "model requires more system memory (9 GiB) than is available", "refused"),
    ],
)
async def test_what_would_fail_again_is_not_retried(connect, model, status, error, fault):
    model.play(Say(status=status, body={"error": error}))
    assert (await failure(await connect(tool_mode="native"))).fault == fault
    assert len(model.requests) == 1


async def test_silence_past_the_time_out_names_the_setting(connect, model):
    model.play(Say("Late.", hold=(release := threading.Event())))
    error = await failure(await connect(model_timeout=0.2))
    release.set()
    assert "LODGER_MODEL_TIMEOUT" in str(error)
    assert len(model.requests) <= 1


async def test_a_rejected_parameter_is_left_out_from_then_on(connect, model):
    def picky(sent):
        if "max_tokens" in sent.body:
            return fail(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        return fail(400, "'temperature' must be 1") if sent.body.get("temperature") == 0 else "Ok."

    model.play(picky)
    built = await connect()
    request = asking(sampling=Sampling(temperature=0, max_tokens=5))
    assert (await hear(built, request)).recoveries == ["parameter_dropped"] * 2
    assert (await hear(built, request)).recoveries == []
    assert model.requests[-1].body["max_completion_tokens"] == 5
    await hear(built, asking(sampling=Sampling(temperature=1)))
    assert model.requests[-1].body["temperature"] == 1


async def test_proxy_variables_are_ignored_for_loopback(connect, dead_url):
    built = await connect(env={"HTTP_PROXY": dead_url, "all_proxy": dead_url})
    assert (await hear(built)).text == "Hello."


async def test_connections_are_reused(connect, model):
    accepted, accept = [], model.get_request
    model.get_request = lambda: accepted.append(1) or accept()
    built = await connect()
    for _ in range(5):
        await hear(built)
    assert len(accepted) == 1


async def test_the_fallback_answers_and_the_main_model_rests_across_processes(connect, model):
    model.play(lambda sent: fail(500) if sent.model == "scripted" else "Spare.")
    state = MemoryState()
    for _ in range(2):
        heard = await hear(await connect(state=state, fallback_model="openai/spare"))
        assert (heard.reply.model, heard.recoveries[-1]) == ("openai/spare", "fallback_model")
    assert [request.model for request in model.requests] == ["scripted"] * 3 + ["spare"] * 2


async def test_the_main_model_is_tried_again_after_its_rest(connect, model):
    model.play([fail(401), "Fine."])
    clock, spare = Clock(), await connect(model="openai/spare")
    built = WithFallback(await connect(), [spare], MemoryState(), clock)
    assert [(await hear(built)).reply.model for _ in "12"] == ["openai/spare"] * 2
    clock.now += COOL_DOWN_SECONDS + 1
    assert (await hear(built)).reply.model == "openai/scripted"


async def test_a_resting_model_still_answers_if_the_fallback_fails(connect, model):
    model.play([fail(401), "Spare.", fail(403), "Main."])
    built = await connect(fallback_model="openai/spare")
    assert [(await hear(built)).text for _ in "12"] == ["Spare.", "Main."]


async def test_when_both_fail_both_are_named(connect, model):
    model.play([fail(401), fail(403, "flagged")])
    message = str(await failure(await connect(fallback_model="openai/spare")))
    assert all(word in message for word in ("scripted", "401", "spare", "flagged"))


async def test_recovery_can_ask_for_the_fallback(connect):
    built = await connect(fallback_model="openai/spare")
    assert built.has_fallback
    assert (await hear(built, asking(use_fallback=True))).reply.model == "openai/spare"


async def test_a_fallback_of_another_provider_has_its_own_key_and_address(connect, model):
    model.play(fail(503))
    with ModelServer("Other.", key="anthropic-key") as other:
        env = {"ANTHROPIC_BASE_URL": other.url, "ANTHROPIC_API_KEY": "anthropic-key"}
        built = await connect(env=env, api_key="main-key-123", fallback_model="anthropic/x")
        assert (await hear(built)).text == "Other."
        assert "main-key-123" not in str(other.requests[0].headers)


@pytest.mark.parametrize(
    ("name", "variable", "written", "url"),
    [
        ("ollama/x", "OLLAMA_HOST", "box", "http://box:11434"),
        ("ollama/x", "OLLAMA_HOST", ":9", "http://127.0.0.1:9"),
        ("ollama/x", "LODGER_BASE_URL", "http://box:1/v1/", "http://box:1"),
        ("openai/x", "LODGER_BASE_URL", "http://box:1", "http://box:1/v1"),
        ("openai/x", "OPENAI_BASE_URL", "https://box/a/chat/completions", "https://box/a"),
        ("anthropic/x", "LODGER_BASE_URL", "https://box/v1", "https://box"),
    ],
)
def test_addresses_as_people_write_them(tmp_path, name, variable, written, url):
    settings = load_settings({"LODGER_HOME": str(tmp_path), variable: written})
    assert find_endpoint(settings, name).url == url


@pytest.mark.parametrize("env", [{"OLLAMA_HOST": "http://[x"}, {"OLLAMA_API_KEY": "a\nb"}])
def test_a_bad_variable_is_named(tmp_path, env):
    with pytest.raises(UsageError, match=next(iter(env))):
        find_endpoint(load_settings({"LODGER_HOME": str(tmp_path), **env}), "ollama/x")


@pytest.mark.parametrize(
    ("wire", "slots", "peak"), [("ollama", None, 1), ("ollama", 2, 2), ("openai", None, 4)]
)
async def test_requests_run_side_by_side_up_to_the_limit(connect, model, wire, slots, peak):
    model.play(Say("Done.", hold=(release := threading.Event())))
    built = await connect(wire, model_slots=slots)
    everyone = asyncio.gather(*(hear(built) for _ in range(4)))
    await until(lambda: model.busy == peak)
    await asyncio.sleep(0.05)
    release.set()
    await everyone
    assert model.most_busy == peak


@pytest.mark.parametrize("wire", ["ollama", "openai"])
async def test_every_model_of_one_server_shares_its_slots(connect, model, wire):
    model.play(Say("Done.", hold=(release := threading.Event())))
    first = await connect("ollama", model_slots=1)
    second = await connect(wire, {"LODGER_MODEL": f"{wire}/another"}, model_slots=1)
    both = asyncio.gather(hear(first), hear(second))
    await until(lambda: model.busy)
    await asyncio.sleep(0.1)
    release.set()
    await both
    assert (len(model.requests), model.most_busy) == (2, 1)


async def test_people_go_first_and_a_stopped_request_frees_its_place(connect, model):
    release = threading.Event()
    model.play([Say("Held.", hold=release), "Done."])
    built = await connect(model_slots=1)
    running = asyncio.create_task(hear(built, asking("running")))
    await until(lambda: model.requests)
    requests = [asking("job", background=True), asking("leaves"), asking("ann"), asking("bob")]
    job, leaves, *people = [asyncio.create_task(hear(built, request)) for request in requests]
    await asyncio.sleep(0.01)
    leaves.cancel()
    running.cancel()
    await asyncio.gather(job, *people)
    release.set()
    assert [request.last for request in model.requests] == ["running", "ann", "bob", "job"]
