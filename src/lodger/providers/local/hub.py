"""Chooses a Hugging Face repository's files, and has huggingface-hub download them."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import httpx2

from lodger.core.errors import LodgerError, NotFoundError, UsageError, missing_extra
from lodger.core.record import headline
from lodger.providers.local.machine import need_room
from lodger.providers.local.progress import say, size

GGUF_ROOM, CONVERSION_ROOM = 2, 3.5  # times the download, for the copies that Ollama makes
_WITH_WEIGHTS = re.compile(r"model.*\.safetensors|.*\.json|merges\.txt|tokenizer\.model|.*\.jinja")
_GGUF_PREFERENCE = ("q4_k_m", "q4_0", "q5_k_m", "q8_0", "")
# The architectures whose safetensors Ollama 0.24 converts, less the usual endings.
_CONVERTIBLE = re.compile(
    r"(Llama4?|Mllama|Mixtral|Mistral3|Ministral3|Gemma(2|3n?|4)?|Phi3|Cohere|GptOss|Olmo3|Laguna"
    r"|Qwen2|Qwen2_5_VL|Qwen3(VL|Next|_5)(Moe)?|DeepseekV3|Glm4MoeLite|Lfm2(Moe|Vl)?|NemotronH)"
    r"For(CausalLM|ConditionalGeneration)"
)


def download(repository: str, quant: str, folder: Path, gguf_only: bool) -> None:
    """One GGUF file if there is any, else safetensors. `NotFoundError` for no such repository."""
    if find_spec("huggingface_hub") is None:
        raise missing_extra("A model from Hugging Face", "local")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read when it is imported
    from huggingface_hub import HfApi, RepoFile, hf_hub_download

    with _explained(repository, f"Hugging Face has no public model {repository}."):
        listed = HfApi().list_repo_tree(repository)
        sizes = {entry.path: entry.size for entry in listed if isinstance(entry, RepoFile)}
    names = _choose(
        [name for name in sizes if re.fullmatch(r"\w[\w.+-]*", name)], repository, quant
    )
    is_gguf = names[0].endswith(".gguf")
    if gguf_only and not is_gguf:
        raise UsageError(
            f"llama-server needs a GGUF file, and {repository} has none. {_instead(repository)}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    gated = f"Can't download {repository}. If it is gated, accept its terms and set HF_TOKEN."

    def fetch(name: str) -> Path:
        with _explained(repository, gated):
            return Path(hf_hub_download(repository, name, local_dir=folder))

    if not is_gguf:
        _check_convertible(repository, fetch("config.json") if "config.json" in names else None)
    total = sum(sizes[name] for name in names)
    held = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    need_room(folder, total * (GGUF_ROOM if is_gguf else CONVERSION_ROOM) - held)
    say(f"Downloading {repository} from Hugging Face ({size(total)}).")
    for name in names:
        fetch(name)


def _choose(names: list[str], repository: str, quant: str) -> list[str]:
    whole = [n for n in names if n.endswith(".gguf") and not re.search(r"mmproj|-of-\d+", n)]
    for kind in (quant.lower(),) if quant else _GGUF_PREFERENCE:
        ending = re.compile(rf"(^|[-._]){re.escape(kind)}(\.|-)" if kind else "")
        if matching := [name for name in whole if ending.search(name.lower())]:
            return [min(matching, key=len)]
    if quant and whole:
        raise UsageError(f"{repository} has no {quant} file. It has: {', '.join(whole[:30])}.")
    weights = [name for name in names if _WITH_WEIGHTS.fullmatch(name)]
    if not quant and any(name.endswith(".safetensors") for name in weights):
        return weights
    raise UsageError(f"{repository} has no GGUF model in a single file. {_instead(repository)}")


def _check_convertible(repository: str, config: Path | None) -> None:
    try:
        architecture = str(json.loads(config.read_bytes() if config else "")["architectures"][0])
    except (ValueError, LookupError, TypeError):
        architecture = "an unnamed architecture"
    if not _CONVERTIBLE.fullmatch(architecture):
        raise UsageError(
            f"Ollama can't convert {repository} ({headline(architecture)}), so its weights were "
            f"not downloaded. {_instead(repository)}"
        )


def _instead(repository: str) -> str:
    name = repository.partition("/")[2].removesuffix("-GGUF")
    return (
        f"Name a GGUF repository, usually local/OWNER/{name}-GGUF; a file, as local/PATH.gguf; "
        "or an Ollama tag, such as local/qwen3:1.7b."
    )


@contextmanager
def _explained(repository: str, if_refused: str) -> Iterator[None]:
    try:
        yield
    except (httpx2.HTTPError, OSError, ValueError) as error:
        if isinstance(error, OSError) and error.filename:  # the disk's fault, not the network's
            raise
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or type(error).__name__ == "HFValidationError":
            raise NotFoundError(if_refused) from None
        raise LodgerError(
            f"Can't get {repository} from Hugging Face ({headline(str(error))}). "
            "Check the network and run the same command again."
        ) from None
