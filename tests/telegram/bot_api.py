"""A Bot API on loopback that enforces Telegram's documented rules."""

import email.policy
import json
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import eventually
from tests.telegram.html_rules import RefusalError, check_text

TOKEN = "7001:AAstand-in_secret-part-of-the-token"
OWNER, STRANGER, GROUP = 42, 666, -1005
HANG_UP = RefusalError("hang up", 0)


def flood(seconds):
    return RefusalError(f"Too Many Requests: retry after {seconds}", 429, retry_after=seconds)


@dataclass
class Call:
    method: str
    params: dict
    at: float = field(default_factory=time.monotonic)
    text: str = ""  # as a reader sees it
    message_id: int = 0

    @property
    def buttons(self):
        rows = self.params.get("reply_markup", {}).get("inline_keyboard", [])
        return {button["text"]: button["callback_data"] for row in rows for button in row}


class BotApi(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.pending, self.next_id = [], 100  # updates that are not confirmed yet
        self.attempts, self.accepted, self.broken_rules = [], [], []
        self.faults = {}  # by method: what its next calls meet; None lets one through
        self.refuse = lambda call: None  # or what that call meets, every time
        self.files, self.topics, self.webhook = {}, set(), False
        self.privacy_mode, self.role = False, "member"  # the bot's, in any group
        self.downloads_may_go = threading.Event()
        self.downloads_may_go.set()
        self._changed, self._poll, self._messages = threading.Condition(), 0, {}

    def env(self):
        settings = {"TOKEN": TOKEN, "USERS": str(OWNER), "API_URL": self.url}
        return {f"LODGER_TELEGRAM_{name}": value for name, value in settings.items()}

    def push(self, **content):
        with self._changed:
            self.pending.append(update := {"update_id": self.next_id, **content})
            self.next_id += 1
            self._changed.notify_all()
        return update

    def redeliver(self, update):
        with self._changed:
            self.pending.append(update)
            self._changed.notify_all()

    def end_poll(self):
        with self._changed:
            self._poll += 1
            self._changed.notify_all()

    def write(self, text=None, user=OWNER, chat=None, **fields):
        """As a user would."""
        chat = chat or user
        message = {
            "message_id": self.next_id,
            "date": int(time.time()),
            "from": {"id": user, "is_bot": False, "first_name": "Owner", "a_later_field": 1},
            "chat": {"id": chat, "type": "private" if chat > 0 else "supergroup"},
        }
        return self.push(message=message | ({"text": text} if text else {}) | fields)

    def file(self, data, **fields):
        file_id = f"file{len(self.files)}"
        self.files[file_id] = data
        return {"file_id": file_id, "file_size": len(data), **fields}

    def press(self, call, label, user=OWNER):
        chat = {"id": call.params["chat_id"], "type": "private"}
        message = {"message_id": call.message_id, "chat": chat, "text": call.text}
        query = {"id": f"press{self.next_id}", "from": {"id": user}, "message": message}
        self.push(callback_query=query | {"data": call.buttons[label]})

    def calls(self, method):
        return [call for call in self.accepted if call.method == method]

    def wait(self, method, count=1):
        eventually(lambda: len(self.calls(method)) >= count, 30)
        return self.calls(method)

    def texts(self, count=0):
        return [call.text for call in self.wait("sendMessage", count)]

    def answer(self, method, params):
        self.attempts.append(call := Call(method, params))
        if self.faults.get(method) and (fault := self.faults[method].pop(0)):
            raise fault
        if fault := self.refuse(call):
            raise fault
        if method == "getUpdates":
            return self._updates(params)
        try:
            result = getattr(self, f"_{method}")(call, **params)
        except RefusalError as refusal:
            if not re.search("thread not found|too big", str(refusal)):  # a bot can't foresee these
                self.broken_rules.append(f"{method}: {refusal}")
            raise
        self.accepted.append(call)
        return True if result is None else result

    def _updates(self, params):
        if self.webhook:
            raise RefusalError("Conflict: can't use getUpdates method while webhook is active", 409)
        assert 1 <= params.get("limit", 100) <= 100
        with self._changed:
            self._poll = mine = self._poll + 1
            self._changed.notify_all()
            self.pending[:] = [u for u in self.pending if u["update_id"] >= params.get("offset", 0)]
            wait = min(params.get("timeout", 0), 50)
            self._changed.wait_for(lambda: self.pending or self._poll != mine, wait)
            if self._poll != mine:
                raise RefusalError("Conflict: terminated by other getUpdates request", 409)
            return self.pending[: params.get("limit", 100)]

    def _check_topic(self, message_thread_id=None, **_):
        if message_thread_id and int(message_thread_id) not in self.topics:
            raise RefusalError("Bad Request: message thread not found")

    def _getMe(self, call):
        me = {"id": 7001, "is_bot": True, "username": "lodger_test_bot"}
        return me | {"can_read_all_group_messages": not self.privacy_mode}

    def _getChatMember(self, call, chat_id, user_id):
        return {"status": self.role}

    def _deleteWebhook(self, call, drop_pending_updates=False):
        self.webhook = False
        self.pending[:] = [] if drop_pending_updates else self.pending

    def _setMyCommands(self, call, commands):
        for command in commands:
            named = re.fullmatch(r"[a-z0-9_]{1,32}", command["command"])
            if not (named and 1 <= len(command["description"]) <= 256 and len(commands) <= 100):
                raise RefusalError("Bad Request: BOT_COMMAND_INVALID")

    def _sendMessage(self, call, chat_id, text, parse_mode=None, **rest):
        self._check_topic(**rest)
        call.text = check_text(text, parse_mode)
        if not all(1 <= len(data.encode()) <= 64 for data in call.buttons.values()):
            raise RefusalError("Bad Request: BUTTON_DATA_INVALID")
        call.message_id = len(self._messages) + 1
        self._messages[call.message_id] = text
        return {"message_id": call.message_id, "chat": {"id": chat_id}, "text": call.text}

    def _sendMessageDraft(self, call, chat_id, draft_id, text, parse_mode=None, **rest):
        self._check_topic(**rest)
        if chat_id < 0 or not draft_id:
            raise RefusalError("Bad Request: TEXTDRAFT_PEER_INVALID")
        call.text = text and check_text(text, parse_mode)

    def _editMessageText(self, call, chat_id, message_id, text, parse_mode=None, **_):
        call.text = check_text(text, parse_mode)
        if self._messages[message_id] == text:
            raise RefusalError("Bad Request: message is not modified")
        self._messages[message_id] = text

    def _deleteMessage(self, call, chat_id, message_id):
        assert message_id in self._messages

    def _sendChatAction(self, call, chat_id, action, **rest):
        self._check_topic(**rest)

    def _answerCallbackQuery(self, call, callback_query_id, text=""):
        call.text = text
        if len(text) > 200:
            raise RefusalError("Bad Request: MESSAGE_TOO_LONG")

    def _sendDocument(self, call, chat_id, document, caption="", **rest):
        self._check_topic(**rest)
        if not 0 < len(document[1]) <= 50 * 2**20 or len(caption) > 1024:
            raise RefusalError("Bad Request: the file is empty or too large")

    def _sendVoice(self, call, chat_id, voice, **rest):
        if not (voice[1].startswith(b"OggS") and b"OpusHead" in voice[1][:64]):
            raise RefusalError("Bad Request: not OGG/Opus")

    def _getFile(self, call, file_id):
        if len(self.files[file_id]) > 20 * 2**20:
            raise RefusalError("Bad Request: file is too big")
        return {"file_id": file_id, "file_path": f"documents/{file_id}"}

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            self.broken_rules.append(repr(sys.exception()))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.downloads_may_go.set()
        self.shutdown()
        self.server_close()
        assert not self.broken_rules, self.broken_rules


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        data = self.server.files[self.path.removeprefix(f"/file/bot{TOKEN}/documents/")]
        self.server.downloads_may_go.wait(60)
        self._send(200, data)

    def do_POST(self):
        bot, method = self.path[1:].split("/")
        params = self._params()
        try:
            if bot != f"bot{TOKEN}":
                raise RefusalError("Unauthorized", 401)
            code, body = 200, {"ok": True, "result": self.server.answer(method, params)}
        except RefusalError as refusal:
            code = refusal.code
            body = {"ok": False, "error_code": code, "description": str(refusal)}
            body |= {"parameters": refusal.parameters} if refusal.parameters else {}
        if code:
            self._send(code, json.dumps(body).encode())
        self.close_connection = not code

    def _params(self):
        kind = self.headers["Content-Type"]
        data = self.rfile.read(int(self.headers["Content-Length"]))
        if len(data) < int(self.headers["Content-Length"]):
            raise ConnectionError("the bot hung up")
        if kind == "application/json":
            return json.loads(data.decode())
        head = f"Content-Type: {kind}\r\n\r\n".encode()
        params = {}
        for part in email.message_from_bytes(head + data, policy=email.policy.HTTP).iter_parts():
            name, file = part.get_param("name", header="content-disposition"), part.get_filename()
            value = part.get_payload(decode=True)
            params[name] = (file, value) if file else value.decode()
        return params

    def _send(self, status, data):
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
