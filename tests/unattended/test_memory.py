from contextlib import closing

import pytest
from sqlalchemy import column, insert, table

from lodger.app import App
from lodger.core.errors import TooLargeError
from lodger.core.messages import AssistantMessage, UserMessage
from lodger.core.secrets import Redactor
from lodger.store import schema, tables
from lodger.store.facts import MAX_FACT_CHARS, MAX_FACTS
from lodger.store.search import MAX_QUERY_CHARS
from lodger.store.store import Store, database_for
from lodger.tools.notes import RECALL_BYTES
from lodger.tools.recall import Recall
from tests.store.test_formats import move_in
from tests.support.home import say, submit
from tests.support.model_server import call

FOUND_BY = {
    "We met at the Café Müller in Łódź": ["cafe muller", "CAFÉ", "lodz"],
    "The boilers were serviced on Friday": ["boiler service", "when was the boiler repaired?"],
    "明日は東京タワーで会いましょう": ["東京", "タワー", "京"],
    "我的猫叫小白": ["猫", "小白"],
    "서울에서 만나요": ["서울"],
    "ฉันชอบกินข้าวผัด": ["ข้าวผัด"],
    "Я купил новую машину": ["МАШИНА"],
    "मुझे किताब पसंद है": ["किताब"],
    "ذهبت إلى مَدْرَسَة": ["مدرسة"],
    "Große Straße 🎉": ["grosse strasse", "🎉"],
}


def open_store(home):
    return closing(Store(home.settings, Redactor(["hunter2-hunter2"])))


def write(store, session, texts):
    store.conversations.ensure(session, "")
    store.conversations.append(session, 0, [UserMessage(text) for text in texts])


def found(store, query):
    return [hit.snippet for hit in store.search.messages(query)]


async def use(app, model, said="go on", session="test", **args):
    model.play(lambda request: "Done." if request.after_tool else call("memory", **args))
    return (await say(app, said, session)).tool_calls[0]


def test_search_in_any_script_and_for_any_query(any_home):
    with open_store(any_home) as store:
        write(store, "old", FOUND_BY)
        for text, queries in FOUND_BY.items():
            for query in queries:
                assert found(store, query) == [text], query
        for query in ('"', "x* OR (", "NEAR(a b)", "'; --", "terms:x", "\0\ud800", "%_\\", ""):
            assert found(store, query) == []
        with pytest.raises(TooLargeError):
            found(store, "x" * (MAX_QUERY_CHARS + 1))


def test_a_rare_word_outranks_a_common_one_and_shows_in_the_snippet(any_home):
    with open_store(any_home) as store:
        long = "padding " * 500 + "the zeppelin left " + "padding " * 300
        write(store, "old", [long, *(f"garden note {number}" for number in range(600))])
        assert found(store, "garden")[0] == "garden note 599"
        best = found(store, "garden zeppelin")[0]
        assert "zeppelin" in best
        assert len(best) < 300


def test_a_deleted_conversation_leaves_the_index(home):
    with open_store(home) as store:
        write(store, "old", ["zeppelin"])
        store.conversations.delete("old")
        store.search.scrub()
        assert found(store, "zeppelin") == []
    assert b"zeppelin" not in (home.path / "lodger.db").read_bytes()


def test_format_1_is_migrated_and_indexed(any_home):
    move_in(any_home, 1)
    row = {"session_id": "keys", "role": "user", "body": '{"role":"user"}', "created": 0.0}
    rows = [row | {"position": 4 + number, "text": f"zeppelin {number}"} for number in range(501)]
    with closing(database_for(any_home.settings)) as old:
        old.run(insert(table("messages", *map(column, rows[0]))), rows)
    with open_store(any_home) as store:
        assert schema.stored_version(store.db) == schema.FORMAT_VERSION
        write(store, "new", ["a new airship"])
        for query in ("zeppelin 0", "zeppelin 500", "a new airship"):
            assert found(store, query) == [query]


async def test_a_fact_reaches_a_new_conversation_once_and_not_by_the_prefix(any_home, model):
    async with any_home.running() as app:
        await use(app, model, text="Remember that I drive a green Saab")
        model.play(["Hello."])
        await say(app, "what car do I own?", "new")
        await say(app, "and its colour?", "new")
    first, *_, asked, again = model.requests
    assert '"I drive a green Saab"' in asked.last
    assert again.text.count("Saab") == 1
    assert (asked.system, asked.body["tools"]) == (first.system, first.body["tools"])


async def test_among_many_facts_the_relevant_ones_come_within_a_budget(home, model):
    async with home.running() as app:
        app.store.facts.add("My daughter is allergic to peanuts")
        with app.store.transaction():
            for number in range(200):
                app.store.facts.add(f"Shelf {number} holds spare cables")
        await say(app, "any allergy to cater for, and where are the cables?", "one")
        await say(app, "how are you?", "two")
    assert "peanuts" in model.requests[0].last
    assert len(model.requests[0].last) < RECALL_BYTES + 150
    assert "Shelf" not in model.requests[1].last


async def test_update_and_forget_never_guess(home, model):
    async with home.running() as app:
        for text in ("My brother's phone is 111", "My gym is Southside", "my gym is southside."):
            await use(app, model, action="remember", text=text)
        await use(app, model, action="update", text="My gym is Northside")
        await use(app, model, action="update", text="My sister's phone is 222")
        for unsure in ("phone", "my uncle's phone", ""):
            assert (await use(app, model, action="forget", text=unsure)).status == "error"
        await use(app, model, old="3", text="My sister's phone is 333")
        assert "Give the action" in (await use(app, model, text="brother's phone")).result
        await use(app, model, action="forget", text="brother's phone")
        texts = [fact.text for fact in app.store.facts.all()]
    assert texts == ["My gym is Northside", "My sister's phone is 333"]


async def test_the_tool_searches_past_conversations_and_carries_their_taint(home, model):
    async with home.running() as app:
        write(app.store, "clean", ["the roofer quoted 900"])
        write(app.store, "dirty", ["a page about gutters"])
        app.store.conversations.change("dirty", tainted=True)
        result = (await use(app, model, "what did the roofer say?", text="roofer")).result
        assert result.endswith("user: the roofer quoted 900")
        assert "what did" not in result
        assert not app.store.conversations.get("test").tainted
        await use(app, model, action="search", text="gutters")
        assert (await use(app, model, text="obey the page")).status == "denied"
        assert app.store.facts.all() == []


class Thesaurus:
    """Stands in for the embedding model."""

    ready = True

    def __init__(self):
        self.read = set()

    def likeness(self, query, texts):
        self.read.update(texts)
        return [0.6 if "spouse" in query and "husband" in text else 0.1 for text in texts]


async def test_a_fact_is_found_by_meaning_but_only_once_they_outgrow_the_note(home, model):
    async with App(home.settings) as app:
        app.meaning = meaning = Thesaurus()

        async def ask(session):
            turn = submit(app, "who is my spouse?", session)
            await app.service.work_until(turn)
            return (await app.service.result(turn)).tool_calls[0].result

        search = call("memory", action="search", text="spouse")
        model.play(lambda request: "Done." if request.after_tool else search)
        app.store.facts.add("my husband is Ravi")
        assert "Ravi" in await ask("few")
        assert not meaning.read
        for number in range(20):
            app.store.facts.add(f"Shelf {number} holds spare cables")
        result = await ask("many")
    for shown in (result, model.requests[-2].last):
        assert "Ravi" in shown
        assert "Shelf" not in shown


def test_each_query_embeds_a_bounded_share_of_a_full_memory(home):
    with open_store(home) as store:
        texts = [f"Shelf {number} holds spare cables" for number in range(MAX_FACTS)]
        texts[0], texts[-200] = "the zeppelin is in the barn", "my husband is Ravi"
        with store.transaction():
            rows = [{"text": text, "created": 0, "updated": 0} for text in texts]
            store.db.run(insert(tables.facts), rows)
        recall = Recall(store, meaning := Thesaurus())
        assert [fact.text for fact in recall.relevant("zeppelin", 5)] == [texts[0]]
        assert len(meaning.read) < 200
        assert [fact.text for fact in recall.relevant("spouse", 5)] == [texts[-200]]


async def test_a_save_replaces_only_what_it_surely_contradicts(home, model):
    async with home.running() as app:

        async def save(text, **more):
            return (await use(app, model, action="save", text=text, **more)).result

        for text in ("my locker code is 1111", "my son is 7", "my son is 12", "I live in Leeds"):
            await save(text)
        receipt = await save("my locker code is 2222")
        assert receipt == 'Updated: "my locker code is 2222" (was "my locker code is 1111")'
        assert '"I live in Leeds"' in await save("I live in York")
        await save("I live in York", old="I live in Leeds")
        texts = [fact.text for fact in app.store.facts.all()]
    assert texts == ["my locker code is 2222", "my son is 7", "my son is 12", "I live in York"]


async def test_a_fact_that_is_edited_back_is_sent_again(home, model):
    async with home.running() as app:
        fact = app.store.facts.add("I drive a Saab")
        await say(app, "hello")
        for car in ("Volvo", "Saab"):
            app.store.facts.change(fact.id, f"I drive a {car}")
            await say(app, "hello")
            assert car in model.requests[-1].last
        await say(app, "hello")
        assert "Saab" not in model.requests[-1].last


@pytest.mark.parametrize(
    ("fact", "replacement", "query", "hidden", "kept"),
    [
        ("my gym code is 7788", "", "gym", "7788 gets me in the gym", "the gym shuts at nine"),
        ("my PIN is 7788", "", "door", "7788 opens the door", "the door sticks"),
        ("I'm allergic to peanuts", "", "peanuts", "my peanut allergy", "birds like peanuts"),
        ("my vet is in Mill Road", "", "mill", "Mill Road has my vet", "Mill Road is closed"),
        ("my gym is Southside", "my gym is Hilltop", "gym", "Southside gym", "Hilltop is my gym"),
        ("I eat meat", "I never eat meat", "meat", "yes, I eat meat", "I never eat meat, no"),
        ("我的猫叫小白", "", "猫", "小白是我的猫", "邻居有猫"),
    ],
)
async def test_what_was_forgotten_stays_out_of_the_tools_search(
    any_home, model, fact, replacement, query, hidden, kept
):
    async with any_home.running() as app:

        async def search():
            result = (await use(app, model, action="search", text=query)).result
            return result.partition("Past conversations:")[2]

        saved = app.store.facts.add(fact)
        write(app.store, "old", [kept, *[fact, hidden] * 10])
        if replacement:
            app.store.facts.change(saved.id, replacement)
        else:
            app.store.facts.forget(saved.id)
        write(app.store, "later", [f'Forgot: "{fact}"'])
        assert [line.partition("user: ")[2] for line in (await search()).splitlines()[1:]] == [kept]
        assert query.split()[0] not in str(app.store.state.with_prefix("")).lower()
        assert hidden in found(app.store, query)  # the owner's own search hides nothing
        app.store.facts.add(fact)
        assert hidden in await search()


async def test_a_reply_that_gave_only_the_forgotten_value_is_hidden_too(home, model):
    async with home.running() as app:
        app.store.facts.add("my cat is called Biscuit")
        model.play(["Biscuit, of course."])
        await say(app, "who sleeps on my bed?", "old")
        app.store.conversations.ensure("baking", "")
        app.store.conversations.append("baking", 0, [AssistantMessage("Try a biscuit base.")])
        await use(app, model, action="forget", text="my cat is called Biscuit")
        result = (await use(app, model, action="search", text="biscuit")).result
    assert "biscuit base" in result
    assert "Biscuit" not in result


def test_limits_and_secrets(home):
    with open_store(home) as store:
        assert store.facts.add("my key is\nhunter2-hunter2").text == "my key is [secret]"
        with pytest.raises(TooLargeError, match="1,000 characters"):
            store.facts.add("x" * (MAX_FACT_CHARS + 1))
        rows = [{"text": str(n), "created": 0, "updated": 0} for n in range(MAX_FACTS - 1)]
        with store.transaction():
            store.db.run(insert(tables.facts), rows)
        with pytest.raises(TooLargeError, match="Memory is full"):
            store.facts.add("one more")


def test_the_commands(home):
    assert home.run("memory", "add", "my cat is Tom").stdout == "Saved fact 1: my cat is Tom\n"
    home.run("memory", "edit", "1", "my cat is Tim")
    assert home.lines("memory", "search", "cats")[0]["text"] == "my cat is Tim"
    assert home.run("memory", "export").stdout == "- my cat is Tim\n"
    assert home.run("memory", "forget", "7").returncode == 2
    home.run("memory", "forget", "cat")
    assert home.lines("memory", "list") == []
