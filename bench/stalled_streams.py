"""The server's memory while event streams go unread through many long replies."""

import asyncio
import socket
from contextlib import ExitStack, closing

import click

from bench.rig import TOKEN, memory_mib, report, rig

MOST_MIB_A_STREAM = 2


async def grown_mib(streams, turns):
    async with rig(num_ctx=1_000_000) as bench:
        server = await bench.serve()
        head = (
            f"GET /api/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"
        )
        with ExitStack() as lines, closing(bench.client()) as client:
            await client.chat("warm up", "warm")
            before = most = memory_mib(server)
            for _ in range(streams):
                line = lines.enter_context(socket.create_connection(("127.0.0.1", bench.port)))
                line.sendall(head.encode())
            text = " ".join(map(str, range(10_000)))
            for number in range(turns):
                await client.request("/api/chat", {"message": text, "sessionId": f"c{number}"})
                most = max(most, memory_mib(server))
        return round(most - before, 1)


@click.command(help=__doc__)
@click.option("--streams", default=40)
@click.option("--turns", default=200)
def main(streams, turns):
    alone, watched = (asyncio.run(grown_mib(count, turns)) for count in (0, streams))
    figures = {"growth with no stream, MiB": alone, f"growth with {streams} stalled, MiB": watched}
    report(figures, watched - alone <= streams * MOST_MIB_A_STREAM)


if __name__ == "__main__":
    main()
