import os

import pytest

from lodger.core.changes import Change
from tests.support.home import Clock
from tests.support.model_server import call
from tests.undo.turns import Chat, listed, picture, sh, write

HUGE = "head -c 300000 /dev/urandom >"  # with `small_vault`


@pytest.fixture
def small_vault(home):
    home.set(undo_mib=2)


async def test_each_undo_goes_further_back_and_redo_forward(chat, home):
    home.write("list.txt", "milk\n")
    first = picture(home.workspace)
    await chat.turn(write("list.txt", "eggs\n"), write("deep/er/new.txt", "x"))
    second = picture(home.workspace)
    await chat.turn(("delete_file", {"path": "list.txt"}), sh("chmod 700 deep; mkdir empty"))
    third = picture(home.workspace)
    await chat.turn(sh("ls"), ("read_file", {"path": "deep/er/new.txt"}))

    assert "Brought back `list.txt`" in await chat.undo()
    assert picture(home.workspace) == second
    await chat.undo()
    assert picture(home.workspace) == first
    assert "nothing to undo" in await chat.undo()
    for expected in (second, third):
        await chat.send("/redo")
        assert picture(home.workspace) == expected


async def test_the_record_tells_each_kind_of_change(chat, home):
    for name in ("gone", "over", "log", "edited", "old", "same"):
        home.write(name, f"{name}\n")
    record = await chat.turn(
        sh("rm gone; echo more >> log; mv old new; touch same; mkdir -p a/b c; echo > c/made"),
        write("over", "other"),
        ("edit_file", {"path": "edited", "old": "edited", "new": "better"}),
    )
    assert listed(record) == [
        *(("changed", "edited"), ("changed", "log"), ("created", "a/b/"), ("created", "c/made")),
        *(("deleted", "gone"), ("moved", "old"), ("replaced", "over")),
    ]


async def test_a_long_list_is_cut_and_puts_losses_first(chat, home):
    home.write("zebra", "x")
    record = await chat.turn(sh("rm zebra; seq 300 | while read n; do echo $n > f$n; done"))
    assert record.changes[0] == Change("file", "deleted", "zebra")
    assert len(record.changes) < 50
    assert sum(change.count for change in record.changes) == 301
    assert len(await chat.undo()) < 1000
    assert os.listdir(home.workspace) == ["zebra"]


async def test_a_later_change_is_overwritten_only_on_the_owners_word(chat, home):
    note = home.write("note", "one")
    await chat.turn(write("note", "two"), write("other", "x"))
    assert "no question waits" in await chat.undo("yes")
    note.write_text("mine")
    asked = await chat.send("/undo")
    assert asked.status == "intervention_required"
    assert "`note` was changed after" in asked.response

    note.write_text("mine, and more")  # the yes was not for this
    assert "Nothing was changed" in await chat.undo("yes")
    assert sorted(os.listdir(home.workspace)) == ["note", "other"]
    await chat.undo("yes")
    assert (os.listdir(home.workspace), note.read_text()) == (["note"], "one")
    await chat.send("/redo")
    assert note.read_text() == "mine, and more"


async def test_keep_takes_back_the_rest(chat, home):
    await chat.turn(write("shared", "a"), write("own", "a"))
    await chat.turn(write("shared", "b"), session="other")
    assert "/undo keep" in await chat.undo()
    assert "Kept as it is" in await chat.undo("keep")
    assert [(p.name, p.read_text()) for p in home.workspace.iterdir()] == [("shared", "b")]


async def test_an_edit_between_two_of_a_turns_calls_asks(chat, home, model):
    def act(request):
        if request.number == 1 or not request.after_tool:
            return call("write_file", path="note", content="one")
        if (home.workspace / "note").read_text() == "one":
            home.write("note", "mine\n")
            return call("edit_file", path="note", new="two")
        return "That is all."

    model.play(act)
    await chat.send("Go on.")
    assert "by someone else" in await chat.undo()


async def test_a_folder_that_has_gained_a_file_stays(chat, home):
    await chat.turn(write("trip/plan", "x"))
    home.write("trip/ticket", "mine")
    assert "holds other files" in await chat.undo()
    assert os.listdir(home.workspace / "trip") == ["ticket"]


async def test_no_link_leads_an_undo_out_of_the_workspace(chat, home, tmp_path):
    outside = home.write(tmp_path / "outside/f", "theirs").parent
    home.write("d/f", "ours")
    home.write("g", "ours")
    before, theirs = picture(home.workspace), picture(outside)
    await chat.turn(sh(f"rm -r d g; ln -s {outside} d; ln -s {outside}/f g"))
    await chat.undo()
    assert picture(home.workspace) == before

    await chat.turn(sh("rm d/f"))
    (home.workspace / "d").rmdir()
    (home.workspace / "d").symlink_to(outside)
    assert "leads through a link" in await chat.undo()
    await chat.undo("keep")
    assert "nothing to undo" in await chat.undo()
    assert picture(outside) == theirs


async def test_a_file_too_large_to_copy_is_named_and_the_rest_comes_back(small_vault, chat, home):
    home.write("film", "x" * 300_000)
    home.write("small", "x")
    record = await chat.turn(sh(f"{HUGE} film.zip; rm film small"))
    assert "No copy was kept of film, so /undo can't" in record.response
    reply = await chat.undo()
    assert "part of" in reply
    assert "`film` (293 KiB): no copy was kept" in reply
    assert sorted(os.listdir(home.workspace)) == ["film.zip", "small"]


async def test_a_file_too_large_to_copy_is_moved_back_or_removed(small_vault, chat, home):
    home.write("films/one", "x" * 300_000)
    home.write("two", "y" * 300_000)
    before = picture(home.workspace)
    await chat.turn(sh(f"mv films old; mv two films; chmod 600 films; {HUGE} fresh"))
    assert "Could not" not in await chat.undo()
    assert picture(home.workspace) == before


async def test_the_oldest_copies_make_way(small_vault, chat, home):
    for _ in range(25):
        await chat.turn(sh("head -c 120000 /dev/urandom > data"))
    assert (home.path / "undo/copies.db").stat().st_size < 2.1 * 2**20
    replies = [await chat.undo() for _ in range(25)]
    assert all("Restored `data`" in reply for reply in replies[:10])
    assert "made way for newer" in replies[-1]


async def test_an_old_turn_and_its_copies_are_dropped(home, model):
    clock = Clock()
    home.write("diary", "a long-lost line")
    async with home.running(clock) as app:
        chat = Chat(app, model)
        await chat.turn(write("diary", "new"))
        assert b"long-lost" in (home.path / "undo/copies.db").read_bytes()
        clock.now += 15 * 86400
        assert "nothing to undo" in await chat.undo()
    assert b"long-lost" not in (home.path / "undo/copies.db").read_bytes()


async def test_what_lies_beyond_the_workspace_is_named(chat, home, tmp_path):
    await chat.turn(write("earlier", "x"))
    await chat.turn(write(str(tmp_path / "far"), "x"))
    await chat.turn(sh("echo x > near", outside=True), ("send_file", {"path": "near"}))
    reply = await chat.undo()
    assert all(part in reply for part in ("Removed `near`", "outside the sandbox", "the sending"))
    assert f"Could not undo:\n- the change to `{tmp_path / 'far'}`" in await chat.undo()
    assert os.listdir(home.workspace) == ["earlier"]


async def test_a_file_moved_in_from_outside_is_not_removed_unasked(chat, home, tmp_path):
    far = home.write(tmp_path / "far", "the only one")
    await chat.turn(("move_file", {"path": str(far), "to": "near"}))
    assert "only copy" in await chat.undo()
    assert (home.workspace / "near").exists()


async def test_a_python_tool_can_not_be_reversed(chat, home):
    source = 'from lodger import tool\n@tool\ndef post(text: str):\n    """Post."""\n    return 1\n'
    home.write("../tools/post.py", source)
    await chat.turn(("post", {"text": "hi"}))
    assert "the tool `post`" in await chat.undo()


async def test_a_damaged_store_stops_no_tool_and_starts_afresh(chat, home):
    home.write("../undo/copies.db", "rubbish" * 1000)
    await chat.turn(write("one", "x"))
    await chat.turn(write("two", "x"))
    await chat.undo()
    assert "no copy could be kept" in await chat.undo()
    assert os.listdir(home.workspace) == ["one"]


async def test_the_home_inside_the_workspace_is_neither_copied_nor_shown(home, model, tmp_path):
    home.set(workspace=tmp_path)
    home.write("../.env", "SOME_KEY=never-to-be-copied\n")
    async with home.running() as app:
        chat = Chat(app, model)
        record = await chat.turn(sh("echo x > made; ls home/undo"))
        assert listed(record) == [("created", "made")]
        assert "copies.db" not in record.tool_calls[0].result
        record = await chat.turn(("read_file", {"path": "home/undo/copies.db"}))
        assert record.tool_calls[0].status == "denied"
    assert b"never-to-be" not in (home.path / "undo/copies.db").read_bytes()


async def test_a_turn_that_only_reads_costs_no_copy(chat, home):
    home.write("note", "x")
    await chat.turn(("read_file", {"path": "note"}))
    assert not (home.path / "undo").exists()
