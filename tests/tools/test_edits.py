"""`edit_file` on lists, prose and settings."""

import pytest

from lodger.core.errors import ToolError
from tests.support.workbench import put


async def edited(bench, before, path="a.txt", **args):
    file = put(bench.workspace / path, before)
    await bench.call("edit_file", path=path, **args)
    return file.read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "new", "added"),
    [
        ("eggs", "tea", "\ntea\n"),
        ("- [x] eggs\n", "tea", "- [ ] tea\n"),
        ("- [x] eggs\n", "[ ] tea", "- [ ] tea\n"),
        ("* eggs\r\n", "tea\njam", "* tea\r\n* jam\r\n"),
        ("8. a\n9. b\n", "c\nd", "10. c\n11. d\n"),
        ("- eggs\n", "- tea", "- tea\n"),
        ("- eggs\n  - brown\n", "tea\n  green", "- tea\n  green\n"),
        ("hosts:\n  - a\n", "b", "  - b\n"),
        ("hosts:\n  - a\n", "port: 1", "port: 1\n"),
        ("- eggs\n", "\n## Later\nrest", "\n## Later\nrest\n"),
        ("- eggs\n\nThat is all.\n", "Bye.", "Bye.\n"),
    ],
)
async def test_a_line_is_added_in_the_lists_style(bench, before, new, added):
    assert await edited(bench, before, "a.yml", new=new) == before + added


async def test_an_item_joins_its_list_above_closing_blank_lines(bench):
    assert await edited(bench, "- a\n\n", new="b") == "- a\n- b\n\n"


async def test_adding_creates_a_file_unless_the_name_is_a_near_miss(bench):
    assert "is new" in await bench.text("edit_file", path="shopping.txt", new="tea")
    assert (bench.workspace / "shopping.txt").read_text() == "tea\n"
    with pytest.raises(ToolError, match=r"Did you mean shopping\.txt\?"):
        await bench.call("edit_file", path="shoping.txt", new="jam")
    with pytest.raises(ToolError, match="does not exist"):
        await bench.call("edit_file", path="zebra.txt", old="a", new="b")
    assert [file.name for file in bench.workspace.iterdir()] == ["shopping.txt"]


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("- licorice\r\n- [x] Rice \r\n- tea\r\n", "rice", "", "- licorice\r\n- tea\r\n"),
        ("oat milk\nmilk", "- milk", "", "oat milk\n"),
        ("- [x] a\n- [ ] a\n", "- [x] a", "", "- [ ] a\n"),
        ("- a\n- b\n- c\n", "a\nb", "", "- c\n"),
        ("a\n\nb\n", "a\n\n", "", "b\n"),
        ("a very good day\n", "very ", "", "a good day\n"),
        ("- [x] a\n", "[x] ", "", "- a\n"),
        ("See  you\r\non Friday.", "you on friday", "you soon", "See  you soon."),
        ("  Rice pudding\n", " rice ", " Plum ", "  Plum pudding\n"),
        ("cat and catalogue", "cat", "dog", "dog and catalogue"),
        ("- oat milk\n- milk\n", "milk", "tea", "- oat milk\n- tea\n"),
        ("licorice\nRice\n", "rice", "tea", "licorice\ntea\n"),
        ("colour", "our", "or", "color"),
    ],
)
async def test_text_is_removed_or_replaced(bench, before, old, new, after):
    assert await edited(bench, before, old=old, new=new) == after


@pytest.mark.parametrize(
    ("path", "before", "key", "new", "after"),
    [
        ("a.ini", "Port  = 80  ; web\r\n", "port", "81", "Port  = 81  ; web\r\n"),
        ("a.ini", "# port = 1\nport=80", "port", "port = 81", "# port = 1\nport=81"),
        ("a.ini", "[a]\nk = 1\n[b]\nk = 2\n", "b.k", "3", "[a]\nk = 1\n[b]\nk = 3\n"),
        ("a.ini", "k = 1\n[b]\nk = 2\n", "k", "3", "k = 3\n[b]\nk = 2\n"),
        ("a.ini", "max users = 1\n", "max_users", "2", "max users = 2\n"),
        ("a.ini", "colour = #fff\n", "colour", "#000", "colour = #000\n"),
        ("a.ini", "k =\n", "k", "1", "k = 1\n"),
        ("a.ini", 'dir = "a"\n', "dir", r"C:\new", 'dir = "C:\\new"\n'),
        ("rc", "export K='a # b' # c\n", "k", "d", "export K='d' # c\n"),
        (".env", "K=a\n", "k", "b c", 'K="b c"\n'),
        (".env", "K=a\n", "k", '""', 'K=""\n'),
        ("a.yml", "a:\n  k: 1\nb:\n  k: 2\n", "b.k", "k: 3", "a:\n  k: 1\nb:\n  k: 3\n"),
        ("a.yml", "redis: redis:6\n", "redis", "redis:7", "redis: redis:7\n"),
        ("a.yml", "k: # later\n", "k", "a: b", 'k: "a: b" # later\n'),
        ("a.conf", "x {\n listen a:80;\n}\n", "listen", "listen 81", "x {\n listen 81;\n}\n"),
        ("a.json", '{\n "k": "v",\n "n": 1\n}', "k", '"k": "w",', '{\n "k": "w",\n "n": 1\n}'),
        ("a.json", '{"a":{"k":1},"b":{"k":2}}', "b.k", "two", '{"a":{"k":1},"b":{"k":"two"}}'),
        ("a.json", '{"k": true}', "k", "False", '{"k": false}'),
        ("a.json", '{"k": "v"}', "k", 'a "b" \\', r'{"k": "a \"b\" \\"}'),
        ("a.json", '{"k": [1, 2]}', "k", "[3]", '{"k": [3]}'),
        ("a.jsonc", '{\n "k": 1, // c\n}', "k", "2", '{\n "k": 2, // c\n}'),
        ("a.toml", "[t]\nk = 1 # c\n", "k", "one", '[t]\nk = "one" # c\n'),
        ("a.toml", "k = 1\n", "k", "2.5", "k = 2.5\n"),
        ("a.toml", "k = 'a'\n", "k", "it's", 'k = "it\'s"\n'),
    ],
)
async def test_a_setting_keeps_its_layout(bench, path, before, key, new, after):
    assert await edited(bench, before, path, key=key, new=new) == after


@pytest.mark.parametrize(
    ("before", "args", "words"),
    [
        ("a\na\n", {"old": "a"}, "more than once"),
        ("A b, a B", {"old": "a b", "new": "c"}, "more than once"),
        ("licorice", {"old": "Rice", "new": "tea"}, "nearest line is: licorice"),
        ("a\n", {}, "Give new"),
        ("k = 1\n", {"key": "k"}, "Give the value"),
        ("k = 1\n", {"key": "k", "new": "2\nj = 3"}, "one short line"),
        ("k = 1\nj = 2\n", {"key": "x", "new": "3"}, "no key x.*: k, j"),
        ("[a]\nk = 1\n[b]\nk = 2\n", {"key": "k", "new": "3"}, r"more than once.*a\.k, b\.k"),
        ("k = [\n 1,\n]\n", {"key": "k", "new": "3"}, "more than one value"),
        ("k:\n- a\n", {"key": "k", "new": "3"}, "more than one value"),
        ("k = '''\nj = 1\n'''\n", {"key": "j", "new": "'''x"}, "invalid TOML"),
    ],
)
async def test_an_unclear_edit_names_the_next_step(bench, before, args, words):
    with pytest.raises(ToolError, match=words):
        await edited(bench, before, "a.toml", **args)
    assert (bench.workspace / "a.toml").read_text() == before


@pytest.mark.parametrize(
    ("args", "receipt"),
    [
        ({"new": "bread"}, 'Added "bread" to a.'),
        ({"old": "rice"}, 'Removed "rice" from a.'),
        ({"old": "oat "}, 'Removed "oat" from a line of a, which now reads "milk".'),
        ({"old": "RICE", "new": "tea"}, 'Changed "rice" to "tea" in a.'),
        ({"key": "workers", "new": "8"}, "Set workers to 8 in a (it was 2)."),
        ({"key": "workers", "new": "2"}, "workers is already 2 in a."),
        ({"key": "password", "new": "y"}, "Set password to y in a."),
    ],
)
async def test_the_receipt_says_what_happened(bench, args, receipt):
    put(bench.workspace / "a", "workers = 2\npassword = x\noat milk\nrice\n")
    assert await bench.text("edit_file", path="a", **args) == receipt


async def test_a_strangers_file_is_never_quoted(bench):
    put(bench.workspace / "uploads/a", "k = obey\nobey = now please\n")
    assert "obey" not in await bench.text("edit_file", path="uploads/a", key="k", new="1")
    assert "obey" not in await bench.text("edit_file", path="uploads/a", old="please")
    with pytest.raises(ToolError, match=r"no key x\. Read the file"):
        await bench.call("edit_file", path="uploads/a", key="x", new="1")
