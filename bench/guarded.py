"""Serves the configured model from a scratch home, and runs a function-calling checker against it.

LODGER_MODEL=ollama/NAME python -m bench.guarded CHECKER {url} guarded

`{url}` becomes the OpenAI-compatible base URL, and the checker finds the key in LODGER_TOKEN.
"""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(port, server):
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    sys.exit("The server did not start.")


def main():
    if not sys.argv[1:]:
        sys.exit(__doc__)
    port = free_port()
    checker = [word.replace("{url}", f"http://127.0.0.1:{port}/v1") for word in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "LODGER_HOME": home, "LODGER_TOKEN": secrets.token_hex(16)}
        serve = [sys.executable, "-m", "lodger", "serve", "--port", str(port)]
        with subprocess.Popen(serve, env=env, stdout=subprocess.DEVNULL) as server:
            try:
                wait_for(port, server)
                sys.exit(subprocess.run(checker, env=env).returncode)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
