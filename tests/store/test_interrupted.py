"""A backup or a restore that is cut short leaves no stray copy, and no mixed home unnoticed."""

import os
import signal
import tarfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from lodger.config_edit import save_variable
from lodger.store.drafts import whole_or_absent
from tests.support.cluster import open_store


def catch(process, condition):
    """Suspends the process at a moment when the condition holds."""
    while True:
        process.send_signal(signal.SIGSTOP)
        assert process.poll() is None, process.stderr.read()
        if condition():
            return
        process.send_signal(signal.SIGCONT)
        time.sleep(0.003)


def bytes_open_in(process, folder):
    with suppress(OSError):
        handles = Path(f"/proc/{process.pid}/fd").iterdir()
        return sum(h.stat().st_size for h in handles if h.readlink().is_relative_to(folder))
    return 0


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_backup_leaves_only_the_earlier_one(any_home, tmp_path, how):
    file = tmp_path / "safe" / "backup.tar.gz"
    assert any_home.run("backup", str(file)).returncode == 0
    earlier = file.read_bytes()
    with open_store(any_home) as store:
        for number in range(10):
            store.state.set(f"bulk {number}", os.urandom(2**19).hex())

    backup = any_home.start("backup", str(file))
    catch(backup, lambda: bytes_open_in(backup, file.parent) > 2**20)
    backup.send_signal(how)
    backup.send_signal(signal.SIGCONT)
    assert "Traceback" not in (errors := backup.communicate()[1]), errors
    assert backup.returncode != 0
    assert list(file.parent.iterdir()) == [file]
    assert file.read_bytes() == earlier


def test_a_named_draft_is_cleared_away_by_the_next(tmp_path):
    """Some systems have no unnamed files."""
    (tmp_path / ".lodger-0123.part").write_text("half a backup")
    with whole_or_absent(tmp_path / "whole") as draft:
        draft.write(b"all")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("whole", "all")]


@pytest.mark.parametrize("way", ["on", "back"])
async def test_a_half_done_restore_is_named_until_it_is_finished(any_home, tmp_path, way):
    home, file = any_home, tmp_path / "backup.tar.gz"
    save_variable(home.path, "LODGER_DATABASE_URL", home.env.pop("LODGER_DATABASE_URL", None))

    async def fill(text):
        await home.ask(text)
        return [home.write(f"{number}.txt", text) for number in range(1500)]

    await fill("old")
    home.run("backup", str(file))
    files = await fill("new")
    restore = home.start("restore", str(file))
    staged = home.path / ".restoring/workspace"
    note = home.path / "RESTORE-UNFINISHED"
    catch(restore, lambda: note.exists() and len(os.listdir(staged)) < len(files))
    restore.kill()
    restore.wait()
    assert {path.read_text() for path in files} == {"old", "new"}

    [before] = home.path.glob("backups/before-restore-*")
    for words in (
        ["ask", "Hi"],
        ["serve"],
        ["backup", str(file)],
        ["status"],
        ["doctor", "--quick"],
    ):
        done = home.run(*words)
        said = done.stdout + done.stderr
        assert done.returncode != 0
        assert f"lodger restore {file}" in said, words
        assert f"lodger restore {before}" in said
    with tarfile.open(before) as archive:
        assert archive.extractfile("workspace/0.txt").read() == b"new"

    assert home.run("restore", str(file if way == "on" else before)).returncode == 0
    assert {path.read_text() for path in files} == {"old" if way == "on" else "new"}
    inputs = [record["userInput"] for record in home.lines("log")]
    assert inputs == (["old"] if way == "on" else ["old", "new"])
    assert not staged.parent.exists()
