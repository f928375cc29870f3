"""The part of an errand that takes place while the owner is away."""

from collections.abc import Awaitable, Callable

from lodger.app import App
from lodger.core.record import TurnRecord
from lodger.core.turn import Turn
from lodger.evals.errand import Errand
from lodger.evals.page import Page
from lodger.schedules.planner import INBOX
from lodger.tools.watching.sources import read_source


async def set_up(app: App, errand: Errand, page: Page) -> None:
    if not (errand.watches or errand.hook):
        return
    authority = await app.planner.owner_authority()
    for words, task in errand.watches.items():
        source = read_source(words.replace("@URL@", page.url), app.settings)
        await app.watches.add(source, task, "", INBOX, authority)
    if errand.hook:
        token = app.hooks.add("alerts", errand.hook, INBOX, authority).token
        if hook := app.hooks.opened_by("alerts", token):
            app.hooks.receive(hook, token, errand.posts, "")


async def let_time_pass(
    app: App, errand: Errand, page: Page, answer: Callable[[Turn], Awaitable[TurnRecord]]
) -> list[TurnRecord]:
    """Changes what the errand changes, fires every schedule, and gives their jobs' records."""
    store, records = app.store, []
    page.text = errand.becomes or page.text
    for name, text in errand.appends.items():
        with (app.settings.workspace / name).open("a") as file:
            file.write(text)
    for schedule in store.schedules.all():
        firing = app.scheduler.run_now(schedule.id)
        if firing.awaits_look:
            await app.scheduler.watcher.look(firing)
        started = store.firings.find(firing.id)
        if started and started.turn_id and (turn := store.turns.find(started.turn_id)):
            records.append(await answer(turn))
    return records
