"""Stands in for the `ollama` program: `serve` and `create`. Its registry is told what to do."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.support.model_server import ModelServer, Say

MODELS = Path(os.environ["OLLAMA_MODELS"])
PULLS = {
    "up": [
        {"digest": "d", "total": 2_000_000},
        {"digest": "d", "total": 2_000_000, "completed": 2_000_000},
        {"status": "success"},
    ],
    "down": [{"error": "pull model manifest: dial tcp: no such host"}],
    "unknown": [{"error": "pull model manifest: file does not exist"}],
}


def keep(name, facts):
    for folder in ("manifests", "blobs"):
        (MODELS / folder).mkdir(exist_ok=True)
    (MODELS / "manifests" / name.replace("/", "+")).write_text(json.dumps(facts))


def pull(body):
    lines = PULLS[os.environ.get("FAKE_REGISTRY", "up")]
    if lines[-1].get("status"):
        keep(body["model"], {})
    return Say(body="".join(json.dumps(line) + "\n" for line in lines))


def delete(body):
    (MODELS / "manifests" / body["model"]).unlink()
    return Say(body={})


def tags(_):
    names = [path.name.replace("+", "/") for path in MODELS.glob("manifests/*")]
    return Say(body={"models": [{"name": n if ":" in n else f"{n}:latest"} for n in names]})


if sys.argv[1] == "create":
    keep(sys.argv[2], {"options": sys.argv[3:], "files": sorted(os.listdir())})
else:
    runner = subprocess.Popen(["sleep", "600"], close_fds=False)
    facts = {"pid": os.getpid(), "runner": runner.pid, "env": dict(os.environ)}
    (MODELS / "started.json").write_text(json.dumps(facts))
    port = int(os.environ["OLLAMA_HOST"].rpartition(":")[2])
    with ModelServer("Hello from here.", port=port) as server:
        server.routes |= {"/api/pull": pull, "/api/tags": tags, "/api/delete": delete}
        time.sleep(600)
