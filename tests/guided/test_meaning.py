"""The embedding model, and doing without it. The real one is a download of 480 MB."""

import os

import pytest

from lodger.config import Settings, load_settings
from lodger.meaning.meaning import FILES, Meaning
from tests.guided.scripts import guided
from tests.support.home import say

TEXTS = ["my husband is called Ivo", "the bins go out on Tuesday"]


def test_without_a_model_spelling_decides(home):
    meaning = Meaning(home.settings)
    assert (meaning.ready, meaning.is_missing) == (False, False)
    assert meaning.likeness("when are the bins collected?", TEXTS)[0] == 0
    assert meaning.likeness("when are the bins collected?", TEXTS)[1] > 0.2


def test_a_damaged_model_is_done_without(home, tmp_path, caplog):
    for name in FILES:
        (tmp_path / name).write_text("{}")
    home.set(embedding_model=tmp_path)
    assert Meaning(home.settings).likeness("bins", TEXTS)[1] > 0
    assert "Can't use the embedding model" in caplog.text


@pytest.mark.skipif(not (os.environ.get("CI") or os.environ.get("REAL_MODEL")), reason=__doc__)
@pytest.mark.timeout(1200)
async def test_the_real_model_finds_a_fact_and_a_file_in_other_words(home, model):
    del home.env["LODGER_EMBEDDING_MODEL"]
    meaning = Meaning(load_settings(home.env))
    assert meaning.name == Settings(home=home.path, workspace=home.workspace).embedding_model
    if meaning.is_missing:
        meaning.fetch()
    near, far = meaning.likeness("Wie heißt mein Ehemann?", TEXTS)
    assert near > 0.4 > 0.2 > far
    home.write("a.txt", "The automobile needs new brakes.")
    home.write("b.txt", "Knead the dough for ten minutes.")
    model.play(guided())
    async with home.running() as app:
        for text in TEXTS:
            app.store.facts.add(text)
        await say(app, "who's my spouse?", "a")
        assert "Facts: my husband is called Ivo]" in model.requests[0].last
        record = await say(app, "what's wrong with my car?", "b")
    assert [call.args for call in record.tool_calls] == [{"path": "a.txt"}]
