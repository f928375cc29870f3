"""A scripted model on loopback that speaks the OpenAI, Ollama and Anthropic wires.

    with ModelServer([call("read_file", path="a.txt"), "It says hi."]) as server:
        settings = load_settings({"LODGER_HOME": str(home), **server.env("ollama")})
        ...
        assert server.requests[-1].last == "hi"

A script is a list, whose last entry repeats, or a function of the `Received` request. An entry is
a string, None (silence) or a `Say`. A malformed request gets 400 and fails the test on exit.
"""

import json
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests.support.model_wires import WIRES, text_of

PATIENCE = 60  # seconds that a forgotten hold may last


@dataclass
class Say:
    text: str | None = None
    reasoning: str = ""
    calls: Sequence[tuple[str, Any]] = ()  # a name, and a dict or raw text
    finish: str = ""  # `length`, or any word of the wire
    logprobs: Sequence[dict[str, float]] = ()  # the alternatives for each token
    status: int = 200
    body: Any = None  # sent in place of a completion: JSON, or a string as it is
    headers: dict[str, str] = field(default_factory=dict)
    error: str = ""  # with status 200, it arrives after the text
    cut: bool = False  # hang up before the end
    delay: float = 0
    hold: threading.Event | None = None  # say nothing until it is set
    pause: threading.Event | None = None  # stream the first piece, then wait until it is set
    progress: Sequence[dict[str, int]] = ()  # as from llama-server; `pause` follows the second
    piece: int = 4  # characters in a streamed delta


def call(tool: str, /, **args: Any) -> Say:
    return Say(calls=[(tool, args)])


def fail(status: int, message: str = "it broke", retry_after: float | None = 0) -> Say:
    """An HTTP error. `Retry-After: 0` keeps a test's retries quick."""
    headers = {} if retry_after is None else {"Retry-After": f"{retry_after:g}"}
    return Say(status=status, error=message, headers=headers)


@dataclass
class Received:
    wire: str
    body: dict[str, Any]
    headers: dict[str, str]  # names in lower case
    number: int = 0

    @property
    def model(self) -> str:
        return self.body["model"]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self.body.get("messages") or []

    @property
    def tools(self) -> list[str]:
        """The names of the tools that the model may call."""
        if self.body.get("tool_choice") in ("none", {"type": "none"}):
            return []
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools") or []]

    @property
    def system(self) -> str:
        inline = [text_of(m.get("content")) for m in self.messages if m["role"] == "system"]
        return "\n".join(inline) or text_of(self.body.get("system"))

    @property
    def last(self) -> str:
        return text_of(self.messages[-1].get("content"))

    @property
    def after_tool(self) -> bool:
        """The last message is a tool's result."""
        last = self.messages[-1]
        return last["role"] == "tool" or '"type": "tool_result"' in json.dumps(last)

    @property
    def text(self) -> str:
        """The text of every message, the system prompt included."""
        parts = [self.body.get("system"), *(m.get("content") for m in self.messages)]
        return "\n".join(filter(None, map(text_of, parts)))

    @property
    def tokens(self) -> int:
        """Four characters make a token here, and a message costs four more."""
        rest = [self.body.get("tools"), *(m.get("tool_calls") for m in self.messages)]
        compact = "".join(json.dumps(part, separators=(",", ":")) for part in rest if part)
        return (len(self.text) + len(compact)) // 4 + 4 * len(self.messages)


Entry = Say | str | None
Script = Sequence[Entry] | Callable[[Received], Entry]


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(
        self,
        script: Script = ("Hello.",),
        *,
        context: int = 32768,
        capabilities: Sequence[str] = ("completion", "tools"),
        models: Sequence[str] | None = None,  # None: any name will do
        key: str = "",  # if set, any other gets 401
        port: int = 0,
    ) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.context, self.capabilities, self.models, self.key = context, capabilities, models, key
        self.requests: list[Received] = []  # chat requests that reached the script
        self.paths: list[str] = []  # of every request
        self.queries: list[str] = []
        self.malformed: list[str] = []
        self.overflows = 0
        self.busy = self.most_busy = 0  # chat requests being answered: now, and at the peak
        self.routes: dict[str, Callable[[Any], Say]] = {}  # further paths, by their JSON body
        self.changed = threading.Condition()
        self.play(script)

    def play(self, script: Script) -> None:
        """Follow another script from now on."""
        self._script = [script] if isinstance(script, str | Say) else script
        self._played = 0

    def env(self, wire: str = "openai", model: str = "scripted") -> dict[str, str]:
        """The variables that point lodger here."""
        base = self.url if wire in ("ollama", "anthropic") else f"{self.url}/v1"
        env = {"LODGER_MODEL": f"{wire}/{model}", "LODGER_BASE_URL": base}
        keyed = self.key or wire in ("anthropic", "openrouter")
        return env | {"LODGER_API_KEY": self.key or "scripted-key-0001"} if keyed else env

    def wait_for(self, count: int, timeout: float = 30) -> None:
        """Block until `count` chat requests have come. In async tests, use `asyncio.to_thread`."""
        with self.changed:
            arrived = self.changed.wait_for(lambda: len(self.requests) >= count, timeout)
        assert arrived, f"{len(self.requests)} of {count} requests came"

    def next_reply(self, request: Received) -> Say:
        with self.changed:
            request.number, turn = len(self.requests), self._played
            self._played += 1
            self.requests.append(request)
            self.changed.notify_all()
        script = self._script
        entry = script(request) if callable(script) else script[min(turn, len(script) - 1)]
        return entry if isinstance(entry, Say) else Say(entry)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a stopped client hangs up
            super().handle_error(request, client_address)

    def __enter__(self) -> "ModelServer":
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.shutdown()
        self.server_close()
        assert failure or not self.malformed, f"malformed requests: {self.malformed}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    server: ModelServer

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        self._route(None)

    def do_POST(self) -> None:
        self._route(json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "{}"))

    do_DELETE = do_POST

    def _route(self, body: Any) -> None:
        server, path = self.server, self.path.partition("?")[0]
        server.paths.append(path)
        server.queries.append(self.path.partition("?")[2])
        names = server.models if server.models is not None else ["scripted", "spare"]
        wire = next((wire for wire in WIRES.values() if wire.path == path), None)
        shape = wire or WIRES["ollama" if path.startswith("/api/") else "openai"]
        sent = self.headers.get("x-api-key") or self.headers.get("Authorization", "")[7:]
        if server.key and sent != server.key:
            self._send(401, shape.error(401, f"Incorrect API key: {sent}"))
        elif path in server.routes:
            say = server.routes[path](body)
            self._send(say.status, say.body, say.headers, say.cut)
        elif body and server.models is not None and body.get("model") not in names:
            self._send(404, shape.error(404, f"model '{body.get('model')}' not found"))
        elif wire:
            self._chat(wire, body)
        elif path == "/v1/models":
            self._send(200, {"data": [{"id": n, "context_length": server.context} for n in names]})
        elif path in ("/api/tags", "/api/ps"):
            self._send(200, {"models": [{"name": name, "size": 10**9} for name in names]})
        elif path == "/api/show":
            facts = {"general.architecture": "toy", "toy.context_length": server.context}
            self._send(200, {"capabilities": server.capabilities, "model_info": facts})
        elif path == "/api/version":
            self._send(200, {"version": "0.24.0"})
        else:
            self._send(404, shape.error(404, "no such route"))

    def _chat(self, wire: Any, body: dict[str, Any]) -> None:
        server = self.server
        request = Received(wire.name, body, {k.lower(): v for k, v in self.headers.items()})
        window = min(server.context, body.get("options", {}).get("num_ctx", server.context))
        if problem := wire.problem(body):
            server.malformed.append(problem)
            return self._send(400, wire.error(400, problem))
        if body.get("tools") and "tools" not in server.capabilities:
            return self._send(400, wire.error(400, f"{request.model} does not support tools"))
        if request.tokens > window:
            server.overflows += 1
            return self._send(400, wire.error(400, wire.overflow.format(window)))
        with server.changed:
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        try:
            say = server.next_reply(request)
            time.sleep(say.delay)
            if say.hold:
                say.hold.wait(PATIENCE)
        finally:
            with server.changed:
                server.busy -= 1
        return self._reply(wire, request, say)

    def _reply(self, wire: Any, request: Received, say: Say) -> None:
        streamed = request.body.get("stream", wire.name == "ollama")
        if say.body is not None:
            self._send(say.status, say.body, say.headers, say.cut)
        elif say.status != 200 or (say.error and not streamed):
            self._send(say.status, wire.error(say.status, say.error), say.headers)
        elif not streamed:
            self._send(200, wire.whole(say, request), say.headers, say.cut)
        else:
            self._stream(wire, say, list(wire.stream(say, request)))

    def _send(self, status: int, body: Any, headers: Any = None, cut: bool = False) -> None:
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        kind = "text/plain" if isinstance(body, str) else "application/json"
        self._begin(status, {"Content-Type": kind, "Content-Length": len(data), **(headers or {})})
        self.wfile.write(data[:-2] if cut else data)
        self.close_connection = cut

    def _stream(self, wire: Any, say: Say, frames: list[str]) -> None:
        self._begin(200, {"Content-Type": wire.stream_type, "Transfer-Encoding": "chunked"})
        for index, frame in enumerate(frames[: -wire.closing] if say.cut else frames):
            if say.pause and index == wire.opening + 1:
                self.wfile.flush()
                say.pause.wait(PATIENCE)
            data = frame.encode()
            self.wfile.write(f"{len(data):x}\r\n".encode() + data + b"\r\n")
        self.wfile.write(b"" if say.cut else b"0\r\n\r\n")
        self.close_connection = say.cut

    def _begin(self, status: int, headers: dict[str, Any]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
