import random

import pytest

from lodger.recovery.gate import MAX_STREAMED
from lodger.recovery.literals import MAX_DEPTH, MAX_TOKENS
from tests.recovery.properties import CHECKS
from tests.recovery.spellings import MARKED, trap
from tests.recovery.steps import native, step


@pytest.mark.parametrize("check", CHECKS)
def test_property_holds(check):
    for seed in range(300):
        try:
            check(random.Random(seed))
        except Exception as error:
            raise AssertionError(f"{check.__name__} fails with seed {seed}") from error


def test_arguments_nested_past_the_limit_are_corrected():
    def nested(depth):
        return native("tag_photo", '{"tags": ' + "[" * depth + "]" * depth + "}")

    assert step(nested(MAX_DEPTH)).calls
    assert step(nested(MAX_DEPTH + 1), "Sorry.").recoveries == ["call_correction"]


def test_nothing_runs_from_past_the_parsers_budget():
    filler = '{"args": 1}\n' * (MAX_TOKENS // 4)
    assert step(filler + trap(MARKED[0]), chunks=10**6).calls == []


def test_a_reply_past_the_streaming_limit_still_arrives_whole():
    text = "word " * (MAX_STREAMED // 5 + 1000) + "end"
    result = step(text, chunks=1000)
    assert result.ever_shown == text
    assert len(result.events[-1].text) > 1000
