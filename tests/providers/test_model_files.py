"""GGUF files and repositories, on stand-ins for Ollama and llama-server."""

import json
import os
import signal

import pytest

from tests.providers.conftest import install
from tests.providers.gguf_files import gguf
from tests.support import eventually


@pytest.fixture
def file(bare, tmp_path):
    (path := tmp_path / "my model.GGUF").write_bytes(gguf())
    bare.set(model=f"local/{path}")
    return path


@pytest.fixture
def llama(bare, tmp_path):
    """Puts llama-server on the PATH. Returns a function that gives what it was asked since."""
    install(tmp_path, "llama-server", "fake_llama")
    notes = bare.runtime.folder / "llama" / "asked.jsonl"

    def asked():
        lines = notes.read_text().splitlines()
        notes.unlink()
        return list(map(json.loads, lines))

    yield asked
    bare.run("stop")


def kinds(notes):
    return [note["what"] for note in notes if note["what"] != "chat"]


def test_a_file_is_copied_into_ollama_once_and_again_when_it_changes(bare, file):
    def copies():
        done = bare.run("ask", "hi")
        assert done.stdout == "Hello from here.\n", done.stderr
        return done.stderr.count("Copying")

    assert [copies(), copies()] == [1, 0]
    file.write_bytes(gguf(pre="another"))
    assert (copies(), len(list(bare.runtime.models.glob("manifests/*")))) == (1, 1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(None, "Check the path"), (b"<html>", "not a whole"), (gguf(""), "Instruct")],
)
def test_a_file_that_is_no_chat_model_gives_one_message(bare, file, data, cause):
    file.unlink() if data is None else file.write_bytes(data)
    done = bare.run("ask", "hi")
    assert (done.returncode, cause in done.stderr, done.stderr.count("\n")) == (2, True, 1)


def test_a_path_in_the_settings_starts_from_the_home(bare):
    bare.write("../config.toml", 'model = "local/models/a.gguf"')
    assert bare.settings.model == f"local/{bare.path}/models/a.gguf"


@pytest.mark.parametrize(("quant", "taken"), [("", "m-Q4_K_M.gguf"), (":q8_0", "m-Q8_0.gguf")])
def test_a_repository_gives_one_gguf_file(bare, hub, llama, quant, taken):
    names = ("mmproj-Q8_0.gguf", "m-Q4_K_M.gguf", "m-UD-Q8_0_XL.gguf", "m-Q8_0.gguf")
    hub.files |= dict.fromkeys(names, gguf())
    bare.set(model=f"local/some/model{quant}")
    for _ in range(2):
        assert bare.run("ask", "hi").stdout == "Hello from llama.\n"
    assert (hub.fetched, os.path.basename(llama()[0]["flags"]["--model"])) == ([taken], taken)


def test_a_missing_quantisation_lists_those_there_are(bare, hub):
    hub.files["m-Q4_0.gguf"] = gguf()
    bare.set(model="local/some/model:Q6_K")
    assert "It has: m-Q4_0.gguf" in bare.run("ask", "hi").stderr


def test_a_name_that_only_ollamas_registry_has_still_works(bare):
    bare.set(model="local/nobody/model:q4_K_M")
    assert bare.run("ask", "hi").stdout == "Hello from here.\n"


@pytest.mark.parametrize("kind", ["Qwen3ForCausalLM", "MistralForCausalLM"])
def test_weights_that_ollama_cannot_convert_are_not_downloaded(bare, hub, kind):
    hub.files["config.json"] = json.dumps({"architectures": [kind]}).encode()
    bare.set(model="local/some/model")
    done = bare.run("ask", "hi")
    assert (done.returncode, kind in done.stderr, "model-GGUF" in done.stderr) == (2, True, True)
    assert hub.fetched == ["config.json"]


def test_llama_server_is_private_comes_back_and_stops_when_told(bare, file, llama):
    bare.env["OPENAI_API_KEY"] = "not-for-llama"
    assert bare.run("ask", "hi").stdout == "Hello from llama.\n"
    start = llama()[0]
    assert (start["flags"]["--host"], start["flags"]["--sleep-idle-seconds"]) == (
        "127.0.0.1",
        "1800",
    )
    assert ("LLAMA_API_KEY" in start["env"], "OPENAI_API_KEY" in start["env"]) == (True, False)
    os.kill(start["pid"], signal.SIGKILL)
    assert bare.run("ask", "hi").stdout == "Hello from llama.\n"
    pid = llama()[0]["pid"]
    assert "Stopped the model runtime" in bare.run("stop").stdout
    eventually(lambda: not os.path.exists(f"/proc/{pid}/fd/1"))


def test_the_prefix_is_read_once_and_holds_nothing_that_was_said(bare, file, llama):
    def turn():
        bare.run("ask", "my secret plan")
        return llama()

    first = turn()
    assert (kinds(first), "secret plan" in first[1]["text"]) == (["start", "primer", "save"], False)
    assert kinds(turn()) == []
    bare.run("stop")
    assert kinds(turn()) == ["start", "restore"]
    [saved] = bare.runtime.folder.glob("llama/prefixes/*.bin")
    (saved.parent / "asleep").touch()
    assert "restore" in kinds(turn())
    (saved.parent / "asleep").unlink()
    saved.write_text("cut short")
    bare.run("stop")
    assert kinds(turn()) == ["start", "primer", "save"]


def test_the_owner_may_prefer_ollama(bare, file, llama):
    bare.set(runtime="ollama")
    assert bare.run("ask", "hi").stdout == "Hello from here.\n"


@pytest.mark.parametrize(("cpu", "code"), [("SSE3 = 1 | AVX2 = 1", 0), ("OPENMP = 1", 1)])
def test_doctor_spots_a_build_without_vector_instructions(bare, file, llama, cpu, code):
    bare.env["FAKE_CPU"] = cpu
    done = bare.run("doctor", "--quick")
    assert (done.returncode, "vector instructions" in done.stdout) == (code, bool(code))


@pytest.mark.parametrize("moment", ["starting", "loading"])
@pytest.mark.parametrize(
    ("name", "cause"),
    [("SIGILL", "instruction"), ("SIGKILL", "lack of memory"), ("SIGTERM", "server.log")],
)
def test_a_server_that_dies_at_its_start_is_explained(bare, file, llama, moment, name, cause):
    bare.env["FAKE_DEATH"] = f"{moment} {name}"
    done = bare.run("ask", "hi")
    assert (done.returncode != 0, cause in done.stdout + done.stderr) == (True, True)
