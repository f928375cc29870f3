"""Each fault gets one clear line, and loses nothing that was acknowledged."""

import json
import resource
import shlex
import sqlite3
import subprocess
from contextlib import closing

import pytest

from lodger.core.errors import StorageError, UsageError
from lodger.store.database import Database
from tests.support import eventually, needs
from tests.support.cluster import Cluster, open_store
from tests.support.home import LODGER, say, submit
from tests.support.model_server import Say, call
from tests.support.postgres import free_port

FILLING = """
{lodger} ask --session one Before
cat /dev/zero > "$LODGER_HOME/filler" 2> /dev/null
{lodger} ask --session one During; echo "exit $?"
rm "$LODGER_HOME/filler"
{lodger} ask --session one After
"""


def on_a_tiny_disk(home, script):
    script = f'mount -t tmpfs -o size=3m tmpfs "$LODGER_HOME" || exit\n{script}'
    return subprocess.run(
        [needs("unshare"), "--map-root-user", "--mount", "sh", "-c", script],
        env=home.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def test_a_full_disk(home, model):
    done = on_a_tiny_disk(home, FILLING.format(lodger=shlex.join(LODGER)))
    assert done.stdout.splitlines() == ["Hello.", "exit 1", "Hello."], done.stderr
    [line] = done.stderr.splitlines()
    assert "Free some" in line
    assert "Before" in model.requests[-1].text


async def test_a_reply_that_does_not_fit_is_stored_once_there_is_room(home, model, caplog):
    model.play([Say("word " * 20_000, piece=10**6)])
    async with home.running() as app:
        db, turn = app.store.db, submit(app, "Say a lot")
        db.rows(f"PRAGMA max_page_count = {db.rows('PRAGMA page_count')[0][0] + 2}")
        async for event in app.service.follow(turn):
            if "out of disk space" in getattr(event, "text", ""):
                db.rows("PRAGMA max_page_count = 100000")
    assert "out of disk space" in caplog.text
    assert event.record.status == "ok"


async def test_a_database_that_stays_locked(home):
    async with home.running() as app:
        await say(app, "Before")
        with closing(sqlite3.connect(home.path / "lodger.db")) as other:
            other.execute("BEGIN EXCLUSIVE")
            with pytest.raises(StorageError, match="locked by another program"):
                submit(app, "During")
        await say(app, "After")
        assert [record.user_input for record in app.store.records.each()] == ["Before", "After"]


@pytest.mark.parametrize("spared", [0, 40_000], ids=["header", "pages"])
async def test_a_damaged_database_is_named_and_a_restore_keeps_it(home, tmp_path, spared):
    await home.ask("Before")
    backup, file = str(tmp_path / "backup"), home.path / "lodger.db"
    home.run("backup", backup)
    damaged = file.read_bytes()[:spared].ljust(file.stat().st_size, b"\xff")
    file.write_bytes(damaged)

    for words in (["ask", "Hi"], ["backup", backup]):
        done = home.run(*words)
        [line] = done.stderr.splitlines()
        assert (done.returncode, "damaged" in line, "lodger restore" in line) == (1, True, True)
    assert home.run("restore", backup).returncode == 0
    assert [record["userInput"] for record in home.lines("log")] == ["Before"]
    assert [path.read_bytes() for path in home.path.glob("backups/damaged-*/*.db")] == [damaged]


def test_postgresql_that_is_away_or_refuses_is_named_without_the_password(home, postgres):
    away = f"postgresql://lodger:hunter2hunter2@127.0.0.1:{free_port()}/lodger"
    for url, advice in ((away, "PostgreSQL is running"), (postgres.url("no"), "DATABASE_URL")):
        home.set(database_url=url)
        with pytest.raises(StorageError, match=advice) as caught:
            open_store(home)
        assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("url", ["postgresql://a:b@host:port/c", "sqlite:///"])
def test_an_unreadable_url(url):
    with pytest.raises(UsageError, match="LODGER_DATABASE_URL"):
        Database(url)


def test_a_transaction_cut_by_a_restart_is_not_half_kept(home, postgres, postgres_url):
    home.set(database_url=postgres_url)

    def restart():
        postgres.stop()
        postgres.start()

    def interrupted():
        with store.transaction():
            store.state.set("first", "half")
            restart()
            with pytest.raises(StorageError):
                store.state.get("first")
            store.state.set("second", "half")

    with open_store(home) as store:
        with pytest.raises(StorageError):
            interrupted()
        assert store.state.with_prefix("") == {}
        restart()
        store.rules.add([("exec", "date")])  # the dead connection is replaced unnoticed
        assert store.rules.pairs() == (("exec", "date"),)


def test_a_command_that_fills_the_disk_is_not_blamed_on_a_restart(home, model):
    home.set(sandbox=False)
    model.play([call("exec", command="cat /dev/zero > filler; seq 3000"), "Done."])
    lodger = shlex.join(LODGER)
    done = on_a_tiny_disk(
        home,
        f"""{lodger} ask --yes --session one Fill; rm "$LODGER_HOME/workspace/filler"
        {lodger} ask --session one Again > /dev/null; {lodger} log --json""",
    )
    assert "Free some" in done.stderr
    response = json.loads(done.stdout.splitlines()[0])["response"]
    assert "disk was full" in response
    assert "restart" not in response + model.requests[-1].text


def test_a_server_keeps_a_commands_result_until_the_disk_has_room(home, model):
    """A limit on the size of its files stands in for the disk."""
    command = "echo once >> ran.txt; until [ -e go ]; do sleep 0.05; done; echo finished"
    model.play([call("exec", command=command), "Done."])
    with Cluster(home) as cluster:
        turn, server = cluster.send("Run it", "one", approvals="grant"), cluster.server
        eventually((home.workspace / "ran.txt").exists)
        size = (home.path / "lodger.db-wal").stat().st_size
        before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, before[1]))
        home.write("go", "")
        eventually(lambda: "Free some space" in server.log)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)
        record = cluster.record(turn)
    assert [(c["status"], "finished" in c["result"]) for c in record["toolCalls"]] == [("ok", True)]
    assert (home.workspace / "ran.txt").read_text() == "once\n"
