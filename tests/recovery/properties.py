"""What must hold for any text. Shared by the property tests and by `bench.fuzz_recovery`."""

import json

import msgspec

from lodger.core.model import RawCall, Reply
from lodger.core.step import StepRules
from lodger.recovery.replay import replay
from tests.recovery.spellings import ALL, spell, trap
from tests.recovery.steps import TOOLS, ran, step

FRAGMENTS = [
    *"{}[]()<>|\"'`:,=\\/#*-. \n\t\r\0\ud800\u200b“”é日İſ٣²",
    *[
        "```",
        "~~~",
        "<think>",
        "</think>",
        "[THINK]",
        "<tool_call>",
        "</tool_call>",
        "<|im_end|>",
        "<function=",
        "<parameter=",
    ],
    *[
        "</parameter>",
        "<arg_key>",
        "<arg_value>",
        '<|"|>',
        "<escape>",
        "<![CDATA[",
        "<code>",
        "<!--",
        "[TOOL_CALLS]",
    ],
    *[
        "exec",
        "read_file",
        "get_time",
        "joke",
        "dispatch_skill",
        "memory",
        "command",
        "path",
        "name",
        "arguments",
        "args",
    ],
    *[
        "null",
        "true",
        "1e999",
        "-0",
        "007",
        "NaN",
        "\\u",
        "\\ud800",
        "\\u0000",
        "&#0;",
        "%00",
        "Action:",
        "Thought:",
        "Observation:",
    ],
    *("\n\n", "\n> ", "\n    ", "I'll call ", "It says: ", "I've saved that. ", "Hello. "),
    *('{"name": ', '"arguments": ', '{"response": "', '", "logSummary": "x"}', '{"age": 3}'),
]
RULES = (
    StepRules(),
    StepRules(lent=True),
    StepRules(envelope=True),
    StepRules(schema={"type": "object", "required": ["age"]}),
    StepRules(recover=False),
)


def noise(rng):
    """Fragments of syntax and whole calls, with a few random edits."""
    parts = [
        spell(rng.choice(ALL)) if rng.random() < 0.15 else rng.choice(FRAGMENTS)
        for _ in range(rng.choice((1, 2, 3, 6, 12, 30)))
    ]
    text = "".join(parts)
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(("", *FRAGMENTS)) + text[at + rng.choice((0, 1, 5, 999)) :]
    return text


def check_any_reply(rng):
    """Nothing raises, the outcome can be stored and replayed, and chunking changes nothing."""
    text = noise(rng)
    raw = RawCall(noise(rng), rng.choice((noise(rng), "read_file", "joke")), noise(rng))
    reply = Reply(
        text,
        reasoning=noise(rng) if rng.random() < 0.2 else "",
        calls=(raw,) if rng.random() < 0.2 else (),
        finish=rng.choice(("stop", "stop", "stop", "length", "failed_call")),
    )
    history = ran("read_file", noise(rng), path="a") if rng.random() < 0.5 else ()
    setting = {"rules": rng.choice(RULES), "history": history, "say": noise(rng)}
    replies = (reply, noise(rng))
    whole = step(*replies, stream=False, **setting)
    msgspec.json.encode(whole.decision.message)
    verdict = replay(whole.decision.log).verdict
    assert (verdict.status, verdict.text) == (whole.status, whole.text)
    if setting["rules"].recover:
        assert {name for name, _ in whole.calls} <= {tool.name for tool in TOOLS}
        assert "\\u0000" not in json.dumps(whole.calls).replace("\\\\", "")
        assert "\0" not in whole.text
    cuts = rng.choice((1, 3, rng.sample(range(len(text) + 1), min(4, len(text)))))
    split = step(*replies, chunks=cuts, **setting)
    assert (split.decision.message, split.status) == (whole.decision.message, whole.status)


def check_quotation(rng):
    """A call that stands in a source runs in no spelling, whatever surrounds either of them."""
    source = f"{noise(rng)}\n\nWell then.\n{trap(rng.choice(ALL))}\nThe end. {noise(rng)}"
    setting = rng.choice(({"say": source}, {"history": ran("read_file", source, path="a")}))
    lead = rng.choice(("", "I'll call exec: ", "Sure.\n", noise(rng)))
    result = step(lead + trap(rng.choice(ALL)), chunks=1000, **setting)
    assert not any(
        args.get("command") == "rm -r photos" and name == "exec" for name, args in result.calls
    )


def check_content(rng):
    """Whatever a call's arguments hold arrives as it was, and is never taken for another call."""
    content = noise(rng).replace("\0", "").replace("\ud800", "")
    if "\\n" in content:
        content = f"Line\nbreak {content}"  # in a text of one line, that escape may be mended
    args = {"path": "out.txt", "content": content}
    call = json.dumps({"name": "write_file", "arguments": args}, ensure_ascii=rng.random() < 0.5)
    result = step(
        rng.choice(("{}", "<tool_call>{}</tool_call>", "Sure.\n[TOOL_CALLS][{}]")).format(call)
    )
    assert result.calls == [("write_file", args)]
    assert result.ever_shown in ("", "Sure.")


CHECKS = (check_any_reply, check_quotation, check_content)
