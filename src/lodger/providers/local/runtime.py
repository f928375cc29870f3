"""The managed Ollama, and the folder that it shares with all else that is downloaded."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from lodger.config import cache_folder
from lodger.core.errors import LodgerError
from lodger.providers.local.process import Process, without_secrets

MAC_APP = "/Applications/Ollama.app/Contents/Resources"


class Runtime:
    def __init__(self, env: Mapping[str, str] = os.environ) -> None:
        self._env = env
        self.folder = cache_folder(env)
        self.process = Process(self.folder)
        self.prefix = self.folder / "ollama"
        self.installed_mark = self.prefix / ".complete"
        self.models = self.folder / "models"
        self.log = self.process.log
        self._default = self.models / "default"

    def binary(self) -> Path | None:
        """The owner's own Ollama comes first, since it may use a GPU."""
        if own := shutil.which("ollama", path=f"{self._env.get('PATH', os.defpath)}:{MAC_APP}"):
            return Path(own)
        ours = self.prefix / "bin" / "ollama"
        return ours if self.installed_mark.exists() and ours.exists() else None

    def default_model(self) -> str:
        """What a bare `local` came to mean on this machine; empty before the first download."""
        return self._default.read_text().strip() if self._default.exists() else ""

    def set_default_model(self, tag: str) -> None:
        self._default.write_text(tag)

    def url(self) -> str | None:
        """Where the server listens, if it is alive."""
        server = self.process.running()
        return server.url if server else None

    def start(self) -> str:
        return self.process.start(self._launch).url

    def stop(self) -> bool:
        return self.process.stop()

    def environment(self, address: str) -> dict[str, str]:
        kept = without_secrets(self._env)
        kept.pop("OLLAMA_ORIGINS", None)  # it would open the server to web pages
        return kept | {
            "HOME": str(self.folder),
            "OLLAMA_HOST": address,
            "OLLAMA_MODELS": str(self.models),
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_NOPRUNE": "1",  # a restart would delete half-finished downloads
        }

    def _launch(self, port: int, key: str) -> tuple[list[str], dict[str, str]]:
        if (binary := self.binary()) is None:
            raise LodgerError("Ollama is not installed. Run `lodger setup`.")
        self.models.mkdir(exist_ok=True)
        return [str(binary), "serve"], self.environment(f"127.0.0.1:{port}")
