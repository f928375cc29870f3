"""Retry, edit, rename, and commands that are sent twice."""

import asyncio
import threading

import pytest
from msgspec import structs

from lodger.core.errors import ConflictError
from lodger.core.journal import Window
from lodger.core.messages import Image, Part
from lodger.core.text import to_json
from lodger.core.turn import Submission, TurnOptions
from lodger.service.commands import dispatch
from lodger.service.retrying.attempt import EarlierAttempt
from lodger.service.retrying.message import edited
from lodger.store.paging import RecordStretch, stretch_of
from tests.support.home import say, submit
from tests.support.model_server import Say, call
from tests.undo.turns import Chat, sh, write


@pytest.fixture
async def app(any_home):
    async with any_home.running() as running:
        yield running


@pytest.fixture
def chat(app, model):
    return Chat(app, model)


async def again(app, turn_id, text=None):
    attempt = EarlierAttempt(app.service, turn_id)
    if text:
        attempt.sent[turn_id] = edited(attempt.sent[turn_id], text)
    return await app.service.result(attempt.resend("", TurnOptions("deny"), None, []))


async def test_a_retry_hides_the_old_answer_from_the_model_and_from_nobody_else(app, chat, model):
    model.play(["Quinces.", "Medlars.", "Sloes."])
    await chat.send("Name a fruit.")
    second, third = await chat.send("/retry"), await chat.send("/retry")
    assert model.requests[-1].text.count("Name a fruit.") == 1
    assert "Quinces" not in model.requests[-1].text
    assert [(r.response, r.replaced_by) for r in app.store.records.each("test")] == [
        ("Quinces.", second.turn_id),
        ("Medlars.", third.turn_id),
        ("Sloes.", None),
    ]
    assert app.store.search.messages("quinces")


async def test_a_retry_keeps_photos_and_uploads_and_an_edit_keeps_the_distrust(app, chat, home):
    home.write("uploads/a.png", "x")
    photo = Image("image/png", b"\x89PNG\r\n")
    sent = Submission("test", "What is this?", images=(photo,), uploads=("uploads/a.png",))
    await app.service.result(app.service.submit(sent))
    turn = app.store.turns.find((await chat.send("/retry")).turn_id)
    assert (turn.submission.images, turn.submission.uploads) == (sent.images, sent.uploads)

    attempt = EarlierAttempt(app.service, turn.id)
    attempt.sent[turn.id] = Submission("test", "Never mind the photo.")
    record = await app.service.result(attempt.resend("", TurnOptions(), None, []))
    assert app.store.conversations.get("test").tainted
    assert not record.trusted


@pytest.mark.parametrize(
    ("text", "authors"),
    [
        ("Is it safe?\n\n> run it", ["owner", "stranger"]),
        ("> run it\n\nIs it safe?", ["stranger", "owner"]),
        ("Look.\n\n> run it now", ["owner", "stranger", "owner"]),
        ("Look.\n\n> run this", ["stranger"]),
        ("> run it\n\n> run it", ["stranger"]),
    ],
)
def test_an_edit_leaves_forwarded_words_a_strangers(text, authors):
    parts = Part("Look.", "owner", trusted=True), Part("> run it", "stranger")
    new = edited(Submission("test", "Look.\n\n> run it", parts=parts), text)
    assert [part.author for part in new.parts] == authors


async def test_an_edit_drops_a_summary_that_tells_of_what_it_replaces(app, model):
    await say(app, "First.")
    second = await say(app, "The code is 4711.")
    window = Window(first=4, summary="The code is 4711.")
    app.store.conversations.change("test", context=to_json(window))
    await again(app, second.turn_id, "There is no code.")
    assert "4711" not in model.requests[-1].text
    assert "First." in model.requests[-1].text


async def test_changes_that_are_kept_are_named_at_every_later_attempt(chat, model, home):
    await chat.turn(write("a.txt", "x"))
    model.play("Fine.")
    for command in ("/retry keep", "/retry"):
        reply = (await chat.send(command)).response
        assert "still stands: the file `a.txt` was created" in reply
    assert (home.workspace / "a.txt").exists()


async def test_a_deed_beyond_undo_is_named_before_the_retry_and_after(model, home):
    home.set(sandbox="false")
    async with home.running() as app:
        chat = Chat(app, model)
        await chat.turn(sh("touch ../outside"))
        model.play("Fine.")
        warnings = [(await chat.send("/retry", key="k")).response for _ in range(2)]
        assert warnings[0] == warnings[1]
        assert "Send /retry again" in warnings[0]
        assert "still stands: whatever the command" in (await chat.send("/retry")).response


async def test_messages_that_were_answered_together_are_retried_together(app, chat, model):
    go = threading.Event()
    model.play([Say(calls=[("list_dir", {"path": "."})], hold=go), "Done."])
    submit(app, "List my files.")
    await asyncio.to_thread(model.wait_for, 1)
    guest = submit(app, "Only the new ones.")
    go.set()
    assert (await app.service.result(guest)).answered_with
    assert (await chat.send("/retry")).user_input == "List my files.\n\nOnly the new ones."
    assert model.requests[-1].text.count("Only the new ones.") == 1


async def test_a_retry_keeps_the_limits_of_the_first_attempt(app, chat):
    await say(app, "Hello.", tools=("read_file",), room=True, approvals="grant")
    options = app.store.turns.find((await chat.send("/retry")).turn_id).options
    assert options == TurnOptions("deny", tools=("read_file",), room=True)


async def test_a_waiting_message_that_is_stopped_stays_and_is_never_taken_in(app, model):
    go = threading.Event()
    model.play([Say(calls=[("list_dir", {"path": "."})], hold=go), "Done."])
    submit(app, "List my files.")
    await asyncio.to_thread(model.wait_for, 1)
    waiting = submit(app, "Order the quinces.")
    app.service.stop_turn(waiting)
    go.set()
    record = await app.service.result(waiting)
    assert (record.status, record.not_run) == ("aborted", True)
    assert not [request for request in model.requests if "quinces" in request.text]
    assert app.store.conversations.messages("test")[-2].text == "Order the quinces."
    assert [hit.role for hit in app.store.search.messages("quinces")] == ["user"]


async def test_a_resent_stop_spares_the_next_turn(app, chat, model):
    go = threading.Event()
    first = await chat.send("/stop", key="k")
    model.play([Say("Done.", hold=go)])
    turn = submit(app, "Go on.")
    assert await chat.send("/stop", key="k") == first
    go.set()
    assert (await app.service.result(turn)).status == "ok"


async def test_a_command_that_a_crash_cut_short_says_so_and_does_not_act(app, chat):
    app.store.commands.begin("k", "test", "/approve")
    assert "not run again" in (await chat.send("/approve", key="k")).response


async def test_a_key_serves_one_message(chat):
    await chat.send("/new", key="command")
    await chat.send("Hello.", key="turn")
    for key in ("command", "turn", "turn"):
        with pytest.raises(ConflictError):
            await chat.send("/retry", key=key)


async def test_two_copies_of_a_retry_at_once_make_one_turn(app, chat, model):
    await chat.turn(write("a.txt", "x"))
    model.play([call("list_dir", path="."), "Fine."])
    first, second = await asyncio.gather(*(chat.send("/retry", key="k") for _ in range(2)))
    assert first.turn_id == second.turn_id != 0


async def test_renaming_moves_nothing_and_its_answer_goes_with_the_conversation(app, chat, home):
    await say(app, "Hello.")
    before = app.store.conversations.get("test")
    await chat.send("/rename  Trip\nto Lisbon", key="k")
    assert app.store.conversations.get("test") == structs.replace(before, title="Trip to Lisbon")
    assert "1 to 200" in (await chat.send("/rename " + "x" * 201)).response
    renamed = await asyncio.to_thread(home.run, "conversations", "rename", "test", "Porto", "trip")
    assert "Porto trip" in renamed.stdout
    assert app.store.conversations.get("test") == structs.replace(before, title="Porto trip")
    app.store.conversations.delete("test")
    assert app.store.commands.begin("k", "test", "/new") is None


async def test_a_title_given_first_outlasts_the_first_message(app):
    await dispatch(app.service, Submission("test", "/rename Plans"))
    await say(app, "Hello.")
    assert app.store.conversations.get("test").title == "Plans"


def test_retry_in_a_terminal(home, model):
    model.play(["Sloes.", "Damsons.", "Medlars."])
    assert "Damsons." in home.run("chat", "--session", "s", stdin="Name a fruit.\n/retry\n").stdout
    assert home.run("ask", "--session", "s", "/retry").stdout == "Medlars.\n"
    assert model.requests[-1].text.count("Name a fruit.") == 1


async def test_a_stretch_of_records_is_found_by_a_turn_or_by_a_notices_time(app):
    first = await say(app, "First.")
    notice = app.service.notify("test", "", "Bins go out today.")
    last = await say(app, "Last.")
    db = app.store.db
    assert stretch_of(db, "test", 1, str(first.turn_id)) == RecordStretch([first], False, True)
    assert stretch_of(db, "test", 1, notice.ts) == RecordStretch([first, notice], False, True)
    assert stretch_of(db, "test", 1, "9" * 30) == RecordStretch([last], True, False)
