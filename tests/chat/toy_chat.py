"""A toy chat service on loopback: the smallest thing that a transport can be written for.

Settings: `TOY_URL`, `TOY_TOKEN`, and `TOY_USERS` (ids with commas between).

Every request carries `Authorization: Bearer TOKEN`. Bodies are JSON unless they are a file's bytes.
Errors: 401 for a wrong token, 400 for a message or file that will never be taken, 404 for a chat,
message or file that does not exist, 503 in an outage. An error's body is `{"error": TEXT}`.

Users have ids such as `ana`. A direct chat has its user's id, and a room's id starts with `#`.
Text is plain: there is no markup, no typing indicator, no button and no reaction.

    GET /events?after=N&wait=SECONDS   -> {"bot": NAME, "events": [EVENT, ...]}

gives the users' messages whose `seq` is over N (0 at first), oldest first. If there is none it
waits up to SECONDS (0 to 30) for one. The bot's own messages are not among them. An event has:

    seq       a number that grows by one; also the message's id
    user      who wrote it
    chat      where
    thread    a thread's id, or ""
    text      in a room, a message for the bot starts with "@NAME "
    reply_to  null, or {"user": ID, "text": TEXT}; the bot's user id is its NAME
    file      null, or {"id": ID, "name": NAME, "size": BYTES, "voice": BOOLEAN}

The bot may call:

    GET    /files/ID                                            -> the bytes, at most 1 MiB
    POST   /messages   {"chat", "thread", "text", "key"}        -> {"id": ID}
    PUT    /messages/ID   {"text"}                              -> {}
    DELETE /messages/ID                                         -> {}
    POST   /files?chat=&thread=&name=&key=   with the bytes     -> {"id": ID}

A text has 1 to 1,000 characters, and a file at most 1 MiB. A POST whose `key` was used before
adds nothing, and gets the first one's answer. A message may be edited once a second.
"""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.chat.harness import Harness, Shown

TOKEN, BOT = "toy-secret-0123456789", "lodger"
LONGEST, LARGEST = 1000, 2**20
PLACES = {
    "direct": ("ana", ""),
    "other": ("bo", ""),
    "room": ("#home", ""),
    "thread": ("#home", "t:1"),
}
# The real command, with the toy's row in the table.
LAUNCH = """
from lodger.chat_apps import TRANSPORTS
from tests.chat.toy_transport import ROW
TRANSPORTS.append(ROW)
import runpy
runpy.run_module("lodger", run_name="__main__")
"""


class ToyChat(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.events, self.files, self.messages, self.keys = [], {}, {}, {}
        self.down, self.changed = False, threading.Condition()

    def answer(self, verb, path, query, body):
        """A status and a body. The caller holds `changed`."""
        kind, _, item = path.strip("/").partition("/")
        if (verb, kind) == ("GET", "events"):
            after = int(query.get("after", 0))
            wait = min(float(query.get("wait", 0)), 30)
            self.changed.wait_for(lambda: self.events[after:] or self.down, wait)
            return (
                (503, "down") if self.down else (200, {"bot": BOT, "events": self.events[after:]})
            )
        if (verb, kind) == ("GET", "files") and item in self.files:
            return 200, self.files[item]
        if (verb, kind) == ("POST", "files"):
            if not 0 < len(body) <= LARGEST:
                return 400, "the file is empty or too large"
            return self._post(query, "", (query["name"], body))
        if (verb, kind) == ("DELETE", "messages") and self.messages.pop(item, None):
            return 200, {}
        if kind == "messages" and (verb == "POST" or (verb == "PUT" and item in self.messages)):
            fields = json.loads(body)
            if not 0 < len(fields["text"]) <= LONGEST:
                return 400, "the text is empty or too long"
            if verb == "POST":
                return self._post(fields, fields["text"], None)
            self.messages[item].text = fields["text"]
            return 200, {}
        return 404, "no such thing"

    def _post(self, fields, text, file):
        place = (fields["chat"], fields.get("thread", ""))
        if place not in PLACES.values():
            return 404, "no such chat"
        if (key := fields["key"]) not in self.keys:
            self.keys[key] = message_id = f"m{len(self.keys)}"
            self.messages[message_id] = Shown(message_id, text, file, place)
        return 200, {"id": self.keys[key]}

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _serve(self):
        url, server = urlsplit(self.path), self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with server.changed:
            if server.down:
                status, answer = 503, "down"
            elif self.headers.get("Authorization") != f"Bearer {TOKEN}":
                status, answer = 401, "wrong token"
            else:
                query = dict(parse_qsl(url.query))
                status, answer = server.answer(self.command, url.path, query, body)
        answer = answer if status == 200 else {"error": answer}
        data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = _serve


class ToyHarness(Harness):
    name, owner, other, longest = "toy", "ana", "bo", LONGEST
    has_choices = False

    def __init__(self, server):
        self.server = server

    def prepare(self, home):
        home.env |= {"TOY_URL": self.server.url, "TOY_TOKEN": TOKEN, "TOY_USERS": self.owner}
        home.env["PYTHONPATH"] = str(Path(__file__).parents[2])
        home.command = [sys.executable, "-c", LAUNCH]

    def say(self, text, place="direct", by=None, mention=True, reply_to=None, file=None):
        chat, thread = PLACES[place]
        user = by or (self.other if place == "other" else self.owner)
        if reply_to:
            author = reply_to.raw if isinstance(reply_to.raw, str) else BOT
            reply_to = {"user": author, "text": reply_to.text}
        text = f"@{BOT} {text}" if mention and chat.startswith("#") else text
        event = {"user": user, "chat": chat, "thread": thread, "text": text}
        with self.server.changed:
            seq = len(self.server.events) + 1
            self.server.events.append(event | {"seq": seq, "reply_to": reply_to, "file": file})
            self.server.changed.notify_all()
        return Shown(str(seq), text, raw=user)

    def send_file(self, name, data, caption="", voice=False):
        self.server.files[file_id := f"f{len(self.server.files)}"] = data
        self.say(caption, file={"id": file_id, "name": name, "size": len(data), "voice": voice})

    def shown(self, place="direct"):
        with self.server.changed:
            return [each for each in self.server.messages.values() if each.raw == PLACES[place]]

    @contextmanager
    def outage(self):
        with self.server.changed:
            self.server.down = True
            self.server.changed.notify_all()
        yield
        self.server.down = False
