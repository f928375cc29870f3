"""Stands in for Hugging Face: one repository under any name but `nobody/...`."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler

WEIGHTS = bytes(range(256)) * 400
FILES = {
    "model.safetensors": WEIGHTS,
    "config.json": b'{"architectures": ["LlamaForCausalLM"]}',
    "README.md": b"Read me.",
}


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub, name = self.server, self.path.partition("?")[0].rpartition("/")[2]
        status, data = 200, hub.files.get(name, b"")
        tag = hashlib.sha1(data).hexdigest()
        if "nobody" in self.path or (self.path.startswith("/api/") and "/models/" not in self.path):
            status = 404
        elif self.path.startswith("/api/"):
            rows = [
                {"type": "file", "path": n, "size": len(d), "oid": n} for n, d in hub.files.items()
            ]
            data = json.dumps(rows).encode()
        elif self.command == "GET":
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.ranges else 0
            hub.starts.append(start)
            hub.fetched.append(name)
            status, data = (206 if start else 200), data[start:]
        self.send_response(status)
        for header in {"Content-Length": len(data), "ETag": tag, "X-Repo-Commit": "a" * 40}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data[: hub.cuts.pop(0)] if hub.cuts else data)

    do_HEAD = do_GET
