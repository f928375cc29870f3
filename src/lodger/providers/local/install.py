"""Installs Ollama from conda-forge into the cache folder, without root."""

import asyncio
import shutil
import sys
from importlib.util import find_spec

from lodger.core.errors import LodgerError, missing_extra
from lodger.core.record import headline
from lodger.providers.local.download import WantedFile, fetch_all
from lodger.providers.local.progress import say, size
from lodger.providers.local.runtime import Runtime

CHANNEL = "conda-forge"
# The CUDA builds take gigabytes; whoever has such a card is better off with Ollama's installer.
SPEC = "ollama >=0.24" if sys.platform == "darwin" else "ollama >=0.24 cpu*"


def install_ollama(runtime: Runtime) -> None:
    if find_spec("rattler") is None:
        raise missing_extra("Installing Ollama", "local")
    try:
        _install(runtime)
    except (LodgerError, OSError):
        raise
    except Exception as error:  # rattler's errors share no base class
        raise LodgerError(
            f"Can't install Ollama from {CHANNEL} ({headline(str(error), 200)}). "
            "Check the network and try again, or install Ollama yourself."
        ) from None
    runtime.installed_mark.touch()


def _install(runtime: Runtime) -> None:
    """The download runs outside the event loop, so that Ctrl-C stops it at once."""
    from rattler import Gateway, VirtualPackage, install, solve

    scratch = runtime.folder / "downloads" / CHANNEL
    say(f"Looking for Ollama on {CHANNEL}.")
    gateway = Gateway(cache_dir=scratch / "index")
    records = asyncio.run(
        solve([CHANNEL], [SPEC], gateway, virtual_packages=VirtualPackage.detect())
    )
    files = [
        WantedFile(r.url, scratch / r.file_name, r.size or 0, (r.sha256 or b"").hex())
        for r in records
    ]
    version = next(r.version for r in records if r.name.normalized == "ollama")
    total = size(sum(file.size for file in files))
    say(f"Installing Ollama {version} ({total} to download) in {runtime.prefix}.")
    fetch_all("Ollama", files)  # rattler's own downloads start over when interrupted
    for record, file in zip(records, files, strict=True):
        record.url = file.path.resolve().as_uri()
    shutil.rmtree(runtime.prefix, ignore_errors=True)
    asyncio.run(install(records, runtime.prefix, scratch / "unpacked", show_progress=False))
    shutil.rmtree(scratch, ignore_errors=True)
