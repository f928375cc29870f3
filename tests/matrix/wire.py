"""lodger's connection to Synapse, which a test can cut."""

import asyncio
from contextlib import contextmanager, suppress

from tests.matrix.person import blocking


class Wire:
    def __init__(self, port):
        self._port, self._down, self._open = port, False, set()
        self.lose_answer_to = b""  # the next request with this in it arrives; its answer doesn't
        self.refuse = b""  # no request with this in it arrives
        self.refused = 0
        self._listen()

    @contextmanager
    def outage(self):
        self._cut()
        try:
            yield
        finally:
            self._down = False

    def close(self):
        self._cut(for_good=True)

    @blocking
    async def _listen(self):
        self._server = await asyncio.start_server(self._carry, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    @blocking
    async def _cut(self, for_good=False):
        self._down = True
        for writer in self._open:
            writer.transport.abort()
        if for_good:
            self._server.close()

    async def _carry(self, requests, to_lodger):
        answers, to_synapse = await asyncio.open_connection("127.0.0.1", self._port)
        ends, doomed = {to_lodger, to_synapse}, False
        self._open |= ends

        def may_ask(data):
            nonlocal doomed
            if self.lose_answer_to and self.lose_answer_to in data:
                doomed, self.lose_answer_to = True, b""
            refused = self._down or bool(self.refuse and self.refuse in data)
            self.refused += refused
            return not refused

        async def pump(reader, writer, passes):
            with suppress(OSError):
                while (data := await reader.read(2**16)) and passes(data):
                    writer.write(data)
                    await writer.drain()
            for end in ends:
                end.close()

        await asyncio.gather(
            pump(requests, to_synapse, may_ask), pump(answers, to_lodger, lambda _: not doomed)
        )
        self._open -= ends
