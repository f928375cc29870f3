"""The managed llama-server: one process for each model file and context size."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import httpx2

from lodger.config import Settings, cache_folder
from lodger.core.errors import LodgerError, UsageError
from lodger.providers.keep_alive import keep_alive_seconds
from lodger.providers.local.machine import machine_memory
from lodger.providers.local.names import model_file, stamp_of
from lodger.providers.local.process import Process, RunningServer, wait_until, without_secrets
from lodger.providers.wire import DEFAULT_CONTEXT

PROGRAM = "llama-server"
LOAD_SECONDS = 600
ASKING_SECONDS = 30
# For other conversations' prompts. Its own default of 8 GiB fills a small box.
MOST_CACHE_MIB = 2048
_SYSTEM_INFO = re.compile(r"system_info:.*")
_VECTORS = re.compile(r"\b(AVX\w*|NEON|SVE|VSX|VXE|RISCV_V|LASX|WASM_SIMD) = 1|CUDA|Metal|ROCm")


class LlamaServer:
    def __init__(self, settings: Settings, file: Path) -> None:
        self._settings, self._file = settings, file
        self._slots = settings.model_slots or 1
        self._context = settings.num_ctx or DEFAULT_CONTEXT
        name = f"{stamp_of(file)}-{self._context}x{self._slots}"
        self.process = Process(_folder(settings.env) / name, LOAD_SECONDS)
        self.prefixes = _folder(settings.env) / "prefixes"

    def start(self) -> RunningServer:
        """Returns once the model is loaded."""
        server = self.process.start(self._launch)
        wait_until(lambda: _is_healthy(server) or not self.process.running(), LOAD_SECONDS)
        if not _is_healthy(server):
            cause = self.process.cause("; a new kind of model needs a new build")
            self.process.stop()
            raise LodgerError(f"{PROGRAM} can't load {self._file.name}. {cause}")
        return server

    def _launch(self, port: int, key: str) -> tuple[list[str], dict[str, str]]:
        settings, program = self._settings, find_program(self._settings)
        if program is None:
            raise LodgerError(f"There is no {PROGRAM} on the PATH. Set LODGER_RUNTIME=auto.")
        self.prefixes.mkdir(mode=0o700, exist_ok=True)
        flags = {
            "--model": self._file,
            "--host": "127.0.0.1",
            "--port": port,
            "--ctx-size": self._context * self._slots,
            "--parallel": self._slots,
            "--slot-save-path": self.prefixes,
        }
        idle = keep_alive_seconds(settings.keep_alive)
        if idle >= 0 and "--sleep-idle-seconds" in _output(program, settings.env, "--help"):
            flags["--sleep-idle-seconds"] = max(1, round(idle))
        # As variables, which an older build ignores and the owner's own outrank.
        tuning = {"LLAMA_ARG_CACHE_RAM": str(min(MOST_CACHE_MIB, machine_memory() // 8 >> 20))}
        closed = {"LLAMA_API_KEY": key, "LLAMA_ARG_OFFLINE": "1"}
        words = [str(word) for pair in flags.items() for word in pair]
        return [program, "--jinja", *words], tuning | without_secrets(settings.env) | closed


def find_program(settings: Settings) -> str | None:
    """None if there is none, or the owner wants Ollama."""
    program = shutil.which(PROGRAM, path=settings.env.get("PATH", os.defpath))
    if program is None and settings.runtime == PROGRAM:
        raise UsageError(f"There is no {PROGRAM} on the PATH. Add it, or set LODGER_RUNTIME=auto.")
    return None if settings.runtime == "ollama" else program


def file_for_llama(settings: Settings, wanted: str) -> Path | None:
    """The model's file, if llama-server is to run it."""
    file = model_file(cache_folder(settings.env), wanted)
    return file if file and find_program(settings) else None


def lacks_vectors(settings: Settings) -> bool:
    """It names its instructions as it starts, before it finds that there is no model."""
    words = ("--verbose", "--host", "127.0.0.1", "--port", "0", "--model", os.devnull)
    program = find_program(settings)
    found = _SYSTEM_INFO.search(_output(program, settings.env, *words)) if program else None
    return found is not None and not _VECTORS.search(found[0])


def stop_all(env: Mapping[str, str]) -> bool:
    stopped = [Process(lock.parent).stop() for lock in _folder(env).glob("*/server.lock")]
    return any(stopped)


def _folder(env: Mapping[str, str]) -> Path:
    return cache_folder(env) / "llama"


def _output(program: str, env: Mapping[str, str], *words: str) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(
            [program, *words],
            env=without_secrets(env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=ASKING_SECONDS,
        ).stdout.decode(errors="replace")
    return ""


def _is_healthy(server: RunningServer) -> bool:
    with suppress(httpx2.HTTPError):
        return httpx2.get(f"{server.url}/health", trust_env=False, verify=False).is_success
    return False
