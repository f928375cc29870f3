"""A model that loops is cut off, and one that was asked to repeat itself is not."""

import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lodger.core.messages import ToolResult, UserMessage
from lodger.core.model import Reply
from lodger.recovery.repetition import loop_in
from tests.recovery.steps import step
from tests.support.model_server import Say

AGAIN = "Is there anything else? "
OPEN_CALL = {"name": "write_file", "arguments": '{"path": "a.txt", "content": "'}
LOOPS = {
    "text": ({"content": "It is noon. "}, {"content": AGAIN}),
    "reasoning": ({}, {"reasoning_content": AGAIN}),
    "arguments": (
        {"tool_calls": [{"index": 0, "id": "a", "function": OPEN_CALL}]},
        {"tool_calls": [{"index": 0, "function": {"arguments": AGAIN}}]},
    ),
}


class Endless(BaseHTTPRequestHandler):
    """llama.cpp, whose first reply goes on until the client hangs up."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send_response(200 if self.path == "/v1/models" else 404)
        self.end_headers()
        self.wfile.write(b'{"data": [{"id": "any", "owned_by": "llamacpp"}]}')

    def do_POST(self):
        bodies, (first, again) = self.server.bodies, self.server.loop
        bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()
        looping = itertools.chain([first], itertools.repeat(again))
        try:
            for delta in [{"content": "It is noon."}] if bodies[1:] else looping:
                self.wfile.write(f"data: {json.dumps({'choices': [{'delta': delta}]})}\n".encode())
                time.sleep(0.005)
            self.wfile.write(b"data: [DONE]\n")
        except ConnectionError:
            self.server.hung_up.set()


@pytest.mark.parametrize(
    ("part", "stream"), [("text", True), ("text", False), ("reasoning", True), ("arguments", True)]
)
async def test_lodger_hangs_up_on_an_endless_loop(home, part, stream):
    with ThreadingHTTPServer(("127.0.0.1", 0), Endless) as server:
        server.bodies, server.loop, server.hung_up = [], LOOPS[part], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        home.set(model="openai/any", base_url=f"http://127.0.0.1:{server.server_address[1]}/v1")
        record = await home.ask("What time is it?", stream=stream)
        server.shutdown()
    assert server.hung_up.wait(30)
    assert (record.status, record.tool_calls) == ("ok", ())
    assert record.response.startswith("It is noon.")
    assert record.response.count(AGAIN.strip()) <= 1


@pytest.mark.parametrize("wire", ["openai", "ollama"])
async def test_the_owners_server_is_told_a_limit(home, model, wire):
    home.env |= model.env(wire)
    await home.ask("Hi", stream=False)
    body = model.requests[0].body
    assert 0 < (body.get("max_tokens") or body["options"]["num_predict"]) <= 8192


async def test_a_long_reply_that_ends_by_itself_arrives_whole(home, model):
    model.play(Say(text := "-=" * 3000, piece=20))
    assert (await home.ask("Draw a long fence")).response == text


@pytest.mark.parametrize(
    ("kept", "again"),
    [
        ("Yes. Have a fine day!", " Have a fine day!"),
        ("好的。希望对你有帮助。", "希望对你有帮助。"),
        ("Tips. Rest well. Drink water.", " Rest well. Drink water."),
    ],
)
def test_the_answer_before_a_loop_is_kept_and_not_continued(kept, again):
    result = step(Reply(kept + again * 80, finish="length"), chunks=50)
    assert (result.text, result.recoveries) == (kept, ["rambling_cut"])
    assert "repeat itself" in result.remarks[0]


@pytest.mark.parametrize(
    "text",
    ["no " * 400, "Ideas:\n" + "".join(f"{n}. Go for a walk\n" for n in range(1, 90))],
    ids=["word", "list"],
)
def test_a_loop_with_no_answer_is_tried_again_and_then_owned_up_to(text):
    looping = Reply(text, finish="length")
    assert step(looping, "Here.", chunks=50).text == "Here."
    result = step(looping, chunks=50)
    assert (result.status, len(result.requests)) == ("format_error", 2)
    assert "kept repeating itself" in result.text
    assert len(result.text) < 200


LOG = "worker: heartbeat missed, trying again\n" * 60


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        ("I must do my homework.\n" * 150, [UserMessage("Give me 200 lines as a punishment")]),
        ("Ich übe Klavier.\n" * 100, [UserMessage("Schreib hundertmal: Ich übe Klavier")]),
        (LOG, [UserMessage("Show the log"), ToolResult("1", "read_file", LOG)]),
        ("".join(f"| 2027-03-{day:02} | take the pills | |\n" for day in range(1, 32)), []),
        (json.dumps([{"id": n, "active": True, "tags": []} for n in range(300)], indent=2), []),
        (" ".join(map(str, range(3000))), []),
    ],
    ids=["count", "own words", "copy", "table", "json", "numbers"],
)
def test_repetition_that_is_called_for_is_no_loop(text, messages):
    loops = (loop_in(text[:end], messages) for end in range(0, len(text), 97))
    assert not any(loop and loop.is_certain for loop in loops)
