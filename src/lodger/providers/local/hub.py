"""Imports a Hugging Face repository into the managed Ollama."""

import os
import re
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import httpx2

from lodger.core.errors import LodgerError, NotFoundError, UsageError, missing_extra
from lodger.core.record import headline
from lodger.providers.local.download import Download, fetch_all, need_room
from lodger.providers.local.progress import say, size
from lodger.providers.local.runtime import Runtime

# Below this size four bits cost a model too much, and save little.
SMALL_WEIGHTS_BYTES = 1.5e9
ROOM_FACTOR = 3.5  # the download, Ollama's copy, its conversion and the result, for a moment
_WITH_WEIGHTS = re.compile(r"model.*\.safetensors|.*\.json|merges\.txt|tokenizer\.model|.*\.jinja")
# As Ollama's own ChatML template, but a last assistant message stays open to be continued.
_CHATML = """{{- range $i, $m := .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if ne (len (slice $.Messages $i)) 1 }}<|im_end|>
{{ else if ne .Role "assistant" }}<|im_end|>
<|im_start|>assistant
{{ end }}{{ end }}"""
_GGUF_PREFERENCE = ("q4_k_m", "q4_0", "q5_k_m", "q8_0", "")


def import_repository(runtime: Runtime, url: str, repository: str) -> None:
    """The model gets the repository's name. `NotFoundError` if there is no such repository."""
    folder = runtime.folder / "downloads" / repository.replace("/", "--")
    files, headers = _list_files(repository, folder)
    total, held = sum(file.size for file in files), sum(file.done for file in files)
    need_room(runtime.folder, total * ROOM_FACTOR - held)
    resumed = f", of which {size(held)} is here already" if held else ""
    say(f"Downloading {repository} from Hugging Face ({size(total)}{resumed}).")
    fetch_all(repository.partition("/")[2], files, headers)
    if files[0].path.suffix == ".gguf":
        source, options = f"./{files[0].path.name}", []
    else:
        source, options = ".", ["--quantize", "q8_0" if total < SMALL_WEIGHTS_BYTES else "q4_K_M"]
    say("Converting it for Ollama, once. A large model takes a few minutes.")
    report = _create(runtime, url, folder, f"FROM {source}\n", [repository, *options])
    if "autodetected template chatml" in report:
        recipe = f'FROM {repository}\nTEMPLATE """{_CHATML}"""\n'
        _create(runtime, url, folder, recipe, [repository])
    shutil.rmtree(folder, ignore_errors=True)
    _prune(runtime.models)


def _list_files(repository: str, folder: Path) -> tuple[list[Download], dict[str, str]]:
    if find_spec("huggingface_hub") is None:
        raise missing_extra("A model from Hugging Face", "local")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read when it is imported
    from huggingface_hub import HfApi, RepoFile, hf_hub_url
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    try:
        entries = [e for e in HfApi().list_repo_tree(repository) if isinstance(e, RepoFile)]
    except (httpx2.HTTPError, OSError, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, ValueError):
            raise NotFoundError(f"Hugging Face has no public model {repository}.") from None
        raise LodgerError(
            f"Can't reach Hugging Face ({headline(str(error))}). Check the network and try again."
        ) from None
    wanted = _choose([entry.path for entry in entries], repository)
    files = [
        Download(
            hf_hub_url(repository, e.path), folder / e.path, e.size, e.lfs.sha256 if e.lfs else ""
        )
        for e in entries
        if e.path in wanted
    ]
    return files, build_hf_headers(library_name="lodger")


def _choose(names: list[str], repository: str) -> list[str]:
    names = [name for name in names if re.fullmatch(r"\w[\w.+-]*", name)]
    weights = [name for name in names if _WITH_WEIGHTS.fullmatch(name)]
    if any(name.endswith(".safetensors") for name in weights):
        return weights
    whole = [n for n in names if n.endswith(".gguf") and not re.search(r"mmproj|-of-\d+", n)]
    for kind in _GGUF_PREFERENCE:
        if matching := [name for name in whole if kind in name.lower()]:
            return matching[:1]
    raise UsageError(f"{repository} has no safetensors or GGUF weights. Choose another model.")


def _create(runtime: Runtime, url: str, folder: Path, recipe: str, arguments: list[str]) -> str:
    (folder / "Modelfile").write_text(recipe)
    result = subprocess.run(
        [str(runtime.binary()), "create", *arguments],
        cwd=folder,
        env=runtime.environment(url),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode:
        why = headline(result.stderr.rpartition("Error:")[2][-300:], 300)
        raise LodgerError(
            f"Ollama can't import {arguments[0]} ({why}). Choose another model, or a GGUF copy of "
            f"this one. The download is in {folder}."
        )
    return result.stderr


def _prune(models: Path) -> None:
    """Drop the copies that a conversion leaves, which are several times the model's size."""
    manifests = (path for path in (models / "manifests").rglob("*") if path.is_file())
    in_use = " ".join(path.read_text(errors="replace") for path in manifests)
    for blob in (models / "blobs").iterdir():
        digest = re.fullmatch(r"sha256-([0-9a-f]{64})", blob.name)
        if digest and digest[1] not in in_use:
            blob.unlink(missing_ok=True)
