"""A reverse proxy on loopback that serves lodger below a prefix."""

import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PREFIX = "/apps/lodger"


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        proxy, path = self.server, self.path.removeprefix(PREFIX)
        if path == self.path:
            proxy.strays.append(path)
            return self.send_error(404)
        if proxy.outage:
            return self.send_error(502) if proxy.outage == "bad gateway" else None
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {k: v for k, v in self.headers.items() if k.lower() != "if-none-match"}
        upstream = HTTPConnection("127.0.0.1", proxy.target)
        with suppress(OSError, HTTPException), closing(upstream):
            upstream.request(self.command, path, body or None, headers)
            answer = upstream.getresponse()
            self.send_response(answer.status)
            for name, value in answer.getheaders():
                if name.lower() not in ("content-length", "transfer-encoding"):
                    self.send_header(name, value)
            self.end_headers()
            while piece := answer.read1():
                self.wfile.write(piece)
            self.wfile.write(proxy.additions.get(path, b""))
        return None

    do_GET = do_POST = do_PUT = do_DELETE = relay

    def log_message(self, *_):
        pass


class PrefixProxy(ThreadingHTTPServer):
    """`outage` is "bad gateway" or "no answer". `additions` go at the end of files, by path."""

    request_queue_size = 128

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.outage, self.additions, self.strays = target_port, "", {}, []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}{PREFIX}/"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
