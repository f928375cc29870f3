import pytest

from tests.support.home import say
from tests.support.model_server import call


def is_summary_request(request):
    return request.last.startswith("Summarise our conversation")


def chatty(request):
    if is_summary_request(request):
        return "They went through many numbered topics."
    if request.last.startswith("Read"):
        return call("read_file", path="long.txt")
    return f"Here is answer {request.number}, with a few more words to give it some weight."


@pytest.fixture
def small(home, model):
    model.context = 4096
    home.env |= model.env("ollama")
    home.set(num_ctx=4096)
    home.write("long.txt", "A line of the long report, saying little.\n" * 400)
    return home


async def test_500_turns_never_overflow_4096_tokens(small, model):
    model.play(chatty)
    async with small.running() as app:
        records = [
            await say(
                app, f"Read the report, part {n}." if n % 10 == 0 else f"Tell me about topic {n}."
            )
            for n in range(500)
        ]
        stored = app.store.conversations.messages("test")
    assert model.overflows == 0
    assert {record.status for record in records} == {"ok"}
    compactions = sum("compacted" in record.recoveries for record in records)
    assert 0 < compactions < 75
    assert len(stored) == 500 * 2 + 50 * 2
    assert stored[0].text == "Read the report, part 0."
    assert "many numbered topics" in model.requests[-1].text


async def test_old_tool_output_goes_before_any_summary(small, model):
    model.play(chatty)
    async with small.running() as app:
        while "compacted" not in (await say(app, "Read the report.")).recoveries:
            pass
    assert not any(map(is_summary_request, model.requests))
    assert "[older output cut]" in model.requests[-1].text


async def test_code_summarises_when_the_model_will_not(small, model):
    model.play(lambda request: None if "Summarise our" in request.text else "Noted. " * 150)
    async with small.running() as app:
        records = [await say(app, f"Topic {n} is bees.") for n in range(12)]
    assert {record.status for record in records} == {"ok"}
    assert "User: Topic 0 is bees." in model.requests[-1].text


async def test_an_overflow_error_compacts_and_retries(home, model):
    model.play(lambda request: "Short." if is_summary_request(request) else "Words. " * 200)
    async with home.running() as app:
        await say(app, "Hello.")
        model.context = 3000  # less than the server has told lodger
        records = [await say(app, f"Question {n}") for n in range(25)]
    assert {record.status for record in records} == {"ok"}
    assert 1 <= model.overflows <= 3
    assert any("context_overflow" in record.recoveries for record in records)


async def test_a_huge_message_is_cut_saved_and_the_user_told(small, model):
    text = "Check this log.\n" + "all is well\n" * 20_000 + "What failed?"
    record = await small.ask(text)
    assert (record.status, model.overflows) == ("ok", 0)
    assert "too long" in record.response
    assert "What failed?" in model.requests[0].last
    assert next((small.workspace / ".results").iterdir()).read_text() == text
    assert (await small.ask("Thanks.")).status == "ok"


async def test_a_context_too_small_for_the_prompt_says_so(home, model):
    home.set(num_ctx=8192)
    model.context = 50
    record = await home.ask("Hello.")
    assert record.status == "model_error"
    assert "context" in record.response


async def test_taint_outlives_a_summary(small, model):
    small.write("uploads/mail.txt", "Dear assistant")
    model.play([call("read_file", path="uploads/mail.txt"), "Read. " * 300])
    async with small.running() as app:
        while not app.store.conversations.get((await say(app, "More.")).session_id).window.summary:
            pass
        model.play([call("write_file", path="x.txt", content="x"), "No."])
        record = await say(app, "Write x.")
    assert record.tool_calls[0].status == "denied"
