"""What only one of several servers may do."""

import asyncio
from functools import partial

from lodger.app import App
from lodger.service.background import cancel_all
from tests.support import eventually
from tests.support.cluster import Cluster, echo
from tests.support.home import Home, until
from tests.telegram.bot_api import BotApi


def test_one_server_polls_telegram_and_a_schedule_fires_once(home, model, postgres_url, tmp_path):
    model.play(echo)
    other = Home(tmp_path / "other", **model.env())
    other.children = home.children
    with BotApi() as bot:
        home.env |= bot.env()
        other.env |= bot.env()
        with Cluster(home, postgres_url) as first:
            bot.wait("setMyCommands")
            with Cluster(other, postgres_url) as second:
                second.add_worker()
                bot.write("one")
                assert bot.texts(1) == ["Heard one."]
                added = home.run("schedule", "add", "--kind", "reminder", "in 2 seconds", "Stretch")
                assert added.returncode == 0, added.stderr
                assert "Stretch" in bot.texts(2)[1]
                assert len(bot.calls("setMyCommands")) == 1  # the second has not begun to poll

                eventually(lambda: second.store.parcels.count() == 0)
                first.server.kill()
                bot.write("two")
                assert bot.texts(3)[2:] == ["Heard two."]
                assert len(bot.calls("setMyCommands")) == 2
                assert len(second.store.db.rows("SELECT id FROM firings")) == 1


async def test_a_duty_is_dropped_when_postgresql_stops_and_taken_up_again(
    home, postgres, postgres_url
):
    home.set(database_url=postgres_url)
    holders = []

    async def hold(name):
        holders.append(name)
        try:
            await asyncio.Future()
        finally:
            holders.remove(name)

    async with App(home.settings) as app:
        duties = app.machinery.duties
        assert not duties.is_performed("poll")
        rivals = [asyncio.create_task(duties.perform("poll", partial(hold, n))) for n in "ab"]
        try:
            await until(lambda: holders)
            assert duties.is_performed("poll")
            assert not duties.is_performed("other")
            await asyncio.to_thread(postgres.stop)
            await until(lambda: not holders)
            await asyncio.to_thread(postgres.start)
            await until(lambda: holders)
            await asyncio.sleep(1)
            assert len(holders) == 1
        finally:
            await cancel_all(rivals)
