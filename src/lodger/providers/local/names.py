"""What the NAME of `local/NAME` can be, and where its model is kept."""

import os
import re
from pathlib import Path

from lodger.core.errors import UsageError
from lodger.core.providers import is_model_file
from lodger.core.text import digest

STAND_IN = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_TAG = re.compile(r"\w[\w.-]*(/\w[\w.-]*){0,2}(:\w[\w.-]*)?", re.ASCII)
_QUANT = r"(?:UD-)?(?:[IT]?Q\d\w*|B?F16|F32|MXFP4\w*)"
_REPOSITORY = re.compile(rf"([\w-]+/[\w.-]+)(?::({_QUANT}))?", re.ASCII | re.IGNORECASE)


def check_name(wanted: str) -> None:
    if wanted and not (is_model_file(wanted) or _TAG.fullmatch(wanted)):
        raise UsageError(
            f"{wanted!r} is neither an Ollama tag, such as qwen3:1.7b, a Hugging Face repository, "
            f"such as {STAND_IN}, nor a file that ends in .gguf."
        )


def repository_of(wanted: str) -> tuple[str, str] | None:
    """A repository and a quantisation, which may be empty."""
    found = None if is_model_file(wanted) else _REPOSITORY.fullmatch(wanted)
    return (found[1], found[2] or "") if found else None


def download_folder(cache: Path, wanted: str) -> Path:
    return cache / "downloads" / re.sub(r"[/:]", "--", wanted.lower())


def model_file(cache: Path, wanted: str) -> Path | None:
    """The owner's own file, or the one that was downloaded for this name."""
    if is_model_file(wanted):
        return Path(os.path.abspath(os.path.expanduser(wanted)))
    files = download_folder(cache, wanted).glob("*.gguf") if repository_of(wanted) else ()
    return min(files, default=None)


def stamp_of(file: Path) -> str:
    """It changes when the file is replaced."""
    try:
        facts = file.stat()
    except OSError as error:
        raise UsageError(f"Can't read {file}: {error.strerror}. Check the path.") from None
    return _digest(f"{file} {facts.st_size} {facts.st_mtime_ns}")


def ollama_tag(cache: Path, wanted: str) -> str:
    """Ollama keeps a copy of a file, under a name that stays and a tag that follows the file."""
    file = model_file(cache, wanted) if is_model_file(wanted) else None
    return f"file-{_digest(str(file))}:{stamp_of(file)}" if file else wanted


def _digest(text: str) -> str:
    return digest(os.fsencode(text), 12)
