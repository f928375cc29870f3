"""Finding a model, and the managed runtime, with stand-ins for Ollama and the model hub."""

import hashlib
import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from lodger.core.errors import LodgerError
from lodger.providers.local.download import WantedFile, fetch_all
from lodger.providers.local.machine import need_room
from lodger.providers.local.provision import GIB, STAND_IN, default_choice
from tests.providers.fake_hub import WEIGHTS
from tests.providers.helpers import hear, opened
from tests.support import eventually


def started(home):
    return json.loads((home.runtime.models / "started.json").read_text())


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def test_with_nothing_and_no_terminal_it_says_how_to_get_a_model(bare):
    done = bare.run("ask", "hi")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "LODGER_MODEL=local" in done.stderr
    assert not bare.runtime.folder.exists()


def test_a_key_comes_before_a_running_ollama(bare, model):
    model.models = ["nomic-embed-text", "chatty"]
    bare.env["OLLAMA_HOST"] = model.url
    assert bare.lines("ask", "hi")[0]["model"] == "ollama/chatty"
    bare.env |= {"OPENAI_API_KEY": "a-key-of-mine", "OPENAI_BASE_URL": f"{model.url}/v1"}
    assert bare.lines("ask", "hi")[0]["model"] == "openai/chatty"


@pytest.mark.parametrize("answer", ["y", "n"])
def test_on_a_terminal_local_is_offered_with_its_size(bare, answer):
    ours, theirs = pty.openpty()
    child = bare.start("ask", "hi", stdin=theirs, stderr=theirs)
    shown = b""
    while b"Go ahead?" not in shown:
        shown += os.read(ours, 4096)
    os.write(ours, f"{answer}\n".encode())
    assert (b" GB)" in shown) or (b" MB)" in shown)
    assert ("Hello from here." in child.stdout.read()) is (answer == "y")
    assert bare.settings.model == ("local" if answer == "y" else "")
    os.close(ours)
    os.close(theirs)


def test_the_server_is_private_outlives_ask_and_stops_when_told(bare):
    bare.set(model="local/tiny:1b")
    bare.env["OPENAI_API_KEY"] = "not-for-ollama"
    first = bare.run("ask", "hi")
    server = started(bare)
    assert (first.stdout, "100% of 2 MB" in first.stderr) == ("Hello from here.\n", True)
    assert server["env"]["OLLAMA_HOST"].startswith("127.0.0.1:")
    assert (server["env"]["OLLAMA_NO_CLOUD"], "OPENAI_API_KEY" in server["env"]) == ("1", False)
    assert "Downloading" not in bare.run("ask", "hi").stderr
    assert started(bare)["pid"] == server["pid"]
    assert [bare.runtime.stop(), bare.runtime.stop()] == [True, False]
    assert not is_running(server["runner"])


async def test_a_server_that_died_comes_back_and_its_runner_is_cleared(bare):
    async with opened(bare.path, bare.env, model="local/tiny:1b") as built:
        await hear(built)
        dead = started(bare)
        os.kill(dead["pid"], signal.SIGKILL)
        eventually(lambda: not is_running(dead["pid"]))
        assert (await hear(built)).text == "Hello from here."
    assert not is_running(dead["runner"])


def test_a_stale_record_gets_nobody_signalled(bare):
    bare.runtime.start()
    bare.runtime.stop()
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as stranger:
        (bare.runtime.folder / "server.json").write_text(f'{{"pid": {stranger.pid}, "port": 1}}')
        assert (bare.runtime.url(), bare.runtime.stop(), stranger.poll()) == (None, False, None)
        stranger.kill()


def test_without_the_registry_the_default_comes_from_the_hub(bare):
    bare.set(model="local")
    bare.env["FAKE_REGISTRY"] = "down"
    assert bare.lines("ask", "hi")[0]["model"] == f"local/{STAND_IN}"
    [manifest] = bare.runtime.models.glob("manifests/*")
    assert json.loads(manifest.read_text())["files"] == [
        ".cache",
        "Modelfile",
        "config.json",
        "model.safetensors",
    ]
    assert "registry" not in bare.run("ask", "hi").stderr


@pytest.mark.parametrize(
    ("name", "says"),
    [("nope:1b", "has no model"), ("nobody/nothing", "no public model"), ("../x y", "neither")],
)
def test_a_wrong_local_name_gives_one_clear_message(bare, name, says):
    bare.set(model=f"local/{name}")
    bare.env["FAKE_REGISTRY"] = "unknown"
    done = bare.run("ask", "hi")
    assert (done.returncode, says in done.stderr, done.stderr.count("\n")) == (2, True, 1)


def test_without_the_extra_its_install_command_is_named(bare):
    bare.env |= {"LODGER_MODEL": "local", "PATH": str(bare.workspace)}
    without = "import sys; sys.modules['rattler'] = None; import lodger.__main__"
    command = [sys.executable, "-c", without, "ask", "hi"]
    done = subprocess.run(command, env=bare.env, input="", capture_output=True, text=True)
    assert (done.returncode, "pip install '.[local]'" in done.stderr) == (2, True)


def test_the_default_model_fits_the_memory():
    sizes = [default_choice(gib * GIB).size for gib in (1.9, 3.8, 7.7, 64)]
    assert sizes == [0.52e9, 1.4e9, 2.5e9, 2.5e9]


def weights(hub, folder, content=WEIGHTS):
    digest = hashlib.sha256(content).hexdigest()
    return WantedFile(f"{hub.url}/model.safetensors", folder / "weights", len(WEIGHTS), digest)


@pytest.mark.parametrize("ranges", [True, False])
def test_an_interrupted_download_resumes(hub, tmp_path, ranges):
    file = weights(hub, tmp_path)
    file.part.write_bytes(WEIGHTS[:1000])
    hub.cuts, hub.ranges = [5000], ranges
    fetch_all("weights", [file])
    assert file.path.read_bytes() == WEIGHTS
    assert hub.starts == ([1000, 6000] if ranges else [0, 0])


def test_a_damaged_download_is_not_kept(hub, tmp_path):
    with pytest.raises(LodgerError, match="damaged"):
        fetch_all("weights", [weights(hub, tmp_path, b"other")])
    assert list(tmp_path.iterdir()) == []


def test_a_download_too_large_for_the_disk_is_refused(tmp_path):
    with pytest.raises(LodgerError, match="XDG_CACHE_HOME"):
        need_room(tmp_path, 1e18)
