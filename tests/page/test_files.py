"""Sent files, photos, a turn's changes and the Files view."""

import shutil
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.page.steps import box, button, say, thread
from tests.support.browser import PHONE
from tests.support.images import bomb, phone_photo, shown_to
from tests.support.model_server import call


def attach(page, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.locator("input[type=file]").set_input_files(file)


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def go(page, place):
    page.evaluate("(hash) => (location.hash = hash)", f"#/{place}")


def opened(page, place):
    expect(box(page)).to_be_visible()
    go(page, place)


def editor(page):
    return page.get_by_role("textbox", name="Text of")


def changes(page):
    return page.get_by_role("region", name="Changes")


def change(server, llm, session, *calls):
    llm.play([*calls, "Done."])
    server.chat("Go on", session, approvals="grant")


def test_files_download_as_they_were_sent_in_both_directions(server, llm, page):
    edit = call("edit_file", path="uploads/plan.txt", old="dig", new="sow")
    attach(page, "plan.txt", b"dig")
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    llm.play([edit, call("send_file", path="uploads/plan.txt"), "Here it is."])
    say(page, "Edit it and send it back")
    button(page, "Approve").click()
    expect(thread(page)).to_contain_text("Here it is.")
    (server.home.workspace / "uploads/plan.txt").unlink()
    page.reload()
    mine, theirs = (button(thread(page), "plan.txt").nth(index) for index in (0, 1))
    assert (downloaded(page, mine), downloaded(page, theirs)) == (b"dig", b"sow")


def test_a_file_with_no_copy_is_said_to_be_todays(server, llm, page):
    file = server.home.write("old.txt", "then")
    change(server, llm, "old", call("send_file", path="old.txt"))
    with closing(sqlite3.connect(server.home.path / "lodger.db")) as db, db:
        db.execute("DELETE FROM sent_files WHERE session_id = 'old'")  # as before format 5
    file.write_text("now")
    opened(page, "chat/old")
    thread(page).get_by_role("button", name="old.txt today’s version").click()
    expect(page.get_by_role("dialog")).to_contain_text("No copy was kept")
    assert downloaded(page, button(page, "Download today’s")) == b"now"


def test_a_phones_photo_is_sent_and_a_bomb_is_refused_at_once(server, llm, visit):
    page = visit(device=PHONE)
    attach(page, "bomb.png", bomb())
    expect(page.get_by_text("too many to open")).to_be_visible()
    attach(page, "cat.jpg", phone_photo())
    expect(page.get_by_role("button", name="Remove")).to_have_count(1)
    button(page, "Send").click()
    expect(thread(page)).to_contain_text("Hello.")
    expect(thread(page).get_by_alt_text("cat.jpg")).to_be_visible()
    assert [shown.size for shown in shown_to(llm)] == [(1224, 1632)]
    assert (server.home.workspace / "uploads/cat.jpg").read_bytes() == phone_photo()


def test_a_diff_and_a_double_click_that_undoes_once(server, llm, page):
    file = server.home.write("shop.md", f"milk\n{server.token}\n")
    change(server, llm, "shop", call("write_file", path="first.md", content="stays"))
    change(server, llm, "shop", call("edit_file", path="shop.md", old="milk", new="<b>figs</b>"))
    opened(page, "chat/shop")
    last = changes(page).nth(1)
    last.get_by_text("Changed 1 file").click()
    expect(last.locator("del")).to_have_text("milk")
    expect(last.locator("ins")).to_have_text("<b>figs</b>")
    expect(last).to_contain_text("[secret]")

    button(last, "Undo").click()
    expect(button(last, "Redo")).to_be_visible()
    expect(last).to_have_attribute("aria-busy", "false")
    page.mouse.down(click_count=2)  # the second half, however late it comes
    page.mouse.up(click_count=2)
    expect(last).to_have_attribute("aria-busy", "false")
    assert file.read_text().startswith("milk")
    button(last, "Redo").dblclick()
    expect(button(last, "Undo")).to_be_visible()
    assert file.read_text().startswith("<b>figs")
    assert (server.home.workspace / "first.md").exists()

    say(page, "/undo")
    expect(last).to_contain_text("Undone")


def test_undo_asks_about_a_later_change_and_says_when_it_is_too_late(server, llm, page):
    writes = [call("write_file", path=name, content="agent") for name in ("a.md", "b.md")]
    change(server, llm, "later", *writes)
    mine = server.home.write("a.md", "mine")
    opened(page, "chat/later")
    button(changes(page), "Undo").click()
    expect(changes(page)).to_contain_text("a.md was changed after that turn")
    button(page, "Keep that and undo the rest").click()
    expect(changes(page)).to_contain_text("Undone")
    assert (mine.read_text(), mine.with_name("b.md").exists()) == ("mine", False)

    shutil.rmtree(server.home.path / "undo")
    page.reload()
    expect(changes(page)).to_contain_text("Can’t be undone")
    expect(changes(page)).to_contain_text("The copies of its files are gone")
    expect(changes(page).get_by_role("button")).to_have_count(0)


def test_browsing_editing_leaving_and_undoing(server, page):
    (file := server.home.write("my notes/#1 100%.txt", "")).write_bytes(b"\xef\xbb\xbfone\r\n")
    for name in ("Files", "my notes", "#1 100%.txt"):
        page.get_by_role("link", name=name, exact=True).click()
    expect(editor(page)).to_have_value("one\n")
    editor(page).fill("one\ntwo\n")
    page.get_by_role("link", name="Workspace").click()
    page.reload()
    page.get_by_role("link", name="Unsaved").click()
    expect(editor(page)).to_have_value("one\ntwo\n")
    editor(page).press("Control+s")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert downloaded(page, button(page, "Download")) == b"\xef\xbb\xbfone\r\ntwo\r\n"
    page.reload()
    button(page, "Undo").click()
    expect(editor(page)).to_have_value("one\n")
    assert file.read_bytes() == b"\xef\xbb\xbfone\r\n"


def test_a_change_made_meanwhile_is_not_overwritten_unseen(server, llm, page):
    file = server.home.write("both.md", "start")
    opened(page, "files/both.md")
    editor(page).fill("mine")
    file.write_text("theirs")
    button(page, "Save").click()
    page.get_by_text("Show the file as it is now").click()
    expect(page.get_by_text("theirs")).to_be_visible()
    expect(editor(page)).to_have_value("mine")
    assert file.read_text() == "theirs"
    button(page, "Replace it with mine").click()
    button(page, "Undo").click()
    expect(editor(page)).to_have_value("theirs")

    change(server, llm, "both", call("write_file", path="both.md", content="the agent’s"))
    expect(editor(page)).to_have_value("the agent’s")
    editor(page).fill("mine again")
    file.unlink()
    button(page, "Save").click()
    expect(page.get_by_text("This file was removed")).to_be_visible()
    button(page, "Save mine as a copy").click()
    button(page.get_by_role("dialog"), "Save").click()
    expect(page.get_by_role("navigation", name="Folders")).to_contain_text("both (my version).md")
    assert file.with_name("both (my version).md").read_text() == "mine again"


def test_a_big_folder_a_binary_file_and_a_new_one(server, visit):
    for number in range(450):
        server.home.write(f"big/{number:03}.bin", "\0\1\2\3\4\5\0")
    page = visit(device=PHONE)
    opened(page, "files/big%2F")
    button(page, "Next").click()
    expect(page.get_by_text("201–400 of 450")).to_be_visible()
    page.get_by_label("Find by name").fill("449")
    page.get_by_role("link", name="449.bin").click()
    expect(page.get_by_text("This is not a text file")).to_be_visible()
    expect(editor(page)).to_be_hidden()

    page.get_by_role("link", name="big", exact=True).click()
    button(page, "New file").click()
    page.get_by_role("dialog").get_by_label("Name").fill("new.md")
    button(page, "Create").click()
    editor(page).fill("fresh")
    button(page, "Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert (server.home.workspace / "big/new.md").read_text() == "fresh"
