"""One cold `lodger ask` against an instant model: time and peak memory, beside nanobot's.

python -m bench.cold_start [--nanobot PATH]    # PATH: `nanobot-ai` in a scratch environment
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.home import Home
from tests.support.model_server import ModelServer

REPLY = "Hello there."


def measure(command, env):
    """Wall seconds, CPU seconds and peak MiB. GNU time's own image is too small to count."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "-o", report.name, "-f", "%U %S %M", *map(str, command)]
        began = time.perf_counter()
        done = subprocess.run(timed, env=env, input="", capture_output=True, text=True)
        wall = time.perf_counter() - began
        assert REPLY in done.stdout, done.stdout + done.stderr
        user, system, kibibytes = map(float, report.read().split())
    return wall, user + system, kibibytes / 1024


def nanobot_run(program, folder, server):
    config = {
        "providers": {"custom": {"apiKey": "none", "apiBase": f"{server.url}/v1"}},
        "agents": {"defaults": {"provider": "custom", "model": "scripted"}},
    }
    (folder / "nanobot.json").write_text(json.dumps(config))
    # It would download a tokenizer; a proxy on loopback that refuses keeps it off the network.
    proxies = {"HTTPS_PROXY": server.url, "HTTP_PROXY": server.url, "NO_PROXY": "127.0.0.1"}
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), **proxies}
    return [program, "agent", "-c", folder / "nanobot.json", "-m", "Hello"], env


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanobot", type=Path)
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ModelServer([REPLY], context=131072) as server:
        lodger = Path(sys.executable).with_name("lodger")
        agents = {"lodger": ([lodger, "ask", "Hello"], Home(Path(folder), **server.env()).env)}
        if args.nanobot:
            agents["nanobot"] = nanobot_run(args.nanobot, Path(folder), server)
        # Turn about, so that both meet the same noise. The first round sets the homes up.
        rounds = [[measure(*run) for run in agents.values()] for _ in range(args.runs + 1)][1:]
    walls = []
    for name, runs in zip(agents, zip(*rounds, strict=True), strict=True):
        wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
        walls.append(wall)
        print(f"{name}: {wall:.2f} s, {cpu:.2f} s of CPU, {memory:.0f} MiB (median of {args.runs})")
    if args.nanobot:
        print(f"lodger takes {walls[0] / walls[1]:.0%} of nanobot's time")


if __name__ == "__main__":
    main()
