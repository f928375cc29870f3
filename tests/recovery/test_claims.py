"""A claim to have done something is checked against what the tools did."""

import pytest

from lodger.core.messages import AssistantMessage, UserMessage
from tests.recovery.steps import native, ran, step

SAVED = ran("memory", action="save", text="The user's cat is called Miso")
EARLIER = (UserMessage("Remember that my cat is called Miso"), *SAVED, AssistantMessage("Saved."))
SCHEDULED = ran("schedule", action="add", when="at 9", task="water the plants")


@pytest.mark.parametrize(
    ("say", "reply", "context"),
    [
        ("Remember that I am vegan", "Got it, I'll remember that.", {}),
        ("Remember that I am vegan", "Noted!", {}),
        ("Can you remember that I am vegan?", "No problem, I've saved that.", {}),
        ("I am vegan", "I have saved that to my memory.", {}),
        ("I am vegan", "I have saved that to my memory.", {"before": EARLIER}),
        ("Remember that I am vegan", "I've saved it.", {"before": EARLIER}),
        (
            "Remember that I am vegan",
            "It has been saved.",
            {"history": ran("memory", action="search")},
        ),
        (
            "Remember that I am vegan",
            "I've noted it.",
            {"history": ran("memory", "no", "denied", action="save")},
        ),
        ("Remind me at 9 to stretch", "Sure, I'll remind you at 9.", {}),
        ("Remind me at 9 to stretch", "Reminder set for 9:00.", {"history": SAVED}),
        ("Remind me at 9 to stretch", "Your reminder has been scheduled.", {"before": SCHEDULED}),
        ("Remind me at 9 not to be late", "I'll remind you at 9 not to be late.", {}),
        ("Please schedule a backup every night", "I've scheduled it.", {}),
        ("Write milk to list.txt", "I've written it to list.txt.", {}),
        ("Save this in a file", "The file has been saved.", {}),
        ("Turn off the plants alarm", "I have turned off that alarm.", {"before": SCHEDULED}),
        ("Postpone my reminder by an hour", "It has been postponed.", {"before": SCHEDULED}),
        ("Forget my cat's name", "I have forgotten it.", {"before": EARLIER}),
        ("Erase old.log please", "old.log has been erased.", {}),
        ("Rename a.md to b.md", "I renamed it.", {}),
        ("Send me the file", "I've attached it.", {}),
        ("Set the port to 81 in a.ini", "I've changed the port in a.ini.", {}),
        ("Herätys kuudelta", "Scheduled reminder 4 (tomorrow at 06:00): herätys", {}),
        ("Muista tämä", '✅ Saved: "tämä"', {}),
        ("Lisää maito", 'Added "maito" to lista.txt.', {"history": ran("read_file", path="x")}),
        (
            "Und eins um zehn",
            "Scheduled reminder 1 (at 10:00): Tee",
            {"before": ran("schedule", "Scheduled reminder 1 (at 09:00): Brot", when="9")},
        ),
        ("And one at ten", "Scheduled reminder 2 (at 10:00): tea", {"history": SCHEDULED}),
    ],
)
def test_a_false_claim_is_nudged_and_then_corrected(say, reply, context):
    result = step(reply, say=say, **context)
    assert result.recoveries == ["claim_nudge", "claim_corrected"]
    assert reply not in result.text
    assert "no tool did it" in result.text
    assert step(reply, native("memory", {"action": "save"}), say=say, **context).calls


def test_the_rest_of_the_reply_survives_the_correction():
    result = step("Lentils are good. I've saved that.", say="Remember that I am vegan")
    assert result.text.startswith("Lentils are good.\n\nNothing was saved")


@pytest.mark.parametrize(
    ("say", "reply", "context"),
    [
        ("Remember that my cat is Miso", "I've saved that.", {"history": SAVED}),
        (
            "Remember to buy milk at 9",
            "I'll remember that, and remind you at 9.",
            {"history": SCHEDULED},
        ),
        ("Remind me at 9", "I've set a reminder.", {"history": SCHEDULED}),
        ("Save my note", "Saved.", {"history": ran("write_file", path="n", content="x")}),
        (
            "Save this in a.txt",
            "I've written it to a.txt.",
            {"history": ran("exec", command="tee a.txt")},
        ),
        ("Save the name of that file", "I've saved it.", {"history": SAVED}),
        ("Remember that my cat is called Miso", "I've saved that.", {"before": EARLIER}),
        ("Remember her name, please", "I already saved it.", {"before": EARLIER}),
        ("Did you save it?", "Yes, I've saved it to memory.", {"before": EARLIER}),
        ("Thanks!", "You're welcome. I'll remind you at 9.", {"before": SCHEDULED}),
        ("Is my reminder on?", "Yes, I've set a reminder for 9.", {}),
        ("Do you remember my cat?", "I remember that she is Miso. It is stored in my memory.", {}),
        ("Remind me what my cat is called", "I've noted that she is Miso.", {}),
        (
            "Great",
            "I've saved that to memory.",
            {"before": (UserMessage("Summary", origin="lodger"),)},
        ),
        (
            "Remember that I am vegan",
            "I couldn't save that.",
            {"history": ran("memory", "no", "denied", action="save")},
        ),
        ("Remind me to stretch", "When should I remind you?", {}),
        ("Remind me to stretch", "Tell me a time and I'll remind you.", {}),
        ("Translate: ich habe es gespeichert", "I have saved it.", {}),
        ("Draft a mail to Bo", "Dear Bo, I've set a reminder for Monday.", {}),
        (
            "Delete the reminder in a.txt",
            "I've deleted it.",
            {"history": ran("edit_file", old="x")},
        ),
        ("Explain rm", "The file is removed for good.", {}),
        ("Write a commit message", "Deleted old.py.", {}),
        (
            "Remind me at 9",
            "Scheduled reminder 1 (at 09:00): tea",
            {"history": ran("schedule", "Scheduled reminder 1 (today at 09:00): tea", when="9")},
        ),
        ("Tell a story", "I saved the princess and scheduled a feast.", {}),
        ("Remember that I am vegan", "I've saved that.", {"tools": ()}),
    ],
)
def test_a_true_claim_or_a_plain_recall_is_never_denied(say, reply, context):
    result = step(reply, say=say, **context)
    assert (result.text, result.recoveries) == (reply, [])
