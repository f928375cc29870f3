"""A stand-in for Discord on loopback: its documented REST routes, refusals and limits."""

import asyncio
import json
import re
import threading
import time

from aiohttp import web

from tests.discord import payloads
from tests.discord.gateway import Gateway
from tests.discord.payloads import BOT, NAMES, ROOM, THREAD

EPOCH_MS = 1_420_070_400_000
MAX_CHARS, MAX_FILE_BYTES, MAX_NONCE_CHARS, MAX_CUSTOM_ID_CHARS = 2000, 20 * 2**20, 25, 100
BURST = 5  # of requests to one route of one channel, in each `window`


class RefusalError(Exception):
    def __init__(self, status, code, message):
        self.response = answer({"code": code, "message": message}, status)


def answer(body, status=200):
    headers = {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


class StandIn:
    token = "OTAw.stand-in.0123456789abcdefghij"

    def __init__(self):
        self.gateway = Gateway(self)
        self.messages, self.files, self.nonces = {}, {}, {}
        self.pings, self.deferred, self.whispers = [], [], []
        self.content_allowed = self.is_down = False
        self.sessions_left, self.window = 1000, 0.3
        self.faults = []  # for the next posts: a `RefusalError`, "rate", or "lose the answer"
        self._buckets, self._last_id = {}, 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.run(self._start())
        return self

    def __exit__(self, *_):
        self.run(self.gateway.cut())
        self.run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    def new_id(self):
        self._last_id = max(self._last_id + 1, int(time.time() * 1000 - EPOCH_MS) << 22)
        return str(self._last_id)

    def history(self, channel):
        return [each for each in list(self.messages.values()) if each["channel_id"] == channel]

    def last_id(self, channel):
        return next((each["id"] for each in reversed(self.history(channel))), None)

    def attach(self, name, data, **fields):
        file_id = self.new_id()
        self.files[file_id] = data
        url = f"http://{self.host}/attachments/{file_id}"
        known = {"id": file_id, "filename": name, "size": len(data), "url": url, "proxy_url": url}
        return known | fields

    async def post(self, channel, author, **fields):
        message = payloads.message(self.new_id(), channel, author, **fields)
        self.messages[message["id"]] = message
        await self.gateway.message(message)
        return message

    def as_seen(self, message, with_content):
        """Without the intent, only direct messages, the bot's own and its mentions have content."""
        seen = dict(message)
        if quoted := message.get("referenced_message"):
            seen["referenced_message"] = self.as_seen(quoted, with_content)
        involved = [each["id"] for each in (message["author"], *message["mentions"])]
        if with_content or BOT in involved or message["channel_id"] not in (ROOM, THREAD):
            return seen
        return seen | {"content": "", "attachments": [], "embeds": []}

    async def _start(self):
        app = web.Application(middlewares=[self._gate], client_max_size=25 * 2**20)
        api, one = "/api/v10", "/api/v10/channels/{channel}/messages/{message}"
        app.add_routes(
            [
                web.get("/gateway", self.gateway.serve),
                web.get("/attachments/{file}", self._file),
                web.get(api + "/users/@me", self._me),
                web.get(api + "/oauth2/applications/@me", self._application),
                web.get(api + "/gateway/bot", self._gateway),
                web.post(api + "/users/@me/channels", self._open_direct),
                web.get(api + "/channels/{channel}/messages", self._list),
                web.post(api + "/channels/{channel}/messages", self._create),
                web.post(api + "/channels/{channel}/typing", self._typing),
                *(
                    web.get(one, self._get),
                    web.patch(one, self._edit),
                    web.delete(one, self._delete),
                ),
                web.post(api + "/interactions/{id}/{token}/callback", self._callback),
                web.post(api + "/webhooks/{application}/{token}", self._follow_up),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.host = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url, self.gateway_url = f"http://{self.host}{api}", f"ws://{self.host}/gateway"

    @web.middleware
    async def _gate(self, request, handler):
        if self.is_down:
            return web.Response(status=503, text="upstream connect error")
        needs_token = request.path.startswith("/api") and "token" not in request.match_info
        if needs_token and request.headers.get("Authorization") != f"Bot {self.token}":
            return RefusalError(401, 0, "401: Unauthorized").response
        limits = self._count(request) if "channel" in request.match_info else {}
        try:
            is_over = limits.get("X-RateLimit-Remaining") == "-1"
            response = self._slow_down() if is_over else await handler(request)
        except RefusalError as refusal:
            response = refusal.response
        response.headers.update(limits | {"X-RateLimit-Remaining": "0"} if is_over else limits)
        return response

    def _count(self, request):
        bucket = request.method + request.match_info.route.resource.canonical
        key, now = (bucket, request.match_info["channel"]), time.monotonic()
        used, ends = self._buckets.get(key, (0, 0))
        used, ends = self._buckets[key] = (used + 1, ends) if now < ends else (1, now + self.window)
        return {
            "X-RateLimit-Bucket": bucket,
            "X-RateLimit-Limit": str(BURST),
            "X-RateLimit-Remaining": str(max(BURST - used, -1)),
            "X-RateLimit-Reset-After": f"{ends - now + 0.001:.3f}",
        }

    def _slow_down(self):
        body = {"message": "You are being rate limited.", "retry_after": self.window}
        return answer(body | {"global": False}, 429)

    async def _file(self, request):
        return web.Response(body=self.files[request.match_info["file"]])

    async def _me(self, _):
        return answer(payloads.user(BOT))

    async def _application(self, _):
        return answer(payloads.application(self.content_allowed))

    async def _gateway(self, _):
        limit = {"total": 1000, "remaining": self.sessions_left, "reset_after": 3_600_000}
        return answer({"url": self.gateway_url, "shards": 1, "session_start_limit": limit})

    async def _open_direct(self, request):
        if (user := str((await request.json())["recipient_id"])) not in NAMES:
            raise RefusalError(400, 50033, "Invalid Recipient(s)")
        return answer(payloads.channel(payloads.direct_id(user)))

    async def _list(self, request):
        limit = int(request.query["limit"])
        assert limit <= 100
        assert not {"after", "around"} & set(request.query), "the stand-in pages backwards only"
        before, history = (
            int(request.query.get("before", 2**63)),
            self.history(request.match_info["channel"]),
        )
        found = [each for each in reversed(history) if int(each["id"]) < before][:limit]
        return answer([self.as_seen(each, self.content_allowed) for each in found])

    async def _create(self, request):
        channel, files = request.match_info["channel"], []
        if request.content_type == "multipart/form-data":
            form = await request.post()
            body = json.loads(form["payload_json"])
            files = [(f.filename, f.file.read()) for k, f in form.items() if k.startswith("files[")]
        else:
            body = await request.json()
        fault = self.faults.pop(0) if self.faults else None
        if fault == "rate":
            return self._slow_down()
        if isinstance(fault, RefusalError):
            raise fault
        if any(len(data) > MAX_FILE_BYTES for _, data in files):
            raise RefusalError(413, 40005, "Request entity too large")
        if not ((body.get("content") or "").strip() or files):
            raise RefusalError(400, 50006, "Cannot send an empty message")
        fields = self._checked(body) | {"attachments": [self.attach(*file) for file in files]}
        message = body.get("enforce_nonce") and self.nonces.get(body["nonce"])
        message = self.nonces[body.get("nonce")] = message or await self.post(
            channel, BOT, **fields
        )
        return web.Response(status=503) if fault else answer(message)

    def _checked(self, body):
        content, allowed = body.get("content") or "", body.get("allowed_mentions")
        rows = [row["components"] for row in body.get("components", [])]
        if (
            len(content) > MAX_CHARS
            or len(body.get("nonce", "")) > MAX_NONCE_CHARS
            or any(len(row) > 5 for row in rows)
            or any(len(each["custom_id"]) > MAX_CUSTOM_ID_CHARS for row in rows for each in row)
        ):
            raise RefusalError(400, 50035, "Invalid Form Body")
        if allowed is None or allowed.get("parse"):
            self.pings += re.findall(r"@everyone|@here|<@[!&]?\d+>", content)
        return {
            name: body[name]
            for name in ("content", "components", "flags")
            if body.get(name) is not None
        }

    def _message(self, request):
        if found := self.messages.get(request.match_info["message"]):
            return found
        raise RefusalError(404, 10008, "Unknown Message")

    async def _get(self, request):
        return answer(self.as_seen(self._message(request), self.content_allowed))

    async def _edit(self, request):
        self._message(request).update(self._checked(await request.json()))
        return answer(self._message(request))

    async def _delete(self, request):
        del self.messages[self._message(request)["id"]]
        return web.Response(status=204)

    async def _typing(self, _):
        return web.Response(status=204)

    async def _callback(self, request):
        self.deferred.append(request.match_info["token"])
        return answer({"interaction": {"id": request.match_info["id"], "type": 3}})

    async def _follow_up(self, request):
        if request.match_info["token"] not in self.deferred:
            raise RefusalError(404, 10015, "Unknown Webhook")
        self.whispers.append(fields := self._checked(await request.json()))
        return answer(payloads.message(self.new_id(), ROOM, BOT, **fields))
