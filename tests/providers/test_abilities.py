"""Models that lack something: tool support, or sight. And keeping a local one warm."""

import asyncio

import pytest

from lodger.core.messages import AssistantMessage, Image, UserMessage
from lodger.core.model import Request
from lodger.providers.factory import MemoryState
from lodger.service.keep_warm import keep_warm
from tests.providers.helpers import LOOK, WIRES, asking, hear
from tests.support.home import until
from tests.support.model_server import Say, call, fail

PHOTO = Request("S", (UserMessage("What is this?", images=(Image("image/png", b"pixels"),)),))
LATER = PHOTO.followed_by(AssistantMessage("A cat."), UserMessage("Thanks."))
ENCODED = "cGl4ZWxz"


async def test_a_model_that_reports_no_tools_is_never_sent_any(home, model):
    model.capabilities = ["completion"]
    home.env |= model.env("ollama")
    assert (await home.ask("Hello")).response == "Hello."
    assert model.paths.count("/api/chat") == len(model.requests)


async def test_a_refusal_of_tools_is_remembered(home, model):
    model.capabilities = ["completion"]
    first, second = await home.ask("Hello"), await home.ask("Hello")
    assert ("guided_mode" in first.recoveries, second.response) == (True, "Hello.")
    assert model.paths.count("/v1/chat/completions") == len(model.requests) + 1


@pytest.mark.parametrize(("parameters", "native"), [(3_100_000_000, False), (8 * 10**9, True)])
async def test_a_small_model_is_guided_whatever_its_server_says_of_tools(
    connect, model, parameters, native
):
    shown = {"capabilities": ["tools"], "model_info": {"general.parameter_count": parameters}}
    model.routes["/api/show"] = lambda body: Say(body=shown)
    assert (await (await connect("ollama")).info()).tools == native


@pytest.mark.parametrize(("reply", "turns"), [(None, 5), ('<function=look>{"at": "x"}', 8)])
async def test_a_model_that_keeps_failing_is_guided(connect, model, reply, turns):
    model.play([reply])
    state = MemoryState()
    for turn in range(turns):
        built = await connect(state=state)
        assert (await built.info()).tools
        for _ in range(3):  # retries within a turn count once
            if (await built.info()).tools:
                await hear(built, asking(f"turn {turn}", tools=(LOOK,)))
    assert not (await (await connect(state=state)).info()).tools
    assert (await (await connect(state=state, tool_mode="native")).info()).tools


async def test_a_capable_model_with_a_bad_moment_keeps_native_tools(connect, model):
    replies = [None, call("look", at="x"), "Use look to see.", "Hello."]
    model.play(lambda sent: replies[sent.number % 4])
    built = await connect()
    for turn in range(40):
        await hear(built, asking(f"turn {turn}", tools=(LOOK,)))
    assert all(request.tools == ["look"] for request in model.requests)


@pytest.mark.parametrize("wire", WIRES)
async def test_an_image_goes_to_a_model_that_sees(connect, model, wire):
    model.capabilities = ["tools", "vision"]
    assert (await hear(await connect(wire), PHOTO)).recoveries == []
    assert ENCODED in str(model.requests[0].body)


async def test_a_blind_model_gets_a_placeholder_and_the_user_is_told_once(connect, model):
    built = await connect("ollama")
    assert [(await hear(built, r)).recoveries for r in (PHOTO, LATER)] == [["image_unseen"], []]
    assert all("cannot see" in r.text and ENCODED not in str(r.body) for r in model.requests)


async def test_a_refused_image_does_not_spoil_the_conversation(connect, model):
    refusal = fail(500, "image input is not supported - hint: provide the mmproj")
    model.play(lambda sent: refusal if ENCODED in str(sent.body) else "Text only.")
    built = await connect()
    assert [(await hear(built, r)).recoveries for r in (PHOTO, LATER)] == [["image_unseen"], []]
    assert len(model.requests) == 3


async def test_a_vision_model_describes_an_image_once(connect, model):
    model.play(lambda sent: "A ginger cat." if sent.model == "eyes" else "Nice.")
    state = MemoryState()
    for request in (PHOTO, LATER):
        heard = await hear(await connect(state=state, vision_model="openai/eyes"), request)
        assert heard.recoveries == []
    eyes, first, second = model.requests
    assert (ENCODED in str(eyes.body), ENCODED in str(first.body)) == (True, False)
    assert "A ginger cat." in first.last
    assert second.messages[:2] == first.messages


async def test_a_failing_vision_model_leaves_a_placeholder(connect, model):
    model.play(lambda sent: fail(401) if sent.model == "eyes" else "Sorry.")
    heard = await hear(await connect(vision_model="openai/eyes"), PHOTO)
    assert (heard.text, heard.recoveries) == ("Sorry.", ["image_unseen"])


async def prefix():
    return Request("Be brief.", (), (LOOK,))


@pytest.fixture
async def warm():
    tasks = []
    yield lambda built: tasks.append(asyncio.create_task(keep_warm(built, prefix, interval=0.01)))
    for task in tasks:
        assert task.cancel()


async def test_a_local_model_is_primed_once_and_then_only_kept_loaded(connect, model, warm):
    built = await connect("ollama")
    warm(built)
    await until(lambda: len(model.requests) > 4)
    await hear(built, asking("real", tools=(LOOK,)))
    primer, chat = (request for request in model.requests if request.messages)
    assert (primer.system, primer.body["tools"]) == (chat.system, chat.body["tools"])
    assert primer.body["options"] == chat.body["options"] | {"num_predict": 1}


async def test_a_model_that_was_unloaded_is_primed_again(connect, model, warm):
    model.play(Say(delay=0.002))
    warm(await connect("ollama"))
    await until(lambda: len(model.requests) > 2)
    model.routes["/api/ps"] = lambda _: Say(body={"models": []})
    await until(lambda: sum(bool(request.messages) for request in model.requests) > 1)


@pytest.mark.parametrize("name", ["openai/x", "anthropic/x", "openrouter/x", "ollama/x:cloud"])
async def test_a_hosted_model_is_left_alone(connect, model, warm, name):
    warm(await connect(name.partition("/")[0], model=name))
    await asyncio.sleep(0.2)
    assert model.requests == []


async def test_warming_outlasts_a_failure_and_never_asks_the_fallback(connect, model, warm):
    model.play([fail(404), fail(404), "Ready."])
    warm(await connect("ollama", fallback_model="ollama/spare"))
    await until(lambda: any(request.messages for request in model.requests))
    assert {request.model for request in model.requests} == {"scripted"}
