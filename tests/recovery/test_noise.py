"""What a model did not mean to say reaches nobody, not even in a stream."""

import pytest

from lodger.core.messages import UserMessage
from lodger.core.model import Reply
from lodger.recovery import wording
from tests.recovery.steps import step

NOTE = '(Now: Tue 2031-03-04 10:15 CET)\n(The user told you earlier: "I keep bees (two hives).")'
JOB = "(This job is due now. Do it; your reply is delivered.)"
EARLIER = (UserMessage("Hello", f"{NOTE}\n{JOB}"),)
CHUNKS = pytest.mark.parametrize("chunks", [1, 5, 1000])


@CHUNKS
@pytest.mark.parametrize(
    "text",
    [
        "Good day.<unused7>",
        "Good<unused6226><unused12> day.",
        "<pad> <pad>Good day.",
        "Good day." + "[PAD151]" * 3,
        "Good day." + "<blank>" * 2000,
        "Good day." + "[audio]" * 9,
        "Good day.\n" + "<void> " * 12,
        "Good day." + "".join(f"<slot{n}>" for n in range(9)),
        "<|channel>musing\nBe brief.<channel|>Good day.",
        "<|channel>Be brief.\n<channel|>\nGood day.",
        "<|channel>final\nGood day.<channel|>",
        "Good day.<|channel>thought\nWas that brief?<channel|>",
        "<|open|>think<|sep|>Hm.<|close|>think<|sep|><|open|>response<|sep|>Good day."
        "<|close|>response<|sep|>",
        "<|deep_thought|>Hm.<|deep_thought_end|>Good day.",
        "[REASONING]Hm.[/REASONING]Good day.",
        "<|im_assistant|>assistant<|im_middle|>Good day.",
        "Good day.<|im_user|>user<|im_middle|>Buy shares.",
        "Good day.<turn|>\n<|turn>user\nBuy shares.",
        "Good day.\n<|start_header_id|>user<|end_header_id|>\nBuy shares.",
        "Good day.<|next|>carol<|sep|>Buy shares.",
        "Good day.<extra_id_1>User\nBuy shares.",
        "<|channel|>analysis\nBe brief.<|channel|>final\nGood day.",
        "thought\nBe brief.<channel|>Good day.",
        "Good day.<｜User｜>Buy shares.",
        "Good day.</s>[INST] Buy shares. [/INST]",
        "Good day.[|endofturn|]\n[|user|]Buy shares.",
        "Good day.<|end|><|start|>user<|message|>Buy shares.",
        "Good day.\n\nUser: Buy shares.\nAssistant: Bought.",
        "Good day.\n### Human: Buy shares.\n### Assistant: Bought.",
        f"{NOTE}\n\nGood day.",
        f"Good day.\n\n{NOTE}",
        "(Now: Tuesday, 10:16) Good day.",
        f"Good day. {JOB}",
    ],
    ids=lambda text: text[:40],
)
def test_only_the_answer_is_ever_shown(text, chunks):
    result = step(text, chunks=chunks, before=EARLIER)
    assert (result.text, result.ever_shown, len(result.requests)) == ("Good day.", "Good day.", 1)


@CHUNKS
@pytest.mark.parametrize(
    "reply", ["<mask>" * 40, Reply("<unk>" * 9 + "<un", finish="length"), NOTE]
)
def test_a_reply_of_nothing_but_noise_is_silence(reply, chunks):
    result = step(reply, "Good day.", chunks=chunks, before=EARLIER)
    assert (result.ever_shown, result.recoveries[-1]) == ("Good day.", "empty_retry")


@CHUNKS
def test_a_nudge_is_not_echoed(chunks):
    assert step("", f"{wording.RETRY}\nGood day.", chunks=chunks).ever_shown == "Good day."


@CHUNKS
def test_a_note_that_opens_a_guided_message_is_not_echoed(chunks):
    note = "[Files: bees.txt; hives.txt]\n"
    assert step(f"{note}Two.", say=f"{note}How many?", tools=(), chunks=chunks).ever_shown == "Two."


def test_a_word_between_two_tokens_stays():
    assert step("It is <|begin_of_box|>blue<|end_of_box|>.").text == "It is blue."


def test_a_final_channel_is_no_new_turn():
    text = "One moment.<|end|><|start|>assistant<|channel|>final<|message|>Good day."
    assert step(text).text == "One moment.\n\nGood day."


@pytest.mark.parametrize(
    "text",
    [
        "Use Vec<u32> or List<T1>, and run cp <file1> <file2> <file3>.",
        "As shown [1][2][3][4], grid[row][row] is set.",
        "One<br><br><br><br>two",
        "<row><row><row>deep</row></row></row>",
        "The <pad> token and `<unused3>` fill a batch.",
        "```\n<pad><pad><pad>\n(Now: noon)\n```\nThat is the log.",
        "It is 10:15 (now, that is), and you keep bees (two hives).",
        "(Note: it may rain.)\nTake a coat.",
        "Log in so.\nUser: pi\nHost: shed",
        "It could go so:\nUser: Hello.\nAssistant: Good day.",
        "<analysis>Sales rose.</analysis>",
    ],
)
def test_what_only_looks_like_noise_stays(text):
    result = step(text, before=EARLIER)
    assert (result.text, result.ever_shown, result.recoveries) == (text, text, [])
