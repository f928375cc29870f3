"""The models' health, and `/model`, against servers that list their models in different ways."""

import os
import signal
import socket

import pytest

from lodger.app import App
from lodger.core.turn import Submission
from lodger.providers.local.llama import LlamaServer
from lodger.service.commands import dispatch
from lodger.service.model_choice import models_on_offer
from tests.providers.conftest import install
from tests.support.model_server import Say

LLAMA = {"id": "qwen.gguf", "owned_by": "llamacpp"}


def lists(model, *rows):
    model.routes["/v1/models"] = lambda _: Say(body={"data": list(rows)})


async def health(home):
    async with App(home.settings) as app:
        while (found := (await app.monitor.health())[0]).state == "checking":
            pass
        return found


async def choose(home, words):
    """The answer, and the conversation's model afterwards."""
    async with App(home.settings) as app:
        record = await dispatch(app.service, Submission("s", f"/model {words}"))
        found = app.store.conversations.find("s")
        return record.response, found.model if found else ""


@pytest.mark.parametrize("wire", ["openai", "ollama", "anthropic", "openrouter"])
async def test_each_fault_has_its_cause_and_fix_and_costs_no_request(home, model, dead_url, wire):
    model.key = "the-right-key-01"
    home.env |= model.env(wire)
    assert (await health(home)).state == "ok"
    home.set(model=f"{wire}/absent")
    found = await health(home)
    assert found.state == "missing"
    assert "does not list absent" in found.note
    assert "lodger setup" in found.note
    home.set(api_key="the-wrong-key-02")
    found = await health(home)
    assert found.state == "refused"
    assert "LODGER_API_KEY" in found.note
    assert "the-wrong-key" not in found.note
    home.set(base_url=dead_url)
    found = await health(home)
    assert found.state == "down"
    assert "LODGER_BASE_URL" in found.note
    assert set(model.paths) <= {"/v1/models", "/api/tags", "/v1/key"}


async def test_a_hanging_server_holds_no_status_up_and_then_counts_as_down(home):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        home.set(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        async with App(home.settings) as app:
            assert (await app.monitor.health())[0].state in ("checking", "down")
        assert "no answer" in (await health(home)).note


@pytest.mark.parametrize(("wire", "path"), [("openrouter", "/v1/key"), ("openai", "/props")])
async def test_a_public_list_is_no_proof_of_the_key(home, model, wire, path):
    home.env |= model.env(wire)
    lists(model, LLAMA)
    model.routes[path] = lambda _: Say(status=401, body={"error": {"message": "no"}})
    assert (await health(home)).state == "refused"


@pytest.mark.parametrize(
    ("status", "said", "state"),
    [(404, "no route", "unknown"), (503, "Loading model", "loading"), (502, "bad", "down")],
)
async def test_a_server_without_a_list(home, model, status, said, state):
    model.routes["/v1/models"] = lambda _: Say(status=status, body={"error": {"message": said}})
    assert (await health(home)).state == state


@pytest.mark.parametrize(
    ("wire", "name", "listed"),
    [
        ("ollama", "Qwen3", "qwen3:latest"),
        ("anthropic", "claude-haiku-4-5", "claude-haiku-4-5-20251001"),
        ("openrouter", "a/b:nitro", "a/b"),
    ],
)
async def test_another_spelling_of_a_listed_model_is_found(home, model, wire, name, listed):
    model.models = [listed]
    home.env |= model.env(wire, name)
    assert (await health(home)).state == "ok"


async def test_a_managed_model_is_looked_for_but_not_started(bare, tmp_path):
    bare.set(model="local/qwen3:1.7b")
    assert "not downloaded" in (await health(bare)).note
    manifest = bare.runtime.models / "manifests/registry.ollama.ai/library/qwen3/1.7b"
    manifest.parent.mkdir(parents=True)
    manifest.touch()
    assert (await health(bare)).state == "idle"
    assert bare.runtime.url() is None
    install(tmp_path, "llama-server", "fake_llama")
    bare.set(model=f"local/{tmp_path}/a.gguf")
    assert (await health(bare)).state == "missing"
    (tmp_path / "a.gguf").touch()
    assert (await health(bare)).state == "idle"
    llama = LlamaServer(bare.settings, tmp_path / "a.gguf")
    pid = llama.start().pid
    try:
        assert (await health(bare)).state == "ok"
        os.kill(pid, signal.SIGSTOP)
        assert "lodger stop" in (await health(bare)).note
    finally:
        os.kill(pid, signal.SIGCONT)
        llama.process.stop()


async def test_a_made_up_name_is_refused_with_near_ones(home):
    said, chosen = await choose(home, "openai/spair")
    assert "Did you mean `openai/spare`?" in said
    assert not chosen
    assert "`openai/spare`?" in (await choose(home, "spair"))[0]
    assert (await choose(home, "spare"))[1] == "openai/spare"
    assert (await choose(home, "openai/hidden anyway"))[1] == "openai/hidden"
    assert (await choose(home, "default"))[1] == ""
    assert "`openai/spare`" in (await choose(home, ""))[0]


async def test_a_provider_that_is_not_set_up_is_refused(home, dead_url):
    home.env["OLLAMA_HOST"] = dead_url
    said, chosen = await choose(home, "ollama/qwen3")
    assert "ollama serve" in said
    assert not chosen
    home.env["GROQ_API_KEY"], home.env["GROQ_BASE_URL"] = "gsk_0123456789", dead_url
    async with App(home.settings) as app:
        offers = {each.name: each for each in await models_on_offer(app.agent)}
    assert offers["openai"].models == ["openai/scripted", "openai/spare"]
    assert not offers["groq"].models
    assert "Can't reach" in offers["groq"].note


async def test_a_name_that_cannot_be_checked_is_taken_with_a_caveat(home, model):
    model.routes["/v1/models"] = lambda _: Say(status=404, body="no")
    said, chosen = await choose(home, "openai/other")
    assert "could not check" in said
    assert chosen == "openai/other"


async def test_llama_server_has_one_model_unless_it_is_a_router(home, model):
    lists(model, LLAMA)
    assert (await health(home)).state == "ok"
    said, chosen = await choose(home, "openai/gpt-9")
    assert "runs one model, qwen.gguf" in said
    assert not chosen
    lists(model, LLAMA | {"status": {"value": "unloaded"}})
    assert (await health(home)).state == "missing"


async def test_a_fallback_that_the_provider_lacks_is_not_offered(home):
    home.set(fallback_model="openai/withdrawn")
    async with App(home.settings) as app:
        [offer] = await models_on_offer(app.agent)
    assert offer.models == ["openai/scripted", "openai/spare"]
