"""An idle server's memory, and a warm turn's time from request to reply with an instant model."""

import asyncio
import statistics
from contextlib import closing

import click

from bench.rig import cpu_seconds, memory_mib, report, rig, timed

MOST_IDLE_MIB, MOST_MIB = 65, 80
MOST_MS = 15
IDLE_SECONDS = 5
TURNS_A_CONVERSATION = 20


async def measure(turns):
    async with rig() as bench:
        server, seconds, cpu = await bench.serve(), [], []
        await asyncio.sleep(IDLE_SECONDS)
        fresh = memory_mib(server)
        with closing(bench.client()) as client:
            await client.chat("warm up", "warm")
            for number in range(turns):
                session, before = f"c{number // TURNS_A_CONVERSATION}", cpu_seconds(server)
                seconds.append(await timed(client.chat(f"line {number}", session)))
                cpu.append(cpu_seconds(server) - before)
        before = cpu_seconds(server)
        await asyncio.sleep(IDLE_SECONDS)
        used, idling = memory_mib(server), cpu_seconds(server) - before
    median = statistics.median(seconds) * 1000
    figures = {
        "idle memory after start, MiB": fresh,
        f"idle memory after {turns} turns, MiB": used,
        "idle CPU, %": round(idling / IDLE_SECONDS * 100, 2),
        "median warm turn, ms": round(median, 1),
        "mean CPU a warm turn, ms": round(statistics.mean(cpu) * 1000, 1),
    }
    return figures, fresh <= MOST_IDLE_MIB and used <= MOST_MIB and median < MOST_MS


@click.command(help=__doc__)
@click.option("--turns", default=200)
def main(turns):
    report(*asyncio.run(measure(turns)))


if __name__ == "__main__":
    main()
