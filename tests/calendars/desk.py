"""Calls the calendar tool as the loop does, on a fixed day."""

import threading
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zoneinfo import ZoneInfo

from lodger.config import load_settings
from lodger.core.tools import ToolContext
from lodger.core.turn import Submission, Turn
from lodger.tools.calendar.tool import calendar_tools

NOW = datetime(2027, 1, 13, 10, tzinfo=ZoneInfo("Europe/Berlin"))  # a Wednesday
BERLIN = "TZID=Europe/Berlin:"


class Desk:
    def __init__(self, folder, **env):
        self.file = folder / "own.ics"
        usual = {"LODGER_HOME": str(folder / "home"), "LODGER_TIMEZONE": "Europe/Berlin"}
        self.settings = load_settings(usual | env)
        (self.tool,) = calendar_tools(self.settings, NOW.timestamp)

    async def call(self, action="", **args):
        turn = Turn(1, Submission("test", "hello"), NOW.timestamp())
        context = ToolContext(turn, self.settings.workspace, False, 4000, frozenset(), None, None)
        return await self.tool.prepare({"action": action, **args}, context).run()

    async def do(self, action="", **args):
        """With the owner's yes, if that is needed."""
        output = await self.call(action, **args)
        return await output.follow_up.run() if output.follow_up else output

    async def on(self, when):
        """The lines after the heading."""
        output = await self.call("list", when=when)
        assert not output.failed, output.text
        return [line.removeprefix("- ") for line in output.text.splitlines()[1:]]


@contextmanager
def serving(answer):
    """A loopback server. `answer(request)` gives a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append(self)
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body.encode())}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        do_GET = do_PUT = do_DELETE = do_PROPFIND = do_REPORT = serve

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.host = [], f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
