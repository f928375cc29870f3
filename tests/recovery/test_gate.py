"""Prose streams at once; what might be a call waits until it proves innocent."""

import pytest

from lodger.agent.step import take_step
from lodger.core.events import Retract, Text
from lodger.core.model import Reply
from lodger.core.step import StepRules
from lodger.recovery.gate import StreamGate
from lodger.recovery.scene import Scene
from tests.recovery.spellings import MARKED, trap
from tests.recovery.steps import Script, request_of, split, step

TAGGED = trap(MARKED[0])


def let_through(text, size):
    gate = StreamGate(Scene(request := request_of(), StepRules()), request)
    return "".join(gate.feed(piece) for piece in split(text, size))


@pytest.mark.parametrize("size", [1, 4, 1000])
@pytest.mark.parametrize(
    "text",
    [
        "Hello",
        "日本語の文章",
        "See [the docs](https://example.org) and [1], where a < b holds",
        "Your memory (8 GB) is fine, and exec works well",
        "Sets like {1, 2} and {x} are fine",
        '{"name": "Ada", "born": 1815} is her record',
        "Steps:\n\n1. Boil\n2. **Stir** well",
        "<b>Bold</b> and <div>boxed</div> words",
        "```js\nconst user = {name: 'x', age};\nlet done",
        f"One looks so:\n```\n{TAGGED}\n```\nThat was everything",
        "The `<think>` tag hides thoughts",
    ],
)
def test_innocent_text_is_out_before_the_reply_ends(text, size):
    assert let_through(text, size) == text


@pytest.mark.parametrize("size", [1, 4, 1000])
def test_the_answer_streams_once_the_reasoning_is_over(size):
    assert let_through("<think>Hm, so.</think>\nHello world", size) == "Hello world"


def test_prose_before_a_call_is_retracted():
    result = step(f"Tidying up.\n{TAGGED}")
    assert result.ever_shown == "Tidying up."
    assert result.events[-1] == Retract()


def test_reasoning_whose_opening_tag_was_in_the_prompt_is_retracted():
    assert step("Hm, so.\n</think>\n\nHello.").on_screen == "Hello."


def test_no_event_is_an_empty_bubble():
    for replies in (["\n\n", "\n Hello. \n"], [TAGGED], ["<think>Hm.</think>\n\nHello."]):
        texts = [e.text for e in step(*replies, chunks=1).events if isinstance(e, Text)]
        assert all(texts)
        assert not texts or texts[0].strip()


@pytest.mark.parametrize(("lost", "retracts"), [("Hello th", 0), ("Good day", 1), ("<think>", 0)])
async def test_a_stream_that_starts_again_is_not_shown_twice(lost, retracts):
    class Flaky(Script):
        async def stream(self, request):
            for event in (
                Text(lost),
                Retract(),
                Text("Hello "),
                Text("there."),
                Reply("Hello there."),
            ):
                yield event

    events = []
    await take_step(Flaky([]), request_of(), StepRules(), events.append)
    assert events.count(Retract()) == retracts
    after = events[events.index(Retract()) + 1 :] if retracts else events
    assert "".join(event.text for event in after) == "Hello there."
