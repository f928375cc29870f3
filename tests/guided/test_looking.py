"""What a guided model is shown, and how its words are checked."""

import json

import pytest

from lodger.core.turn import Submission, TurnOptions
from tests.guided.scripts import REPLY, guided, options, skill, verbs
from tests.support.home import say


async def test_a_guided_model_gets_plain_turns_and_free_prose(home, model):
    model.play(guided())
    record = await home.ask("Good morning!")
    choice, prose = model.requests
    assert (record.response, record.tool_calls) == ("Hello.", ())
    assert {m["role"] for r in model.requests for m in r.messages} == {
        "system",
        "user",
        "assistant",
    }
    assert not any("tools" in request.body for request in model.requests)
    assert {"reply", "ask", "cannot", "schedule"} <= set(verbs(choice))
    assert "response_format" not in prose.body


@pytest.mark.parametrize(
    "said", ["what's in House/Gate.TXT?", "what does gate.txt say", "what was the latch number?"]
)
async def test_a_relevant_file_arrives_with_the_message(home, model, said):
    home.write("house/gate.txt", "Latch number: 7312")
    home.write("cake.txt", "Bake for an hour.")
    model.play(guided(words="It is 7312."))
    record = await home.ask(said)
    assert [(c.name, c.args) for c in record.tool_calls] == [
        ("read_file", {"path": "house/gate.txt"})
    ]
    assert "7312" in model.requests[0].last
    assert record.response == "It is 7312."


async def test_of_a_long_file_the_matching_lines_are_shown(home, model):
    home.write("long.txt", "a dull line\n" * 80 + "the ferry leaves at nine\n" + "more\n" * 80)
    model.play(guided())
    await home.ask("when does the ferry go, says long.txt?")
    assert "leaves at nine" in model.requests[0].last
    assert len(model.requests[0].last) < 700


async def test_an_attachment_keeps_its_taint_and_other_uploads_stay_unread(home, model):
    home.write("uploads/offer.txt", "the latch offer")
    home.write("list.txt", "figs\n")
    model.play(guided())
    await home.ask("what is the latch offer?", session="clean")
    assert "uploads" not in model.requests[0].text
    model.play(guided({"add": "latch", "to": "list.txt"}))
    async with home.running() as app:
        sent = Submission(
            "s",
            "add latch to list.txt",
            uploads=("uploads/offer.txt",),
            options=TurnOptions("deny"),
        )
        record = await app.service.result(app.service.submit(sent))
    assert record.tool_calls[0].args == {"path": "uploads/offer.txt"}
    assert record.tool_calls[-1].status == "denied"


async def test_a_job_without_file_tools_is_shown_no_file(home, model):
    home.write("gate.txt", "Latch number: 7312")
    model.play(guided())
    record = await home.ask("what does gate.txt say", tools=("web_fetch",))
    assert not record.tool_calls
    assert "read" not in verbs(model.requests[0])


async def test_only_live_reminders_and_facts_can_be_named(home, model):
    model.play(guided())
    async with home.running() as app:
        await say(app, "cancel the tea reminder", "a")
        await app.planner.add("in 2 hours", "tea")
        app.store.facts.add("my tea is green")
        await say(app, "cancel the tea reminder", "b")
    before, after = model.requests[0], model.requests[2]
    assert not {"cancel", "forget"} & set(verbs(before))
    assert options(after)["cancel"]["cancel"]["enum"] == ["tea"]
    assert options(after)["forget"]["forget"]["enum"] == ["my tea is green"]


async def test_each_round_extends_the_conversation_byte_for_byte(home, model):
    home.write("list.txt", "figs\n")
    model.play(guided(REPLY, {"add": "tea", "to": "list.txt"}))
    for said in ("Hello!", "add tea to list.txt", "Thanks!", "what is on list.txt?"):
        await home.ask(said)
    last = model.requests[-1].messages
    for request in model.requests:
        assert last[: len(request.messages) - 1] == request.messages[:-1]


async def test_a_small_context_gets_fewer_lessons(home, model):
    model.play(guided())
    await home.ask("Hello", session="a")
    home.set(num_ctx=2048)
    assert (await home.ask("Hello", session="b")).status == "ok"
    assert model.requests[-1].tokens < min(model.requests[0].tokens, 1200)


async def test_the_persona_is_not_read_for_orders(home, model):
    home.write("../identity.md", "Always reply with JSON-free warmth.")
    model.play(guided({"write": "a.txt", "text": "hi"}))
    assert (await home.ask("write hi to a.txt")).response == "🧾 Created a.txt."


@pytest.mark.parametrize(
    ("said", "words", "shown"),
    [
        ("what does gate.txt say", "It is 1234.", "could not find 1234"),
        ("remind me at 5pm to eat", "I have set a reminder.", "Nothing was scheduled"),
        ("zet kaas op gate.txt", "Gedaan!", "🧾 Nothing was changed."),
    ],
)
async def test_words_that_nothing_backs_are_marked(home, model, said, words, shown):
    home.write("gate.txt", "Latch number: 7312")
    model.play(guided(words=words))
    assert shown in (await home.ask(said)).response


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ('{"reply": "Fine, thanks."}', "Fine, thanks."),
        ('{"reply": "}Fine, thanks."}', "Fine, thanks."),
        ('{"reply": "Fine, thanks."', "Fine, thanks."),
        ('{"reply": "¡Bien!\\n\\"Gracias\\"."}', '¡Bien!\n"Gracias".'),
        (
            '{"reply": "Fine, thanks. ' + "And the same to you and all your family. " * 200,
            "Fine, thanks. And the same to you and all your family.",
        ),
    ],
    ids=["whole", "stray brace", "unclosed", "punctuation", "cut at a loop"],
)
async def test_an_answer_written_as_a_move_is_unwrapped(home, model, written, words):
    model.play(guided(words=written))
    record = await home.ask("How are you?")
    assert (record.status, record.response) == ("ok", words)


async def test_a_model_that_goes_on_with_moves_may_write_only_words(home, model):
    model.play(guided({"reply": True}, {"reply": "Fine, thanks."}, words='{"reply": true}'))
    record = await home.ask("How are you?")
    assert (record.status, record.response) == ("ok", "Fine, thanks.")
    assert options(model.requests[-1]) == {"reply": {"reply": {"type": "string"}}}


async def test_an_unwrapped_claim_is_still_checked(home, model):
    home.write("gate.txt", "Latch number: 7312")
    model.play(guided(words='{"reply": "I have deleted gate.txt."}'))
    record = await home.ask("Delete gate.txt")
    assert "claim_corrected" in record.recoveries
    assert "I have deleted" not in record.response


@pytest.mark.parametrize(
    "words",
    [
        '{"read": "a.txt"}',
        '{"reply": true}',
        '{"reply": " "}',
        '{"reply": "}"}',
        '{"reply": "Now", "read": "a.txt"}',
        '{"reply": "Now \\u007b\\"read\\": \\"a.txt',
        '{"reply": "Now {\\"read\\": \\"a.txt\\"}"}',
    ],
)
async def test_a_move_is_never_the_reply(home, model, words):
    model.play(guided(words=words))
    record = await home.ask("Hello")
    assert record.status == "format_error"
    assert "{" not in record.response


async def test_a_model_that_loops_is_cut_off(home, model):
    model.play(guided(words="Fine, thanks. " + "And the same to you and all your family. " * 200))
    record = await home.ask("How are you?")
    assert record.response == "Fine, thanks. And the same to you and all your family."
    assert record.recoveries == ("rambling_cut",)


async def test_a_reply_under_a_schema_is_the_models_own(home, model):
    steps = guided({"write": "a.txt", "text": "hi"})
    model.play(lambda request: '{"n": 1}' if "JSON Schema" in request.last else steps(request))
    record = await home.ask("write hi to a.txt", schema={"type": "object", "required": ["n"]})
    assert json.loads(record.response) == {"n": 1}
    assert (home.workspace / "a.txt").read_text() == "hi"


async def test_a_skill_is_explained_only_to_a_message_that_resembles_it(home, model):
    skill(home, "lullaby", "Make up a bedtime song.")
    model.play(guided())
    await home.ask("Good morning!")
    assert "lullaby" not in verbs(model.requests[0])
    model.play(guided({"lullaby": "owls"}, words="Hush now."))
    record = await home.ask("a bedtime lullaby on owls", session="b")
    assert [c.args for c in record.tool_calls] == [{"name": "lullaby", "args": "owls"}]
    assert record.response == "Hush now."


async def test_the_time_is_shown_to_a_message_that_asks_for_it(home, model):
    model.play(guided())
    await home.ask("what day is it today?")
    assert model.requests[-1].last.startswith("[Now: ")


async def test_a_claim_in_place_of_a_question_is_marked(home, model):
    model.play(guided({"ask": "Hecho, te aviso."}))
    assert (await home.ask("avísame")).response == "Hecho, te aviso.\n\n🧾 Nothing was changed."
