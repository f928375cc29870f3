"""A model's own chat template, for a server that would not apply it."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from lodger.core.errors import UsageError, missing_extra
from lodger.core.messages import Json
from lodger.core.record import headline
from lodger.providers.gguf import read_facts

# Marks what a model is trained to write; it changes nothing in the text.
_GENERATION = re.compile(r"(\{%-?\s*)(end)?generation(\s*-?%\})")
_SOURCE = "tokenizer.chat_template"
_ENDS = ("bos", "eos")


class ChatTemplate:
    def __init__(self, source: str, first_token: str, last_token: str) -> None:
        if find_spec("jinja2") is None:
            raise missing_extra("A model's own chat template", "local")
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        # A template is a stranger's code. These settings are the ones that it was written for.
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = lambda value, indent=None, **_: json.dumps(
            value, ensure_ascii=False, indent=indent
        )
        source = _GENERATION.sub(lambda m: f"{m[1]}{'endif' if m[2] else 'if true'}{m[3]}", source)
        self._compiled = lru_cache(maxsize=1)(lambda: jinja.from_string(source))
        self._tokens = {"bos_token": first_token, "eos_token": last_token}

    def render(self, messages: Sequence[Json], think: bool) -> str:
        """A last message of the assistant's stays open, to be continued."""
        turns, begun = _alternating(messages), ""
        if turns[-1]["role"] == "assistant":
            begun = turns.pop()["content"]
        errors = []
        for attempt in (turns, _without_system(turns)):
            try:
                return self._fill(attempt, think) + begun
            except Exception as error:  # a template can fail in any way that Python can
                errors.append(headline(str(error), 200))
        raise UsageError(f"The model's chat template fails ({errors[0]}). Choose another model.")

    def _fill(self, messages: list[Json], think: bool) -> str:
        return self._compiled().render(
            messages=messages,
            add_generation_prompt=True,
            enable_thinking=think,
            thinking=think,
            strftime_now=datetime.now().astimezone().strftime,
            raise_exception=_refuse,
            **self._tokens,
        )


def check_chat_model(file: Path) -> Json:
    """Returns the file's facts."""
    facts = read_facts(file)
    if not str(facts.get(_SOURCE, "")).strip():
        raise UsageError(
            "The model has no chat template, so it would get no roles and no system prompt. "
            "Choose one that is made for chat; its name usually says Instruct."
        )
    return facts


def template_of(file: Path) -> ChatTemplate:
    facts = check_chat_model(file)
    vocabulary = dict(enumerate(facts.get("tokenizer.ggml.tokens") or ()))
    first, last = (vocabulary.get(facts.get(f"tokenizer.ggml.{e}_token_id", -1)) for e in _ENDS)
    # Unless the file says not to, the server puts the first token there itself.
    usually_added = facts.get("tokenizer.ggml.model") == "llama" or (
        facts.get("tokenizer.ggml.pre") in ("llama3", "llama-bpe", "tekken")
    )
    is_added = facts.get("tokenizer.ggml.add_bos_token", usually_added)
    return ChatTemplate(str(facts[_SOURCE]), "" if is_added else first or "", last or "")


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)


def _alternating(messages: Sequence[Json]) -> list[Json]:
    """Some templates refuse two turns in a row of one speaker."""
    turns: list[Json] = []
    for message in messages:
        role = "user" if message["role"] == "tool" else message["role"]
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += f"\n\n{message['content']}"
        else:
            turns.append({"role": role, "content": message["content"]})
    return turns


def _without_system(turns: list[Json]) -> list[Json]:
    """Some templates have no such role, so its text leads the first message."""
    return _alternating([t | {"role": "user"} if t["role"] == "system" else t for t in turns])
