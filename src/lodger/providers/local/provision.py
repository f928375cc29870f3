"""Makes a `local` model ready: the runtime installed and running, the model downloaded."""

import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx2
from msgspec import Struct

from lodger.config import Settings
from lodger.core.errors import LodgerError, NotFoundError
from lodger.core.providers import is_model_file
from lodger.core.record import headline
from lodger.providers.chat_template import check_chat_model
from lodger.providers.local import hub, importing, llama, names
from lodger.providers.local.machine import machine_memory, need_room
from lodger.providers.local.names import STAND_IN
from lodger.providers.local.process import locked
from lodger.providers.local.progress import bar, say, size
from lodger.providers.local.runtime import Runtime

GIB = 2**30
RUNTIME_BYTES = 25e6
PULL_STALL_SECONDS = 600  # checking a large layer is silent too


class SuggestedModel(Struct, frozen=True):
    tag: str
    size: float
    memory: float  # the least that leaves room for 8,192 tokens of context and the system


# All are trained to call tools. Beyond 4B, a CPU makes the wait longer than the gain is worth.
CHOICES = (
    SuggestedModel("qwen3:4b-instruct", 2.5e9, 7 * GIB),
    SuggestedModel("qwen3:1.7b", 1.4e9, 3.5 * GIB),
    SuggestedModel("qwen3:0.6b", 0.52e9, 0),
)


class RegistryError(LodgerError):
    """Ollama's registry is out of reach."""


def default_choice(memory: float) -> SuggestedModel:
    return next(choice for choice in CHOICES if memory >= choice.memory)


def describe_offer(runtime: Runtime) -> str:
    """What saying yes to `local` would download."""
    if runtime.binary() and (tag := runtime.default_model()):
        return f"{tag}, which is downloaded already"
    choice = default_choice(machine_memory())
    server = "" if runtime.binary() else f"Ollama (about {size(RUNTIME_BYTES)}) and "
    return f"downloads {server}{choice.tag} (about {size(choice.size)}) to {runtime.folder}"


def provision(settings: Settings, wanted: str) -> str:
    """Returns the model's name. An empty `wanted` means the default for this machine."""
    names.check_name(wanted)
    runtime = Runtime(settings.env)
    try:
        if name := _ready(settings, runtime, wanted):
            return name
        with locked(runtime.folder, "download", lambda: say("Waiting for another lodger.")):
            return _ready(settings, runtime, wanted) or _obtain(settings, runtime, wanted)
    except OSError as error:
        raise LodgerError(
            f"Can't write to {runtime.folder}: {error.strerror}. "
            "Free some space, or set XDG_CACHE_HOME to another folder."
        ) from None
    except httpx2.HTTPError:
        raise LodgerError(
            f"The local Ollama stopped answering; {runtime.log} may say why. "
            "Run the same command again; a download resumes."
        ) from None


def stop_runtimes() -> bool:
    """Ends the managed servers. False if none was running."""
    return any([Runtime().stop(), llama.stop_all(os.environ)])


def _ready(settings: Settings, runtime: Runtime, wanted: str) -> str | None:
    if file := llama.file_for_llama(settings, wanted):
        if not llama.LlamaServer(settings, file).process.folder.exists():  # on its first use
            check_chat_model(file)
        return wanted
    name = wanted or runtime.default_model()
    tag = names.ollama_tag(runtime.folder, name)
    return name if name and runtime.binary() and _has(runtime.start(), tag) else None


def _obtain(settings: Settings, runtime: Runtime, wanted: str) -> str:
    if wanted:
        _get(settings, runtime, wanted)
        return wanted
    choice = default_choice(machine_memory())
    tag = choice.tag
    try:
        say(f"For this machine's memory, the model is {tag} (about {size(choice.size)}).")
        _get(settings, runtime, tag)
    except (RegistryError, NotFoundError):
        say(f"Ollama's registry is out of reach, so {STAND_IN} takes its place.")
        tag = STAND_IN
        _get(settings, runtime, tag)
    runtime.set_default_model(tag)
    return tag


def _get(settings: Settings, runtime: Runtime, wanted: str) -> None:
    if _ready(settings, runtime, wanted):
        return
    folder = names.download_folder(runtime.folder, wanted)
    if repository := names.repository_of(wanted):
        try:
            hub.download(*repository, folder, gguf_only=settings.runtime == llama.PROGRAM)
        except NotFoundError as error:
            if not repository[1]:
                other = f"For Ollama's registry, write {wanted}:latest."
                fix = f"Check the name, or set HF_TOKEN. {other}"
                raise NotFoundError(f"{error} {fix}") from None
            repository = None  # Ollama's registry has such names too
    if file := names.model_file(runtime.folder, wanted):
        check_chat_model(file)
        if llama.find_program(settings):
            return
    url = _started(runtime)
    if file:
        _import_file(runtime, url, wanted, file)
    elif repository:
        importing.import_safetensors(runtime, wanted, folder)
    else:
        _pull(runtime, url, wanted)
    if repository:
        shutil.rmtree(folder, ignore_errors=True)


def _started(runtime: Runtime) -> str:
    if runtime.binary() is None:
        from lodger.providers.local.install import install_ollama

        install_ollama(runtime)
    return runtime.start()


def _import_file(runtime: Runtime, url: str, wanted: str, file: Path) -> None:
    tag = names.ollama_tag(runtime.folder, wanted)
    if is_model_file(wanted):  # the copy of a file that has since been replaced
        with _client(url, 60) as client:
            for old in (t for t in _tags(url) if t.partition(":")[0] == tag.partition(":")[0]):
                client.request("DELETE", "/api/delete", json={"model": old})
    importing.import_file(runtime, tag, file)


def _client(url: str, seconds: float) -> httpx2.Client:
    return httpx2.Client(base_url=url, timeout=seconds, trust_env=False, verify=False)


def _tags(url: str) -> list[str]:
    with _client(url, 60) as client:
        rows = client.get("/api/tags").raise_for_status().json().get("models") or []
    return [row["name"].lower() for row in rows]


def _has(url: str, tag: str) -> bool:
    return any(name in (tag.lower(), f"{tag.lower()}:latest") for name in _tags(url))


def _pull(runtime: Runtime, url: str, tag: str) -> None:
    layers: dict[str, tuple[int, int]] = {}  # done and total, by digest
    with (
        _client(url, PULL_STALL_SECONDS) as client,
        client.stream("POST", "/api/pull", json={"model": tag}) as response,
        ExitStack() as display,
    ):
        advance = None
        for line in map(json.loads, filter(None, response.iter_lines())):
            if line.get("error"):
                raise _pull_error(tag, str(line["error"]), begun=bool(layers))
            if line.get("status") == "success":
                return
            if line.get("total"):
                layers[line["digest"]] = (line.get("completed", 0), line["total"])
                done, total = map(sum, zip(*layers.values(), strict=True))
                if advance is None:
                    need_room(runtime.folder, total - done)
                    say(f"Downloading {tag} ({size(total)}).")
                    advance = display.enter_context(bar(tag))
                advance(done, total)
    raise _pull_error(tag, "the connection ended", begun=True)


def _pull_error(tag: str, said: str, begun: bool) -> LodgerError:
    why = headline(said, 200)
    if "file does not exist" in said:
        return NotFoundError(f"Ollama's registry has no model {tag}. Check the name and the tag.")
    if begun:
        fix = "Run the same command again; it resumes."
        return LodgerError(f"The download of {tag} stopped ({why}). {fix}")
    return RegistryError(
        f"Can't get {tag} from Ollama's registry ({why}). "
        f"Check the network, or take a model from Hugging Face, such as local/{STAND_IN}."
    )
