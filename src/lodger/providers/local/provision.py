"""Makes a `local` model ready: the runtime installed and running, the model downloaded."""

import json
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
from msgspec import Struct

from lodger.core.errors import LodgerError, NotFoundError, UsageError
from lodger.core.record import headline
from lodger.providers.local.download import need_room
from lodger.providers.local.progress import bar, say, size
from lodger.providers.local.runtime import Runtime

GIB = 2**30
RUNTIME_BYTES = 25e6
PULL_STALL_SECONDS = 600  # checking a large layer is silent too
STAND_IN = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*){0,2}(:\w[\w.-]*)?", re.ASCII)
_REPOSITORY = re.compile(r"[\w-]+/[\w.-]+", re.ASCII)


class Choice(Struct, frozen=True):
    tag: str
    size: float
    memory: float  # the least that leaves room for 8,192 tokens of context and the system


# All are trained to call tools. Beyond 4B, a CPU makes the wait longer than the gain is worth.
CHOICES = (
    Choice("qwen3:4b-instruct", 2.5e9, 7 * GIB),
    Choice("qwen3:1.7b", 1.4e9, 3.5 * GIB),
    Choice("qwen3:0.6b", 0.52e9, 0),
)


class RegistryError(LodgerError):
    """Ollama's registry is out of reach."""


def machine_memory() -> int:
    """In bytes; a container's limit if that is lower."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            memory = min(memory, int(Path("/sys/fs/cgroup", limit).read_text()))
    return memory


def default_choice(memory: float) -> Choice:
    return next(choice for choice in CHOICES if memory >= choice.memory)


def describe_offer(runtime: Runtime) -> str:
    """What saying yes to `local` would download."""
    if runtime.binary() and (tag := runtime.default_model()):
        return f"{tag}, which is downloaded already"
    choice = default_choice(machine_memory())
    server = "" if runtime.binary() else f"Ollama (about {size(RUNTIME_BYTES)}) and "
    return f"downloads {server}{choice.tag} (about {size(choice.size)}) to {runtime.folder}"


def provision(runtime: Runtime, wanted: str) -> str:
    """Returns the model's tag. An empty `wanted` means the default for this machine."""
    if wanted and not _NAME.fullmatch(wanted):
        raise UsageError(
            f"{wanted!r} is neither an Ollama tag, such as qwen3:1.7b, "
            f"nor a Hugging Face repository, such as {STAND_IN}."
        )
    try:
        if tag := _ready(runtime, wanted):
            return tag
        with runtime.locked("download", lambda: say("Waiting for another lodger's download.")):
            return _ready(runtime, wanted) or _obtain(runtime, wanted)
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


def _ready(runtime: Runtime, wanted: str) -> str | None:
    tag = wanted or runtime.default_model()
    return tag if tag and runtime.binary() and _has(runtime.start(), tag) else None


def _obtain(runtime: Runtime, wanted: str) -> str:
    if runtime.binary() is None:
        from lodger.providers.local.install import install_ollama

        install_ollama(runtime)
    url = runtime.start()
    if wanted:
        _get(runtime, url, wanted)
        return wanted
    choice = default_choice(machine_memory())
    tag = choice.tag
    try:
        say(f"For this machine's memory, the model is {tag} (about {size(choice.size)}).")
        _get(runtime, url, tag)
    except (RegistryError, NotFoundError):
        say(f"Ollama's registry is out of reach, so {STAND_IN} takes its place.")
        tag = STAND_IN
        _get(runtime, url, tag)
    runtime.set_default_model(tag)
    return tag


def _get(runtime: Runtime, url: str, tag: str) -> None:
    if _has(url, tag):
        return
    if not _REPOSITORY.fullmatch(tag):
        _pull(runtime, url, tag)
        return
    from lodger.providers.local.hub import import_repository

    try:
        import_repository(runtime, url, tag)
    except NotFoundError as error:
        raise NotFoundError(
            f"{error} Check the name, or set HF_TOKEN. For Ollama's registry, write {tag}:latest."
        ) from None


def _client(url: str, seconds: float) -> httpx2.Client:
    return httpx2.Client(base_url=url, timeout=seconds, trust_env=False, verify=False)


def _has(url: str, tag: str) -> bool:
    with _client(url, 60) as client:
        rows = client.get("/api/tags").raise_for_status().json().get("models") or []
    return any(row["name"].lower() in (tag.lower(), f"{tag.lower()}:latest") for row in rows)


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
