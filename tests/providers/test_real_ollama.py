"""A real Ollama and a real, tiny model, installed as for a newcomer. It downloads 800 MB.

It runs in CI, and elsewhere with REAL_MODEL=1.
"""

import asyncio
import os

import pytest

from lodger.core.messages import AssistantMessage
from lodger.core.model import Sampling
from lodger.providers.local.runtime import Runtime
from tests.providers.helpers import asking, hear, opened
from tests.support.home import Home

MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
SKILL = """---
name: rhyme
description: Find a rhyme.
metadata:
  kind: prompt
---
Answer with one word that rhymes with the given word.
"""


@pytest.fixture
def newcomer(tmp_path):
    network = {
        n: v
        for n, v in os.environ.items()
        if n.upper().startswith("HF_") or n.upper().endswith("_PROXY")
    }
    home = Home(tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache"), **network)
    home.set(model=MODEL, temperature=0)
    yield home
    Runtime(home.env).stop()


async def continue_counting(home):
    request = asking("Count.", sampling=Sampling(max_tokens=2, top_logprobs=3))
    async with opened(home.path, home.env) as model:
        return (await hear(model, request.followed_by(AssistantMessage("1, 2, 3, 4, 5,")))).reply


@pytest.mark.skipif(not (os.environ.get("CI") or os.environ.get("REAL_MODEL")), reason=__doc__)
@pytest.mark.timeout(1200)
def test_a_turn_and_a_prompt_skill_load_the_model_once(newcomer):
    newcomer.write("../skills/rhyme/SKILL.md", SKILL)
    [turn] = newcomer.lines("ask", "--session", "real", "Hello! How are you?")
    [skill] = newcomer.lines("ask", "--session", "real", "/rhyme cat")
    for record in (turn, skill):
        assert (record["status"], record["model"]) == ("ok", MODEL), record
        assert record["response"].strip()
        assert record["usage"]["outputTokens"] > 0
    assert [(call["name"], call["status"]) for call in skill["toolCalls"]] == [
        ("dispatch_skill", "ok")
    ]

    continued = asyncio.run(continue_counting(newcomer))
    assert (continued.text, len(continued.logprobs[0])) == (" 6", 3)

    log = Runtime(newcomer.env).log.read_text()
    assert log.count("Operation:commit") == 1, "each load commits the model to memory once"
