import asyncio

import pytest

from lodger.channels.append_only import AppendOnly
from lodger.core.events import Retract, Text

WAIT = None


@pytest.mark.parametrize(
    ("events", "printed"),
    [
        ([Text("Let me see."), Retract(), Text("Done.")], "Done."),
        ([Text("Let me see."), WAIT, Retract(), Text("Done.")], "Let me see.\n\nDone."),
        (
            [Text("Good mor"), WAIT, Retract(), Text("Good"), WAIT, Text(" morning.")],
            "Good morning.",
        ),
    ],
)
async def test_retracted_text_is_dropped_continued_or_set_apart(events, printed):
    parts = []
    output = AppendOnly(parts.append, grace=0)
    for event in events:
        await asyncio.sleep(0.01) if event is WAIT else output.feed(event)
    output.close()
    assert "".join(parts) == printed
