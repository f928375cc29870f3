"""Finds a speech model in a folder or in the cache, and fetches it the first time."""

import re
import shutil
from pathlib import Path

from lodger.core.errors import LodgerError, UsageError
from lodger.core.record import headline

WHISPER_SIZE = re.compile(r"(tiny|base|small|medium)(\.en)?|large(-v[23])?(-turbo)?")
WHISPER_SOURCES = ["config.json", "generation_config.json", "model.safetensors"]
WHISPER_EXTRAS = ["tokenizer.json", "preprocessor_config.json"]
PIPER_REPOSITORY = "rhasspy/piper-voices"
PIPER_NAME = re.compile(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)")
WHISPER_FIX = "Set LODGER_WHISPER_MODEL to tiny, base, small, medium, a repository or a folder."
PIPER_FIX = "Set LODGER_PIPER_VOICE to a name such as en_US-ljspeech-medium, or an .onnx file."


def whisper(name: str, cache: Path) -> Path:
    """A folder that faster-whisper can load."""
    own = Path(name).expanduser()
    if (own / "model.bin").is_file():
        return own
    local = (own / "model.safetensors").is_file()
    if not local and WHISPER_SIZE.fullmatch(name.lower()):
        name = f"openai/whisper-{name.lower()}"
    elif not local and not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise UsageError(f"There is no Whisper model {name!r}. {WHISPER_FIX}")
    ready = cache / re.sub(r"[^\w.-]+", "--", str(own.resolve()) if local else name)
    if not ready.exists():
        from lodger.voice.convert import convert

        download, draft = Path(f"{ready}.download"), Path(f"{ready}.draft")
        if not local:
            _download(name, WHISPER_SOURCES + WHISPER_EXTRAS, download, WHISPER_FIX)
        source = own if local else download
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            convert(source, draft)
            for extra in WHISPER_EXTRAS:
                shutil.copy(source / extra, draft)
        except (KeyError, ValueError, FileNotFoundError) as error:
            raise UsageError(f"{name} is not a Whisper model ({error}). {WHISPER_FIX}") from None
        draft.rename(ready)
        shutil.rmtree(download, ignore_errors=True)
    return ready


def piper(name: str, cache: Path) -> Path:
    """The voice's `.onnx` file, with its `.onnx.json` beside it."""
    own = Path(name).expanduser()
    if own.is_file() and Path(f"{own}.json").is_file():
        return own
    parts = PIPER_NAME.fullmatch(name)
    if not parts:
        raise UsageError(f"There is no Piper voice {name!r}. {PIPER_FIX}")
    locale, language, speaker, quality = parts.groups()
    model = f"{language}/{locale}/{speaker}/{quality}/{name}.onnx"
    files, folder = [model, f"{model}.json"], cache / "piper"
    if not all((folder / file).is_file() for file in files):
        _download(PIPER_REPOSITORY, files, folder, PIPER_FIX)
    return folder / model


def _download(repository: str, files: list[str], folder: Path, fix: str) -> None:
    import httpx2
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    try:
        for file in files:
            hf_hub_download(repository, file, local_dir=folder)
    except (HfHubHTTPError, LocalEntryNotFoundError, httpx2.HTTPError) as error:
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if getattr(response, "status_code", None) in (401, 403, 404):
            raise UsageError(f"Hugging Face has no public {repository}/{file}. {fix}") from None
        raise LodgerError(
            f"Can't download {repository} from Hugging Face ({headline(str(error))}). "
            "Check the network and try again."
        ) from None
