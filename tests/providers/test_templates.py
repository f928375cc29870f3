"""What a local server's chat template does to a model, and what lodger does about it."""

import json

import pytest

from lodger.core.errors import ModelError
from lodger.core.messages import AssistantMessage
from lodger.providers.factory import MemoryState
from tests.providers.gguf_files import gguf
from tests.providers.helpers import asking, hear
from tests.support.model_server import Say, call


@pytest.fixture
def ollama(model, tmp_path):
    """Makes the server an Ollama that has no template for this file. Returns what it is asked."""

    def ollama(data, **shown):
        (blob := tmp_path / "blob").write_bytes(data)
        bare = {"template": "{{ .Prompt }}", "modelfile": f"# Made.\nFROM {blob}\n"}
        asked, reply = [], Say(body={"response": "Hello.", "done": True})
        model.routes["/api/show"] = lambda _: Say(body=bare | shown)
        model.routes["/api/generate"] = lambda body: asked.append(body) or reply
        return asked

    return ollama


@pytest.mark.parametrize(("adds_first", "first"), [(False, "<s>"), (True, "")])
async def test_a_model_gets_its_own_template_where_ollama_has_none(
    connect, ollama, adds_first, first
):
    asked = ollama(gguf(add_bos_token=adds_first))
    built = await connect("ollama")
    heard = await hear(built, asking("{{ 1 }}").followed_by(AssistantMessage("Well,")))
    assert (heard.text, asked[0]["raw"], (await built.info()).tools) == ("Hello.", True, False)
    assert (
        asked[0]["prompt"]
        == f"{first}<system>Be brief.</s><user>{{{{ 1 }}}}</s><assistant><calm>Well,"
    )


async def test_a_template_without_a_system_role_still_gets_the_prompt(connect, ollama):
    refusing = "{{ raise_exception('no system') if messages[0].role == 'system' }}"
    asked = ollama(gguf(refusing + "{% for m in messages %}[{{ m.content }}]{% endfor %}"))
    await hear(await connect("ollama"))
    assert asked[0]["prompt"] == "[Be brief.\n\nhi]"


@pytest.mark.parametrize(
    ("data", "shown", "cause"),
    [
        (gguf(""), {}, "no chat template"),
        (gguf(), {"modelfile": "FROM /not/on/this/machine"}, "local/PATH.gguf"),
        (gguf()[:-40], {}, "not a whole GGUF"),
        (gguf("{% if"), {}, "template fails"),
        (gguf("{{ messages.__class__.__mro__ }}"), {}, "template fails"),
    ],
    ids=["none", "elsewhere", "cut", "broken", "unsafe"],
)
async def test_a_model_is_never_run_without_roles(connect, model, ollama, data, shown, cause):
    asked = ollama(data, **shown)
    with pytest.raises(ModelError, match=cause):
        await hear(await connect("ollama"))
    assert asked + model.requests == []


@pytest.mark.parametrize(("version", "modelfile"), [("0.30.1", ""), ("0.24.0", "\nRENDERER qwen")])
async def test_an_ollama_that_knows_the_template_is_left_to_it(
    connect, model, ollama, version, modelfile
):
    ollama(gguf(), modelfile=modelfile)
    model.routes["/api/version"] = lambda _: Say(body={"version": version})
    await hear(await connect("ollama"))
    assert len(model.requests) == 1


def served_by(model, owner):
    row = {"id": "scripted", "owned_by": owner, "meta": {"n_params": 8 * 10**9}}
    model.routes["/v1/models"] = lambda _: Say(body={"data": [row]})


def rendering(shows_calls=True, explains_beside_system=True):
    def render(body):
        messages, tools = body["messages"], body.get("tools", "")
        explains = tools and (explains_beside_system or messages[0]["role"] != "system")
        how = "To use a tool, respond only with a JSON list of calls." if explains else ""
        shown = messages if shows_calls else [message["content"] for message in messages]
        return Say(body={"prompt": how + json.dumps([tools, shown])})

    return render


@pytest.mark.parametrize("flaw", [{}, {"shows_calls": False}, {"explains_beside_system": False}])
async def test_the_template_decides_the_mode_whatever_the_server_says(connect, model, flaw):
    served_by(model, "llamacpp")
    props = {"default_generation_settings": {"n_ctx": 8192}}
    model.routes["/props"] = lambda _: Say(
        body=props | {"chat_template_caps": {"supports_tools": True}}
    )
    model.routes["/apply-template"] = rendering(**flaw)
    assert ((await (await connect()).info()).tools, model.requests) == (not flaw, [])


async def test_an_ollama_template_that_hides_calls_is_guided(connect, model):
    model.routes["/api/show"] = lambda _: Say(body={"template": "{{ .Tools }}{{ .Content }}"})
    assert not (await (await connect("ollama")).info()).tools


LOOKING = call("look_in_locker", locker=7)


@pytest.mark.parametrize(
    ("script", "native"), [([LOOKING, "A hat."], True), ([LOOKING], False), (["No idea."], False)]
)
async def test_a_server_that_shows_no_template_is_tried_once(connect, model, script, native):
    served_by(model, "vllm")
    model.play(script)
    state = MemoryState()
    assert (await (await connect(state=state)).info()).tools == native
    model.requests.clear()
    assert ((await (await connect(state=state)).info()).tools, model.requests) == (native, [])


@pytest.mark.parametrize("think", [None, True])
@pytest.mark.parametrize("owner", ["llamacpp", "vllm", "organization_owner", "ollama"])
async def test_a_local_server_thinks_only_if_asked(connect, model, owner, think):
    served_by(model, owner)
    wire = "ollama" if owner == "ollama" else "openai"
    model.capabilities = ["tools", "thinking"]
    await hear(await connect(wire, think=think, tool_mode="native"))
    body = model.requests[-1].body
    said = body.get("chat_template_kwargs", {}).get("enable_thinking", body.get("think"))
    assert {"none": False, "medium": True}.get(body.get("reasoning_effort"), said) is bool(think)
