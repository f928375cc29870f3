"""What a search of conversations and of memory finds, on both databases."""

from contextlib import closing

from sqlalchemy import insert

from lodger.core.messages import AssistantMessage, UserMessage
from lodger.core.record import TurnRecord
from lodger.core.text import to_json
from lodger.service.naming import rename
from lodger.store.store import database_for
from lodger.store.tables import records
from tests.store.test_formats import move_in
from tests.support.cluster import open_store
from tests.support.home import say

WORDS = "running weddings batteries exceeded stopped holidays player hoping Zürich машинами 48213"


def write(store, session, texts):
    with store.transaction():
        store.conversations.ensure(session, session)
        store.conversations.append(session, 0, [UserMessage(text) for text in texts])


def test_a_word_is_found_at_every_keystroke(any_home):
    with open_store(any_home) as store:
        for word in WORDS.split():
            write(store, word, [f"About {word}, then."])
            store.facts.add(f"About {word}")
        for word in WORDS.split():
            for typed in (word[:length] for length in range(2, len(word) + 1)):
                assert (word,) in [hit.words for hit in store.search.messages(typed)], typed
                assert f"About {word}" in [fact.text for fact in store.facts.search(typed)], typed
        assert [hit.session_id for hit in store.search.messages("abo runni")] == ["running"]
        assert store.facts.search("about runni")[0].text == "About running"
        assert store.search.messages("runway") == store.facts.search("runway") == []


def test_a_whole_word_comes_before_one_that_only_begins_so(any_home):
    with open_store(any_home) as store:
        write(store, "pet", ["the cat"])
        write(store, "shop", ["the catalogue"])
        assert [hit.session_id for hit in store.search.messages("cat")] == ["pet", "shop"]


def test_no_conversation_hides_behind_another(any_home):
    with open_store(any_home) as store:
        write(store, "old", [f"boiler {number}" for number in range(3)])
        write(store, "gap", ["nothing"] * 600)
        write(store, "loud", [f"boiler {number}" for number in range(700)])
        for typed in ("boiler", "boil"):
            hits = store.search.messages(typed, 5)
            assert [hit.session_id for hit in hits] == ["loud"] * 4 + ["old"]
            groups = store.search.conversations(typed)
            assert [(g.session_id, len(g.hits), g.more) for g in groups] == [
                ("loud", 3, True),
                ("old", 3, False),
            ]
            assert len(store.search.messages(typed, 50, "old")) == 3
        assert [group.session_id for group in store.search.conversations("boiler", 1)] == ["loud"]


def test_the_runs_of_a_job_come_after_the_conversations(any_home):
    with open_store(any_home) as store:
        write(store, "old", ["the backup drive"])
        for run in range(5):
            store.conversations.ensure(f"job-{run}", "", "job")
            write(store, f"job-{run}", ["the backup ran"])
        assert [hit.session_id for hit in store.search.messages("backu", 2)] == ["old", "job-4"]


def test_the_last_conversation_listed_has_its_older_hits_too(any_home):
    with open_store(any_home) as store:
        write(store, "long", ["boiler, at first"])
        write(store, "loud", ["boiler"] * 600)
        store.conversations.append("long", 1, [AssistantMessage("boiler, at last")])
        [group] = store.search.conversations("boiler", 1)
        assert [hit.snippet for hit in group.hits] == ["boiler, at last", "boiler, at first"]


async def test_notices_and_titles_are_found_but_never_reach_the_model(any_home, model):
    async with any_home.running() as app:
        store, search = app.store, app.store.search
        turn = await say(app, "Good morning", "home")
        notice = app.service.notify("home", "", "Reminder: descale the kettle", trusted=False)
        rename(store, "home", "Pantry")
        rename(store, "home", "Scullery")
        await say(app, "And now?", "home")

        [hit] = search.messages("descal")
        assert (hit.role, hit.ts, hit.untrusted) == ("notice", notice.ts, True)
        assert [hit.role for hit in search.messages("sculle")] == ["title"]
        assert [hit.turn_id for hit in search.messages("morning")] == [turn.turn_id]
        assert search.messages("pantry") == search.for_model("kettle scullery") == []
        assert "kettle" not in model.requests[-1].text
        store.conversations.delete("home")
        assert search.messages("kettle") == search.messages("scullery") == []


def test_an_upgrade_gives_old_hits_their_turns_and_finds_old_notices(any_home):
    move_in(any_home, 4)
    then = "2026-01-02T03:04:05.678+00:00"
    notice = TurnRecord(then, "keys", "ok", "", 0, "", "Reminder: descale", "")
    cancelled = TurnRecord(then, "keys", "aborted", "", 0, "Marzipan", "Stopped", "", turn_id=99)
    with closing(database_for(any_home.settings)) as old:
        for each in (notice, cancelled):
            row = {"session_id": "keys", "turn_id": each.turn_id, "body": to_json(each)}
            old.run(insert(records), row)
    with open_store(any_home) as store:
        record = store.records.last(5, "keys")[0]
        assert [(hit.role, hit.ts) for hit in store.search.messages("descal")] == [("notice", then)]
        assert [hit.turn_id for hit in store.search.messages("marzip")] == [99]
        assert {hit.turn_id for hit in store.search.messages("spar", 20, "keys")} == {
            record.turn_id
        }
        assert not store.db.rows("SELECT 1 FROM messages WHERE turn_id = 0 AND position >= 0")


def test_a_message_of_very_many_words_is_stored_and_found_by_its_last(any_home):
    with open_store(any_home) as store:
        write(store, "huge", [" ".join(f"слово{number}" for number in range(90_000))])
        for typed in ("слов", "слово89999"):
            assert [hit.session_id for hit in store.search.messages(typed)] == ["huge"]
