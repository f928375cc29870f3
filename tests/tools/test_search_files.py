import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from lodger.core.tools import Effect, ToolContext
from lodger.core.turn import Submission, Turn
from lodger.tools.search.cache import FILE_NAME
from lodger.tools.search.index import FileIndex
from lodger.tools.search.tool import NOTHING, search_tool
from tests.support.workbench import Workbench, put

TOPICS = [("car", "vehicle"), ("doctor", "physician")]


class NoModel:
    name, ready = "none", False


class Topics:
    """A dimension for each topic, and one for everything else."""

    ready = True

    def __init__(self, name="topics"):
        self.numpy = pytest.importorskip("numpy")
        self.name, self.seen = name, []

    def vectors(self, texts):
        self.seen += texts
        rows = [[any(word in text for word in topic) for topic in TOPICS] for text in texts]
        rows = self.numpy.array([[*row, not any(row)] for row in rows], "float32")
        return rows / self.numpy.linalg.norm(rows, axis=1, keepdims=True)


@pytest.fixture
def index(bench):
    with closing(FileIndex(bench.settings, NoModel())) as made:
        yield made


def paths(index, query, **options):
    return [passage.path for passage in index.search(query, **options)]


def prepare(index, query, room=4000):
    turn = Turn(1, Submission("test", "hello"), 0.0)
    context = ToolContext(turn, index.workspace, False, room, frozenset(), None, None)
    return search_tool(index).prepare({"query": query}, context)


def test_passages_are_found_by_their_words_and_their_path(bench, index):
    filler = "".join(f"Line {number} is about the garden.\n" for number in range(40))
    put(bench.workspace / "house/boiler.md", f"{filler}\nThe warranty ends in May.\n")
    put(bench.workspace / "tv.txt", "Warranty: two years")
    put(bench.workspace / "旅行.txt", "東京のホテルを予約した")
    best, *others = index.search("when do boiler warranties end?")
    assert (best.path, best.words, best.meaning) == ("house/boiler.md", 1, 0)
    assert best.line + best.text.count("\n") in (41, 42)
    assert len(best.text) < 350
    assert all(0 < other.words < 1 for other in others)
    assert paths(index, "ホテル") == ["旅行.txt"]
    assert paths(index, '" OR * (') == []


def test_every_search_sees_the_latest_changes(bench, index):
    assert paths(index, "quince") == []
    file = put(bench.workspace / "a.txt", "quince")
    assert paths(index, "quince") == ["a.txt"]
    before = file.stat()
    file.write_text("medlar")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (paths(index, "quince"), paths(index, "medlar")) == ([], ["a.txt"])
    file.unlink()
    assert paths(index, "medlar") == []


def test_deleted_text_does_not_linger(bench, index):
    for number in range(50):
        put(bench.workspace / f"{number}.txt", f"note {number}")
    file = put(bench.workspace / "private.txt", "zyxwvut")
    assert paths(index, "zyxwvut") == ["private.txt"]
    file.unlink()
    index.catch_up(1)
    assert all(b"yxwvut" not in file.read_bytes() for file in bench.home.glob("file-index*"))
    assert (bench.home / FILE_NAME).stat().st_mode & 0o777 == 0o600


def test_what_is_hidden_linked_or_closed_is_left_out(tmp_path):
    database = tmp_path / "work/data.db"
    bench = Workbench(tmp_path, home="work/home", LODGER_DATABASE_URL=f"sqlite:///{database}")
    for name in (".a", ".results/a", "home/identity.md", "data.db", "../out/a", "deep/b", "z"):
        put(bench.workspace / name, "quince")
    put(bench.workspace / "photo.jpg", b"\xff\xd8\0\0\0\1" * 50)
    (bench.workspace / "link").symlink_to(tmp_path / "out")
    (bench.workspace / "link.txt").symlink_to(tmp_path / "out/a")
    os.mkfifo(bench.workspace / "pipe")
    index = FileIndex(bench.settings, NoModel())
    assert sorted(paths(index, "quince")) == ["deep/b", "z"]
    assert index.names() == ["photo.jpg", "z", "deep/b"]


@pytest.mark.parametrize("name", ["uploads/a.txt", "a.eml", "a.ICS"])
async def test_a_strangers_text_is_untrusted(bench, name):
    index = FileIndex(bench.settings, Topics())
    put(bench.workspace / name, "Subject: car\n\nquince car")
    put(bench.workspace / "mine.txt", "doctor")
    assert (await prepare(index, "car").run()).untrusted
    assert not (await prepare(index, "doctor").run()).untrusted
    assert paths(index, "car", trusted_only=True) == []
    assert index.names() == ["mine.txt"]


@pytest.mark.parametrize("harm", ["garbage", "cut short", "PRAGMA user_version = 99"])
def test_a_damaged_or_foreign_index_is_rebuilt(bench, index, harm):
    put(bench.workspace / "a.txt", "quince")
    index.catch_up(1)
    file = bench.home / FILE_NAME
    if harm.startswith("PRAGMA"):
        with closing(sqlite3.connect(file)) as db:
            db.executescript(f"UPDATE passages SET text = 'old'; {harm}")
    else:
        file.write_bytes(b"x" * 9000 if harm == "garbage" else file.read_bytes()[:9000])
    assert [passage.text for passage in index.search("quince")] == ["quince"]


def test_meaning_finds_other_words_and_embeds_each_passage_once(bench):
    index = FileIndex(bench.settings, model := Topics())
    put(bench.workspace / "a.txt", "The vehicle is due in May")
    file = put(bench.workspace / "b.txt", "The physician moved")
    (found,) = index.search("car")
    assert (found.path, found.words, round(found.meaning, 2)) == ("a.txt", 0, 1)
    file.touch()
    assert paths(FileIndex(bench.settings, model), "doctor") == ["b.txt"]
    assert len(model.seen) == 4
    file.write_text("Another vehicle")
    assert paths(index, "doctor") == []
    assert not FileIndex(bench.settings, other := Topics("other")).catch_up(60)
    assert sorted(other.seen) == ["a: The vehicle is due in May", "b: Another vehicle"]


def test_catching_up_goes_in_steps_from_the_newest_file(bench):
    for number in range(10):
        os.utime(put(bench.workspace / f"{number}.txt", "note"), (number, number))
    FileIndex(bench.settings, NoModel()).catch_up(60)
    index = FileIndex(bench.settings, model := Topics())
    while index.catch_up(0):
        assert len(model.seen) < 10
    assert model.seen == [f"{number}: note" for number in reversed(range(10))]


def test_several_users_share_one_index(bench):
    indexes = [FileIndex(bench.settings, Topics()) for _ in range(2)]

    def write_and_find(number):
        put(bench.workspace / f"{number}.txt", f"word{number}")
        return paths(indexes[number % 2], f"word{number}")[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_find, range(12))) == [f"{n}.txt" for n in range(12)]


def test_the_index_survives_a_kill_in_the_middle_of_a_write(bench, index):
    put(bench.workspace / "a.txt", "quince")
    index.catch_up(1)
    script = """
import os
from lodger.config import load_settings
from lodger.tools.search.cache import Cache
def die(db):
    db.execute("PRAGMA cache_size = 1")
    db.execute("UPDATE passages SET text = hex(randomblob(99999))")
    os.kill(os.getpid(), 9)
Cache(load_settings().home).use(die)
"""
    assert subprocess.run([sys.executable, "-c", script], env=bench.environ).returncode == -9
    assert [passage.text for passage in index.search("quince")] == ["quince"]


def test_without_a_model_numpy_is_never_imported(bench):
    put(bench.workspace / "a.txt", "quince")
    script = """
import sys
from lodger.config import load_settings
from lodger.meaning.meaning import Meaning
from lodger.tools.search.index import FileIndex
settings = load_settings()
index = FileIndex(settings, Meaning(settings))
print(len(index.search("quince")), index.catch_up(1), "numpy" in sys.modules)
"""
    environ = bench.environ | {"LODGER_EMBEDDING_MODEL": "none"}
    done = subprocess.run([sys.executable, "-c", script], env=environ, capture_output=True)
    assert done.stdout == b"1 False False\n"


async def test_the_tool_is_terse_and_drops_weak_matches(bench, index):
    put(bench.workspace / "gate.txt", "The gate code\n\nis 4711.\n")
    put(bench.workspace / "other.txt", "A dress code applies.")
    action = prepare(index, "gate code")
    assert action.effects == (Effect("read", str(bench.workspace)),)
    assert (await action.run()).text == "gate.txt:\nThe gate code\nis 4711."
    assert (await prepare(index, "zebra crossing rules, highway code").run()).text == NOTHING
    assert len((await prepare(index, "code", room=40).run()).text) <= 40
