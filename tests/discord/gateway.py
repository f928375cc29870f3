"""The stand-in's gateway: hello, heartbeats, identify, intents, and resuming with a replay."""

import json
import secrets
import zlib
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.discord import payloads
from tests.discord.payloads import BOT, GUILD, ROOM, THREAD

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, INVALID, HELLO, ACK = 0, 1, 2, 6, 7, 9, 10, 11
GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1 << 9, 1 << 12, 1 << 15
MEMBERS_AND_PRESENCES = 1 << 1 | 1 << 8


class Connection:
    def __init__(self, socket, compression):
        self.socket = socket
        self._stream = zlib.compressobj() if compression == "zlib-stream" else None

    async def send(self, op, data=None, **more):
        text = json.dumps({"op": op, "d": data, **more})
        try:
            if self._stream:
                packed = self._stream.compress(text.encode())
                await self.socket.send_bytes(packed + self._stream.flush(zlib.Z_SYNC_FLUSH))
            else:
                await self.socket.send_str(text)
        except ConnectionError:
            pass  # a resume replays it


@dataclass
class Session:
    intents: int
    connection: Connection
    events: list = field(default_factory=list)

    async def dispatch(self, name, data):
        self.events.append((name, data))
        await self.connection.send(DISPATCH, data, t=name, s=len(self.events))


class Gateway:
    def __init__(self, service):
        self._service = service
        self.sessions = {}
        self.connections = set()
        self.handshakes = []  # "identify", "resume", or the code that refused one

    async def serve(self, request):
        assert request.query["v"] == "10"
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        connection = Connection(socket, request.query.get("compress"))
        self.connections.add(connection)
        try:
            await connection.send(HELLO, {"heartbeat_interval": 41250})
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    await self._take(connection, **json.loads(frame.data))
        finally:
            self.connections.discard(connection)
        return socket

    async def message(self, message):
        in_room = message["channel_id"] in (ROOM, THREAD)
        for session in list(self.sessions.values()):
            if session.intents & (GUILD_MESSAGES if in_room else DIRECT_MESSAGES):
                seen = self._service.as_seen(message, session.intents & MESSAGE_CONTENT)
                await session.dispatch(
                    "MESSAGE_CREATE", seen | {"guild_id": GUILD} if in_room else seen
                )

    async def press(self, interaction):
        for session in list(self.sessions.values()):
            await session.dispatch("INTERACTION_CREATE", interaction)

    async def cut(self, code=4000):
        for connection in list(self.connections):
            await connection.socket.close(code=code)

    async def _take(self, connection, op, d):
        if op == HEARTBEAT:
            await connection.send(ACK)
        elif d["token"] != self._service.token:
            await self._refuse(connection, 4004)
        elif op == IDENTIFY:
            await self._identify(connection, d["intents"])
        elif op == RESUME:
            await self._resume(connection, self.sessions.get(d["session_id"]), d["seq"])

    async def _identify(self, connection, intents):
        service = self._service
        if intents & (MEMBERS_AND_PRESENCES | MESSAGE_CONTENT * (not service.content_allowed)):
            return await self._refuse(connection, 4014)
        session_id = secrets.token_hex(8)
        session = self.sessions[session_id] = Session(intents, connection)
        ready = {
            "v": 10,
            "user": payloads.user(BOT),
            "guilds": [{"id": GUILD, "unavailable": True}],
            "session_id": session_id,
            "resume_gateway_url": service.gateway_url,
            "application": {"id": BOT, "flags": 0},
        }
        await session.dispatch("READY", ready)
        rooms = [payloads.channel(each, service.last_id(each)) for each in (ROOM, THREAD)]
        await session.dispatch("GUILD_CREATE", payloads.guild(*rooms))
        return self.handshakes.append("identify")

    async def _resume(self, connection, session, seen):
        if session is None:
            return await connection.send(INVALID, False)
        for number, (name, data) in enumerate(session.events[seen:], seen + 1):
            await connection.send(DISPATCH, data, t=name, s=number)
        session.connection = connection
        await session.dispatch("RESUMED", {})
        return self.handshakes.append("resume")

    async def _refuse(self, connection, code):
        self.handshakes.append(code)
        await connection.socket.close(code=code)
