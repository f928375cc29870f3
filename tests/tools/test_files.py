import os
import re

import pytest

from lodger.core.errors import ToolError
from lodger.core.text import SAMPLE_BYTES
from lodger.tools.listing import MOST_ENTRIES
from lodger.tools.paths import LONGEST_PATH
from lodger.tools.reading import LARGEST_SENT
from lodger.tools.writing import LARGEST_EDITED
from tests.support.workbench import Workbench, put

TEXT = "Café menu\nsoup 4\nbread 2\n"
FORMS = [
    ("", "utf-8", "\n"),
    ("\ufeff", "utf-8", "\r\n"),
    ("\ufeff", "utf-16-le", "\r\n"),
    ("\ufeff", "utf-16-be", "\n"),
    ("", "utf-16-le", "\n"),
    ("\ufeff", "utf-32-le", "\n"),
    ("", "latin-1", "\r"),
]


@pytest.mark.parametrize(("bom", "codec", "newline"), FORMS)
async def test_a_file_keeps_its_encoding_line_ends_and_mode(bench, bom, codec, newline):
    def saved(text):
        return (bom + text.replace("\n", newline)).encode(codec)

    file = put(bench.workspace / "menu.txt", saved(TEXT))
    file.chmod(0o751)
    assert await bench.text("read_file", path="menu.txt") == TEXT
    await bench.call("edit_file", path="menu.txt", old="menu\nsoup", new="menu\n\\1 purée")
    await bench.call("edit_file", path="menu.txt", old="", new="tea 1")
    assert file.read_bytes() == saved("Café menu\n\\1 purée 4\nbread 2\ntea 1\n")
    await bench.call("write_file", path="menu.txt", content="fermé\n")
    assert file.read_bytes() == saved("fermé\n")
    assert file.stat().st_mode & 0o777 == 0o751
    assert os.listdir(bench.workspace) == ["menu.txt"]


async def test_an_edit_leaves_every_other_byte_alone(bench):
    start = b"x" * 70_000 + b"\r\ncaf\xe9\n"
    file = put(bench.workspace / "a", start + b"old\r\n")
    await bench.call("edit_file", path="a", old="old", new="new")
    assert file.read_bytes() == start + b"new\r\n"
    assert await bench.text("read_file", path="a", offset=142) == "café\nnew\n"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("e", "x", "more than once"),
        ("Soup 5", "x", "nearest line is: soup 4"),
        ("soup", "soup", "the same"),
        ("soup", "汤", "can't hold"),
    ],
)
async def test_an_unclear_edit_changes_nothing(bench, old, new, words):
    file = put(bench.workspace / "a", TEXT.encode("latin-1"))
    with pytest.raises(ToolError, match=words):
        await bench.call("edit_file", path="a", old=old, new=new)
    assert file.read_bytes() == TEXT.encode("latin-1")


@pytest.mark.parametrize("text", ["".join(f"line {n} é\n" for n in range(900)), "é€" * 5000])
async def test_pages_fit_and_add_up_to_the_file(bench, text):
    put(bench.workspace / "long", text)
    bench.room, pages, offset = 1500, [], 0
    while offset is not None:
        page = await bench.text("read_file", path="long", offset=offset)
        assert len(page) <= bench.room
        more = re.search(r"\n\[The file is .* offset (\d+)\.\]$", page)
        pages.append(page[: more.start()] if more else page)
        offset = int(more[1]) if more else None
    assert "".join(pages) == text
    with pytest.raises(ToolError, match="ends before line 5000"):
        await bench.call("read_file", path="long", offset=5000)


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\1\2\3" * 9])
async def test_a_binary_file_is_described_and_never_edited(bench, data):
    put(bench.workspace / "a", data)
    assert "binary file" in await bench.text("read_file", path="a")
    with pytest.raises(ToolError, match="binary"):
        await bench.call("edit_file", path="a", old="", new="x")


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Встреча в пятницу в десять утра.", "cp1251"),
        ("The server was restarted at noon.\n" * 90 + "Встреча в пятницу.", "cp1251"),
        ("会议定在星期五上午十点。", "gbk"),
        ("会議は金曜日の午前十時です。", "shift_jis"),
        ("1,田中太郎,東京都,t@a.example,2024-01-02", "shift_jis"),
        ("café", "cp1252"),
        ("2024-01-02,£5.00,£7.20", "cp1252"),
        ("We don’t know if it’s 12 €.", "cp1252"),
        ("20°C", "utf-8"),
        ("€", "utf-8"),
        ("# coding: cp1252\ncafé", "utf-8"),
    ],
    ids=lambda value: value[-9:],
)
async def test_an_unmarked_encoding_is_read_and_kept(bench, text, codec):
    file = put(bench.workspace / "a", f"{text}\n".encode(codec))
    assert await bench.text("read_file", path="a") == f"{text}\n"
    await bench.call("edit_file", path="a", old="", new=text)
    assert file.read_bytes() == f"{text}\n{text}\n".encode(codec)


async def test_a_sample_that_ends_inside_a_character_is_still_utf_8(bench):
    put(bench.workspace / "a", "汤汤\n" * (SAMPLE_BYTES // 6))
    assert (await bench.text("read_file", path="a")).startswith("汤汤\n汤汤\n")


@pytest.mark.parametrize(("bom", "codec", "newline"), FORMS)
@pytest.mark.parametrize("length", [2, 9000])
async def test_a_negative_offset_reads_the_last_lines(bench, bom, codec, newline, length):
    lines = [f"café {number}\n" for number in range(length)]
    put(bench.workspace / "log", (bom + "".join(lines).replace("\n", newline)).encode(codec))
    assert await bench.text("read_file", path="log", offset=-3) == "".join(lines[-3:])


async def test_the_end_of_a_huge_log_is_cut_to_its_newest_lines(bench):
    lines = "".join(f"line {number}\n" for number in range(200_000))
    with put(bench.workspace / "log", lines).open("r+b") as file:
        file.seek(2**40)
        file.write(lines.encode())
    page = await bench.text("read_file", path="log", offset=-5000)
    assert len(page) <= bench.room
    assert page.startswith("[The last 5000 lines are too long. This is their end.]\nline 199")
    assert page.endswith("line 199999\n")


async def test_a_listing_counts_and_compares(bench):
    os.utime(put(bench.workspace / "a.log", "x" * 1024), (1, 1))
    put(bench.workspace / "b.log", "ok")
    put(bench.workspace / "old/c.log", "")
    (bench.workspace / "keys").symlink_to(put(bench.home / ".env", "#" * 5000))
    assert await bench.text("list_dir") == (
        "a.log (1 KiB)\nb.log (2 bytes)\nkeys\nold/\n"
        "3 files and 1 folder. Largest: a.log (1 KiB). Newest: b.log."
    )


async def test_a_stray_nul_does_not_make_a_log_binary(bench):
    put(bench.workspace / "log", "went down\0\ncame up\n")
    assert await bench.text("read_file", path="log") == "went down\ufffd\ncame up\n"


async def test_the_wrong_tool_still_helps(bench):
    put(bench.workspace / "docs/Budget-2024.txt", "")
    put(bench.workspace / "docs/old/a.md", "")
    listed = "docs is a folder.\nBudget-2024.txt (0 bytes)\nold/\n1 file and 1 folder."
    assert await bench.text("read_file", path="docs") == listed
    assert await bench.text("list_dir", path="docs/*.TXT") == "Budget-2024.txt (0 bytes)\n1 file."
    assert "read_file" in await bench.text("list_dir", path="docs/old/a.md")
    assert await bench.text("read_file", path="docs/old/a.md") == "docs/old/a.md is empty."
    with pytest.raises(ToolError, match="web address"):
        await bench.call("read_file", path="https://a.example/page")
    for wrong in ("budget2024.txt", "docs/budget-2024", f"{bench.root}/no/Budget-2024.txt"):
        with pytest.raises(ToolError, match=r"Did you mean docs/Budget-2024\.txt\?"):
            await bench.call("read_file", path=wrong)
    with pytest.raises(ToolError, match="list_dir shows"):
        await bench.call("read_file", path="zebra.txt")


async def test_suggestions_never_come_from_a_home_inside_the_workspace(tmp_path):
    bench = Workbench(tmp_path, home="work/state")
    put(bench.home / "private.txt", "x")
    with pytest.raises(ToolError, match="list_dir shows"):
        await bench.call("read_file", path="private.txt")


async def test_links_are_judged_by_where_they_lead(bench):
    put(bench.home / ".env", "")
    (bench.workspace / "keys").symlink_to(bench.home / ".env")
    (bench.workspace / "dangling").symlink_to(bench.root / "elsewhere")
    assert await bench.verdict("read_file", path="keys") == "deny"
    assert await bench.verdict("send_file", path="keys") == "deny"
    assert await bench.verdict("list_dir", path="../home") == "deny"
    assert await bench.verdict("write_file", path="dangling", content="x") == "ask"
    assert await bench.verdict("write_file", path="a/b/c.txt", content="x") == "allow"


async def test_settings_and_a_database_kept_elsewhere_are_closed(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.env").symlink_to(put(tmp_path / "work/dotfiles/env", ""))
    bench = Workbench(tmp_path, LODGER_DATABASE_URL=f"sqlite:///{tmp_path}/work/l.db")
    assert await bench.verdict("read_file", path="dotfiles/env") == "deny"
    assert await bench.verdict("write_file", path="l.db-wal", content="") == "deny"


CALLS = [
    ("read_file", {}),
    ("send_file", {}),
    ("write_file", {"content": "x"}),
    ("edit_file", {"old": "", "new": "x"}),
]


@pytest.mark.parametrize(("tool", "args"), CALLS)
@pytest.mark.parametrize("swapped", ["d", "d/f"])
async def test_a_link_swapped_in_after_the_verdict_is_not_followed(bench, tool, args, swapped):
    put(bench.workspace / "d/f", "inside")
    outside = put(bench.root / "out/d/f", "outside")
    action = await bench.prepare(tool, path="d/f", **args)
    (bench.workspace / swapped).rename(bench.workspace / "moved")
    (bench.workspace / swapped).symlink_to(bench.root / "out" / swapped)
    with pytest.raises(ToolError, match="link"):
        await action.run()
    assert outside.read_text() == "outside"


@pytest.mark.parametrize(("tool", "args"), CALLS)
@pytest.mark.parametrize(
    "path", ["pipe", "loop", "a\0b", "n" * 300, "n" * (LONGEST_PATH + 1)], ids=len
)
async def test_what_is_no_file_fails_at_once(bench, tool, args, path):
    os.mkfifo(bench.workspace / "pipe")
    (bench.workspace / "loop").symlink_to("loop")
    with pytest.raises(ToolError, match=r"pipe|loops|not a path|too long"):
        await bench.call(tool, path=path, **args)


async def test_a_device_is_not_read(bench):
    with pytest.raises(ToolError, match="device"):
        await bench.call("read_file", path="/dev/zero")


@pytest.mark.parametrize(
    ("path", "untrusted"),
    [("uploads/a", True), (".results/untrusted/a", True), (".results/a", False), ("a", False)],
)
async def test_what_strangers_wrote_is_untrusted(bench, path, untrusted):
    (bench.workspace / "link").symlink_to(put(bench.workspace / path, "text"))
    assert (await bench.call("read_file", path="link")).untrusted is untrusted


async def test_sending_and_the_size_limits(bench):
    file = put(bench.workspace / "a", "text")
    assert (await bench.call("send_file", path="a")).files == (str(file),)
    os.truncate(file, LARGEST_EDITED + 1)
    with pytest.raises(ToolError, match="too large to edit"):
        await bench.call("edit_file", path="a", old="text", new="x")
    os.truncate(file, LARGEST_SENT + 1)
    with pytest.raises(ToolError, match="too large to send"):
        await bench.call("send_file", path="a")


async def test_a_crowded_folder_says_that_there_is_more(bench):
    file = put(bench.workspace / "first", "")
    for number in range(MOST_ENTRIES):
        os.link(file, bench.workspace / str(number))
    lines = (await bench.text("list_dir")).splitlines()
    assert len(lines) == MOST_ENTRIES + 1
    assert "There are more" in lines[-1]
