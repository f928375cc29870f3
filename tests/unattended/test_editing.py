"""Previews, and edits that change nothing."""

import pytest

from lodger.app import App
from lodger.core.errors import ConflictError
from lodger.schedules.preview import as_previewed, preview
from tests.grants.steps import outcome
from tests.support.home import Clock


async def test_what_is_saved_is_what_was_previewed(home):
    clock = Clock()
    async with App(home.settings, clock) as app:
        shown = preview(app.planner, "in 5", "reminder")
        assert app.planner.listed() == []
        clock.now += 200
        said = as_previewed(app.planner, "in 5", shown.read_at)
        assert ((await app.planner.add("in 5", "stir", said=said)).next,) == shown.runs
        clock.now += 100
        with pytest.raises(ConflictError, match="has passed"):
            as_previewed(app.planner, "in 5", shown.read_at)


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        ({"when": "daily at 08:00"}, ()),
        ({"task": " stir ", "kind": "reminder", "to": ()}, ()),
        ({"when": "daily at 9am"}, ("when",)),
        ({"when": "daily at 8am EST"}, ("when",)),
        ({"to": ["page"]}, ("to",)),
    ],
)
async def test_an_edit_says_what_it_changed(home, edit, changed):
    async with App(home.settings, Clock()) as app:
        await app.planner.add("every day at 8am", "stir")
        edited = await app.planner.change(1, **edit)
        assert edited.changed == changed
        assert app.planner.confirmation(edited).startswith("Nothing changed") == (not changed)


async def test_the_tool_says_when_nothing_changed(home, model):
    async with home.running(Clock()) as app:
        await app.planner.add("every day at 8am", "stir")
        results = [
            (await outcome(app, model, "schedule", f"s{number}", id=1, **args)).result
            for number, args in enumerate(
                [
                    {"action": "change", "when": "8am"},
                    {"action": "resume"},
                    *[{"action": "pause"}] * 2,
                ]
            )
        ]
    assert [text.startswith("Nothing changed") for text in results] == [True, True, False, True]


def test_the_terminal(home):
    shown = home.run("schedule", "add", "--preview", "daily at 3pm Tokyo time", "Get milk").stdout
    assert "This reminder would run" in shown
    assert shown.count("at 06:00 UTC, which is") == shown.count("15:00 JST") == 3
    added = home.run("schedule", "add", "every day at 1600", "check the oven")
    assert "Scheduled job 1" in added.stdout
    assert "change 1 --kind reminder" in added.stderr
    same = ("schedule", "change", "1", "--task", "check the oven")
    assert home.run(*same).stdout.startswith("Nothing changed")
    [edited] = home.lines(*same, "--yes")
    assert (edited["changed"], edited["approvals"]) == (["permissions"], "grant")
