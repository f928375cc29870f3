"""What the stress benchmarks share: a model and a client that cost next to nothing, on loopback."""

import asyncio
import json
import os
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import msgspec

from bench.forking import Forked
from tests.support.home import Home
from tests.support.postgres import free_port

TOKEN = "bench-token-0123456789abcdef"
PATIENCE = 600  # seconds, for any one request


async def read_http(reader):
    """The first line and the JSON body of a request or a response."""
    first, *fields = (await reader.readuntil(b"\r\n\r\n")).lower().split(b"\r\n")
    size = next((int(line[15:]) for line in fields if line.startswith(b"content-length:")), 0)
    return first, msgspec.json.decode(await reader.readexactly(size)) if size else None


def http(first, body, headers=""):
    data = msgspec.json.encode(body)
    head = f"{first}\r\n{headers}Content-Type: application/json\r\nContent-Length: {len(data)}"
    return f"{head}\r\n\r\n".encode() + data


def reply_to(text):
    return f"Heard {text}."


def answer(messages):
    """Repeats the user's line. For `run NAME` it first has NAME appended to ran.txt."""
    said = next(m for m in reversed(messages) if m["role"] == "user")["content"].partition("\n")[0]
    if said.startswith("run ") and messages[-1]["role"] == "user":
        arguments = json.dumps({"command": f"echo {said[4:]} >> ran.txt; sleep 0.05"})
        call = {"id": "a", "type": "function", "function": {"name": "exec", "arguments": arguments}}
        return {"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
    return {"message": {"content": reply_to(said)}, "finish_reason": "stop"}


@asynccontextmanager
async def model_server(latency=0):
    """Yields the settings that point lodger at it."""

    async def serve(reader, writer):
        with suppress(OSError, EOFError, asyncio.CancelledError):
            while True:
                _, body = await read_http(reader)
                reply = {"data": [{"id": "instant", "context_length": 32768}]}
                if body and body.get("messages"):
                    await asyncio.sleep(latency)
                    reply = {"choices": [answer(body["messages"])]}
                writer.write(http("HTTP/1.1 200 OK", reply))
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    try:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        yield {"LODGER_MODEL": "openai/instant", "LODGER_BASE_URL": url}
    finally:
        server.close()


class Client:
    """One kept-alive connection. After a failure the next request opens another."""

    def __init__(self, port):
        self._port, self._streams = port, None

    async def request(self, path, body=None, key=""):
        headers = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        headers += f"Idempotency-Key: {key}\r\n" if key else ""
        try:
            self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
            reader, writer = self._streams
            writer.write(http(f"{'POST' if body else 'GET'} {path} HTTP/1.1", body, headers))
            async with asyncio.timeout(PATIENCE):
                first, reply = await read_http(reader)
        except (ConnectionError, EOFError) as error:
            self.close()
            raise ConnectionError from error
        assert first.split()[1] in (b"200", b"202"), reply
        return reply

    async def insist(self, path, body=None, key=""):
        """Until a server is there to answer."""
        async with asyncio.timeout(PATIENCE):
            while True:
                with suppress(ConnectionError):
                    return await self.request(path, body, key)
                await asyncio.sleep(0.05)

    async def chat(self, message, session):
        record = await self.request("/api/chat", {"message": message, "sessionId": session})
        assert record["response"] == reply_to(message), record

    def close(self):
        if self._streams:
            self._streams[1].close()
        self._streams = None


class Rig:
    """A scratch home, and lodger's real processes on it."""

    def __init__(self, folder, env):
        self.home, self.port = Home(folder, **env), free_port()
        self.home.set(token=TOKEN, port=self.port, rate_limit=0)
        self.forking = False  # never where start-up or memory is measured
        self._logs = 0

    def client(self):
        return Client(self.port)

    async def serve(self):
        process = await self._started("serve", "is serving")
        with closing(self.client()) as client:
            await client.request("/health")
        return process

    async def work(self):
        return await self._started("worker", "Working")

    def tracebacks(self):
        logs = (path.read_text() for path in self.home.path.parent.glob("*.log"))
        return [log[log.index("Traceback") :][:3000] for log in logs if "Traceback" in log]

    async def _started(self, command, sign):
        self._logs += 1
        path = self.home.path.parent / f"{self._logs}.log"
        with path.open("w") as log:
            if self.forking:
                self.home.children.append(process := Forked(self.home.env, command, path))
            else:
                process = self.home.start(command, stdout=log, stderr=subprocess.STDOUT)
        async with asyncio.timeout(PATIENCE):
            while sign not in path.read_text():
                assert process.poll() is None, path.read_text()
                await asyncio.sleep(0.02)
        return process


@asynccontextmanager
async def rig(latency=0, **settings):
    async with model_server(latency) as env:
        with tempfile.TemporaryDirectory(prefix="lodger-bench-") as folder:
            made = Rig(Path(folder), env)
            made.home.set(**settings)
            try:
                yield made
            finally:
                made.home.close()


def cpu_seconds(process):
    """Of its main thread, where turns run. A busy machine distorts this less than the clock."""
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9


def memory_mib(process):
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return round(pages * os.sysconf("SC_PAGE_SIZE") / 2**20, 1)


async def timed(work):
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


def report(figures, holds):
    """Print the figures; the exit code says whether the target holds."""
    machine = {"cores": os.cpu_count(), "load average": round(os.getloadavg()[0], 1)}
    for name, value in (figures | machine | {"target holds": holds}).items():
        print(f"{name}: {value}")
    raise SystemExit(0 if holds else 1)
