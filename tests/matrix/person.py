"""Someone with a Matrix app: a stock matrix-nio client, behind calls that block."""

import asyncio
import functools
import io
import threading
from urllib.parse import quote

import nio
from nio.crypto import decrypt_attachment
from nio.store import SqliteMemoryStore

from tests.matrix.synapse import PASSWORD

ENCRYPTION = {"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}
EVERYTHING = {"room": {"timeline": {"limit": 1000}}}


@functools.cache
def _loop():
    """One for all, since nio's stores can't be used from two threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def blocking(function):
    @functools.wraps(function)
    def wait(*args, **kwargs):
        return asyncio.run_coroutine_threadsafe(function(*args, **kwargs), _loop()).result(120)

    return wait


def ok(response):
    assert not isinstance(response, nio.ErrorResponse), response
    return response


class App(nio.AsyncClient):
    held_keys = None  # a list takes the room keys that would have gone out

    async def _send(self, response_class, *args, **kwargs):
        if self.held_keys is None or response_class is not nio.ShareGroupSessionResponse:
            return await super()._send(response_class, *args, **kwargs)
        self.held_keys.append(functools.partial(super()._send, response_class, *args, **kwargs))
        return None


class Person:
    def __init__(self, synapse, name, user_id=None):
        self.id, self._synapse = user_id or synapse.register(name), synapse
        self._events = {}  # by room, as the server has them
        self._sign_in()

    @blocking
    async def _sign_in(self):
        config = nio.AsyncClientConfig(store=SqliteMemoryStore)
        self.app = App(self._synapse.url, self.id, config=config)
        ok(await self.app.login(PASSWORD))
        await self._sync()

    def request(self, method, *path, **body):
        headers = {"Authorization": f"Bearer {self.app.access_token}"}
        place = "/".join(quote(part, safe="") for part in path)
        json = None if method == "GET" else body
        response = self._synapse.http.request(method, place, json=json, headers=headers)
        return response.raise_for_status().json()

    def create_room(self, *guests, encrypted=True, **options):
        state = [ENCRYPTION] if encrypted else []
        made = self.request("POST", "createRoom", invite=guests, initial_state=state, **options)
        return made["room_id"]

    def membership(self, room, user):
        return self.request("GET", "rooms", room, "state", "m.room.member", user)["membership"]

    def devices_of(self, user):
        """Those that have published keys, with the keys."""
        found = self.request("POST", "keys", "query", device_keys={user: []})["device_keys"]
        return {name: device["keys"] for name, device in found.get(user, {}).items()}

    @blocking
    async def invitations(self):
        await self._sync()
        return list(self.app.invited_rooms)

    @blocking
    async def send(self, room, content, kind="m.room.message"):
        await self._sync()
        return ok(await self.app.room_send(room, kind, content, None, True)).event_id

    def say(self, room, text, **content):
        return self.send(room, {"msgtype": "m.text", "body": text, **content})

    @blocking
    async def upload(self, room, data):
        """The part of a message that says where the file is."""
        await self._sync()
        encrypt = self.app.rooms[room].encrypted
        stored, keys = await self.app.upload(io.BytesIO(data), encrypt=encrypt, filesize=len(data))
        place = {"url": ok(stored).content_uri}
        return {"file": keys | place} if encrypt else place

    @blocking
    async def download(self, content):
        file = content.get("file", content)
        data = ok(await self.app.download(file["url"])).body
        if "key" not in file:
            return data
        return decrypt_attachment(data, file["key"]["k"], file["hashes"]["sha256"], file["iv"])

    @blocking
    async def hold_keys(self, room):
        """The next message gets a new key, which stays here until `release_keys`."""
        self.app.invalidate_outbound_session(room)
        self.app.held_keys = []

    @blocking
    async def release_keys(self):
        held, self.app.held_keys = self.app.held_keys, None
        for send in held:
            ok(await send())

    @blocking
    async def events(self, room, decrypt=True):
        await self._sync()
        events = self._events.get(room, [])
        for event in events:
            if event["type"] == "m.room.encrypted" and event["content"] and "clear" not in event:
                parsed = nio.Event.parse_event({**event, "room_id": room})
                if clear := self.app.olm._decrypt_megolm_no_error(parsed):
                    event["clear"] = clear.source
        return [event.get("clear", event) if decrypt else event for event in events]

    def messages(self, room, sender):
        """By id, as an app shows them: edited, and less those that were deleted."""
        shown = {}
        for event in self.events(room):
            content, relation = event["content"], event["content"].get("m.relates_to", {})
            if event["sender"] != sender:
                continue
            if event["type"] == "m.room.redaction":
                shown.pop(event.get("redacts") or content["redacts"], None)
            elif relation.get("rel_type") == "m.replace":
                if relation["event_id"] in shown and "m.new_content" in content:
                    shown[relation["event_id"]] |= content["m.new_content"]
            elif event["type"] == "m.room.message" and content:
                shown[event["event_id"]] = dict(content)
        return shown

    @blocking
    async def close(self):
        await self.app.close()

    async def _sync(self):
        response = ok(await self.app.sync(0, EVERYTHING))
        joined = (await response.transport_response.json()).get("rooms", {}).get("join", {})
        for room, news in joined.items():
            self._events.setdefault(room, []).extend(news["timeline"]["events"])
        if self.app.should_upload_keys:
            ok(await self.app.keys_upload())
        if self.app.should_query_keys:
            ok(await self.app.keys_query())
