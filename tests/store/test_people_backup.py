"""A backup holds the whole household."""

import tarfile

import pytest

from lodger.app import App
from tests.store.test_backup import succeeds, with_members
from tests.support.cluster import echo
from tests.support.home import Home, submit
from tests.support.postgres import shared_postgres


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.tar.gz"


async def tell(app, text):
    turn = submit(app, text)
    await app.service.work_until(turn)
    return app.store.records.final(turn.id).response


def heard(app):
    return [record.user_input for record in app.store.records.each()]


def member(app, name):
    return app.household.app_of(app.household.people.named(name))


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
async def test_a_household_moves_to_either_database(any_home, model, tmp_path, file, target):
    model.play(echo)
    async with App(any_home.settings) as app:
        await tell(app, "the owner's")
        for name in ("Ana", "Bo"):
            app.household.people.add(name)
            await tell(member(app, name), f"{name}'s")
            (member(app, name).settings.workspace / "diary.txt").write_text(name)
        any_home.write("../people/shared/shopping.md", "milk")
        succeeds(any_home, "backup", "--no-workspace", file)
        with tarfile.open(file) as archive:
            assert [name.rpartition("/")[2] for name in archive.getnames()] == ["lodger.db"] * 3
        succeeds(any_home, "backup", file)

    new = Home(tmp_path / "new", **model.env())
    new.set(database_url=shared_postgres().new_database() if target == "postgresql" else "")
    succeeds(new, "restore", file)
    async with App(new.settings) as app:
        assert await tell(member(app, "Ana"), "more") == "Heard more."
        assert list(map(heard, app.household.apps())) == [
            ["the owner's"],
            ["Ana's", "more"],
            ["Bo's"],
        ]
        assert (member(app, "Bo").settings.workspace / "diary.txt").read_text() == "Bo"
    assert (new.path / "people/shared/shopping.md").read_text() == "milk"


async def test_what_a_restore_replaces_of_a_members_can_be_restored(any_home, file):
    async with App(any_home.settings) as app:
        app.household.people.add("Ana")
        diary = member(app, "Ana").settings.workspace / "diary.txt"
        await tell(member(app, "Ana"), "one")
        diary.write_text("old")
        succeeds(any_home, "backup", file)
        await tell(member(app, "Ana"), "two")
        diary.write_text("new")

    async def state():
        async with App(any_home.settings) as app:
            return heard(member(app, "Ana")), diary.read_text()

    succeeds(any_home, "restore", file)
    assert await state() == (["one"], "old")
    succeeds(any_home, "restore", *any_home.path.glob("backups/before-restore-*"))
    assert await state() == (["one", "two"], "new")


async def test_a_members_damaged_store_is_replaced_and_a_bad_backup_is_refused(
    home, file, tmp_path
):
    async with App(home.settings) as app:
        ana = app.household.people.add("Ana").id
        await tell(member(app, "Ana"), "one")
    succeeds(home, "backup", file)
    (home.path / "people" / ana / "lodger.db").write_bytes(b"Not a database." * 500)
    succeeds(home, "restore", file)
    assert list(home.path.glob(f"backups/damaged-*/{ana}/lodger.db"))

    for entry in (
        (f"people/{ana}/lodger.db", b"SQLite format 3\0" + bytes(5000)),
        (f"people/{ana}/lodger.db", tmp_path),
        (f"people/{ana}/workspace", tmp_path),
        (f"people/{ana}", tmp_path),
        ("people/shared", tmp_path),
        ('people/a"b/lodger.db', b""),
    ):
        with_members(file, entry)
        done = home.run("restore", str(file))
        assert (done.returncode, "Nothing was changed" in done.stderr) == (2, True), done.stderr
    async with App(home.settings) as app:
        assert heard(member(app, "Ana")) == ["one"]
