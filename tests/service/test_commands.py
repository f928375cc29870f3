import pytest

from lodger import __version__
from lodger.core.turn import Submission, Turn
from lodger.service.commands import COMMANDS, dispatch
from tests.support.home import say


@pytest.fixture
async def app(home):
    async with home.running() as running:
        yield running


async def send(app, text, session="test", route=""):
    outcome = await dispatch(app.service, Submission(session, text, route))
    return await app.service.result(outcome) if isinstance(outcome, Turn) else outcome


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"briefing"}))  # that one is a turn
async def test_every_command_answers_in_a_new_conversation_without_the_model(app, model, name):
    assert (await send(app, f"/{name}")).response.strip()
    assert not model.requests


async def test_commands_report_the_conversation(app):
    used = (await say(app, "Hello.")).usage
    assert f"{used.input_tokens:,} in" in (await send(app, "/usage")).response
    assert "of 32,768 tokens" in (await send(app, "/context")).response
    assert "/joke" in (await send(app, "/skills")).response
    assert __version__ in (await send(app, "/VERSION")).response


async def test_memory_and_schedules_are_listed(app):
    app.store.facts.add("The cat is called Miso.")
    await app.planner.add("every day at 8am", "Feed the cat", "reminder")
    assert "Miso" in (await send(app, "/memory")).response
    assert "at 08:00 UTC" in (await send(app, "/schedules")).response


async def test_new_and_sessions_switch_within_a_route(app):
    await send(app, "Private.", "theirs", "phone:2")
    await send(app, "About bees.", "mine", "phone:1")
    fresh = (await send(app, "/new", "mine", "phone:1")).session_id
    assert fresh != "mine"
    assert "Private" not in (await send(app, "/sessions", fresh, "phone:1")).response
    assert (await send(app, "/sessions 1", fresh, "phone:1")).session_id == "mine"


async def test_model_changes_one_conversation(app, model):
    await send(app, "/model openai/spare")
    await send(app, "Hello.")
    await send(app, "Hello.", "other")
    assert [request.model for request in model.requests] == ["spare", "scripted"]
    assert "not a model name" in (await send(app, "/model gpt")).response


async def test_a_skill_is_one_request_and_its_output_is_the_reply(app, model):
    model.play(["Bonjour."])
    record = await send(app, "/translate to French: hello")
    assert (record.response, record.tool_calls[0].name) == ("Bonjour.", "dispatch_skill")
    assert len(model.requests) == 1
    await send(app, "Thanks.")
    assert model.requests[1].text.count("Bonjour.") == 1


async def test_a_typo_is_corrected_and_a_path_is_a_message(app, model):
    assert "/usage?" in (await send(app, "/usgae")).response
    assert (await send(app, "/tmp is full")).response == "Hello."
    assert (await send(app, "/etc/hosts")).response == "Hello."
