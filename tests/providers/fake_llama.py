"""Stands in for the `llama-server` program, and notes what it is asked in `asked.jsonl`."""

import json
import os
import resource
import signal
import sys
import time
from pathlib import Path

from tests.support.model_server import ModelServer, Say

flags = dict(zip(sys.argv[1:], [*sys.argv[2:], ""], strict=True))
if "--help" in flags:
    sys.exit(print("--sleep-idle-seconds SECONDS"))
if flags["--model"] == os.devnull:
    sys.exit(f"system_info: n_threads = 2 | CPU : {os.environ.get('FAKE_CPU', 'AVX2 = 1')} |")
SLOTS = Path(flags["--slot-save-path"])


def note(what, **facts):
    with (SLOTS.parent / "asked.jsonl").open("a") as file:
        print(json.dumps({"what": what, **facts}), file=file)


def chat(request):
    note("primer" if request.last == "Hello" else "chat", text=request.text)
    return '{"reply": true}' if "response_format" in request.body else "Hello from llama."


def slot(body):
    file = SLOTS / body["filename"]
    if server.queries[-1] == "action=save":
        file.write_text("whole")
    elif file.read_text() != "whole":
        return Say(status=400, body={"error": {"message": "Unable to restore slot"}})
    note(server.queries[-1].partition("=")[2])
    return Say(body={"id_slot": 0})


def die(when):
    """FAKE_DEATH holds a moment, and the signal that comes then."""
    moment, _, name = os.environ.get("FAKE_DEATH", "").partition(" ")
    if moment == when:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.Signals[name])
        time.sleep(600)


die("starting")
note("start", flags=flags, env=dict(os.environ), pid=os.getpid())
row = {"id": "any", "owned_by": "llamacpp", "meta": {"n_params": 10**9}}
props = {"default_generation_settings": {"n_ctx": int(flags["--ctx-size"])}}
with ModelServer(chat, port=int(flags["--port"])) as server:
    server.routes |= {
        "/health": lambda _: die("loading") or Say(body={"status": "ok"}),
        "/tokenize": lambda _: Say(body={"tokens": [1]}),
        "/v1/models": lambda _: Say(body={"data": [row]}),
        "/props": lambda _: Say(body=props | {"is_sleeping": (SLOTS / "asleep").exists()}),
        "/apply-template": lambda body: Say(body={"prompt": json.dumps(body["messages"])}),
        "/slots/0": slot,
    }
    time.sleep(600)
