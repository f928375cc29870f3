import asyncio
import io
import os
import tarfile

import pytest

from lodger.config_edit import save_variable
from tests.support.cluster import echo, open_store
from tests.support.home import Home, say
from tests.support.postgres import shared_postgres


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.tar.gz"


def succeeds(home, *words):
    done = home.run(*map(str, words))
    assert done.returncode == 0, done.stderr
    return done.stdout


def inputs(home):
    with open_store(home) as store:
        return [record.user_input for record in store.records.each()]


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
async def test_a_running_home_moves_to_either_database(any_home, model, tmp_path, file, target):
    home = any_home
    model.play(echo)
    save_variable(home.path, "LODGER_DATABASE_URL", home.settings.database_url or None)
    save_variable(home.path, "OPENAI_API_KEY", "key-of-the-owner")
    home.write("../identity.md", "Be brief.")
    home.write("../skills/a/run.sh", "date").chmod(0o755)
    home.write("deep/" + os.fsdecode(b"caf\xe9.txt"), "notes")
    (home.workspace / "link").symlink_to("/nowhere")
    os.mkfifo(home.workspace / "pipe")
    async with home.running() as app:
        await say(app, "first", "kept")
        spent = (await say(app, "forget this", "gone")).turn_id
        app.store.conversations.delete("gone")
        backing_up = asyncio.create_task(asyncio.to_thread(succeeds, home, "backup", file))
        for number in range(1000):
            await say(app, f"busy {number}", f"busy-{number // 5}")
            if (await asyncio.wait([backing_up], timeout=0.03))[0]:
                break
        assert "keep it private" in await backing_up
    assert file.stat().st_mode & 0o777 == 0o600

    new = Home(tmp_path / "new", **model.env())
    url = shared_postgres().new_database() if target == "postgresql" else ""
    save_variable(new.path, "LODGER_DATABASE_URL", url or None)
    succeeds(new, "restore", file)

    assert new.settings.database_url == url
    assert new.settings.env["OPENAI_API_KEY"] == "key-of-the-owner"
    assert (new.path / "identity.md").read_text() == "Be brief."
    assert os.access(new.path / "skills/a/run.sh", os.X_OK)
    assert [path.read_text() for path in new.workspace.glob("deep/*")] == ["notes"]
    assert os.readlink(new.workspace / "link") == "/nowhere"
    restored = inputs(new)
    assert restored[0] == "first"
    assert restored == inputs(home)[: len(restored)]
    with open_store(new) as store:
        replies = store.db.rows("SELECT 1 FROM messages WHERE role = 'assistant'")
    assert len(replies) == len(restored)  # one moment's rows, across tables
    assert (await new.ask("second", "kept")).turn_id > spent
    assert any("Heard first." in r.text and echo(r) == "Heard second." for r in model.requests)


async def test_what_a_restore_replaces_can_be_restored(any_home, file, tmp_path):
    home, outside = any_home, tmp_path / "outside"
    home.write("sub/notes.txt", "old")
    await home.ask("one")
    succeeds(home, "backup", file)
    await home.ask("two")
    (home.workspace / "sub").rename(outside)
    (home.workspace / "sub").symlink_to(outside)
    home.write("sub/notes.txt", "new")
    home.write("later.txt", "stays")

    said = succeeds(home, "restore", file)
    [kept] = home.path.glob("backups/before-restore-*")
    assert str(kept) in said
    assert inputs(home) == ["one"]
    assert (home.workspace / "sub/notes.txt").read_text() == "old"
    assert (outside / "notes.txt").read_text() == "new"
    assert (home.workspace / "later.txt").exists()

    succeeds(home, "restore", kept)
    assert inputs(home) == ["one", "two"]
    assert (home.workspace / "sub/notes.txt").read_text() == "new"


async def test_a_restore_waits_for_the_server_to_be_stopped(any_home, file):
    succeeds(any_home, "backup", file)
    async with any_home.running() as app:
        await say(app, "one")
        done = any_home.run("restore", str(file))
    assert (done.returncode, "lodger stop" in done.stderr) == (2, True)
    assert inputs(any_home) == ["one"]


def test_a_backup_replaces_only_an_earlier_backup(home, file):
    home.write("big.txt", "text")
    succeeds(home, "backup", file)
    succeeds(home, "backup", "--no-workspace", file)
    with tarfile.open(file) as archive:
        assert archive.getnames() == ["lodger.db"]
    for precious in (home.path / "lodger.db", home.workspace):
        assert home.run("backup", str(precious)).returncode == 2


def with_members(file, *members):
    with tarfile.open(file) as archive:
        database = archive.extractfile("lodger.db").read()
    with tarfile.open(file, "w:gz") as archive:
        for name, content in [("lodger.db", database), *members]:
            member = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
            else:
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
                archive.addfile(member)
    return file.read_bytes()


async def test_a_bad_backup_changes_nothing(home, file, tmp_path):
    succeeds(home, "backup", file)
    await home.ask("one")
    good, escaped = file.read_bytes(), tmp_path / "escaped"
    bad = [
        with_members(file, ("workspace/../../../escaped", b"x")),
        with_members(file, (str(escaped), b"x")),
        with_members(file, ("workspace/out", tmp_path), ("workspace/out/escaped", b"x")),
        with_members(file, ("workspace/out", escaped), ("workspace/out", b"x")),
        with_members(file, ("home/.env", escaped)),
        good[:-5],
        b"Not a backup.",
        b"SQLite format 3\0" + bytes(5000),
    ]
    for content in bad:
        file.write_bytes(content)
        done = home.run("restore", str(file))
        assert (done.returncode, "Nothing was changed" in done.stderr) == (2, True), done.stderr
    assert not escaped.exists()
    assert inputs(home) == ["one"]
    assert not list(home.path.glob(".restoring*"))
