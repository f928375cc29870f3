"""Schemathesis against the OpenAPI description, on a scratch server with a scripted model.

    python -m bench.api_fuzz [--seconds 120] [--seed 1]

It fails on a 5xx, on a response that the description doesn't allow, on a traceback in the server's
log, and on a route that answers without the token but is not meant to.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.home import Home
from tests.support.model_server import ModelServer
from tests.support.server import Served

MEANT_TO_BE_OPEN = {"GET /health", "GET /openapi.json", "POST /api/sign-in"}
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,ignored_auth"
)
# Half of the requests name things that exist, so that they get past the 404.
CONFIG = """
[dictionaries.sessions]
values = ["fuzz"]
[dictionaries.ids]
values = [1, 2, 3]
[dictionaries.messages]
values = ["Hello", "/usage", "/joke owls"]
[dictionaries.times]
values = ["in 5 minutes", "every day at 8am", "0 9 * * 1"]
[parameters]
"path.sessionId" = { dictionary = "sessions", probability = 0.5 }
"path.turnId" = { dictionary = "ids", probability = 0.5 }
"path.factId" = { dictionary = "ids", probability = 0.5 }
"path.scheduleId" = { dictionary = "ids", probability = 0.5 }
"body.sessionId" = { dictionary = "sessions", probability = 0.5 }
"body.message" = { dictionary = "messages", probability = 0.5 }
"body.when" = { dictionary = "times", probability = 0.5 }
"""


def open_routes(server: Served) -> set[str]:
    stranger = {"Authorization": ""}
    return {
        f"{method.upper()} {path}"
        for path, methods in server.get("/openapi.json")["paths"].items()
        for method in methods
        if server.http.request(method, re.sub(r"{\w+}", "1", path), headers=stranger).status_code
        != 401
    }


def furnish(server: Served) -> None:
    for number in (1, 2, 3):
        server.chat(f"Message {number}", "fuzz")
        server.post("/api/memory", text=f"Fact {number}")
        server.post("/api/schedules", when=f"every day at {number}am", task="Stretch")


def fuzz(server: Served, folder: Path, seconds: int, seed: int) -> int:
    (folder / "schemathesis.toml").write_text(CONFIG)
    options = {
        "--header": f"Authorization: Bearer {server.token}",
        "--checks": CHECKS,
        "--exclude-path": "/api/events",  # it never ends
        "--max-time": seconds,
        "--seed": seed,
        "--request-timeout": 60,
        "--generation-database": "none",
        "--suppress-health-check": "all",
    }
    words = [str(word) for option in options.items() for word in option]
    program = Path(sys.executable).with_name("schemathesis")
    command = [program, "run", f"{server.url}/openapi.json", *words]
    return subprocess.run(command, cwd=folder).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer() as model,
        closing(Home(Path(folder), **model.env(), HF_HUB_OFFLINE="1")) as home,
    ):
        home.set(rate_limit=0)
        with Served(home) as server:
            furnish(server)
            wrongly_open = open_routes(server) - MEANT_TO_BE_OPEN
            failed = fuzz(server, Path(folder), given.seconds, given.seed)
        tracebacks = server.log.count("Traceback")
        if tracebacks:
            print(server.log)
    print(f"Open without the token, but not meant to be: {sorted(wrongly_open) or 'none'}")
    print(f"Tracebacks in the server's log: {tracebacks}. Model requests: {len(model.requests)}.")
    sys.exit(bool(failed or wrongly_open or tracebacks))


if __name__ == "__main__":
    main()
