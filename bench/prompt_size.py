"""Tokens in the first request with the default tools: message text and compact tool JSON.

python -m bench.prompt_size [TOKENIZER.JSON]
"""

import json
import sys
import tempfile
from pathlib import Path

from tokenizers import Tokenizer

from tests.support.home import Home
from tests.support.model_server import ModelServer


def first_request(mode):
    with tempfile.TemporaryDirectory() as folder, ModelServer(["Hello."]) as server:
        home = Home(Path(folder), **server.env())
        home.set(tool_mode=mode)
        done = home.run("ask", "Hello")
        assert done.returncode == 0, done.stderr
        return server.requests[0]


def main():
    if sys.argv[1:]:
        tokenizer = Tokenizer.from_file(sys.argv[1])
    else:
        tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-1.7B-Instruct")
    for mode in ("native", "guided"):
        request = first_request(mode)
        tools = request.body.get("tools")
        text = request.text + (json.dumps(tools, separators=(",", ":")) if tools else "")
        print(f"{mode}: {len(tokenizer.encode(text).ids)} tokens")


if __name__ == "__main__":
    main()
