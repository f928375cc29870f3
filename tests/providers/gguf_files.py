"""GGUF files that hold facts and no weights."""

import struct

TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}<{{ m.role }}>{% generation %}{{ m.content }}"
    "{% endgeneration %}{{ eos_token }}{% endfor %}"
    "<assistant>{{ '' if enable_thinking else '<calm>' }}"
)


def _text(text):
    return struct.pack("<Q", len(text.encode())) + text.encode()


def _value(value):
    if isinstance(value, str):
        return struct.pack("<I", 8) + _text(value)
    if isinstance(value, list):
        return struct.pack("<IIQ", 9, 8, len(value)) + b"".join(map(_text, value))
    return struct.pack("<I?", 7, value) if isinstance(value, bool) else struct.pack("<II", 4, value)


def gguf(template=TEMPLATE, **more):
    tokenizer = {"tokens": ["<s>", "</s>"], "bos_token_id": 0, "eos_token_id": 1, **more}
    facts = {f"tokenizer.ggml.{name}": value for name, value in tokenizer.items()}
    facts |= {"tokenizer.chat_template": template} if template else {}
    pairs = b"".join(_text(name) + _value(value) for name, value in facts.items())
    return b"GGUF" + struct.pack("<IQQ", 3, 0, len(facts)) + pairs
