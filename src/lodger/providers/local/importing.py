"""Hands a model's files to the managed Ollama."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from lodger.core.errors import LodgerError
from lodger.core.record import headline
from lodger.providers.local.machine import need_room
from lodger.providers.local.progress import say
from lodger.providers.local.runtime import Runtime

# Below this size four bits cost a model too much, and save little.
SMALL_WEIGHTS_BYTES = 1.5e9
# As Ollama's own ChatML template, but a last assistant message stays open to be continued.
_CHATML = """{{- range $i, $m := .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if ne (len (slice $.Messages $i)) 1 }}<|im_end|>
{{ else if ne .Role "assistant" }}<|im_end|>
<|im_start|>assistant
{{ end }}{{ end }}"""


def import_file(runtime: Runtime, tag: str, file: Path) -> None:
    need_room(runtime.folder, file.stat().st_size)
    say(f"Copying {file.name} into Ollama, once.")
    with tempfile.TemporaryDirectory(dir=runtime.folder) as folder:
        Path(folder, "model.gguf").symlink_to(file)  # a recipe can't spell every path
        _import(runtime, tag, Path(folder), "./model.gguf")


def import_safetensors(runtime: Runtime, tag: str, folder: Path) -> None:
    template, settings = folder / "chat_template.jinja", folder / "tokenizer_config.json"
    if template.exists() and settings.exists():  # Ollama looks for it only in the second
        own = {"chat_template": template.read_text("utf-8")}
        settings.write_text(json.dumps(json.loads(settings.read_bytes()) | own))
    total = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
    say("Converting it for Ollama, once. A large model takes a few minutes.")
    quant = "q8_0" if total < SMALL_WEIGHTS_BYTES else "q4_K_M"
    _import(runtime, tag, folder, ".", "--quantize", quant)


def _import(runtime: Runtime, tag: str, folder: Path, source: str, *options: str) -> None:
    if "autodetected template chatml" in _create(
        runtime, folder, f"FROM {source}\n", tag, *options
    ):
        _create(runtime, folder, f'FROM {tag}\nTEMPLATE """{_CHATML}"""\n', tag)
    _prune(runtime.models)


def _create(runtime: Runtime, folder: Path, recipe: str, *arguments: str) -> str:
    (folder / "Modelfile").write_text(recipe)
    result = subprocess.run(
        [str(runtime.binary()), "create", *arguments],
        cwd=folder,
        env=runtime.environment(runtime.start()),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode:
        why = headline(result.stderr.rpartition("Error:")[2][-300:], 300)
        raise LodgerError(
            f"Ollama can't import the model ({why}). Choose another, or another GGUF copy of it. "
            f"Any download is in {runtime.folder / 'downloads'}."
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
