"""The store behaves the same on both databases."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select

from lodger.app import App
from lodger.core.delivery import Delivery
from lodger.core.errors import NotFoundError
from lodger.core.messages import AssistantMessage, Image, ToolCall, UserMessage
from lodger.core.turn import Submission
from lodger.store.faults import TakenOverError
from lodger.store.tables import metadata
from tests.support.cluster import open_store
from tests.support.model_server import call


@pytest.fixture
def store(any_home):
    with open_store(any_home) as opened:
        opened.conversations.ensure("one", "One")
        yield opened


def test_awkward_text_comes_back(store):
    image, odd = Image("image/png", b"\0\xff"), "100% ':x' \\ 🔑 \0 \ud83d"
    said = [
        UserMessage(odd, images=(image,)),
        AssistantMessage("", (ToolCall("1", "a", {"b": "\0"}),)),
    ]
    store.conversations.append("one", 0, said)
    user, assistant = store.conversations.messages("one")
    assert (user.text, user.images) == ("100% ':x' \\ 🔑 \ufffd \ufffd", (image,))
    assert assistant == said[1]
    turn = store.turns.add(Submission("one", "Hi"), key=odd)
    assert store.turns.find_by_key(odd) == turn
    assert store.conversations.find(odd) is None


def test_a_failed_transaction_leaves_and_announces_nothing(store):
    announced = []

    def fail():
        with store.transaction():
            store.state.set("a", "b")
            store.db.after_commit(lambda: announced.append("a"))
            store.conversations.get("missing")

    with pytest.raises(NotFoundError):
        fail()
    assert (store.state.get("a"), announced) == (None, [])


def test_parcels_leave_in_order_by_route(store):
    for route, text in (("a:1", "first"), ("b:1", "other"), ("a:1", "second")):
        store.parcels.add(route, Delivery("one", text))
    heads = {parcel.delivery.text: parcel.id for parcel in store.parcels.heads()}
    assert set(heads) == {"first", "other"}
    store.parcels.remove(heads["first"])
    assert {parcel.delivery.text for parcel in store.parcels.heads()} == {"second", "other"}


def test_only_a_turns_owner_may_write_for_it(store):
    turn = store.turns.add(Submission("one", "Hi"))
    assert store.turns.claim(turn.id, "old")
    assert not store.turns.claim(turn.id, "new")
    assert store.turns.claim(turn.id, "new", previous="old")
    with store.turns.owned(turn.id, "old"), pytest.raises(TakenOverError):
        store.state.set("written by", "old")
    with store.turns.owned(turn.id, "new"):
        store.state.set("written by", "new")
    assert store.state.get("written by") == "new"


def test_racing_first_runs_store_each_key_once(any_home):
    def send(_):
        app = App(any_home.settings)
        with closing(app.store):
            return [app.service.submit(Submission("one", "Hi"), f"key {n}").id for n in range(10)]

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(send, range(4))
    assert first == sorted(set(first))
    assert others == [first] * 3


async def test_conversations_are_listed_searched_exported_and_deleted(any_home, model):
    home = any_home
    model.play([call("spawn_subagent", task="Count the quokkas"), "Nine.", "Nine of them.\x1b[2J"])
    await home.ask("How many quokkas?", "zoo")
    await home.ask("Something else", "other")

    assert [row["id"] for row in home.lines("conversations", "list")] == ["other", "zoo"]
    assert "zoo" in {hit["sessionId"] for hit in home.lines("conversations", "search", "quokkas")}
    [whole] = home.lines("conversations", "export", "zoo")
    assert [m["role"] for m in whole["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert whole["sideTasks"][0]["turns"][0]["response"] == "Nine."
    text = home.run("conversations", "export").stdout
    assert text.index("How many quokkas?") < text.index("Nine of them.") < text.index("Something")
    assert "\x1b" not in text

    assert home.run("conversations", "delete", "zoo", "typo").returncode == 2
    with open_store(home) as store:  # stays open, as a server's does
        assert store.conversations.find("zoo")
        assert home.run("conversations", "delete", "zoo").returncode == 0
        for table in metadata.sorted_tables:
            if "session_id" in table.c:
                assert set(store.db.rows(select(table.c.session_id))) <= {("other",)}
        assert [found.id for found in store.conversations.each()] == ["other"]
        assert not any(b"quokka" in file.read_bytes() for file in home.path.glob("lodger.db*"))


def test_the_longest_waiting_conversation_is_resumed_first(any_home):
    async def submit():
        async with App(any_home.settings) as app:
            for name in ("zebra", "ant", "zebra", "mole"):
                app.service.submit(Submission(name, "Hi"))
            return app.store.turns.busy_sessions()

    assert asyncio.run(submit()) == ["zebra", "ant", "mole"]
